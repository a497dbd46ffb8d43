"""popops::MultiSlice and MultiUpdate: gather or scatter the rows that some offsets name."""

from typing import Any

from verif.spec import (
    Array,
    Bool,
    Bound,
    Char,
    Field,
    Float,
    Half,
    InOut,
    Input,
    Int,
    Matrix,
    Output,
    Scalar,
    SChar,
    Span,
    Type,
    UChar,
    UInt,
    UShort,
    template,
    where,
)
from verif.specs._elementwise import assembly, declarer
from verif.specs._offsets import limits, named_rows, per_worker
from verif.specs._workers import WORKERS

NAMES = ("multi_slice_*", "multi_update_*")
SOURCE = assembly("popops", "MultiSlice.S", "SliceCopyFunction.S", "BinarySearch.S")
TYPES = (Bool, Char, SChar, UChar, Half, Float, Int, UInt)


def split(T: Type) -> Any:
    """Whether the workers share out the columns of a single row, and not the rows."""
    return Field(Bool, lambda offsets, size: (offsets.size == 1) & (size * T.size % 4 == 0))


@template(*TYPES)
def slices(T: Type) -> None:
    declare = declarer(SOURCE, T, suffix=str(T), entry="multi")
    most = Bound(1, (4 // T.size if T.size < 4 else WORKERS) + 1, "enough for one worker to take two, and another some")

    @declare("popops::MultiSlice", "multi_slice", **limits(T) | {"offsets": most})
    def multi_slice(
        offsets: Array = Input(UInt, Span, "offsets"),
        base_t: Matrix = Input(T, shape=("base", "size")),
        sub_t: Matrix = Output(T, shape=("offsets", "size"), align=4),
        first: Scalar = Field(UInt, "first"),
        base: Scalar = Field(UInt, "base"),
        size: Scalar = Field(UShort, "size"),
        is_sorted: Scalar = Field(Bool, 0),
        by_columns: Scalar = split(T),
        share: Scalar = Field(
            UInt, lambda offsets, size, by_columns: per_worker(where(by_columns, size, offsets.size), T)
        ),
    ) -> None:
        for n, row in named_rows(offsets, is_sorted, first, base_t):
            sub_t[n] = base_t[row]


@template(*TYPES)
def updates(T: Type) -> None:
    @declarer(SOURCE, T, suffix=str(T), entry="multi")("popops::MultiUpdate", "multi_update", **limits(T))
    def multi_update(
        offsets: Array = Input(UInt, Span, "offsets"),
        base_t: Matrix = InOut(T, shape=("base", "size"), align=4),
        sub_t: Matrix = Input(T, shape=("offsets", "size")),
        first: Scalar = Field(UInt, "first"),
        base: Scalar = Field(UInt, "base"),
        size: Scalar = Field(UShort, "size"),
        is_sorted: Scalar = Field(Bool),
        by_columns: Scalar = split(T),
        share: Scalar = Field(UInt, lambda base, size, by_columns: per_worker(where(by_columns, size, base), T)),
    ) -> None:
        for n, row in named_rows(offsets, is_sorted, first, base_t):
            base_t[row] = sub_t[n]
