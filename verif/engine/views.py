"""The unknowns that stand for the content of memory, which all the contexts of a run share."""

from __future__ import annotations

from collections.abc import Callable

from verif.buffer import Buffer, coordinates
from verif.engine.session import Session, Viewed
from verif.engine.writes import Write, content_after
from verif.terms import Function, Value, define, ite, or_

STRAY = "stray load"  # the name of what a load from no known buffer gives


class Outside:
    """The owner of the unknown `(age, row, index) -> cell` that gives what lies beyond the ends of a buffer."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer


class Memory:
    def __init__(self, session: Session, fixed: list[Buffer]) -> None:
        self.session, self.fixed = session, fixed
        self._outside: dict[Buffer, Function] = {}
        self._views: dict[object, Function] = {}

    def outside(self, buffer: Buffer, age: Value, row: Value, index: Value) -> Value:
        if buffer not in self._outside:
            function = self._outside[buffer] = Function(f"beyond {buffer.name}", 0, (1 << 8 * buffer.unit) - 1)
            function.owner = Outside(buffer)
        return self._outside[buffer](age, row, buffer.flat(row, index))

    def view(
        self, buffer: Buffer, row: Value, writes: tuple[Write, ...], when: tuple[object, Value], look: Value
    ) -> Callable[[Value], Value]:
        """An output's cells at one moment, as an unknown whose definition is looked at only if a value is used.

        So a cell that is loaded and stored back unchanged costs nothing, however many stores came before.
        `when` tells this moment from others: what was stored so far, and the age of the bytes beside the row.
        """
        session = self.session
        scopes, counters = tuple(session.scopes), session.counters
        moment = (buffer, row, when, scopes)
        function = self._views.get(key := (moment, writes, look))
        if function is None:
            made = function = self._views[key] = Function(f"{buffer.name} now", 0, (1 << 8 * buffer.unit) - 1)
            made.owner = Viewed(buffer, row, counters, moment)
            place = buffer.any_place()

            def body() -> Value:
                index, unknown = (
                    buffer.index(*place),
                    Function(f"{buffer.name} changed", 0, made.high)(*counters, *place),
                )
                stale = or_(*[scope.stale(buffer, row, index) for scope in scopes if scope.stale])
                value = ite(stale, unknown, content_after(writes, buffer, row, index))
                beyond = unknown if buffer.has_lines else self.outside(buffer, when[1], row, index)
                return ite(buffer.contains(row, index), value, beyond)

            def settle() -> None:
                define(made, (*counters, *place), body)

            if scopes:
                scopes[-1].on_close.append(settle)
            else:
                settle()
        return lambda cell: function(*counters, *coordinates(cell))
