"""Two versions of some code, run on one symbolic input: both must be safe, and leave the same outputs.

The spec gives only the signature and the contract. Both versions get the same inputs at the same addresses, on the same
worker. Each has junk of its own: registers, stacks, padding, memory beyond the buffers and undocumented behaviour.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from random import Random
from typing import Any

from verif.engine.session import Session, Suspicion
from verif.engine.state import State, all_writes, merge
from verif.engine.writes import content_after
from verif.errors import InputError, Location, Undecided
from verif.models import toolchain
from verif.prove import placement
from verif.prove.attempt import Attempt
from verif.prove.batch import Action
from verif.prove.concrete import Input, outputs_of, parameters, results_of
from verif.prove.outputs import check_output
from verif.prove.prover import Prover, answer, prove
from verif.prove.revision import earlier_root
from verif.prove.sampling import Sampler, junk
from verif.prove.subject import Subject
from verif.replay import run
from verif.replay.case import Case
from verif.report.wording import assignments, problem
from verif.result import Options, Result
from verif.spec import Spec
from verif.spec.storage import Storage
from verif.terms import Function, Term, Value, eq, expand, span, subterms, transform, var

Content = Callable[[Value, Value], Value]  # of an output, by row and cell

SIZES = (1, 10, 100, 1000)  # at which instructions are counted
_JUNK = (
    "the old version's output depends on more than its input: on a register or memory that it never set, or on "
    "undocumented behaviour"
)


@contextmanager
def comparing(against: str, root: str) -> Iterator[Action]:
    """`equiv` with a folder or a git revision of `root`, which is checked out for as long as this lasts."""
    with earlier_root(against, root) as old_root:
        yield partial(equiv, old_root=old_root, against=against)


def equiv(spec: Spec, options: Options, old_root: str, against: str) -> Result:
    """Compare the code that `options` selects with that under `old_root`, which the user knows as `against`."""
    if spec.entry == "layout":
        return _layouts(spec, options, old_root, against)
    return answer(spec, options, lambda prover: _Comparer(prover, old_root, against).prove())


def _layouts(spec: Spec, options: Options, old_root: str, against: str) -> Result:
    """A layout has no code. Its two versions agree if each has the constants that the spec gives."""
    result = prove(spec, options)
    old = prove(spec, _moved(options, Subject(spec, options).root, old_root))
    result.extra["against"] = against
    if result.verdict == "proved" and old.verdict != "proved":
        result.verdict = "error" if old.verdict == "error" else "unknown"
        result.message = f"in the old version: {problem(old)[0]}"
    return result


class _Safety(Attempt):
    """Asks nothing of the outputs, but keeps the states that hold them."""

    ends: Sequence[State] = ()

    def check(self, ends: Sequence[State]) -> None:
        self.ends = ends

    def _check_registers(self, start: State, end: State) -> None:
        self.scenario.results = self._results(end)
        super()._check_registers(start, end)

    def _results(self, end: State) -> list[Value]:
        return [expand(end[slot]) for slot in self.subject.result_slots]


class _Comparison(_Safety):
    """If the old version is not proved safe there is nothing to compare with, and only the new one's safety counts."""

    def __init__(self, old: Subject, subject: Subject, *more: Any) -> None:
        super().__init__(subject, *more)
        self.old = _Safety(old, *more)
        self.old.scenario, self.old.facts = self.scenario, self.facts
        self._twin = cache(lambda function: Function(function.name, function.low, function.high))

    def run(self) -> Attempt:
        self.old.run()
        self.session.facts |= self.old.session.facts
        super().run()
        if not self.old.proved:
            self.doubt = self.doubt or Undecided("the old version may fail")
        return self

    def _results(self, end: State) -> list[Value]:
        if not (self.old.proved and self.old.ends):
            return super()._results(end)
        return [self._with_other_junk(value) for value in super()._results(merge(self.old.ends))]

    def _with_other_junk(self, value: Value) -> Value:
        """A value of the old run. Stacks and padding are the only junk that the two runs share."""
        scenario = self.scenario
        shared = [scenario.unknowns[b.name] for b in scenario.buffers if b.role == "stack"]
        shared.append(scenario.unknowns["padding"])

        def renamed(term: Term) -> Value:
            return self._twin(term.function)(*term.args) if term.function in shared else term

        return transform(expand(value), {}, renamed)

    def check(self, ends: Sequence[State]) -> None:
        if not self.old.proved:
            return
        for storage in self.scenario.outputs:
            old, new = (partial(content_after, all_writes(each), storage.buffer) for each in (self.old.ends, ends))
            expected = next((each for each in self._descriptions(storage) if self._describes_old(each)), None)
            if expected is None:
                row = 0 if storage.buffer.rows is None else var("row", 0, span(storage.rows)[1])
                cell = storage.buffer.index(*[var("cell", 0, max(span(n)[1], 1)) for n in storage.buffer.sizes(row)])
                if self._with_other_junk(old(row, cell)) == expand(new(row, cell)):
                    continue
                expected = self._expecting(storage, old)
            check_output(self.session, self.facts, expected, ends)

    def _expecting(self, storage: Storage, content: Content) -> Storage:
        return _Expectation(storage, cache(lambda row, cell: self._with_other_junk(content(row, cell))))

    def _descriptions(self, storage: Storage) -> Iterator[Storage]:
        """Guesses at one formula for every cell that the old version leaves, far simpler than all its stores."""
        if all(len(each.options) == 1 for output in self.scenario.outputs for each in output.assigned):
            yield storage
        writes = [write for write in all_writes(self.old.ends) if write.buffer is storage.buffer]
        if writes:
            main = max(writes, key=lambda write: (len(write.loops), len(write.values)))
            yield self._expecting(storage, main.value_at)

    def _describes_old(self, expected: Storage) -> bool:
        def refuse(suspicion: Suspicion) -> None:
            if self.solver.model(suspicion.conditions) is not None:
                raise Undecided(suspicion.message)

        quiet = Session(self.old.subject.program, self.subject.target, self.old, refuse, "none")
        with suppress(Undecided):
            check_output(quiet, self.facts, expected, self.old.ends)
            return True
        return False

    def _suspect(self, suspicion: Suspicion) -> None:
        """An input must leave room for both versions' data."""
        placed = placement.placed_in(subterms(map(expand, suspicion.conditions)))
        old = self.old.subject.program
        room = [*placement.disjoint(placed, old, read_only=False)] if old.data else []
        message = suspicion.message.replace("from the spec", "from the old version's")
        super()._suspect(suspicion._replace(conditions=(*suspicion.conditions, *room), message=message))


