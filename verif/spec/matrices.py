"""Tensors in memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import prod
from typing import Any

from verif.buffer import coordinates, fold
from verif.errors import InputError
from verif.spec.running import current
from verif.spec.storage import Assignment, Storage, View
from verif.spec.tensors import Point, Tensor, is_whole, spread, unfold
from verif.spec.values import Reader, Scalar
from verif.terms import Value


class WantsFlat(BaseException):
    """The spec takes a matrix as one vector, so it must be run again without lines. It is not the spec's error."""


def grouped(extents: Sequence[object]) -> list[int]:
    """How many axes make each coordinate of a cell. One whose size is a plain number joins the one before it."""
    groups = [1]
    for extent in extents[1:]:
        groups += [groups.pop() + 1] if isinstance(extent, int) else [1]
    return groups


def _parts(point: Point, groups: list[int]) -> Iterator[Point]:
    return (point[end - length : end] for length, end in zip(groups, accumulate(groups), strict=True))


class Matrix(Tensor):
    """Lines of equal length that follow one another in one buffer, along one or more axes."""

    def __init__(self, storage: Storage, row: Value, sizes: Point, groups: list[int]) -> None:
        super().__init__(sizes, storage.type, lambda _: 0, storage.run.block)
        self._storage, self._row, self._groups = storage, row, groups

    @staticmethod
    def in_cells(sizes: Point, groups: list[int], cells: int) -> Point:
        """How many values each coordinate of a cell has."""
        *counts, width = map(prod, _parts(sizes, groups))
        return (*counts, width * cells)

    def _index(self, point: Point) -> Value:
        groups = self._groups
        return self._storage.buffer.index(*map(fold, _parts(point, groups), _parts(self._sizes, groups)))

    def _point(self, index: Value) -> Point:
        return sum(map(unfold, coordinates(index), _parts(self._sizes, self._groups)), ())

    def reader(self) -> Reader:
        super().reader()
        read = self._storage.reader(self._row)
        return lambda point: read(self._index(point))

    @property
    def address(self) -> Scalar:
        return Scalar(self._storage.buffer.base(self._row))

    @property
    def flat(self) -> View:
        if self._storage.buffer.has_lines:
            raise WantsFlat
        return View(self._storage, self._row, 0, prod(self._sizes), whole=True)

    def _line(self, keys: tuple[Any, ...]) -> View | None:
        """The line that the keys pick, if they pick one."""
        outer = keys[: len(self._sizes) - 1]
        if len(keys) - len(self._sizes) not in (-1, 0) or any(key is None or isinstance(key, slice) for key in outer):
            return None
        start = self._index((*[self._position(key, axis) for axis, key in enumerate(outer)], 0))
        return View(self._storage, self._row, start, self._sizes[-1])

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        if keys[-1] is None or (line := self._line(keys)) is None:
            return super().__getitem__(key)
        return line[keys[-1]] if len(keys) == len(self._sizes) else line

    def __setitem__(self, key: Any, value: Any) -> None:
        keys = key if isinstance(key, tuple) else (key,)
        if (line := self._line(keys)) is not None:
            line[keys[-1] if len(keys) == len(self._sizes) else slice(None)] = value
            return
        if not all(map(is_whole, keys)):
            raise InputError("assign to all of a matrix with `[:]`, or to a part of one line")

        def by_index(read: Reader) -> Reader:
            return lambda index: read(self._point(index))

        readers = tuple(by_index(spread(option, self._sizes)) for option in self._storage.options(value))
        self._storage.assign(Assignment(current().guard, self._row, 0, prod(self._sizes), 1, readers))
