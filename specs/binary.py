"""popops::BinaryOp and BroadcastScalar: combine each element with that of another vector, or with one number."""

import operator
from collections.abc import Callable
from typing import Any

from verif.spec import (
    Array, Float, Half, InOut, Input, Nested, OnePtr, Output, Rows, Scalar, Short, Span, Type, UShort, template, vertex,
)  # fmt: skip
from verif.specs._elementwise import REPEATS, ROWS, codelet, operation, popops, sizes

NAMES = ("binary_*", "broadcast_scalar_*")
ARITHMETIC = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}
BITWISE = {"bitwise_and": operator.and_, "bitwise_or": operator.or_}
CASES = [
    *[(T, *each) for T in (Half, Float) for each in ARITHMETIC.items()],
    *[(T, *each) for T in (Short, UShort) for each in BITWISE.items()],
]


@template(*CASES)
def two_dimensional(T: Type, op: str, f: Callable[[Any, Any], Any]) -> None:
    def declare(cls: str, name: str, *apart: Type) -> Any:
        bounds = {"rows": ROWS, "size": sizes(REPEATS * 8 // T.size, "the host splits longer regions", *apart)}
        symbol = codelet(f"popops::{cls}", operation("Binary", op), T)
        return vertex(symbol, popops("binaryOps2D.S"), name=f"{name}_{op}_{T}", bounds=bounds)

    @declare("BinaryOp2D", "binary_2d", T, T, T)
    def binary(
        in1: Rows = Nested(Input(T, like="out", align=8), OnePtr),
        in2: Rows = Nested(Input(T, like="out", align=8), OnePtr),
        out: Rows = Nested(Output(T, Span, align=8)),
    ) -> None:
        for x, y, row in zip(in1, in2, out, strict=False):
            row[:] = f(x, y)

    @declare("BinaryOp2DInPlace", "binary_2d_in_place", T, T)
    def binary_in_place(
        data: Rows = Nested(InOut(T, Span, align=8)), in2: Rows = Nested(Input(T, like="data", align=8), OnePtr)
    ) -> None:
        for row, y in zip(data, in2, strict=False):
            row[:] = f(row, y)

    @declare("BroadcastScalar2DData", "broadcast_scalar_2d", T, T)
    def scalar(
        data: Rows = Nested(Input(T, Span, align=8)),
        out: Rows = Nested(Output(T, like="data", align=8), OnePtr),
        b: Scalar = Input(T),
    ) -> None:
        for x, row in zip(data, out, strict=False):
            row[:] = f(x, b)

    @declare("BroadcastScalar2DDataInPlace", "broadcast_scalar_2d_in_place", T)
    def scalar_in_place(data: Rows = Nested(InOut(T, Span, align=8)), b: Scalar = Input(T)) -> None:
        for row in data:
            row[:] = f(row, b)


@template(*CASES)
def one_dimensional(T: Type, op: str, f: Callable[[Any, Any], Any]) -> None:
    def declare(cls: str, name: str, *apart: Type) -> Any:
        bounds = {"size": sizes(98298 * 8 // T.size, "all that the host lets the workers divide", *apart)}
        symbol = codelet(f"popops::{cls}", operation("Binary", op), T)
        return vertex(symbol, popops("binaryOps1D.S"), name=f"{name}_{op}_{T}", bounds=bounds, entry="multi")

    @declare("BinaryOp1D", "binary_1d", T, T, T)
    def binary(
        in1: Array = Input(T, like="out", align=8),
        in2: Array = Input(T, like="out", align=8),
        out: Array = Output(T, Span, align=8),
    ) -> None:
        out[:] = f(in1, in2)

    @declare("BinaryOp1DInPlace", "binary_1d_in_place", T, T)
    def binary_in_place(data: Array = InOut(T, Span, align=8), in2: Array = Input(T, like="data", align=8)) -> None:
        data[:] = f(data, in2)

    @declare("BroadcastScalar1D", "broadcast_scalar_1d", T, T)
    def scalar(
        data: Array = Input(T, Span, align=8), out: Array = Output(T, like="data", align=8), b: Scalar = Input(T)
    ) -> None:
        out[:] = f(data, b)

    @declare("BroadcastScalar1DInPlace", "broadcast_scalar_1d_in_place", T)
    def scalar_in_place(data: Array = InOut(T, Span, align=8), b: Scalar = Input(T)) -> None:
        data[:] = f(data, b)
