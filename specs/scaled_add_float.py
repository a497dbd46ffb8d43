"""popops::ScaledAdd and its relatives on floats: a = ka * a + kb * b, with a sign, and with ka often 1."""

from operator import gt, lt
from typing import Any, NamedTuple

from verif.models import floats
from verif.spec import (
    Array,
    Bound,
    Field,
    Float,
    Ghost,
    Half,
    InOut,
    Input,
    Nested,
    OnePtr,
    Rows,
    Scalar,
    ScaledPtr128,
    ShortSpan,
    Type,
    UShort,
    View,
    any_of,
    apply,
    in_different_elements,
    require,
    template,
    where,
)
from verif.specs._accuracy import STAND_INS, is_accurate
from verif.specs._elementwise import Declaration, assembly, counted, declarer
from verif.specs._tile import ROWS

NAMES = ("scaled_float_*",)


class Kind(NamedTuple):
    name: str
    cls: str
    sign: int  # of kb
    scales: int  # 1 if ka is always 1, else 2


ADD, SUBTRACT = Kind("add", "ScaledAdd", 1, 1), Kind("subtract", "ScaledSubtract", -1, 1)
PLUS, MINUS = Kind("ax_plus_by", "aXPlusbY", 1, 2), Kind("ax_minus_by", "aXMinusbY", -1, 2)
X_MINUS = Kind("x_minus_ax_plus_by", "XMinusaXPlusbY", 1, 2)


def written(kind: Kind, ka: Scalar | None, a: Array, kb: Scalar, b: Array) -> Any:
    """The C++, which computes in single precision if the scales have it, or if it adds a vector that has it."""
    wide = Float if kb.type == Float or (kind is ADD and Float in (a.type, b.type)) else Half
    term = kb.astype(wide) * b.astype(wide)
    if ka is None:
        first, term = a, term.astype(a.type)
    else:
        first = a - ka * a if kind is X_MINUS else ka * a.astype(wide)
    return (first + term if kind.sign > 0 else first - term).astype(a.type)


def fused(ka: Scalar | None, a: Array, kb: Scalar, b: Array) -> Any:
    """ka * a + kb * b by the accumulators, but for floats with two scales. It is rounded to a half only at the end."""
    if a.type == b.type == kb.type == Half:
        return apply(floats.mix, Float, Scalar(Half.format.one, Half) if ka is None else ka, a, kb, b).astype(Half)
    x, y = a.astype(Float), b.astype(Float)
    if ka is None:
        return apply(floats.axpy, Float, kb, y, x).astype(a.type)
    return ka * x + kb * y if a.type == Float else apply(floats.axpy, Float, ka, x, kb * y).astype(Half)


def with_sign(k: Scalar, sign: int) -> list[Any]:
    """The ways to give a scale a sign."""
    return [k * sign, k if sign > 0 else 0 - k]


def margins(k: Scalar, tolerance: Scalar) -> tuple[Any, Any]:
    """How much rounding to half precision changes a scale, and how much it may. Adding 0 flushes."""
    return abs(k.astype(Half).astype(Float) - k) + 0, abs(tolerance * k) + 0


def combined(kind: Kind, shape: str, ka: Scalar | None, a: Array, kb: Scalar, b: Array, tolerance: Scalar) -> Any:
    """What a becomes: as in the C++, or fused. With a tolerance, scales that are near to halves are rounded to them."""
    plain = written(kind, ka, a, kb, b)
    if ka is not None and kind is X_MINUS:
        total = apply(floats.accumulate, Float, apply(floats.mix, Float, ka * -1, a, kb, b), a.astype(Float))
        return any_of(plain, total.astype(Half))
    scales = with_sign(kb if a.type == b.type else kb.astype(Float), kind.sign)
    if tolerance.type is None:
        return any_of(plain, *[fused(ka, a, k, b) for k in scales])

    def fits(k: Scalar) -> Any:
        if ka is None:
            return is_accurate(kb, tolerance) if shape == "2D" else ~gt(*margins(kb, tolerance))
        return lt(*margins(ka, tolerance)) & lt(*margins(kb if shape == "2D" else k, tolerance))

    short = None if ka is None else ka.astype(Half)
    return any_of(
        where(
            is_accurate(kb, tolerance) if ka is None else fits(kb), written(kind, short, a, kb.astype(Half), b), plain
        ),
        *[where(fits(k), fused(short, a, k.astype(Half), b), fused(ka, a, k, b)) for k in scales],
    )


def tolerance_field(*types: Type) -> Any:
    """Only half-precision data with single-precision scales has one."""
    return Field(Float) if types == (Half, Half, Float) else Ghost(0)


