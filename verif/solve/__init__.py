"""Whether conditions can all hold, and for which values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from time import perf_counter

from verif.errors import Undecided
from verif.solve import exact
from verif.solve.linear import Linear
from verif.solve.query import Query
from verif.terms import Model, Term, Value, evaluator, expand, le, span, truth

__all__ = ["Solver"]

_QUICK_EFFORT = 200_000
_SHRINKING_ROUNDS = 2


class Solver:
    """The solvers of one proof. The same questions in the same order always get the same answers."""

    def __init__(self, cross_check: bool = False, smt2: str | None = None) -> None:
        self.seconds = 0.0
        self.queries = 0
        self.cross_checked: str | None = None
        self._possible: dict[tuple[Term, ...], bool] = {}

    def possible(self, conditions: Sequence[Value]) -> bool:
        """The quick question. False is a proof that the conditions cannot all hold; True is only a maybe."""
        open_ = _open(conditions)
        if not open_:
            return open_ is not None
        if open_ not in self._possible:
            with self._counted():
                self._possible[open_] = self._linear.check(open_, _QUICK_EFFORT) is not False
        return self._possible[open_]

    def model(self, conditions: Sequence[Value]) -> Model | None:
        """Values under which the conditions all hold, or None if there are none. Raises Undecided if it cannot tell."""
        return self._model(conditions, exact.ROUNDS)

    def least(self, conditions: Sequence[Value], goals: Sequence[Value]) -> Model | None:
        """A model that makes each goal in turn as small as it can be, or as small as modest effort finds."""
        best = self.model(conditions)
        if best is None:
            return None
        kept = list(conditions)
        for goal in map(expand, goals):
            low = span(goal)[0]
            bound = low
            while low < evaluator(best)(goal):
                try:
                    better = self._model([*kept, le(goal, bound)], _SHRINKING_ROUNDS)
                except Undecided:
                    break
                if better is None:
                    low = bound + 1
                else:
                    best = better
                bound = (low + evaluator(best)(goal) - 1) // 2
            kept.append(le(goal, evaluator(best)(goal)))
        return best

    def _model(self, conditions: Sequence[Value], rounds: int) -> Model | None:
        open_ = _open(conditions)
        if not open_:
            return None if open_ is None else {}
        if self._possible.get(open_) is False:
            return None
        with self._counted():
            satisfiable = self._linear.check(open_, _QUICK_EFFORT)
            if satisfiable is False:
                return None
            query = Query(open_)
            if satisfiable and (model := query.model(self._linear.values(query.applications))) is not None:
                return model
            return exact.decide(query, rounds)

    @cached_property
    def _linear(self) -> Linear:
        return Linear()

    @contextmanager
    def _counted(self) -> Iterator[None]:
        self.queries += 1
        start = perf_counter()
        try:
            yield
        finally:
            self.seconds += perf_counter() - start


def _open(conditions: Sequence[Value]) -> tuple[Term, ...] | None:
    """The conditions that are not plainly true, expanded; or None if one is plainly false."""
    expanded = [truth(expand(condition)) for condition in conditions]
    return None if 0 in expanded else tuple([condition for condition in expanded if isinstance(condition, Term)])
