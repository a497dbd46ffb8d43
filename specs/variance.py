"""popops::BroadcastScalar between a variance and an inverse standard deviation, computed in single precision."""

from collections.abc import Callable
from typing import Any

from verif.models import floats
from verif.spec import (
    Array,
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
    Type,
    any_of,
    template,
)
from verif.specs._elementwise import REPEATS, assembly, declarer, divisible, hardware, op_type, sizes
from verif.specs._tile import ROWS

NAMES = ("variance_*",)
ONE_D, TWO_D = assembly("popops", "VarianceConversion1D.S"), assembly("popops", "VarianceConversion2D.S")
PAIRS = 2 * REPEATS + 1, "one rpt of pairs; the host gives a vertex at most a sixth of a tile"


def to_variance(x: Array, epsilon: Scalar) -> list[Any]:
    """As in the C++, or by the reciprocal instruction."""
    return [1 / (x * x) - epsilon, hardware(floats.reciprocal, x * x) - epsilon]


def to_inverse_deviation(x: Array, epsilon: Scalar) -> list[Any]:
    """On the IPU, the C++ has an intrinsic for this."""
    return [hardware(floats.reciprocal_sqrt, x + epsilon)]


@template(
    (Half, Half, "inv_std_dev_to_variance", to_variance),
    (Half, Float, "inv_std_dev_to_variance", to_variance),
    (Float, Half, "variance_to_inv_std_dev", to_inverse_deviation),
)
def conversions(T: Type, Out: Type, op: str, forms: Callable[[Any, Any], list[Any]]) -> None:
    cls, types = ("popops::BroadcastScalar", [T]) if Out == T else ("popops::BroadcastScalar2Types", [T, Out])
    one_d = declarer(ONE_D, op_type("Binary", op), *types, suffix=f"{T}_to_{Out}", entry="multi")
    two_d = declarer(TWO_D, op_type("Binary", op), *types, suffix=f"{T}_to_{Out}")

    def converted(x: Array, epsilon: Scalar) -> Any:
        return any_of(*[form.astype(Out) for form in forms(x.astype(Float), epsilon.astype(Float))])

    @one_d(f"{cls}1D", "variance_1d", size=divisible(T, Out))
    def vector(
        data: Array = Input(T, Span, align=8), out: Array = Output(Out, like="data", align=8), b: Scalar = Input(T)
    ) -> None:
        out[:] = converted(data, b)

    @two_d(f"{cls}2DData", "variance_2d", rows=ROWS, size=sizes(*PAIRS, T, Out))
    def rows(
        data: Rows = Nested(Input(T, Span, align=8)),
        out: Rows = Nested(Output(Out, like="data", align=8), OnePtr),
        b: Scalar = Input(T),
    ) -> None:
        for x, row in zip(data, out):
            row[:] = converted(x, b)

    if Out == T:

        @one_d(f"{cls}1DInPlace", "variance_1d_in_place", size=divisible(T))
        def vector_in_place(data: Array = InOut(T, Span, align=8), b: Scalar = Input(T)) -> None:
            data[:] = converted(data, b)

        @two_d(f"{cls}2DDataInPlace", "variance_2d_in_place", rows=ROWS, size=sizes(*PAIRS, T))
        def rows_in_place(data: Rows = Nested(InOut(T, Span, align=8)), b: Scalar = Input(T)) -> None:
            for row in data:
                row[:] = converted(row, b)
