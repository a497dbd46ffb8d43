"""A piece of tile memory as a spec lays it out and as the engine runs on it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from verif.terms import Value

Role = Literal["state", "table", "input", "output", "stack"]
FAR = 1 << 40  # more than any row or index


class Buffer:
    """One buffer, or a family of `rows` buffers. It is made of cells of `unit` bytes: 1, 2 or 4.

    `base`, `length` (in cells) and `content` (at entry) take the row, which is 0 outside a family. A symbolic base is
    `align` times an unknown whose owner is this buffer, and that is how an address shows where it points.
    """

    __slots__ = (
        "align",
        "base",
        "columns",
        "content",
        "element",
        "height",
        "length",
        "name",
        "owner",
        "role",
        "rows",
        "slack",
        "unit",
    )

    base: Callable[[Value], Value]
    length: Callable[[Value], Value]
    content: Callable[[Value, Value], Value]

    def __init__(self, name: str, role: Role, element: str, unit: int, align: int, rows: Value | None = None) -> None:
        self.name, self.role, self.element, self.unit, self.align, self.rows = name, role, element, unit, align, rows
        self.columns: Value | None = None  # elements in a row, if it is a matrix
        self.height: Value = 1  # its rows, if it is a matrix
        self.owner: int | None = None  # the context whose stack this is
        self.slack = 0  # bytes after it that are sure to be mapped

    @property
    def writable(self) -> bool:
        return self.role in ("output", "stack")

    @property
    def width(self) -> Value | None:
        """The cells in a row of a matrix."""
        return None if self.columns is None else self.columns * (2 if self.element.endswith("longlong") else 1)

    def size(self, row: Value) -> Value:
        """In bytes."""
        return self.length(row) * self.unit

    def __repr__(self) -> str:
        return self.name
