"""Mutants of the matrix kernels, and random accesses: whatever is proved must also pass on the plain interpreter.

For a longer campaign: python tests/soundness/test_matrices_against_interpreter.py FIRST LAST [KERNEL...].
"""

import re
import sys
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import product
from random import Random
from unittest import mock

import pytest
from matrix_kernels import KERNELS, small
from random_cells import Cells
from random_kernels import mutated
from twin_runs import assembled, right

from verif.buffer import fold
from verif.engine.state import all_writes
from verif.engine.writes import content_after
from verif.errors import InputError, Undecided
from verif.prove import concrete
from verif.prove.attempt import Attempt
from verif.prove.sampling import Sampler
from verif.solve import Solver
from verif.spec import Rows, unspecified
from verif.terms import expand, forget, transform

_STEPS = 20_000  # far more than any of these codelets needs, if it ends


def for_safety(spec):
    """The same contract, but the outputs may end as anything."""

    def body(**arguments):
        spec.body(**arguments)
        for name, value in arguments.items():
            field = spec.parameters[name]
            if getattr(field, "inner", field).role in ("output", "inout"):
                for row in value if isinstance(value, Rows) else [value]:
                    row[:] = unspecified

    return spec._replace(body=body)


def attempt_at(spec, code, bounds, by_lines):
    """One attempt, with none of the prover's second thoughts, and the writes that it found."""
    forget()
    subject = assembled(spec, code, **bounds)
    attempt, writes = Attempt(subject, subject.bounds, Solver(), by_lines=by_lines), []
    attempt.stops_at_doubt, check = True, attempt.check
    attempt.check = lambda ends: (writes.extend(all_writes(ends)), check(ends))
    return attempt.run(), writes


class _Open(Exception):
    """A value depends on something that the engine leaves open, such as a register at entry."""


def compare_memory(attempt, writes, given, outcome):
    """What the engine says that each cell ends as, against the run. Returns how many cells it knew."""
    scenario, known, done = attempt.scenario, 0, {}

    def look_up(term):
        name, arguments = term.function.name, term.args
        if term.function.name.endswith(" line"):
            return term
        if scenario.unknowns.get(name) is not term.function or "stack" in name:
            raise _Open
        if name in scenario.storages and (buffer := scenario.storages[name].buffer).has_lines:
            row = arguments[: buffer.rows is not None]
            arguments = (*row, fold(arguments[len(row) :], sizes(buffer, *row)))
        return given._draw(term.function, arguments)

    def sizes(buffer, row=0):
        return [transform(size, done, look_up) for size in buffer.sizes(row)]

    for buffer in (storage.buffer for storage in scenario.outputs):
        for row, region in enumerate(r for r in outcome.case.regions if r.name.split("[")[0] == buffer.name):
            cells = memoryview(outcome.run.memory(region)).cast(" BH I"[buffer.unit])
            for place, actual in zip(product(*map(range, sizes(buffer, row))), cells, strict=True):
                with suppress(_Open):
                    claimed = transform(expand(content_after(writes, buffer, row, buffer.index(*place))), done, look_up)
                    assert claimed == actual, f"false content of {region.name}{list(place)}, {outcome.case.inputs}"
                    known += 1
    return known


def _check(spec, code, inputs, bounds, by_lines=True):
    try:
        attempt, writes = attempt_at(spec, code, bounds, by_lines)
    except InputError:
        return Counter()
    if by_lines and not (attempt.proved or attempt.counterexample):
        return _check(spec, code, inputs, bounds, by_lines=False)
    tally = Counter(["proved" if attempt.proved else "refuted" if attempt.counterexample else "unknown"])
    sampler, random = Sampler(attempt.subject, attempt.solver), Random(0)
    for number in range(inputs * attempt.proved):
        with suppress(Undecided):
            if found := sampler.random(random.randint):
                assert found[1].run.finished or found[1].fault, "false proof of code that does not end"
                assert found[1].fault is None, f"false proof: {found[1].fault}, {found[1].case.inputs}"
                tally["cells"] += compare_memory(attempt, writes, *found) if number % 4 == 0 else 0
    return tally


def check(name, seed, inputs):
    """Of a kernel's mutants, those with odd seeds are asked for safety alone, which far more of them have."""
    random = Random(f"{name} {seed}")
    if name == "cells":
        cells = Cells(random)
        spec, code, bounds = cells.spec, cells.code, {}
    else:
        spec, code, _ = KERNELS[name]
        spec, bounds = for_safety(spec) if seed % 2 else spec, small(spec)
        code = re.sub(r"(?m)^(\d+:) *", "\\1\n", "\n".join(filter(None, map(str.strip, right(code).splitlines()))))
        for _ in range(random.choice([1, 1, 2])):
            code = mutated(code.replace("\n\n", "\n").removesuffix("\n.text"), random)
    with mock.patch.object(concrete, "run", partial(concrete.run, limit=_STEPS)):
        try:
            return _check(spec, code, inputs, bounds)
        except AssertionError as failure:
            raise AssertionError(f"{name} {seed}: {failure}\n{code}") from None


@pytest.mark.parametrize("name", ["gather_halves", "add_down_columns", "a_line_for_each_worker", "move_lines_up"])
def test_what_is_proved_of_a_mutant_holds_when_it_runs(name):
    tally = sum((check(name, seed, inputs=8) for seed in range(10)), Counter())
    assert tally["proved"] and tally["refuted"] and tally["cells"]


def test_the_engine_knows_what_random_accesses_leave_in_a_matrix():
    tally = sum((check("cells", seed, inputs=8) for seed in range(12)), Counter())
    assert tally["proved"] and tally["refuted"] and tally["cells"]


if __name__ == "__main__":
    total = Counter()
    for seed, name in product(range(int(sys.argv[1]), int(sys.argv[2])), sys.argv[3:] or [*KERNELS, "cells"]):
        try:
            total += check(name, seed, inputs=40)
        except AssertionError as failure:
            print(failure, end="\n\n")
    print(dict(total))
