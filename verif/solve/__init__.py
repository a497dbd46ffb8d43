"""Whether conditions can all hold, and for which values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from time import perf_counter

from verif.errors import Undecided
from verif.solve import exact
from verif.solve.cross_check import CrossCheck
from verif.solve.linear import Linear
from verif.solve.query import Query, flattened, without_alignments
from verif.solve.script import has_law
from verif.terms import Model, Term, Value, evaluator, expand, le, span, truth

__all__ = ["Solver"]

_Conditions = tuple[Term, ...]

_QUICK_EFFORT = 60_000
_PATIENT_ROUNDS = 2
_LINEAR_EFFORT = 3_000_000
_FLAT_EFFORT = 20_000_000
_SHRINKING_ROUNDS = 1
_QUICK_CHECK_ROUNDS = 4


class Solver:
    """The solvers of one proof. The same questions in the same order always get the same answers."""

    def __init__(self, cross_check: bool = False, smt2: str | None = None) -> None:
        self.seconds = 0.0
        self.queries = 0
        self._second = CrossCheck() if cross_check else None
        self._folder = smt2
        self._possible: dict[_Conditions, bool | None] = {}
        self._idle: list[Linear] = []

    @property
    def cross_checked(self) -> str | None:
        """The solvers that confirmed z3's answers."""
        return self._second.solvers if self._second else None

    @property
    def confirmations(self) -> dict[str, int]:
        """How many answers they confirmed as "bit-vectors", and how many only as "integers"."""
        return dict(self._second.confirmed) if self._second else {}

    def quickly(self, conditions: Sequence[Value], lemmas: bool = True) -> bool | None:
        """False is a proof that the conditions cannot all hold; True is only a maybe; None, that it takes effort."""
        open_ = self._open(conditions)
        if not open_:
            return open_ is not None
        if open_ not in self._possible:
            with self._asking(open_) as linear:
                answer = linear.check(open_, _QUICK_EFFORT, lemmas)
                if answer and not lemmas and linear.left_out:  # a maybe that is not worth keeping
                    return True
                self._record(open_, answer)
        return self._possible[open_]

    def possible(self, conditions: Sequence[Value]) -> bool:
        """The same question, with some more effort where that is needed."""
        if self.quickly(conditions) is None and (open_ := self._open(conditions)):
            with self._asking(open_) as linear:
                self._record(open_, self._on_second_thoughts(linear, open_))
        return self.quickly(conditions) is not False

    def _on_second_thoughts(self, linear: Linear, conditions: _Conditions) -> bool:
        query = Query(conditions)
        if query.has_products or any(map(has_law, query.terms)):  # slow to solve in full, and seldom needed
            weaker = without_alignments(conditions)
            if any(Linear().check(each, _LINEAR_EFFORT) is False for each in dict.fromkeys([weaker, conditions])):
                return False
        if query.is_mostly_choices and linear.check(flattened(conditions), _FLAT_EFFORT) is False:
            return False
        try:
            return exact.decide(query, _PATIENT_ROUNDS, self._second is not None, linear_failed=True) is not None
        except Undecided:
            return True

    def _record(self, conditions: _Conditions, answer: bool | None) -> None:
        if answer is False:
            self._save(conditions, False)
            answer = not self._confirmed(conditions, _QUICK_CHECK_ROUNDS)
        self._possible[conditions] = answer

    def model(self, conditions: Sequence[Value]) -> Model | None:
        """Values under which the conditions all hold, or None if there are none. Raises Undecided if it cannot tell."""
        return self._model(conditions, exact.ROUNDS)

    def audit(self, conditions: Sequence[Value]) -> None:
        """Have the solvers confirm that conditions, which verif ruled out by itself, cannot all hold."""
        if self.model(conditions) is not None and self._second is not None:
            self._second.dispute("verif's rewriting rules out a query that z3 finds satisfiable")

    def least(self, conditions: Sequence[Value], goals: Sequence[Value], hard: bool = True) -> Model | None:
        """A model that makes each goal in turn as small as modest effort finds, or unless `hard`, slight effort."""
        best = self.model(conditions)
        if best is None:
            return None
        kept = list(conditions)
        for goal in map(expand, goals):
            best = self._shrink(kept, goal, best, _SHRINKING_ROUNDS * hard)
            kept.append(le(goal, evaluator(best)(goal)))
        return best

    def _shrink(self, conditions: list[Value], goal: Value, best: Model, rounds: int) -> Model:
        low = start = span(goal)[0]
        with suppress(Undecided):
            while low < (value := evaluator(best)(goal)):
                bound = min(low + 4 * (low - start), (low + value - 1) // 2)  # most answers lie near the low end
                better = self._model([*conditions, le(goal, bound)], rounds)
                if better is None:
                    low = bound + 1
                else:
                    best = better
        return best

    def _model(self, conditions: Sequence[Value], rounds: int) -> Model | None:
        """With fewer rounds than a proof gets, nothing rests on a None, so it has no second opinion."""
        open_, proof = self._open(conditions), rounds == exact.ROUNDS
        if not open_:
            return None if open_ is None else {}
        if self._possible.get(open_) is False:
            return None
        with self._asking(open_) as linear:
            model = self._decide(linear, open_, rounds)
            self._save(open_, model is not None)
            if model is None and proof and not self._confirmed(open_, exact.ROUNDS):
                raise Undecided("no second solver could decide a query that z3 finds unsatisfiable")
            return model

    def _decide(self, linear: Linear, conditions: _Conditions, rounds: int) -> Model | None:
        satisfiable = linear.check(conditions, _QUICK_EFFORT)
        if satisfiable is False:
            return None
        query = Query(conditions)
        values = linear.values(query.applications) if satisfiable else [term.low for term in query.applications]
        if satisfiable and (model := query.model(values)) is not None:
            return model
        for pinned in query.linearised(values):
            if linear.check(pinned, _QUICK_EFFORT) and (model := query.model_from(pinned, linear.values)) is not None:
                return model
        return exact.decide(query, rounds, self._second is not None, linear_failed=satisfiable is None)

    def _confirmed(self, conditions: _Conditions, rounds: int) -> bool:
        return self._second is None or self._second.confirms(Query(conditions), rounds)

    def _open(self, conditions: Sequence[Value]) -> _Conditions | None:
        """The conditions that are not plainly true, expanded; or None if one is plainly false."""
        if self._second:
            self._second.insist()
        expanded = [truth(expand(condition)) for condition in conditions]
        return None if 0 in expanded else tuple([condition for condition in expanded if isinstance(condition, Term)])

    def _save(self, conditions: _Conditions, satisfiable: bool | None) -> None:
        if self._folder is not None:
            from verif.solve.archive import save

            save(self._folder, self.queries, Query(conditions), satisfiable)

    @contextmanager
    def _asking(self, conditions: _Conditions) -> Iterator[Linear]:
        """Count a query and lend it a quick solver. An axiom may ask a question of its own meanwhile, or raise."""
        self.queries += 1
        self._save(conditions, None)  # beforehand, so that a query that never ends is there to look at
        start = perf_counter()
        try:
            linear = self._idle.pop() if self._idle else Linear()
            yield linear
            self._idle.append(linear)
        finally:
            self.seconds += perf_counter() - start
