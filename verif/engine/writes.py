"""What has been stored to outputs, and how to find the store that a cell last received."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from math import lcm
from typing import NamedTuple

from verif.buffer import Buffer
from verif.errors import Location
from verif.terms import (
    Facts,
    Term,
    Value,
    and_,
    eq,
    ite,
    linear,
    lt,
    or_,
    select,
    span,
    substitute,
    subterms,
    var,
    within,
)
from verif.terms.core import APP

PASS = "number of the pass"  # the name of every loop's counter
_LONGEST_PERIOD = 384
_serials = count()


class Path(NamedTuple):
    facts: Facts
    writes: tuple[Write, ...]


class Passes(NamedTuple):
    """A summarised loop: `counter` goes from 0 to below `total`, and each pass takes one of `paths`."""

    counter: Term
    total: Value
    entry: Facts
    paths: tuple[Path, ...]


class Repeat(NamedTuple):
    """A loop round a write, whose row, or else whose first cell, is `start + stride * counter`."""

    passes: Passes
    by_row: bool
    start: Value
    stride: int
    chunk: int = 1  # if two nested loops were made one, its passes in each pass of the outer


class Write:
    """Consecutive cells that get `values` on the path `facts`, in every pass of `loops` (outermost first)."""

    __slots__ = ("band", "buffer", "facts", "index", "location", "loops", "row", "serial", "values")

    def __init__(
        self,
        buffer: Buffer,
        row: Value,
        index: Value,
        values: tuple[Value, ...],
        facts: Facts,
        location: Location,
        band: int | None = None,
        loops: tuple[Repeat, ...] = (),
    ) -> None:
        self.buffer, self.row, self.index, self.values = buffer, row, index, values
        self.facts, self.location, self.loops, self.serial = facts, location, loops, next(_serials)
        self.band = band  # the row of a matrix that it is known to lie in

    def repeated(self, passes: Passes, chunk: int = 1) -> Write | None:
        """This write in every pass of a loop, or None if a cell does not tell which pass writes it."""
        counter = passes.counter
        by_row, index = mentions(self.row, counter), self.index
        first, last = self.facts.span(counter)
        if first == last and not (by_row or mentions(index, counter)):  # only one pass makes it, so any stride will do
            index += (counter - first) * len(self.values)
        place = self.row if by_row else index
        stride = linear(place)[0].get(counter, 0)
        start = place - stride * counter
        if by_row:
            invertible = stride != 0 and not any(loop.by_row for loop in self.loops)
        else:
            invertible = abs(stride) >= len(self.values) and not self.loops
        if not invertible or mentions(start, counter):
            return None
        loops = (Repeat(passes, by_row, start, stride, chunk), *self.loops)
        return Write(self.buffer, self.row, index, self.values, self.facts, self.location, self.band, loops)

    def chunked(self, outer: Passes, chunk: int) -> Write | None:
        """This write of one loop, made only in its first `chunk` passes, in every pass of `outer`: as a single loop."""
        inner, total = self.loops[0].passes, outer.total * chunk
        counter = var(PASS, 0, (outer.counter.high + 1) * chunk - 1)
        assert isinstance(counter, Term)
        both: dict[Value, Value] = {outer.counter: counter // chunk, inner.counter: counter % chunk}
        facts = outer.entry.choose(within(counter, 0, total))
        made = and_(lt(counter % chunk, substitute(inner.total, both)), substitute(self.facts.guard, both))
        facts = facts.choose(facts.simplify(made))
        row, index, *values = [facts.simplify(substitute(each, both)) for each in (self.row, self.index, *self.values)]
        write = Write(self.buffer, row, index, tuple(values), facts, self.location, self.band)
        return write.repeated(Passes(counter, total, outer.entry, ()), chunk)

    def _find(self, row: Value, index: Value, before: Value | None) -> tuple[Value, Value, dict[Value, Value]]:
        """Whether this writes the cell, which of `values` goes there, and in which pass of each loop."""
        passes: dict[Value, Value] = {}
        conditions = []
        position = None
        for loop in self.loops:
            start, step = substitute(loop.start, passes), abs(loop.stride)
            place = row if loop.by_row else index
            distance = place - start if loop.stride > 0 else start + step - 1 - place
            number = distance // step
            if before is not None and not passes:
                conditions.append(lt(number, before * loop.chunk))
            passes[loop.passes.counter] = number
            conditions.append(within(number, 0, substitute(loop.passes.total, passes)))
            if not loop.by_row:
                position = distance % step if loop.stride > 0 else step - 1 - distance % step
        if position is None:
            position = index - substitute(self.index, passes)
        lane = eq(position, 0) if len(self.values) == 1 else within(position, 0, len(self.values))
        placed = and_(*conditions, eq(row, substitute(self.row, passes)), lane)
        return 0 if placed == 0 else and_(placed, substitute(self.facts.guard, passes)), position, passes

    def covers(self, row: Value, index: Value, before: Value | None = None) -> Value:
        """Whether this writes the cell; with `before`, in an earlier pass of its outermost loop than that one."""
        return self._find(row, index, before)[0]

    def over(self, row: Value, index: Value, older: Value) -> Value:
        """What the cell holds after this write, if it held `older`."""
        covered, position, passes = self._find(row, index, None)
        if covered == 0:
            return older
        return ite(covered, select([substitute(value, passes) for value in self.values], position), older)


class Access(NamedTuple):
    """A load or store at its full width, for finding races and what one pass of a loop takes from another."""

    buffer: Buffer
    row: Value
    first: Value
    cells: int
    is_store: bool
    ragged: bool  # it may reach past an end of the buffer
    facts: Facts
    location: Location
    band: int | None = None  # the row of a matrix that it is known to lie in

    def touches(self, row: Value, index: Value) -> Value:
        placed = and_(eq(row, self.row), within(index, self.first, self.first + self.cells))
        return 0 if placed == 0 else and_(self.facts.guard, placed)


def unknown_cells(firsts: Iterable[Value], low: int, high: int) -> list[Value]:
    """Unknown cells that together stand for all from `low` to `high`.

    Workers often take turns with a fixed stride. With a cell for each place in the stride, each meets one worker only.
    """
    period = lcm(
        *[
            abs(f)
            for first in firsts
            for part, f in linear(first)[0].items()
            if part.op == APP and part.function.name == PASS
        ]
    )
    if period > _LONGEST_PERIOD:
        period = 1
    turn = var("turn", low // period, max(high // period, low // period + 1))
    return [turn * period + place for place in range(period)]


def may_adjoin(buffer: Buffer, row: Value, other: Buffer) -> bool:
    """Whether a word that a row reaches into may belong to another buffer too. An empty row may lie anywhere."""
    if buffer.unit == 4 or min(buffer.align, other.align) >= 4:
        return False
    return other.unit < 4 or span(buffer.length(row))[0] == 0


def fringes_after(
    fringes: dict[tuple[Buffer, Value], Value], stored: Sequence[tuple[Buffer, Value]]
) -> dict[tuple[Buffer, Value], Value]:
    """The rows whose neighbouring bytes are still as they were, after stores to these rows."""
    return {row: age for row, age in fringes.items() if not any(to != row and may_adjoin(*row, to[0]) for to in stored)}


def mentions(value: Value, part: Term) -> bool:
    return any(term is part for term in subterms([value]))


def content_after(writes: Iterable[Write], buffer: Buffer, row: Value, index: Value) -> Value:
    """What a cell within a buffer holds after `writes`."""
    value = buffer.content(row, index)
    for write in writes:
        if write.buffer is buffer:
            value = write.over(row, index, value)
    return value


def any_covers(writes: Sequence[Write], buffer: Buffer, row: Value, index: Value, before: Value | None = None) -> Value:
    return or_(*[write.covers(row, index, before) for write in writes if write.buffer is buffer])
