"""A few concrete runs beside the symbolic one. They can refute, and never count towards a proof."""

from __future__ import annotations

from verif.errors import Undecided
from verif.prove.bounds import point
from verif.prove.concrete import Illegal, Input, nearest_zero
from verif.prove.subject import Subject
from verif.replay.counterexample import Counterexample
from verif.result import Bounds
from verif.spec.scenario import Scenario
from verif.terms import Function

_FEW = 9


class SpotChecks:
    def __init__(self, subject: Subject, scenario: Scenario) -> None:
        self._subject, self._scenario = subject, scenario
        self._bounds: Bounds = scenario.bounds

    def few_rows(self) -> Counterexample | None:
        """A proof runs a spec's loop over all rows twice. If Python counts those passes, this run tells."""
        return self._run(point(self._bounds, _FEW))

    def largest(self) -> Counterexample | None:
        """Each bound in turn at its top, which an unrolled loop may not reach; then the least that bisection finds."""
        least = point(self._bounds, 1)
        for name, (good, bad) in self._bounds.items():
            found = self._run(least | {name: bad})
            while found and bad - good > 1:
                middle = (good + bad) // 2
                smaller = self._run(least | {name: middle})
                found, good, bad = (smaller, good, middle) if smaller else (found, middle, bad)
            if found:
                return found
        return None

    def _run(self, sizes: dict[str, int]) -> Counterexample | None:
        scenario = self._scenario
        fixed = {f"bound {name}": size for name, size in sizes.items()}
        for name, storages in scenario.row_sizes.items():
            fixed |= {f"{storage.buffer.name} size": sizes[name] for storage in storages}

        def filler(function: Function, arguments: tuple[int, ...]) -> int:
            if function.name not in scenario.spec.parameters:
                return fixed.get(function.name, nearest_zero(function))
            noise = hash((*function.name.encode(), *arguments))  # of numbers, so the same in every process
            return function.low + noise % (function.high - function.low + 1)

        try:
            given = Input(self._subject, self._bounds, {}, filler)
            outcome = given.execute(given.case())
        except (Illegal, Undecided):
            return None
        return given.counterexample(outcome) if outcome.fault else None
