"""What one symbolic run shares between all its paths: the solver, obligations, and the loops that are open."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from verif.asm.program import Program
from verif.buffer import Buffer
from verif.engine.writes import Access
from verif.errors import Location
from verif.models.target import Target
from verif.terms import Facts, Function, Term, Value, expand, linear, not_, subterms
from verif.terms.core import APP, GE, ITE
from verif.terms.periodic import holds_for_every_remainder

_FEW_ELEMENTS = 64
Stale = Callable[[Buffer, Value, Value], Value]  # whether a cell may have been written behind a reader's back


class Oracle(Protocol):
    def possible(self, conditions: Sequence[Value], patient: bool) -> bool:
        """False only if the conditions cannot all hold. Unless `patient`, the answer is not worth much effort."""

    def stepped(self) -> None:
        """Hears of each instruction that is executed, to tell when a run turns costly."""


class Suspicion(NamedTuple):
    """Inputs that meet `conditions`, if there are any, may show a fault. A mere `hint` needs no answer."""

    conditions: tuple[Value, ...]
    message: str
    location: Location | None
    hint: bool = False


class Viewed(NamedTuple):
    """The owner of a view of an output, which is an unknown `(*counters, *coordinates) -> cell`."""

    buffer: Buffer
    row: Value
    counters: tuple[Term, ...]
    moment: object  # equal for views with no store between them

    def cell(self, application: Term) -> tuple[tuple[Value, ...], Value]:
        """The passes and the index that the view is applied to."""
        loops = len(self.counters)
        return application.args[:loops], self.buffer.index(*application.args[loops:])


def _is_undefined(term: Term) -> bool:
    """Whether a term may stand for a load whose meaning is not settled yet."""
    return term.op == APP and (term.function.transparent or isinstance(term.function.owner, Viewed))


def _is_at_least_a_few(test: Term) -> bool:
    parts, constant = linear(test.args[0] if test.op == GE else 0)
    return len(parts) == 1 and next(iter(parts)).op == APP and -_FEW_ELEMENTS <= constant < 0


class NoSummary(Exception):
    """The loop that is being summarised does not fit its guess."""


class Scope:
    """One symbolic pass of a loop, or one worker's run. What its loads of outputs mean is known when it closes."""

    def __init__(self, counter: Term | None) -> None:
        self.counter = counter
        self.accesses: list[Access] = []
        self.obligations: list[tuple[Facts, Value, str, Location | None]] = []
        self.uses: list[tuple[Facts, Value]] = []  # the values that had an effect: stored, branched on, or addressed by
        self.on_close: list[Callable[[], None]] = []
        self.stale: Stale | None = None


class Session:
    def __init__(
        self, program: Program, target: Target, oracle: Oracle, report: Callable[[Suspicion], None], summaries: str
    ) -> None:
        self.program, self.target, self.oracle, self.report = program, target, oracle, report
        self.summaries = summaries  # "all", "exact" (none that loses information) or "none"
        self.scopes: list[Scope] = []
        self.counters: tuple[Term, ...] = ()  # of the open loops, outermost first
        self.wary_of_over_reads = False  # whether to count their use as a race, where no postcondition would notice it
        self.shares: dict[Term, None] = {}  # numbers with few values that settle which worker has a row of a matrix
        self.audit: Callable[[Sequence[Value]], None] | None = None  # hears what was ruled out without a solver
        self.executed: set[int] = set()
        self.facts: set[str] = set()  # hardware facts relied on

    def fresh(self, name: str, low: int, high: int) -> Value:
        """A new unknown, with its own value in each pass of the open loops."""
        return Function(name, low, high)(*self.counters)

    def use(self, facts: Facts, *values: Value) -> None:
        """Note that these values have an effect, so that no load which they come from may race."""
        if self.in_launch:
            self.scopes[-1].uses += [(facts, value) for value in values if not isinstance(value, int)]

    @property
    def in_launch(self) -> bool:
        return bool(self.scopes) and self.scopes[0].counter is None

    def possible(self, facts: Facts, patient: bool = False) -> bool:
        """False only if no execution takes this path."""
        return not facts.impossible and self.oracle.possible(facts.conditions, patient)

    def holds(self, facts: Facts, condition: Value, patient: bool = True) -> bool:
        """True only if the condition holds on this path."""
        simple = facts.simplify(condition)
        if simple == 1 or facts.impossible or holds_for_every_remainder(simple):
            return self._audited(facts, condition)
        return not self.oracle.possible((*facts.conditions, not_(simple)), patient)

    def holds_by_cases(self, facts: Facts, condition: Value, depth: int = 3) -> bool:
        """A pipelined loop's first passes use what its prologue loaded. Each case mostly simplifies away."""
        tests = (term.args[0] for term in subterms([facts.simplify(condition)]) if term.op == ITE)
        test = next(filter(_is_at_least_a_few, tests), None) if depth and not facts.impossible else None
        if test is None:
            return self.holds(facts, condition)
        return all(self.holds_by_cases(facts.given(side), condition, depth - 1) for side in (test, not_(test)))

    def plainly(self, facts: Facts, condition: Value) -> bool:
        """Whether the condition holds on this path by rewriting alone."""
        return facts.simplify(condition) == 1 and self._audited(facts, condition)

    def _audited(self, facts: Facts, condition: Value) -> bool:
        if self.audit is not None and condition != 1:
            self.audit((*facts.conditions, not_(condition)))
        return True

    def require(self, facts: Facts, condition: Value, message: str, location: Location | None) -> bool:
        """Make `condition` an obligation of this path. Returns whether it is proved already."""
        if self.plainly(facts, condition) if self.counters else self.holds(facts, condition):
            return True
        # Within a loop, no solver is asked before the summary stands; in a worker, loads may have no meaning yet.
        if self.counters or (self.scopes and any(map(_is_undefined, subterms([*facts.conditions, condition])))):
            self.scopes[-1].obligations.append((facts, condition, message, location))
        else:
            self.report(Suspicion((*facts.conditions, not_(condition)), message, location))
        return False

    def give_up(self, facts: Facts, message: str, location: Location | None) -> None:
        """The engine cannot follow this path any further, so it must not be taken."""
        if self.possible(facts):
            suspicion = Suspicion(facts.conditions, message, location)
            if self.counters:
                raise NoSummary(suspicion)
            self.report(suspicion)

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        counters = self.counters
        self.scopes.append(scope)
        if scope.counter is not None:
            self.counters += (scope.counter,)
        try:
            yield
        finally:
            self.scopes.pop()
            self.counters = counters

    def close(self, scopes: Sequence[Scope]) -> None:
        """Accept what happened in finished scopes: it passes to the one round them, or is settled if there is none."""
        for scope in scopes:
            if self.scopes:
                self.scopes[-1].accesses += scope.accesses
                self.scopes[-1].uses += scope.uses
                self.scopes[-1].on_close += scope.on_close
            else:
                for action in scope.on_close:
                    action()
        for scope in scopes:
            for facts, condition, message, location in scope.obligations:
                self.require(facts, expand(condition), message, location)
