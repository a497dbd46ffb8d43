"""popops::Fill and Fill2d: set every element of a vector, or of each of several, to one value."""

from verif.spec import (
    Array,
    Bool,
    Bound,
    Char,
    Field,
    Float,
    Half,
    Int,
    LongLong,
    Nested,
    Output,
    Rows,
    Scalar,
    SChar,
    Source,
    Span,
    Type,
    UChar,
    UInt,
    ULongLong,
    codelet,
    template,
    vertex,
)
from verif.specs._tile import ROWS

NAMES = ("fill_*", "fill2d_*")
FILL = Source("lib/popops/codelets/asm/Fill.S", bundled="fill.S", poplibs=True)


@template(Bool, Char, UChar, SChar, Half, Float, Int, UInt, LongLong, ULongLong)
def fills(T: Type) -> None:
    size = Bound(1, 65536 * 8 // T.size - 1, "one rpt stores at most 65,535 times 8 bytes")

    @vertex(codelet("popops::Fill", T), FILL, name=f"fill_{T}", bounds={"size": size})
    def fill(value: Scalar = Field(T), out: Array = Output(T, Span)) -> None:
        out[:] = value

    @vertex(codelet("popops::Fill2d", T), FILL, name=f"fill2d_{T}", bounds={"rows": ROWS, "size": size})
    def fill2d(value: Scalar = Field(T), out: Rows = Nested(Output(T, Span))) -> None:
        for row in out:
            row[:] = value
