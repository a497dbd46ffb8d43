"""What has been stored to outputs, and how to find the store that a cell last received."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from math import lcm
from typing import NamedTuple

from verif.buffer import Buffer, coordinates, distance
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
ROW, COLUMN = 0, -1  # the first and last axes of a place; between them are those of a line
_TURNS = 3  # divides any stride by which all the workers take turns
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

    @property
    def guard(self) -> Value:
        """The condition that a pass is run."""
        return and_(self.entry.guard, within(self.counter, 0, self.total))


class Repeat(NamedTuple):
    """A loop round a write, whose place along one axis is `start + stride * counter`."""

    passes: Passes
    axis: int
    start: Value
    stride: int
    chunk: int = 1  # if two nested loops were made one, its passes in each pass of the outer


class Store:
    """One execution of a store on one path. Writes and accesses that it gave rise to share it."""

    def __init__(self, context: int, location: Location, is_exact: bool) -> None:
        self.context, self.location = context, location
        self.is_exact = is_exact  # whether it changes every cell that it touches


class Write:
    """Consecutive cells that get `values` on the path `facts`, in every pass of `loops` (outermost first)."""

    __slots__ = ("buffer", "facts", "index", "loops", "row", "serial", "store", "values")

    def __init__(
        self,
        buffer: Buffer,
        row: Value,
        index: Value,
        values: tuple[Value, ...],
        facts: Facts,
        store: Store,
        loops: tuple[Repeat, ...] = (),
    ) -> None:
        self.buffer, self.row, self.index, self.values = buffer, row, index, values
        self.facts, self.store, self.loops, self.serial = facts, store, loops, next(_serials)

    @property
    def place(self) -> tuple[Value, ...]:
        return (self.row, *coordinates(self.index))

    @property
    def entry(self) -> Facts:
        """The path on which its outermost loop starts, or else its own."""
        return self.loops[0].passes.entry if self.loops else self.facts

    def repeated(self, passes: Passes, chunk: int = 1) -> Write | None:
        """This write in every pass of a loop, or None if a cell does not tell which pass writes it."""
        counter, index = passes.counter, self.index
        first, last = self.facts.span(counter)
        if first == last and not (mentions(self.row, counter) or mentions(index, counter)):  # any stride will do
            index += (counter - first) * len(self.values)
        place = (self.row, *coordinates(index))
        for axis in (*range(len(place) - 1), COLUMN):
            stride = linear(place[axis])[0].get(counter, 0)
            start = place[axis] - stride * counter
            apart = abs(stride) >= (len(self.values) if axis == COLUMN else 1)
            if apart and not any(mentions(start, each) for each in (counter, *[r.passes.counter for r in self.loops])):
                if any(loop.axis == axis for loop in self.loops):
                    continue
                loops = (Repeat(passes, axis, start, stride, chunk), *self.loops)
                return Write(self.buffer, self.row, index, self.values, self.facts, self.store, loops)
        return None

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
        write = Write(self.buffer, row, index, tuple(values), facts, self.store)
        return write.repeated(Passes(counter, total, outer.entry, ()), chunk)

    def _find(self, row: Value, index: Value, before: Value | None) -> tuple[Value, Value, dict[Value, Value]]:
        """Whether this writes the cell, which of `values` goes there, and in which pass of each loop."""
        passes: dict[Value, Value] = {}
        conditions = []
        position, place = None, (row, *coordinates(index))
        for loop in self.loops:
            start, step = substitute(loop.start, passes), abs(loop.stride)
            way = place[loop.axis] - start if loop.stride > 0 else start + step - 1 - place[loop.axis]
            number = way // step
            if before is not None and not passes:
                conditions.append(lt(number, before * loop.chunk))
            passes[loop.passes.counter] = number
            conditions.append(within(number, 0, substitute(loop.passes.total, passes)))
            if loop.axis == COLUMN:
                position = way % step if loop.stride > 0 else step - 1 - way % step
        *line, first = self.place
        if position is None:
            position = place[COLUMN] - substitute(first, passes)
        conditions += [eq(theirs, substitute(own, passes)) for theirs, own in zip(place, line, strict=False)]
        lane = eq(position, 0) if len(self.values) == 1 else within(position, 0, len(self.values))
        placed = and_(*conditions, lane)
        return 0 if placed == 0 else and_(placed, substitute(self.facts.guard, passes)), position, passes

    def value_at(self, row: Value, index: Value) -> Value:
        """What this would put in the cell, if its loops went on for ever."""
        return self._value(*self._find(row, index, None)[1:])

    def covers(self, row: Value, index: Value, before: Value | None = None) -> Value:
        """Whether this writes the cell; with `before`, in an earlier pass of its outermost loop than that one."""
        return self._find(row, index, before)[0]

    def over(self, row: Value, index: Value, older: Value) -> Value:
        """What the cell holds after this write, if it held `older`."""
        covered, position, passes = self._find(row, index, None)
        return older if covered == 0 else ite(covered, self._value(position, passes), older)

    def _value(self, position: Value, passes: dict[Value, Value]) -> Value:
        return select([substitute(value, passes) for value in self.values], position)


class Access(NamedTuple):
    """A load or store at its full width, for finding races and what one pass of a loop takes from another."""

    buffer: Buffer
    row: Value
    first: Value
    cells: int
    is_store: bool
    ragged: bool  # it may reach past an end of the buffer, or of its line
    facts: Facts
    location: Location
    store: Store | None = None  # if it changes something in each of its words, so that its writes tell all
    is_spill: bool = False  # it is a word of one line, as seen from another

    def touches(self, row: Value, index: Value, cells: int = 1) -> Value:
        """Whether this happens, and reaches any of these cells."""
        in_line, after = distance(index, self.first)
        placed = and_(eq(row, self.row), in_line, within(after, 1 - cells, self.cells))
        return 0 if placed == 0 else and_(self.facts.guard, placed)


def unknown_columns(firsts: Iterable[Value], low: int, high: int) -> list[Value]:
    """Unknown columns that together stand for all from `low` to `high`.

    Workers often take turns with a fixed stride. With a column for each place in it, each meets one worker only.
    """
    parts = [part for first in firsts for part in linear(first)[0].items()]
    strides = [abs(stride) for part, stride in parts if part.op == APP and part.function.name == PASS]
    period = lcm(*strides) if any(stride % _TURNS == 0 for stride in strides) else 1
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
