"""popops::EncodeOneHot: put a one in each row of a zeroed matrix, of which this vertex has some columns."""

from verif.spec import (
    Array,
    Bound,
    Field,
    Half,
    InOut,
    Input,
    Matrix,
    Scalar,
    Source,
    Span,
    UInt,
    codelet,
    each,
    require,
    vertex,
    when,
)
from verif.specs._tile import ROOM

NAMES = ("encode_one_hot_*",)
SOURCE = Source("lib/popops/codelets/asm/EncodeOneHot.S", poplibs=True)
BOUNDS = {
    "indices": Bound(1, 3, "three reach rows that start in either half of a word"),
    "columns": Bound(1, ROOM // Half.size, "a row that fills the tile"),
}


@vertex(codelet("popops::EncodeOneHot", UInt, Half), SOURCE, bounds=BOUNDS, entry="supervisor")
def encode_one_hot_uint_half(
    indices: Array = Input(UInt, Span, "indices"),
    out: Matrix = InOut(Half, size="indices", columns="columns", align=8),
    columns: Scalar = Field(UInt, "columns"),
    first: Scalar = Field(UInt),
) -> None:
    require(first.astype(None) + columns < 1 << 32)  # the whole matrix's width is an unsigned int
    for row in each(indices.size):
        column = indices[row].astype(None) - first.astype(None)
        with when((column >= 0) & (column < columns)):
            out[row, column] = 1.0
