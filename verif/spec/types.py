"""The element types of Poplar, and C's rules for mixing them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from verif.errors import InputError
from verif.terms import Value, ne, signed

if TYPE_CHECKING:
    from verif.models.formats import Format

_TOWARDS_ZERO = 3  # among the roundings of `f32int`


class Type(NamedTuple):
    """An integer is held as the number that it is, and a float as its bit pattern."""

    name: str
    mangled: str  # as it appears in a codelet's symbol
    size: int
    kind: str  # "bool", "signed", "unsigned" or "float"

    @property
    def limits(self) -> tuple[int, int]:
        half = 1 << 8 * self.size - 1
        return (0, 1) if self.kind == "bool" else (-half, half - 1) if self.kind == "signed" else (0, 2 * half - 1)

    @property
    def format(self) -> Format:
        from verif.models.formats import F16, F32

        return F16 if self.size == 2 else F32

    def wrap(self, value: Value) -> Value:
        """What an integer becomes in this type; for a float, what its bits do."""
        if self.kind == "bool":
            return ne(value, 0)
        return signed(value, 8 * self.size) if self.kind == "signed" else value % (1 << 8 * self.size)

    def from_bits(self, pattern: Value) -> Value:
        return self.wrap(pattern) if self.kind == "signed" else pattern

    def to_bits(self, value: Value) -> Value:
        return value % (1 << 8 * self.size)

    def brief(self, value: int) -> str:
        """A float is shown as a number only if that is short and tells its bits."""
        if self.kind != "float":
            return str(value)
        text = f"{self.format.decode(value):.4g}"
        exact = self.format.encode(float(text)) == value and "e" not in text
        return text if exact else f"{value:#0{2 + 2 * self.size}x}"

    def __repr__(self) -> str:
        return self.name


Bool = Type("bool", "bool", 1, "bool")
Char = Type("char", "char", 1, "signed")
SChar = Type("schar", "signed_char", 1, "signed")
UChar = Type("uchar", "unsigned_char", 1, "unsigned")
Short = Type("short", "short", 2, "signed")
UShort = Type("ushort", "unsigned_short", 2, "unsigned")
Int = Type("int", "int", 4, "signed")
UInt = Type("uint", "unsigned_int", 4, "unsigned")
LongLong = Type("longlong", "long_long", 8, "signed")
ULongLong = Type("ulonglong", "unsigned_long_long", 8, "unsigned")
Half = Type("half", "half", 2, "float")
Float = Type("float", "float", 4, "float")


def common(a: Type | None, b: Type | None) -> Type | None:
    """The type in which C combines two values. None is a mathematical integer, which takes the other's type."""
    given = [kind for kind in (a, b) if kind is not None]
    if floats := {kind for kind in given if kind.kind == "float"}:
        if len(set(given)) > 1:
            raise InputError(f"cannot mix {a} and {b}: convert one with .astype()")
        return floats.pop()
    return max([Int, *given], key=lambda kind: (kind.size, kind.kind == "unsigned")) if given else None


def converter(source: Type | None, target: Type | None, apply: Callable[..., Value]) -> Callable[[Value], Value]:
    """C's cast."""
    if source == target:
        return lambda value: value
    from_float, to_float = (kind is not None and kind.kind == "float" for kind in (source, target))
    if not (from_float or to_float):
        return target.wrap if target else lambda value: value
    from verif.models import floats

    def convert(value: Value) -> Value:
        if source is None and target is not None and isinstance(value, int):
            return target.format.encode(value)
        if source == Half:
            value = floats.to_float(apply, value)
        elif not from_float:
            value = floats.from_integer(apply, value % (1 << 32), source is None or source.kind == "signed")
        if target == Half:
            return floats.to_half(apply, value)
        if target is None or target.size == 8:
            raise InputError(f"cannot convert {source} to {target or 'a plain integer'}")
        if target == Bool:
            return floats.not_equal(apply, floats.F32, value, 0)
        if to_float:
            return value
        whole = floats.to_integral(apply, value, _TOWARDS_ZERO)
        return target.wrap(floats.to_integer(apply, whole, target.kind == "signed"))

    return convert
