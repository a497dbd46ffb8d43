"""Arrays with several axes, which combine by NumPy's rule of broadcasting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from verif.errors import InputError
from verif.spec.running import Block, current
from verif.spec.types import Type
from verif.spec.values import Array, Operand, Reader, Scalar, number, same_length
from verif.terms import Value, divide, modulo, within

Point = tuple[Value, ...]


class Tensor(Operand):
    """The size of each axis, and a way to get the element at any point."""

    def __init__(self, sizes: Point, kind: Type | None, read: Reader, block: Block | None = None) -> None:
        self._sizes, self.type, self._read, self._block = sizes, kind, read, block or current().block

    @property
    def sizes(self) -> Point:
        return self._sizes

    @property
    def shape(self) -> tuple[Scalar, ...]:
        return tuple(map(Scalar, self._sizes))

    def reader(self) -> Reader:
        if not self._block.open:
            raise InputError("this array was computed in a when() or a loop that has ended")
        return self._read

    @property
    def flat(self) -> Array:
        read, sizes = self.reader(), self._sizes
        return Array(prod(sizes), self.type, lambda index: read(unfold(index, sizes)))

    def transpose(self, *order: int) -> Tensor:
        """The axes in this order, or else reversed."""
        axes, read = list(range(len(self._sizes))), self.reader()
        if order and sorted(order) != axes:
            raise InputError(f"transpose() needs each of the axes 0 to {len(axes) - 1} once")
        moved = list(order) or axes[::-1]
        sizes = tuple(self._sizes[axis] for axis in moved)
        return Tensor(sizes, self.type, lambda point: read(tuple(point[moved.index(axis)] for axis in axes)))

    def _position(self, key: Any, axis: int) -> Value:
        run, place = current(), number(key)
        if (inside := within(place, 0, self._sizes[axis])) != 1:
            run.indexings.append(run.claim(inside, "an index or slice may lie outside its array"))
        return place

    def __getitem__(self, key: Any) -> Any:
        """For each axis in turn: a number picks one place, `:` keeps them all, and None adds an axis of size 1."""
        keys, read = list(key) if isinstance(key, tuple) else [key], self.reader()
        keys += [slice(None)] * (len(self._sizes) - sum(each is not None for each in keys))
        sizes: list[Value] = []
        sources: list[Callable[[Point], Value]] = []  # of each old axis
        for each in keys:
            if each is None:
                sizes.append(1)
            elif len(sources) == len(self._sizes) or (isinstance(each, slice) and not is_whole(each)):
                raise InputError(f"this array has {len(self._sizes)} axes, and each takes a number or `:`")
            elif isinstance(each, slice):
                sources.append(lambda point, axis=len(sizes): point[axis])  # type: ignore[misc]
                sizes.append(self._sizes[len(sources) - 1])
            else:
                sources.append(lambda _, at=self._position(each, len(sources)): at)  # type: ignore[misc]
        return shaped(tuple(sizes), self.type, lambda point: read(tuple(source(point) for source in sources)))

    def __setitem__(self, key: Any, value: Any) -> None:
        raise InputError("only outputs can be assigned to")


def is_whole(key: Any) -> bool:
    """Whether a key is `:`."""
    return isinstance(key, slice) and key.start is key.stop is key.step is None


def shaped(sizes: Point, kind: Type | None, read: Reader) -> Operand:
    if len(sizes) > 1:
        return Tensor(sizes, kind, read)
    return Array(sizes[0], kind, lambda index: read((index,))) if sizes else Scalar(read(()), kind)


def unfold(index: Value, sizes: Sequence[Value]) -> Point:
    point: list[Value] = []
    for size in sizes[:0:-1]:
        index, point = divide(index, size), [modulo(index, size), *point]
    return (index, *point)


def spread(each: Operand, sizes: Point) -> Reader:
    """A value's elements by a point in an array of these sizes: it is repeated along the axes that it lacks."""
    read, own = each.reader(), each.sizes
    skipped = len(sizes) - len(own)
    if skipped < 0:
        raise InputError(f"an array with {len(own)} axes cannot stand for one with {len(sizes)}")
    for size, wanted in zip(own, sizes[skipped:], strict=True):
        if size != 1:
            same_length(size, wanted)

    def at(point: Point) -> Value:
        near = tuple(0 if size == 1 else place for size, place in zip(own, point[skipped:], strict=True))
        return read(near if isinstance(each, Tensor) or not near else near[0])

    return at


def broadcast(function: Callable[..., Value], kind: Type | None, operands: Sequence[Operand]) -> Tensor:
    axes = range(-max(len(each.sizes) for each in operands), 0)
    choices = [[each.sizes[axis] for each in operands if len(each.sizes) >= -axis] for axis in axes]
    sizes = tuple(next((size for size in each if size != 1), 1) for each in choices)
    readers = [spread(each, sizes) for each in operands]
    return Tensor(sizes, kind, lambda point: function(*[read(point) for read in readers]))
