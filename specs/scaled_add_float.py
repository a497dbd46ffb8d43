"""popops::ScaledAdd and its relatives on floats: a = ka * a + kb * b, with a sign, and with ka often 1."""

from collections.abc import Callable
from functools import partial
from itertools import chain, product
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


def with_sign(k: Scalar, sign: int) -> list[Any]:
    """The ways to give a scale a sign, which may differ for zeros, subnormals and NaNs."""
    return [k, k * 1] if sign > 0 else [-k, k * -1, 0 - k]


def in_half(ka: Scalar | None, a: Array, kb: Scalar, b: Array) -> list[Any]:
    first = Scalar(Half.format.one, Half) if ka is None else ka
    return [apply(floats.mix, Float, first, a, kb, b).astype(Half), (a if ka is None else ka * a) + kb * b]


def in_float(ka: Scalar | None, a: Array, kb: Scalar, b: Array) -> list[Any]:
    x, y = a.astype(Float), b.astype(Float)
    if ka is None:
        forms = [apply(floats.axpy, Float, kb, y, x), x + kb * y]
    else:
        forms = [apply(floats.axpy, Float, ka, x, kb * y), ka * x + kb * y]
    return [form.astype(a.type) for form in forms]


def fits_half(k: Scalar, tolerance: Scalar) -> Any:
    """Rounding the scale to half precision does not change it by more than the tolerance. Adding 0 flushes."""
    return ~(abs(k.astype(Half).astype(Float) - k) + 0 > abs(tolerance * k) + 0)


def combiner(kind: Kind, ka: Scalar | None, kb: Scalar, tolerance: Scalar) -> Callable[[Array, Array], Any]:
    """What a becomes. Each step may be rounded or fused. The precision is single if any operand's is."""
    scales, rounded = with_sign(kb.astype(Float), kind.sign), []
    for k in scales if tolerance.type is not None else ():  # single-precision scales may be rounded, if they fit
        fits = (fits_half(k, tolerance) | fits_half(kb, tolerance)) & (ka is None or fits_half(ka, tolerance))
        rounded.append((fits, None if ka is None else ka.astype(Half), k.astype(Half)))

    def combined(a: Array, b: Array) -> Any:
        if ka is not None and kind is X_MINUS:
            sums = [apply(floats.mix, Float, k, a, kb, b) for k in with_sign(ka, -1)]
            fused = [apply(floats.accumulate, Float, each, a.astype(Float)).astype(Half) for each in sums]
            return any_of(*fused, a - ka * a + kb * b)
        if a.type == b.type == kb.type == Half:
            return any_of(*[form for k in with_sign(kb, kind.sign) for form in in_half(ka, a, k, b)])
        forms = [form for k in scales for form in in_float(ka, a, k, b)]
        return any_of(*forms, *[where(fits, f, forms[0]) for fits, p, q in rounded for f in in_half(p, a, q, b)])

    return combined


def as_accurate(kind: Kind, kb: Scalar, tolerance: Scalar, a: Array, b: Array) -> Any:
    """What a becomes where the compiled test of the scale chooses the precision."""
    pairs = [product(in_half(None, a, k.astype(Half), b), in_float(None, a, k, b)) for k in with_sign(kb, kind.sign)]
    return any_of(*[where(is_accurate(kb, tolerance), half, single) for half, single in chain(*pairs)])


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
        combined = combiner(kind, ka if kind.scales == 2 else None, kb, tolerance)
        if kind.scales == 1 and tolerance.type is not None:
            combined = partial(as_accurate, kind, kb, tolerance)
        for row, row_b in zip(a, b):
            if apart:
                require(in_different_elements(row, row_b))
            row[:] = combined(row, row_b)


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
        a[:] = combiner(kind, ka, kb, tolerance)(a, b)
