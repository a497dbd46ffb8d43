"""What a spec's parameters are: fields of the vertex state, registers, and the buffers that they point to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from verif.errors import InputError
from verif.spec.types import Type
from verif.spec.values import Array
from verif.terms import Value

Extent = int | str | Callable[..., Any]  # a number, the name of a bound, or a function of other parameters and bounds
ANY = "as long as what the spec reads"


class Layout(NamedTuple):
    """How Poplar stores a pointer and perhaps a count: `encode(address, count)` gives words of `word` bytes."""

    name: str
    word: int
    encode: Callable[[Value, Value], Sequence[Value]]
    most: int | None = None  # the largest count, if it has one
    align: int = 1  # that the data needs


Span = Layout("Span", 4, lambda address, count: (address, count), most=(1 << 32) - 1)
ShortSpan = Layout("ShortSpan", 4, lambda address, count: (address + count * (1 << 20),), most=4095)
OnePtr = Layout("OnePtr", 4, lambda address, count: (address,))
ScaledPtr128 = Layout("ScaledPtr128", 2, lambda address, count: (address // 16,), align=16)
NoPtr = Layout("NoPtr", 4, lambda address, count: ())  # not in the vertex state: the code gets `.address` another way
DeltaN = Layout("DeltaN", 4, lambda address, count: (), most=65535)  # a VectorList; only for Nested


def CompactPtr(align: int) -> Layout:
    """The smallest pointer for data of this alignment."""
    return ScaledPtr128 if align % 16 == 0 else OnePtr._replace(align=align)


class NumberField(NamedTuple):
    type: Type | None  # None if it is in no memory
    value: Extent | None
    register: str | None = None
    limits: tuple[int, int] | None = None
    role: str = "field"  # or "ghost", "immediate", "worker"


class Entries(NamedTuple):
    """What the host puts in a work list: `first`, and then `each` for every row."""

    first: tuple[Extent, ...]
    each: tuple[Extent, ...]
    rows: Extent


class VectorField(NamedTuple):
    type: Type
    role: str  # "input", "output" or "inout"
    layout: Layout
    size: Extent | None
    like: str | None
    columns: Extent | None
    align: int
    interleaved: bool
    slack: int | None
    between: tuple[Extent, ...] = ()  # the axes of a matrix after `size` and before `columns`
    entries: Entries | None = None


class NestedField(NamedTuple):
    inner: VectorField
    layout: Layout
    rows: Extent


Parameter = NumberField | VectorField | NestedField


def innermost(field: Parameter) -> NumberField | VectorField:
    """What has the type and the role: for a vector of vectors, one row."""
    return field.inner if isinstance(field, NestedField) else field


def Field(kind: Type, value: Extent | None = None) -> Any:
    """A number in the vertex state: any value of its type, a named bound, or what the host computes from others."""
    return NumberField(_checked(kind), value)


def Ghost(value: Extent) -> Any:
    """A number that the contract speaks of, but the code is not given."""
    return NumberField(None, value, role="ghost")


def Register(name: str, value: Extent | None = None, *, below: int = 1 << 32) -> Any:
    """What a register holds when a fragment starts."""
    return NumberField(None, value, name, (0, below - 1))


def Immediate(bound: str) -> Any:
    """A constant that a fragment's text names, such as a macro's argument. It stays symbolic."""
    return NumberField(None, bound, role="immediate")


def WorkerId() -> Any:
    """The worker that runs the code, from 0."""
    return NumberField(None, None, role="worker")


def _checked(kind: Type) -> Type:
    if not isinstance(kind, Type):
        raise InputError(f"expected an element type such as Int or Half, not {kind!r}")
    return kind


class _Vector:
    def __init__(self, role: str) -> None:
        self._role = role

    def __call__(
        self,
        kind: Type,
        layout: Layout = OnePtr,
        size: Extent | None = None,
        *,
        like: str | None = None,
        columns: Extent | None = None,
        shape: tuple[Extent, ...] | None = None,
        align: int = 1,
        interleaved: bool = False,
        slack: int | None = None,
    ) -> Any:
        """A pointer to `size` elements, or as many as the parameter `like` has; with `columns`, to `size` rows.

        `shape` gives the size of each axis instead. A layout with a count defaults to the bound "size". Otherwise,
        with no size, it points to one number.
        """
        if not isinstance(layout, Layout) or align < 1 or align & (align - 1):
            raise InputError("expected a layout such as Span or OnePtr, and an alignment that is a power of two")
        if layout is DeltaN:
            raise InputError("DeltaN is the layout of a list of rows: write `Nested(Input(...), DeltaN)`")
        if size is not None and like is not None:
            raise InputError("give a size or `like`, but not both")
        if shape is not None:
            if (size, like, columns) != (None, None, None) or not isinstance(shape, tuple) or len(shape) < 2:
                raise InputError('a shape has two or more axes, as in ("rows", 8), and replaces size, like and columns')
            size, *_, columns = shape
        if size is None and like is None and layout.most:
            size = "size"
        align = max(align, _checked(kind).size, layout.align)
        return VectorField(
            kind, self._role, layout, size, like, columns, align, interleaved, slack, (shape or ())[1:-1]
        )


Input, Output, InOut = _Vector("input"), _Vector("output"), _Vector("inout")


def Nested(inner: Any, layout: Layout = Span, rows: Extent = "rows") -> Any:
    """A vector of vectors such as `inner`. If that names a bound for its size, each row has a size of its own."""
    if not isinstance(inner, VectorField):
        raise InputError("Nested() takes an Input, Output or InOut")
    if not isinstance(layout, Layout) or inner.layout is NoPtr:
        raise InputError("Nested() needs a layout such as Span or OnePtr, both for the list and for each row")
    return NestedField(inner, layout, rows)


def WorkList(kind: Type, *first: Extent, each: Sequence[Extent], rows: Extent = "rows", align: int = 1) -> Any:
    """A pointer to numbers that the host computes: those in `first`, and then those in `each` for every row."""
    if _checked(kind).size > 4 or kind.kind == "float" or not each or isinstance(each, str):
        raise InputError("a work list holds integers of up to 32 bits, and `each` is a list of one or more extents")
    return Input(kind, OnePtr, 0, align=align)._replace(entries=Entries(first, tuple(each), rows))


class Struct:
    """A C structure: `Struct(id=UShort, count=UShort)`."""

    def __init__(self, **fields: Type) -> None:
        self.types = fields
        self.offsets: dict[str, int] = {}
        end = 0
        for name, kind in fields.items():
            self.offsets[name] = end = end + -end % _checked(kind).size
            end += kind.size
        self.size = end + -end % max(kind.size for kind in fields.values())

    def at(self, array: Array, index: Any) -> SimpleNamespace:
        """The structure that starts at an element of an array, all of whose fields have that array's type."""
        if any(kind != array.type for kind in self.types.values()):
            raise InputError(f"this structure cannot be read from an array of {array.type}")
        part = array[index : index + len(self.types)]
        return SimpleNamespace(**{name: part[place] for place, name in enumerate(self.types)})
