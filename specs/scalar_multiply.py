"""popops::ScalarMultiply: halves times a float, in half precision if the float is accurate enough as a half."""

from typing import Any

from verif.spec import (
    Array,
    Bound,
    Field,
    Float,
    Half,
    InOut,
    Input,
    Nested,
    OnePtr,
    Output,
    Rows,
    Scalar,
    Span,
    View,
    where,
)
from verif.specs._accuracy import STAND_INS, is_accurate
from verif.specs._elementwise import assembly, declarer, sizes
from verif.specs._tile import MEMORY, ROWS

NAMES = ("scalar_multiply_*",)

SOURCE = assembly("popops", "ScalarMultiply.S")._replace(stand_ins=STAND_INS)
ONE, TWO = (sizes(MEMORY, "the host sets no limit", *[Half] * vectors) for vectors in (1, 2))
ROW = Bound(1, MEMORY // 2 // 6 + 8, "the host shares the halves of a tile evenly between six vertices")
whole = declarer(SOURCE, Half, Float, suffix="half_float", entry="multi")
by_rows = declarer(SOURCE, Half, Float, suffix="half_float")


def scaled(a: Array, k: Scalar, tolerance: Scalar) -> Any:
    return where(is_accurate(k, tolerance), k.astype(Half) * a, (k * a.astype(Float)).astype(Half))


@whole("popops::ScalarMultiply1D", "scalar_multiply_1d", size=TWO)
def multiply_1d(
    a: View = Input(Half, Span, align=8),
    k: Scalar = Input(Float),
    tolerance: Scalar = Field(Float),
    out: View = Output(Half, like="a", align=8),
) -> None:
    out[:] = scaled(a, k, tolerance)


@whole("popops::ScalarMultiply1DInplace", "scalar_multiply_1d_in_place", size=ONE)
def multiply_1d_in_place(
    a: View = InOut(Half, Span, align=8), k: Scalar = Input(Float), tolerance: Scalar = Field(Float)
) -> None:
    a[:] = scaled(a, k, tolerance)


@by_rows("popops::ScalarMultiply2D", "scalar_multiply_2d", rows=ROWS, size=ROW)
def multiply_2d(
    a: Rows = Nested(Input(Half, Span, align=8)),
    k: Scalar = Input(Float),
    tolerance: Scalar = Field(Float),
    out: Rows = Nested(Output(Half, like="a", align=8), OnePtr),
) -> None:
    for row, row_out in zip(a, out):
        row_out[:] = scaled(row, k, tolerance)


@by_rows("popops::ScalarMultiply2DInplace", "scalar_multiply_2d_in_place", rows=ROWS, size=ROW)
def multiply_2d_in_place(
    a: Rows = Nested(InOut(Half, Span, align=8)), k: Scalar = Input(Float), tolerance: Scalar = Field(Float)
) -> None:
    for row in a:
        row[:] = scaled(row, k, tolerance)
