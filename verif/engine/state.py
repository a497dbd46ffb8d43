"""One path's machine state, and how paths are merged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from verif.terms import Facts, Value, conjuncts, ite, not_, or_, union

if TYPE_CHECKING:
    from verif.buffer import Buffer
    from verif.engine.writes import Write

Key = Hashable  # a slot of the running context, (stack buffer, word), or something that the tile keeps between launches
_FEW_VALUES = 4


class Later:
    """A value that is worked out only if something reads it. Most registers of a merged state are dead."""

    __slots__ = ("_compute", "_value")

    def __init__(self, compute: Callable[[], Value]) -> None:
        self._compute: Callable[[], Value] | None = compute
        self._value: Value = 0

    def get(self) -> Value:
        if self._compute is not None:
            self._value, self._compute = self._compute(), None
        return self._value


class State:
    """`cells` has what was written to registers and stacks, and `writes` what was written to outputs, in order.

    `fringes` tells, for a row of an output, which content the bytes that share a word with it have at present.
    States share their dictionaries: whoever changes one makes a copy.
    """

    __slots__ = ("cells", "facts", "fringes", "initial", "writes")

    def __init__(
        self,
        facts: Facts,
        initial: Callable[[Key], Value],
        cells: dict[Key, Value | Later],
        writes: tuple[Write, ...] = (),
        fringes: dict[tuple[Buffer, Value], Value] | None = None,
    ) -> None:
        self.facts, self.initial, self.cells, self.writes, self.fringes = facts, initial, cells, writes, fringes or {}

    def __getitem__(self, key: Key) -> Value:
        value = self.cells.get(key)
        if value is None:
            return self.initial(key)
        return value.get() if isinstance(value, Later) else value

    def updated(self, facts: Facts, cells: dict[Key, Value | Later] | None = None) -> State:
        return State(facts, self.initial, self.cells | cells if cells else self.cells, self.writes, self.fringes)


def all_writes(states: Sequence[State]) -> tuple[Write, ...]:
    """The writes of several paths. Each has the guard of its own path, so that one list serves them all."""
    return tuple(sorted({write: None for state in states for write in state.writes}, key=lambda write: write.serial))


def merge(states: Sequence[State], facts: Facts | None = None, every: Sequence[State] = ()) -> State:
    """One state for several paths.

    `facts` may be those of an ancestor whose every execution ends in one of them. `every` may have all the states that
    the executions of their last common ancestor are in.
    """
    first = states[0]
    if len(states) == 1:
        return first if facts is None else first.updated(facts)
    united, selectors = union([state.facts for state in states], [state.facts for state in every])

    picks = dict(zip(states, selectors, strict=True))

    def chosen(key: Key) -> Value:
        rest, arms = {state: state[key] for state in states}, []
        while rest:  # values may differ only by what each path knows
            common = [value for value, _ in Counter(rest.values()).most_common()]
            values = sorted(common, key=lambda value: isinstance(value, int))[:_FEW_VALUES]
            sharing = [[s for s in rest if rest[s] == v or s.facts.simplify(rest[s] - v) == 0] for v in values]
            group, value = max(zip(sharing, values, strict=True), key=lambda pair: len(pair[0]))
            rest = {state: own for state, own in rest.items() if state not in group}
            arms.append((_telling(group, list(rest), picks) if rest else 1, value))
        for condition, arm in arms[-2::-1]:
            value = ite(condition, arm, value)
        return value

    cells: dict[Key, Value | Later] = {}
    for state in states:
        cells.update(state.cells)
    for key, value in cells.items():
        if any(state.cells.get(key) != value for state in states):
            cells[key] = Later(partial(chosen, key))
    fringes = {row: age for row, age in first.fringes.items() if all(s.fringes.get(row) == age for s in states)}
    return State(facts or united, first.initial, cells, all_writes(states), fringes)


def _telling(group: list[State], others: list[State], picks: dict[State, Value]) -> Value:
    """A short condition that tells these paths from the others."""
    for choice in conjuncts(picks[group[0]]):
        if all(s.facts.knows(choice) for s in group) and all(s.facts.knows(not_(choice)) for s in others):
            return choice
    return or_(*[picks[state] for state in group])
