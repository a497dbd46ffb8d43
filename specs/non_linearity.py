"""popnn::NonLinearity and NonLinearityGrad: activation functions and their gradients."""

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
    Type,
    UShort,
    any_of,
    template,
    where,
)
from verif.specs._elementwise import Declaration, assembly, counted, declarer, hardware, in_single, listed
from verif.specs._tile import ROWS

NAMES = ("swish_*", "gradient_*")


def declarers(T: Type, op: str, stem: str, suffix: str) -> list[Callable[..., Declaration]]:
    """For the 1D and the 2D vertices."""
    files = [assembly("popnn", f"{stem}{shape}{'Swish' * (op == 'swish')}.S") for shape in ("1D", "2D")]
    arguments = T, f"popnn::NonLinearityType::{op.upper()}"
    return [declarer(files[0], *arguments, suffix=suffix, entry="multi"), declarer(files[1], *arguments, suffix=suffix)]


def sigmoid(x: Array) -> Any:
    return 1 / (1 + hardware(floats.exp, -x))


def swish(x: Array) -> Any:
    """As in the C++, or by the sigmoid instruction in the data's precision."""
    return any_of(in_single(lambda y: y * sigmoid(y), x), x * hardware(floats.sigmoid, x))


@template(Half, Float)
def activations(T: Type) -> None:
    one_d, two_d = declarers(T, "swish", "NonLinearity", str(T))

    @one_d("popnn::NonLinearity1D", "swish_1d", size=counted(T, T))
    def vector(
        data: Array = Input(T, size="size", align=8),
        out: Array = Output(T, size="size", align=8),
        n: Scalar = Field(UShort, "size"),
    ) -> None:
        out[:] = swish(data)

    @one_d("popnn::NonLinearity1DInPlace", "swish_1d_in_place", size=counted(T))
    def vector_in_place(data: Array = InOut(T, size="size"), n: Scalar = Field(UShort, "size")) -> None:
        data[:] = swish(data)

    @two_d("popnn::NonLinearity2D", "swish_2d", rows=ROWS, size=listed(8))
    def rows(
        data: Rows = Nested(Input(T, size="size", align=8), DeltaN),
        out: Rows = Nested(Output(T, like="data", align=8), OnePtr),
    ) -> None:
        for x, row in zip(data, out):
            row[:] = swish(x)

    @two_d("popnn::NonLinearity2DInPlace", "swish_2d_in_place", rows=ROWS, size=listed(T.size))
    def rows_in_place(data: Rows = Nested(InOut(T, size="size"), DeltaN)) -> None:
        for row in data:
            row[:] = swish(row)


def swish_slope(x: Array, s: Array) -> Any:
    return s * (1 + x * (1 - s))


# Each derivative as the C++ has it, and then any other form. Swish's is of the activation's input, not its output.
SLOPES: dict[str, list[Callable[[Any], Any]]] = {
    "relu": [lambda y: where(y > 0, Scalar(y.type.format.one, y.type), 0)],
    "sigmoid": [lambda y: y * (1 - y), lambda y: y - y * y],
    "tanh": [lambda y: 1 - y * y],
    "swish": [lambda x: swish_slope(x, sigmoid(x)), lambda x: swish_slope(x, hardware(floats.sigmoid, x))],
}


@template(*[(T, *each) for T in (Half, Float) for each in SLOPES.items()])
def gradients(T: Type, op: str, slopes: list[Callable[[Any], Any]]) -> None:
    one_d, two_d = declarers(T, op, "NonLinearityGrad", f"{op}_{T}")

    def chained(gradient: Array, y: Array) -> Any:
        """As in the C++, or with the last form of the derivative in the data's precision."""
        return any_of(gradient * in_single(slopes[0], y), gradient * slopes[-1](y))

    @one_d("popnn::NonLinearityGrad1D", "gradient_1d", size=counted(T, T))
    def vector(
        out_grad: Array = Input(T, size="size", align=8),
        out: Array = Input(T, size="size", align=8),
        in_grad: Array = Output(T, size="size", align=8),
        n: Scalar = Field(UShort, "size"),
    ) -> None:
        in_grad[:] = chained(out_grad, out)

    @two_d("popnn::NonLinearityGrad2D", "gradient_2d", rows=ROWS, size=listed(8))
    def rows(
        out_grad: Rows = Nested(Input(T, like="in_grad", align=8), OnePtr),
        out: Rows = Nested(Input(T, like="in_grad", align=8), OnePtr),
        in_grad: Rows = Nested(Output(T, size="size", align=8), DeltaN),
    ) -> None:
        for gradient, y, row in zip(out_grad, out, in_grad):
            row[:] = chained(gradient, y)
