"""popops::UnaryOp: apply a function to each element."""

from collections.abc import Callable
from typing import Any

from verif.models import floats
from verif.spec import (
    Array,
    DeltaN,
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
    Short,
    Span,
    Type,
    UShort,
    any_of,
    maximum,
    template,
    where,
)
from verif.specs._elementwise import assembly, counted, declarer, divisible, hardware, listed, op_type, regions
from verif.specs._tile import ROWS

NAMES = ("unary_*",)


def signum(x: Array) -> Any:
    one, zero = Scalar(Half.format.one, Half), Scalar(0, Half)
    return where(x > 0, one, where(x < 0, -one, zero))


def relu(x: Array) -> Any:
    """As in the C++, or by the maximum instruction."""
    return any_of(where(x > 0, x, 0), maximum(x, 0))


PLAIN = [(Half, "signum", signum), *[(T, "bitwise_not", lambda x: ~x) for T in (Short, UShort)]]
NON_LINEARITIES = {
    "relu": relu,
    "sigmoid": lambda x: hardware(floats.sigmoid, x),
    "tanh": lambda x: hardware(floats.tanh, x),
}


@template(*PLAIN, *[(T, *each) for T in (Half, Float) for each in NON_LINEARITIES.items()])
def unary(T: Type, op: str, f: Callable[[Any], Any]) -> None:
    plain, arguments = op not in NON_LINEARITIES, (op_type("Unary", op), T)
    files = ("unaryOps1D.S", "unaryOps2D.S") if plain else ("unaryOps1DNonLinearity.S", "unary2DNonLinearity.S")
    one_d = declarer(assembly("popops", files[0]), *arguments, suffix=f"{op}_{T}", entry="multi")
    two_d = declarer(assembly("popops", files[1]), *arguments, suffix=f"{op}_{T}")

    @one_d("popops::UnaryOp1D", "unary_1d", size=divisible(T, T))
    def vector(x: Array = Input(T, like="out", align=8), out: Array = Output(T, Span, align=8)) -> None:
        out[:] = f(x)

    @two_d("popops::UnaryOp2D", "unary_2d", rows=ROWS, size=regions(T, T))
    def rows(
        x: Rows = Nested(Input(T, like="out", align=8), OnePtr), out: Rows = Nested(Output(T, Span, align=8))
    ) -> None:
        for row_x, row in zip(x, out):
            row[:] = f(row_x)

    # In place, the non-linearities have a more compact vertex state.
    if plain:

        @one_d("popops::UnaryOp1DInPlace", "unary_1d_in_place", size=divisible(T))
        def vector_in_place(data: Array = InOut(T, Span, align=8)) -> None:
            data[:] = f(data)

    else:

        @one_d("popops::UnaryOp1DInPlace", "unary_1d_in_place", size=counted(T))
        def counted_in_place(data: Array = InOut(T, size="size", align=4), n: Scalar = Field(UShort, "size")) -> None:
            data[:] = f(data)

    layout = Nested(InOut(T, Span, align=8)) if plain else Nested(InOut(T, size="size"), DeltaN)

    @two_d("popops::UnaryOp2DInPlace", "unary_2d_in_place", rows=ROWS, size=regions(T) if plain else listed(T.size))
    def rows_in_place(data: Rows = layout) -> None:
        for row in data:
            row[:] = f(row)
