"""popops::MultiUpdateOp and ScaledMultiUpdateOp: combine rows into those of a base tensor that some offsets name."""

from collections.abc import Callable, Sequence
from typing import Any

from verif.models import floats
from verif.spec import (
    Array,
    Bool,
    CompactPtr,
    Field,
    Float,
    Half,
    InOut,
    Input,
    Matrix,
    Scalar,
    Span,
    Type,
    UInt,
    UShort,
    any_of,
    apply,
    codelet,
    each,
    maximum,
    minimum,
    require,
    template,
    vertex,
    where,
)
from verif.specs._elementwise import assembly
from verif.specs._offsets import limits, named_rows, per_worker

NAMES = ("multi_update_max_*", "multi_update_mul_*", "multi_update_add_*")
SOURCE = assembly("popops", "MultiUpdateOp.S", "BinarySearch.S")
Form = Callable[[Array, Array], Any]
FORMS: dict[str, list[Form]] = {"max": [lambda x, y: where(x > y, x, y), maximum], "mul": [lambda x, y: x * y]}


def declare(cls: str, op: str, T: Type, *scale: Type) -> Callable[[Callable[..., None]], Any]:
    symbol = codelet(f"popops::{cls}", T, *scale, False, f"popops::Operation::{op.upper()}")
    name = "_".join(map(str, ("multi_update", op, T, *scale)))
    return vertex(symbol, SOURCE, name=name, bounds=limits(T, 4 // T.size), entry="multi")


def update(
    forms: Sequence[Form], offsets: Array, sub_t: Matrix, base_t: Matrix, ordered: Scalar, first: Scalar
) -> None:
    """A row that is named again may take its updates first to last, or last to first."""
    require(base_t.shape[1] % (2 if base_t.type is Half else 1) == 0)  # an odd number of halves goes to a vertex in C++
    before, steps = base_t[:, :], list(each(offsets.size))

    def updated(row: Array, offset: Scalar, form: Form, order: list[int]) -> Array:
        for step in order:
            n = minimum(step, offsets.size - 1)
            row = where((n == step) & (offsets[n] == offset), form(row, sub_t[n]), row)
        return row

    for n, row in named_rows(offsets, ordered, first, base_t):
        base_t[row] = any_of(*[updated(before[row], offsets[n], f, way) for f in forms for way in (steps, steps[::-1])])


@template(*[(T, op) for T in (Half, Float) for op in FORMS])
def plain_updates(T: Type, op: str) -> None:
    @declare("MultiUpdateOp", op, T)
    def multi_update(
        offsets: Array = Input(UInt, Span, "offsets"),
        sub_t: Matrix = Input(T, shape=("offsets", "size"), align=8),
        base_t: Matrix = InOut(T, CompactPtr(8), shape=("base", "size")),
        size: Scalar = Field(UShort, "size"),
        is_sorted: Scalar = Field(Bool),
        first: Scalar = Field(UInt, "first"),
        base: Scalar = Field(UInt, "base"),
        share: Scalar = Field(UInt, lambda base: per_worker(base, T)),
    ) -> None:
        update(FORMS[op], offsets, sub_t, base_t, is_sorted, first)


@template((Half, Half), (Half, Float), (Float, Float))
def scaled_updates(T: Type, Scale: Type) -> None:
    @declare("ScaledMultiUpdateOp", "add", T, Scale)
    def scaled_multi_update(
        offsets: Array = Input(UInt, Span, "offsets"),
        sub_t: Matrix = Input(T, shape=("offsets", "size"), align=8),
        base_t: Matrix = InOut(T, CompactPtr(8), shape=("base", "size")),
        size: Scalar = Field(UShort, "size"),
        is_sorted: Scalar = Field(Bool),
        first: Scalar = Field(UInt, "first"),
        base: Scalar = Field(UInt, "base"),
        share: Scalar = Field(UInt, lambda base: per_worker(base, T)),
        scale: Scalar = Input(Scale),
    ) -> None:
        def separately(x: Array, y: Array) -> Any:
            return x + (scale.astype(Float) * y.astype(Float)).astype(T)

        def fused(x: Array, y: Array) -> Any:
            if Scale is Half:
                return apply(floats.mix, Float, Scalar(Half.format.one, Half), x, scale, y).astype(T)
            return apply(floats.axpy, Float, scale, y.astype(Float), x.astype(Float)).astype(T)

        update([separately, *[fused] * (T is Half)], offsets, sub_t, base_t, is_sorted, first)
