"""Verdicts on random codelets against runs of the plain interpreter on every small size.

For a longer campaign: python tests/soundness/test_against_interpreter.py FIRST LAST.
"""

import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import product
from random import Random
from unittest import mock

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from random_kernels import Kernel
from twin_runs import assembled, explain, verdict

from verif.engine.state import all_writes
from verif.engine.writes import content_after
from verif.errors import InputError, Undecided
from verif.prove import concrete
from verif.prove.attempt import Attempt
from verif.solve import Solver
from verif.terms import expand, forget, transform

_STEPS = 20_000  # far more than any of these codelets needs, if it ends
_PLACEMENTS = 8  # for each choice of sizes


def shapes(kernel):
    """The size of each row."""
    sizes = range(min(kernel.largest, 7) + 1)
    if kernel.outer != "rows":
        return [(size,) for size in dict.fromkeys([*sizes, kernel.largest])]
    return [*product(sizes), *product(sizes[:3], repeat=2), (1, 0, kernel.largest), (kernel.largest, 2, 1)]


def addresses(kernel, target, shape, number, random):
    """Each alignment in turn. Buffers mostly touch one another, and often an end of memory."""
    size = kernel.type.size
    buffers = [(name, row) for name in ("out", "source") for row in range(len(shape))]
    random.shuffle(buffers)
    found, end = {}, 0
    for name, row in buffers:
        align = max(size, 4) if name == "out" and kernel.parallel else size
        end += 0x8000 if kernel.apart and found else random.choice([0, 0, 0, size, 64])
        found[name, row] = (end + -end % align, align)
        end += -end % align + shape[row] * size
    top = target.memory_end - target.over_read - end
    start = random.choice([target.memory_start, 0x7FFF8, 0x90000]) + number * size % 8 if number % 5 else top
    start -= start % max(align for _, align in found.values())
    return {key: (start + offset) // align for key, (offset, align) in found.items()}


def runs(kernel, subject):
    random = Random(0)
    for shape, number in product(shapes(kernel), range(_PLACEMENTS)):
        values = {"bound size": {(): shape[0]}, "bound rows": {(): len(shape)}, "worker": {(): number % 6}}
        values["out size"] = {(row,): size for row, size in enumerate(shape)}
        for (name, row), address in addresses(kernel, subject.target, shape, number, random).items():
            values.setdefault(f"{name} address", {})[(row,) * (kernel.outer == "rows")] = address

        def filler(function, arguments, seed=(shape, number)):
            if function.name.endswith(" address"):
                return 0xA0000 // 4 if function.high * 4 > 0xA0000 else 0xA0000 // 8
            choice = Random(f"{seed} {function.name} {arguments}")
            return choice.choice([0, 1, function.high, *[choice.randint(0, function.high)] * 3])

        registers = {c: {slot: random.getrandbits(32) * (number % 2) for slot in range(12)} for c in range(7)}
        try:
            given_input = concrete.Input(subject, subject.bounds, values, filler)
        except concrete.Illegal:
            continue
        yield given_input, given_input.execute(given_input.case(registers, background=random.choice([0, 0xA5, 0xFF])))


def brute_force(kernel, code):
    """The verdict that the runs suggest, or None if the code has no meaning or takes too long."""
    count = 0
    try:
        for _, outcome in runs(kernel, assembled(kernel.spec, code)):
            count += 1
            if outcome.fault or not outcome.run.finished:
                return "refuted" if outcome.fault and outcome.fault.kind != "non-termination" else None
    except (InputError, Undecided):
        return None
    assert count >= _PLACEMENTS
    return "proved"


def compare(kernel, code, is_mutant):
    """The verdict. A counterexample has been run already, so it stands even where the runs here miss it."""
    with mock.patch.object(concrete, "run", partial(concrete.run, limit=_STEPS)):
        expected = brute_force(kernel, code)
        if expected is None and is_mutant:
            return "left out"
        results = [verdict(kernel.spec, code, summaries) for summaries in (True, False)]
    verdicts = {result.verdict for result in results}
    story = f"{code}\nthe runs say {expected}; with and without summaries: {[*map(explain, results)]}"
    assert "proved" not in verdicts or (expected == "proved" and "refuted" not in verdicts), f"false proof\n{story}"
    assert verdicts in ([{"proved"}, {"refuted"}] if is_mutant else [{"proved"}]), story
    return verdicts.pop()


class _Open(Exception):
    """A value depends on something that the engine leaves open, such as a register at entry."""


def compare_memory(kernel, code):
    """For code that is safe, however wrong: what the engine says each cell ends as. Returns how many it knew."""
    forget()
    subject = assembled(kernel.spec, code)
    attempt = Attempt(subject, subject.bounds, Solver())
    writes, buffer, known = all_writes(attempt.execute()), attempt.scenario.storages["out"].buffer, 0
    for given_input, outcome in runs(kernel, subject):

        def look_up(term, draw=given_input._draw):
            if attempt.scenario.unknowns.get(term.function.name) is not term.function or "stack" in term.function.name:
                raise _Open
            return draw(term.function, term.args)

        done = {}
        for row, region in enumerate(region for region in outcome.case.regions if region.role == "output"):
            for cell, actual in enumerate(memoryview(outcome.run.memory(region)).cast(" BH I"[buffer.unit])):
                with suppress(_Open):
                    claimed = transform(expand(content_after(writes, buffer, row, cell)), done, look_up)
                    assert claimed == actual, f"false content\n{code}\ncell {cell} of row {row}, {outcome.case.inputs}"
                    known += 1
    return known


def check(seed, mutants):
    kernel = Kernel(seed)
    compare(kernel, str(kernel), False)
    return [compare(kernel, kernel.mutant(), True) for _ in range(mutants)]


def check_safety(seed, mutants):
    """Most mutants are wrong in plain ways. Those that are still safe are loops that nobody would write."""
    kernel = Kernel(seed, safety=True)
    codes = [kernel.mutant() for _ in range(mutants)]
    return sum(compare_memory(kernel, code) for code in codes if compare(kernel, code, True) == "proved")


@settings(max_examples=25, phases=[Phase.generate])  # a smaller seed is no simpler
@given(st.integers(400, 520))  # elsewhere, about one codelet in a hundred is slow or unknown
def test_a_verdict_is_what_running_every_small_input_gives(seed):
    check(seed, mutants=2)


def test_the_engine_knows_what_safe_code_leaves_in_memory():
    assert sum(check_safety(seed, mutants=2) for seed in range(1000, 1012)) > 500


if __name__ == "__main__":
    tally = Counter()
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        try:
            tally.update(check(seed, mutants=6))
            tally["cells"] += check_safety(seed, mutants=6)
        except AssertionError as failure:
            print(f"seed {seed}: {failure}\n")
    print(dict(tally))
