"""Loop summaries: one symbolic pass stands for all of them, once induction has confirmed the guesses.

A cell that the loop changes is either a guessed function of the pass number, or *carried*: an unknown that is defined
afterwards as what the previous pass left there. Stores become strided writes. An outer loop over rows is no different.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

from verif.buffer import Buffer, coordinates
from verif.engine.processor import WORD
from verif.engine.session import NoSummary, Scope, Session
from verif.engine.sketch import Guess, Prefetch
from verif.engine.state import Key, Later, State, all_writes, merge
from verif.engine.writes import COLUMN, PASS, Access, Passes, Path, Write, any_covers, fringes_after, mentions
from verif.terms import (
    Facts,
    Function,
    Term,
    Value,
    define,
    eq,
    expand,
    implies,
    ite,
    le,
    linear,
    lt,
    or_,
    substitute,
    var,
    within,
)  # fmt: skip

Exits = dict[Hashable, list[State]]  # by where they go
Pass = Callable[
    [State], tuple[list[State], Exits]
]  # runs the body: the states that go round again, and those that leave

_FEW_PASSES = 16  # a loop this short is unrolled if its summary would lose information


class Summary:
    """One attempt, for a loop that starts `total` passes.

    If `leaves`, the last of them leaves the body. Otherwise all go round, and there may be none, as for `rpt`.
    """

    def __init__(self, session: Session, entry: State, total: Value, leaves: bool, foreseen: set[Key]) -> None:
        self.session, self.entry, self.total, self.leaves = session, entry, total, leaves
        self.foreseen = foreseen  # the cells that the sketch saw change
        self.most = entry.facts.span(total)[1]
        counter = var(PASS, 0, max(self.most - 1, 2))  # with two values, its products would become choices
        assert isinstance(counter, Term)
        self.counter = counter
        self.scope = Scope(counter)
        self.carried: dict[Key, Function] = {}
        self.fringes = entry.fringes  # those that no pass disturbs
        self.used: list[Key] = []  # the carried cells that the body read

    def _start_of(self, number: Value, guesses: dict[Key, Guess | None]) -> dict[Key, Value | Later]:
        outer = self.session.counters

        def value(key: Key) -> Value:
            if (guess := guesses[key]) is None:
                self.used.append(key)
                return self.carried[key](*outer, number)
            if isinstance(guess, Prefetch):
                return ite(guess.exists(number), guess(number), Function("fetched", 0, WORD - 1)(*outer, number))
            return guess(number)

        return {key: Later(partial(value, key)) for key in guesses}

    def attempt(self, guesses: dict[Key, Guess | None], run: Pass) -> Exits | list[Key]:
        """The states after the loop, or else the cells that did not do as guessed."""
        session, entry, counter = self.session, self.entry, self.counter
        for key in guesses:
            self.carried[key] = Function("carried", 0, WORD - 1)
            self.carried[key].transparent = True
        start = entry.updated(entry.facts.choose(within(counter, 0, self.total)), self._start_of(counter, guesses))
        with session.inside(self.scope):
            again, exits = run(start)
        self.fringes = fringes_after(entry.fringes, [(a.buffer, a.row) for a in self.scope.accesses if a.is_store])
        if len(self.fringes) < len(entry.fringes):
            return []  # a pass may change what lies beside a row, so the next cannot rely on it
        used = [key for key, guess in guesses.items() if guess is None and self._matters(key)]
        if wrong := self._wrong(guesses, start, again):
            return wrong
        leaving = [state for states in exits.values() for state in states]
        if self.leaves:
            goes_on = lt(counter + 1, self.total)
            if not all(session.holds(state.facts, goes_on) for state in again):
                raise NoSummary
            if not all(session.holds(state.facts, eq(counter + 1, self.total)) for state in leaving):
                raise NoSummary
        elif not all(session.holds(state.facts, 0) for state in leaving):
            raise NoSummary
        writes = self._repeated(again + leaving * self.leaves)
        lossy = self._define_carried(guesses, again, used) | self._depends_on_earlier_stores(writes)
        if lossy and (session.summaries == "exact" or session.holds(entry.facts, le(self.total, _FEW_PASSES), False)):
            raise NoSummary
        session.close([self.scope])
        return self._after(guesses, exits, writes)

    def _matters(self, key: Key) -> bool:
        """Whether to keep a carried cell exact. What a short loop stores in an unforeseen place is a table."""
        is_table = self.most <= _FEW_PASSES and isinstance(key, tuple) and key not in self.foreseen
        return key in self.used or is_table or self.session.summaries == "exact"

    def _wrong(self, guesses: dict[Key, Guess | None], start: State, again: list[State]) -> list[Key]:
        """The induction step, for every cell that is not carried."""
        wrong: dict[Key, None] = {}
        for state in again:
            for key, held in state.cells.items():
                guess = guesses.get(key)
                if key in wrong or (guess is None and (key in guesses or held == start.cells.get(key))):
                    continue
                fits = _fits(guess, self.counter + 1, state[key]) if guess else eq(state[key], self.entry[key])
                if not self.session.holds(state.facts, fits):
                    wrong[key] = None
        for key, guess in guesses.items():
            if guess and not self.session.holds(self.entry.facts, _fits(guess, 0, self.entry[key])):
                wrong[key] = None
        return list(wrong)

    def _repeated(self, ends: list[State]) -> list[Write]:
        """The body's writes in every pass. No two passes may write one cell, so their order does not matter."""
        before, writes = len(self.entry.writes), []
        paths = tuple(Path(end.facts, end.writes[before:]) for end in ends)
        passes = Passes(self.counter, self.total, self.entry.facts, paths)
        body = all_writes(ends)[before:]
        for write in body:
            if (repeated := write.repeated(passes) or self._chunked(write, passes)) is None:
                raise NoSummary
            writes.append(repeated)
        if any(self._written_earlier(writes, w.buffer, w.row, w.index, len(w.values), w.facts) for w in body):
            raise NoSummary
        return writes

    def _chunked(self, write: Write, passes: Passes) -> Write | None:
        """An inner loop's write, where each pass of this loop takes it a fixed number of steps further."""
        if len(write.loops) != 1 or write.loops[0].axis != COLUMN:
            return None
        if any(mentions(number, self.counter) for number in write.place[:COLUMN]):
            return None
        inner = write.loops[0]
        chunk, rest = divmod(linear(write.index)[0].get(self.counter, 0), inner.stride)
        fits = chunk > 0 and not rest and self.session.holds(write.facts, lt(inner.passes.counter, chunk))
        return write.chunked(passes, chunk) if fits else None

    def _written_earlier(
        self, writes: list[Write], buffer: Buffer, row: Value, first: Value, cells: int, facts: Facts
    ) -> bool:
        place = (row, *coordinates(first))

        def is_own_line(write: Write) -> bool:
            axis = write.loops[0].axis
            return axis != COLUMN and write.place[axis] is place[axis]

        rivals = [write for write in writes if write.buffer is buffer and not is_own_line(write)]
        covered = or_(*[any_covers(rivals, buffer, row, first + cell, self.counter) for cell in range(cells)])
        return not self.session.holds(facts, eq(covered, 0))

    def _depends_on_earlier_stores(self, writes: list[Write]) -> bool:
        """If a load may see an earlier pass's store, such cells read as unknown."""
        loads: list[Access] = [access for access in self.scope.accesses if not access.is_store]
        if not any(self._written_earlier(writes, a.buffer, a.row, a.first, a.cells, a.facts) for a in loads):
            return False
        self.scope.stale = lambda buffer, row, index: any_covers(writes, buffer, row, index, self.counter)
        return True

    def _define_carried(self, guesses: dict[Key, Guess | None], again: list[State], used: list[Key]) -> bool:
        """Returns whether the body uses a cell that depends on its own past, as a running total does."""
        entry, counter, outer = self.entry, self.counter, self.session.counters
        end = merge(again) if again else entry
        number = var("pass", -WORD, 2 * WORD)

        def body(key: Key) -> Value:
            left, first = expand(end[key]), entry.facts.simplify(entry[key])
            previous = substitute(left, {counter: number - 1})
            if entry.facts.simplify(substitute(left, {counter: -1})) is first:  # the prologue is pass -1
                return previous
            return ite(eq(number, 0), first, previous)

        circular = {
            key: define(self.carried[key], (*outer, number), partial(body, key))
            for key, guess in guesses.items()
            if guess is None
        }
        if self.session.in_launch:  # what a running total or a prefetch has absorbed no longer shows in its value
            self.scope.uses += [(end.facts, end[key]) for key, is_circular in circular.items() if is_circular()]
            self.scope.uses += [(end.facts, end[key]) for key, guess in guesses.items() if isinstance(guess, Prefetch)]
        return any([circular[key]() for key in used])

    def _after(self, guesses: dict[Key, Guess | None], exits: Exits, writes: list[Write]) -> Exits:
        entry = self.entry

        def state(facts: Facts, cells: dict[Key, Value | Later]) -> list[State]:
            return [State(facts, entry.initial, entry.cells | cells, (*entry.writes, *writes), entry.fringes)]

        if not self.leaves:
            return {None: state(entry.facts, self._start_of(self.total, guesses))}
        last: dict[Value, Value] = {self.counter: self.total - 1}

        def in_last_pass(end: State, key: Key) -> Value:
            return substitute(end[key], last)

        after: Exits = {}
        for (target, states), share in zip(exits.items(), entry.facts.shares(max(len(exits), 1)), strict=False):
            end = merge(states)
            facts = entry.facts if len(exits) == 1 else entry.facts.choose(substitute(end.facts.guard, last), share)
            changed = [key for key, held in end.cells.items() if held != entry.cells.get(key)]
            after[target] = state(facts, {key: Later(partial(in_last_pass, end, key)) for key in changed})
        return after


def _fits(guess: Guess, number: Value, value: Value) -> Value:
    same = eq(value, guess(number))
    return implies(guess.exists(number), same) if isinstance(guess, Prefetch) else same


def summarise(
    session: Session, entry: State, guesses: dict[Key, Guess | None], total: Value, leaves: bool, run: Pass
) -> Exits:
    """The states after a loop. Raises NoSummary, and leaves no trace, if the loop has none."""
    foreseen = set(guesses)
    for _ in range(5):
        summary = Summary(session, entry, total, leaves, foreseen)
        outcome = summary.attempt(guesses, run)
        if isinstance(outcome, dict):
            return outcome
        guesses = guesses | dict.fromkeys(outcome)
        entry = State(entry.facts, entry.initial, entry.cells, entry.writes, summary.fringes)
    raise NoSummary
