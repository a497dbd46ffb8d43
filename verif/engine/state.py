"""One path's machine state, and how paths are merged."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from verif.terms import Facts, Value, ite

if TYPE_CHECKING:
    from verif.buffer import Buffer
    from verif.engine.writes import Write

Key = Hashable  # a slot of the running context, (stack buffer, word), or something that the tile keeps between launches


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


def merge(states: Sequence[State], facts: Facts | None = None) -> State:
    """One state for several paths. `facts` may be those of an ancestor whose every execution ends in one of them."""
    first = states[0]
    if len(states) == 1:
        return first if facts is None else first.updated(facts)
    united, selectors = Facts.union([state.facts for state in states])

    def chosen(key: Key) -> Value:
        value = states[-1][key]
        for state, selector in zip(states[-2::-1], selectors[-2::-1], strict=True):
            value = ite(selector, state[key], value)
        return value

    cells: dict[Key, Value | Later] = {}
    for state in states:
        cells.update(state.cells)
    for key, value in cells.items():
        if any(state.cells.get(key) != value for state in states):
            cells[key] = Later(partial(chosen, key))
    fringes = {row: age for row, age in first.fringes.items() if all(s.fringes.get(row) == age for s in states)}
    return State(facts or united, first.initial, cells, all_writes(states), fringes)
