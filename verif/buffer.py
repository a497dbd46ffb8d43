"""A piece of tile memory as a spec lays it out and as the engine runs on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

from verif.terms import Function, Value, and_, eq, memo, var, within
from verif.terms.core import APP, ITE, SUM

Role = Literal["state", "table", "input", "output", "stack"]
FAR = 1 << 40  # more than any row or index
_LINE = object()  # the owner of every unknown that stands for the start of a line
_pointing = memo()


class Buffer:
    """One buffer, or a family of `rows` buffers. It is made of cells of `unit` bytes: 1, 2 or 4.

    `base`, `length` (in cells) and `content` (at entry) take the row, which is 0 outside a family. A symbolic base is
    `align` times an unknown whose owner is this buffer, and that is how an address shows where it points.

    A matrix may be cut into *lines*. A cell's index is then `start(*line) + column`, where the unknown `start` stands
    in for a product of sizes. So conditions on its cells are linear, and solvers find them as easy as a vector's.
    """

    __slots__ = (
        "_sizes", "_start", "align", "base", "columns", "content", "element", "height", "length", "name", "owner",
        "role", "rows", "slack", "unit",
    )  # fmt: skip

    base: Callable[[Value], Value]
    length: Callable[[Value], Value]
    content: Callable[[Value, Value], Value]

    def __init__(self, name: str, role: Role, element: str, unit: int, align: int, rows: Value | None = None) -> None:
        self.name, self.role, self.element, self.unit, self.align, self.rows = name, role, element, unit, align, rows
        self.columns: Value | None = None  # elements in a line, if it is one matrix
        self.height: Value = 1  # its lines, likewise
        self.owner: int | None = None  # the context whose stack this is
        self.slack = 0  # bytes after it that are sure to be mapped
        self._start: Function | None = None
        self._sizes: Callable[[Value], tuple[Value, ...]] = lambda row: (self.length(row),)

    @property
    def writable(self) -> bool:
        return self.role in ("output", "stack")

    def size(self, row: Value) -> Value:
        """In bytes."""
        return self.length(row) * self.unit

    def cut_into_lines(self, sizes: Callable[[Value], tuple[Value, ...]]) -> None:
        self._sizes, self._start = sizes, Function(f"{self.name} line", -FAR, FAR)
        self._start.owner = _LINE

    @property
    def has_lines(self) -> bool:
        return self._start is not None

    def sizes(self, row: Value) -> tuple[Value, ...]:
        """How many values each coordinate of a cell has."""
        return self._sizes(row)

    def index(self, *place: Value) -> Value:
        """The cell with these coordinates. Of the cells that the buffer `contains`, no two share them."""
        return place[0] if self._start is None else self._start(*place[:-1]) + place[-1]

    def any_place(self) -> list[Value]:
        """Unknown coordinates."""
        return [var("index", -FAR, FAR) for _ in self.sizes(0)]

    def exists(self, row: Value, index: Value) -> Value:
        """Whether there is such a line."""
        pairs = zip(coordinates(index)[:-1], self.sizes(row), strict=False)
        return and_(*[within(number, 0, count) for number, count in pairs])

    def contains(self, row: Value, index: Value, cells: int = 1) -> Value:
        """Whether these consecutive cells exist, in one line."""
        return and_(self.exists(row, index), within(coordinates(index)[-1], 0, self.sizes(row)[-1] - cells + 1))

    def flat(self, row: Value, index: Value) -> Value:
        """How many cells come before this one."""
        return fold(coordinates(index), self.sizes(row))

    def __repr__(self) -> str:
        return self.name


def points(value: Value) -> bool:
    """Whether a value is made from a buffer's address."""
    if isinstance(value, int):
        return False
    found: bool | None = _pointing.get(value)
    if found is None:
        if value.op == APP:
            found = isinstance(value.function.owner, Buffer)
        else:
            found = any(map(points, value.args[1:] if value.op == ITE else value.args))
        _pointing[value] = found
    return found


def fold(point: Sequence[Value], sizes: Sequence[Value]) -> Value:
    """How many elements come before a point."""
    index: Value = 0
    for place, size in zip(point, sizes, strict=True):
        index = index * size + place
    return index


def coordinates(index: Value) -> tuple[Value, ...]:
    """A cell's line, if it has one, and then its column."""
    for part in () if isinstance(index, int) else index.args if index.op == SUM else (index,):
        if part.op == APP and part.function.owner is _LINE:
            return (*part.args, index - part)
    return (index,)


def distance(index: Value, start: Value) -> tuple[Value, Value]:
    """Whether two cells are in one line, and if so how far the first comes after the second."""
    (*line, column), (*other, first) = coordinates(index), coordinates(start)
    return and_(*[eq(a, b) for a, b in zip(line, other, strict=True)]), column - first