class _Expectation(Storage):
    """An output, with one right value for each cell in place of what the spec assigned."""

    def __init__(self, storage: Storage, content: Content) -> None:
        vars(self).update(vars(storage))
        self._content = content

    def accepts(self, row: Value, cell: Value, value: Value) -> Value:
        return eq(value, self._content(row, cell))

    def assigns(self, row: Value, cell: Value) -> Value:
        return 1

    def first_cells(self, row: Value) -> Iterator[tuple[Value, Value]]:
        cell = self.buffer.index(*self.buffer.any_place()[:-1], 0)
        yield self.buffer.contains(row, cell), cell


class _Comparer(Prover):
    def __init__(self, prover: Prover, old_root: str, against: str) -> None:
        new = prover.subject
        self._old = Subject(new.spec, _moved(new.options, new.root, old_root))
        prover.result.extra["against"] = against
        try:
            new.reference = self._old.reference = self._old.assemble().program
        except InputError as error:
            message = error.message.replace(os.path.join(old_root, ""), "")
            raise InputError(f"in the old version{self._place(error.location)}: {message}") from None
        super().__init__(new, prover.result, partial(_Comparison, self._old))

    def _place(self, at: Location | None) -> str:
        return f", at {os.path.relpath(at.path, self._old.root)}:{at.line}" if at else ""

    def prove(self) -> None:
        super().prove()
        result = self.result
        if result.counterexample is None:
            result.extra["issued"] = self._issued()
            if os.path.samefile(self._old.file, self.subject.file):
                result.message = "both versions are one and the same file"
        elif case := result.counterexample.case:
            result.message = self._remark(case)

    def conclude(self, attempt: Attempt) -> None:
        assert isinstance(attempt, _Comparison)
        if attempt.counterexample is None and not attempt.old.proved:
            raise Undecided(self._trouble(attempt.old))
        if attempt.counterexample is None and attempt.doubt is not None:
            if self._varies():
                raise Undecided(f"{_JUNK}, so it is not even equivalent to itself")
            raise Undecided(f"{attempt.doubt.message}; no input that was tried fails", attempt.doubt.location)
        super().conclude(attempt)
        old = toolchain.assumptions(self._old.program, attempt.old.session.executed)
        self.result.scope, self.result.assumptions = "functional", tuple(dict.fromkeys(self.result.assumptions + old))

    def _trouble(self, old: Attempt) -> str:
        if old.counterexample is None:
            assert old.doubt is not None
            return f"in the old version{self._place(old.doubt.location)}: {old.doubt.message}"
        found = Prover(self._old, replace(self.result), _Safety).shrink(old.counterexample, old.scenario.bounds)
        given = f" with {assignments(found.parameters)}" if found.parameters else ""
        return (
            f"the old version itself fails{given}{self._place(found.fault.location)}: {found.fault.message}. "
            "There is nothing to compare with on such an input; leave it out with --bound or require()"
        )

    def _remark(self, case: Case) -> str:
        """What a counterexample's expected values are."""
        try:
            old = run(self._old.program, case)
        except Undecided:
            old = None
        if old is None or old.fault or not old.finished:
            return "the old version fails on this input too"
        remark = "`expected` is what the old version leaves"
        return f"{remark}; but {_JUNK}" if self._varies() else remark

    def _varies(self) -> bool:
        """Whether other junk changes what the old version leaves, on typical inputs."""

        def left(given: Input, seed: int) -> object:
            case = junk(given, Random(seed))
            ran = run(self._old.program, case)
            return *results_of(self._old, case, ran).values(), *outputs_of(case, ran).values()

        with suppress(Undecided):
            return any(len({left(given, seed) for seed in range(4)}) > 1 for given in self._typical())
        return False

    def _typical(self) -> list[Input]:
        sampler = Sampler(self.subject, self.solver)
        sizes = {tuple(sampler.sizes(size).values()): size for size in SIZES}
        return [given for size in sizes.values() if (given := sampler.typical(size))]

    def _issued(self) -> list[dict[str, Any]]:
        """How many instructions each version issues, over all contexts. A bundle counts once."""
        table = []
        for given in self._typical():
            old, new = (run(subject.program, given.case()).issued for subject in (self._old, self.subject))
            table.append({**dict(parameters(given.scenario)), "old": old, "new": new, "change": new - old})
        return table


def _moved(options: Options, root: str, old_root: str) -> Options:
    """The old version has headers of its own: those under its root, and those beside it that exist."""

    def moved(folder: str) -> str:
        relative = os.path.relpath(folder, root)
        there = os.path.normpath(os.path.join(old_root, relative))
        return there if relative.split(os.sep)[0] != os.pardir or os.path.isdir(there) else folder

    return replace(options, root=old_root, includes=tuple(map(moved, options.includes)))