def declaration(
    kind: Kind, shape: str, A: Type, B: Type, K: Type, apart: bool, files: str, **bounds: Bound
) -> Declaration:
    """`files` has the ends of the names of the source and of the files that it calls into."""
    three = kind is ADD or (kind is SUBTRACT and shape == "Supervisor")
    types = [A] if kind is X_MINUS else [A, B, K] if three else [A, K]
    suffix = "_".join([kind.name, *map(str, types), *["apart"] * apart])
    source = assembly("popops", *[f"ScaledAdd{file}.S" for file in files.split()])._replace(stand_ins=STAND_INS)
    entry, name = ("worker", "scaled_float_2d") if shape == "2D" else ("multi", "scaled_float_1d")
    return declarer(source, *types, apart, suffix=suffix, entry=entry)(f"popops::{kind.cls}{shape}", name, **bounds)


def cases(kinds: list[Kind], A: Type, B: Type, K: Type, files: str, constrained: bool = True) -> list[Any]:
    """A `constrained` class has a second version, for vectors that lie `apart`: in different memory elements."""
    versions = (False, True) if constrained else (False,)
    return [(kind, A, B, K, apart, files) for kind in kinds for apart in versions]


@template(
    *cases([ADD, SUBTRACT], Float, Float, Float, "2D_float"),
    *cases([PLUS, MINUS], Float, Float, Float, "2D_float", constrained=False),
    *cases([ADD, SUBTRACT, PLUS, MINUS], Half, Half, Half, "2D_half"),
    *cases([ADD, SUBTRACT], Half, Half, Float, "_half_half_float 2D_half Supervisor_fp"),
    *cases([X_MINUS], Half, Half, Half, "2DXminusaXPlusbY_half"),
    *cases([PLUS, MINUS], Half, Half, Float, "aXPlusbY_mixed 2D_half Supervisor_fp"),
    *[case for K in (Half, Float) for case in cases([ADD], Float, Half, K, "2D_float_half", constrained=False)],
    *[case for K in (Half, Float) for case in cases([ADD], Half, Float, K, "2D_half_float", constrained=False)],
)
def two_dimensional(kind: Kind, A: Type, B: Type, K: Type, apart: bool, files: str) -> None:
    @declaration(kind, "2D", A, B, K, apart, files, rows=ROWS, size=Bound(1, 4095, "all that a short span can hold"))
    def scaled_add(
        a: Rows = Nested(InOut(A, ShortSpan, align=8)),
        b: Rows = Nested(Input(B, like="a", align=8), OnePtr),
        ka: Scalar = Input(K) if kind.scales == 2 else Ghost(1),
        kb: Scalar = Input(K),
        tolerance: Scalar = tolerance_field(A, B, K),
    ) -> None:
        for row, row_b in zip(a, b):
            if apart:
                require(in_different_elements(row, row_b))
            row[:] = combined(kind, "2D", ka if kind.scales == 2 else None, row, kb, row_b, tolerance)


@template(
    *cases([ADD, SUBTRACT], Float, Float, Float, "Supervisor_fp"),
    *cases([PLUS, MINUS], Float, Float, Float, "Supervisor_fp", constrained=False),
    *cases([ADD, SUBTRACT, PLUS, MINUS, X_MINUS], Half, Half, Half, "Supervisor_fp"),
    *cases([SUBTRACT], Half, Float, Half, "Supervisor_fp"),
    *cases([ADD, SUBTRACT], Half, Half, Float, "_half_half_float 2D_half Supervisor_fp"),
    *cases([PLUS, MINUS], Half, Half, Float, "aXPlusbY_mixed 2D_half Supervisor_fp"),
    *[case for K in (Half, Float) for case in cases([ADD], Float, Half, K, "Supervisor_float_half", constrained=False)],
    *[case for K in (Half, Float) for case in cases([ADD], Half, Float, K, "Supervisor_fp", constrained=False)],
)
def one_dimensional(kind: Kind, A: Type, B: Type, K: Type, apart: bool, files: str) -> None:
    @declaration(kind, "Supervisor", A, B, K, apart, files, size=counted(A, B))
    def scaled_add(
        a: View = InOut(A, size="size", align=8, interleaved=apart and kind is not X_MINUS),
        b: View = Input(B, size="size", align=8),
        first: Scalar = Input(K, ScaledPtr128),
        size: Scalar = Field(UShort, "size"),
        second: Scalar = Input(K, ScaledPtr128) if kind.scales == 2 else Ghost(0),
        tolerance: Scalar = tolerance_field(A, B, K),
    ) -> None:
        if apart:
            require(in_different_elements(a, b))
        ka, kb = (first, second) if kind.scales == 2 else (None, first)
        a[:] = combined(kind, "1D", ka, a, kb, b, tolerance)
