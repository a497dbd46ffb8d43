"""popops::BinaryOp and BroadcastScalar: combine each element with that of another vector, or with one number."""

import operator
from collections.abc import Callable
from typing import Any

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
    Short,
    Span,
    Type,
    UShort,
    template,
)
from verif.specs._elementwise import ARITHMETIC, assembly, declarer, divisible, op_type, regions
from verif.specs._tile import ROWS

NAMES = ("binary_*", "broadcast_scalar_*")
ONE_D, TWO_D = assembly("popops", "binaryOps1D.S"), assembly("popops", "binaryOps2D.S")
BITWISE = {"bitwise_and": operator.and_, "bitwise_or": operator.or_}
CASES = [
    *[(T, *each) for T in (Half, Float) for each in ARITHMETIC.items()],
    *[(T, *each) for T in (Short, UShort) for each in BITWISE.items()],
]


@template(*CASES)
def two_dimensional(T: Type, op: str, f: Callable[[Any, Any], Any]) -> None:
    declare = declarer(TWO_D, op_type("Binary", op), T, suffix=f"{op}_{T}")

    @declare("popops::BinaryOp2D", "binary_2d", rows=ROWS, size=regions(T, T))
    def binary(
        in1: Rows = Nested(Input(T, like="out", align=8), OnePtr),
        in2: Rows = Nested(Input(T, like="out", align=8), OnePtr),
        out: Rows = Nested(Output(T, Span, align=8)),
    ) -> None:
        for x, y, row in zip(in1, in2, out):
            row[:] = f(x, y)

    @declare("popops::BinaryOp2DInPlace", "binary_2d_in_place", rows=ROWS, size=regions(T, T))
    def binary_in_place(
        data: Rows = Nested(InOut(T, Span, align=8)), in2: Rows = Nested(Input(T, like="data", align=8), OnePtr)
    ) -> None:
        for row, y in zip(data, in2):
            row[:] = f(row, y)

    @declare("popops::BroadcastScalar2DData", "broadcast_scalar_2d", rows=ROWS, size=regions(T, T))
    def scalar(
        data: Rows = Nested(Input(T, Span, align=8)),
        out: Rows = Nested(Output(T, like="data", align=8), OnePtr),
        b: Scalar = Input(T),
    ) -> None:
        for x, row in zip(data, out):
            row[:] = f(x, b)

    @declare("popops::BroadcastScalar2DDataInPlace", "broadcast_scalar_2d_in_place", rows=ROWS, size=regions(T))
    def scalar_in_place(data: Rows = Nested(InOut(T, Span, align=8)), b: Scalar = Input(T)) -> None:
        for row in data:
            row[:] = f(row, b)


@template(*CASES)
def one_dimensional(T: Type, op: str, f: Callable[[Any, Any], Any]) -> None:
    declare = declarer(ONE_D, op_type("Binary", op), T, suffix=f"{op}_{T}", entry="multi")

    @declare("popops::BinaryOp1D", "binary_1d", size=divisible(T, T))
    def binary(
        in1: Array = Input(T, like="out", align=8),
        in2: Array = Input(T, like="out", align=8),
        out: Array = Output(T, Span, align=8),
    ) -> None:
        out[:] = f(in1, in2)

    @declare("popops::BinaryOp1DInPlace", "binary_1d_in_place", size=divisible(T, T))
    def binary_in_place(data: Array = InOut(T, Span, align=8), in2: Array = Input(T, like="data", align=8)) -> None:
        data[:] = f(data, in2)

    @declare("popops::BroadcastScalar1D", "broadcast_scalar_1d", size=divisible(T, T))
    def scalar(
        data: Array = Input(T, Span, align=8), out: Array = Output(T, like="data", align=8), b: Scalar = Input(T)
    ) -> None:
        out[:] = f(data, b)

    @declare("popops::BroadcastScalar1DInPlace", "broadcast_scalar_1d_in_place", size=divisible(T))
    def scalar_in_place(data: Array = InOut(T, Span, align=8), b: Scalar = Input(T)) -> None:
        data[:] = f(data, b)
