"""popops::Clamp and BroadcastClamp: keep each element between two limits."""

from typing import Any

from verif.models import floats
from verif.spec import (
    Array,
    Float,
    Half,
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
    where,
)
from verif.specs._elementwise import REPEATS, assembly, declarer, hardware, sizes
from verif.specs._tile import ROWS

NAMES = ("clamp_*", "broadcast_clamp_*")


def clamped(x: Array, low: Array | Scalar, high: Array | Scalar) -> Any:
    """As in the C++, or by the clamp instruction."""
    raised = where(x < low, low, x)
    return any_of(where(raised > high, high, raised), hardware(floats.clamp, x, low, high))


@template(Half, Float)
def clamps(T: Type) -> None:
    declare = declarer(assembly("popops", "Clamp.S"), T, suffix=str(T))
    size = sizes(REPEATS * 4 // T.size, "the host splits longer regions", T, T)
    operand = Nested(Input(T, like="out"), OnePtr)

    @declare("popops::Clamp", "clamp", rows=ROWS, size=size)
    def clamp(
        x: Rows = operand, low: Rows = operand, high: Rows = operand, out: Rows = Nested(Output(T, Span))
    ) -> None:
        for row, *operands in zip(out, x, low, high):
            row[:] = clamped(*operands)

    @declare("popops::BroadcastClamp", "broadcast_clamp", rows=ROWS, size=size)
    def broadcast_clamp(
        x: Rows = operand, low: Scalar = Input(T), high: Scalar = Input(T), out: Rows = Nested(Output(T, Span))
    ) -> None:
        for row, row_x in zip(out, x):
            row[:] = clamped(row_x, low, high)
