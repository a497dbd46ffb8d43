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
    template,
    vertex,
)  # fmt: skip

NAMES = ("fill_*", "fill2d_*")
FILL = Source("lib/popops/codelets/asm/Fill.S", bundled="fill.S", poplibs=True)


@template(Bool, Char, UChar, SChar, Half, Float, Int, UInt, LongLong, ULongLong)
def fills(T: Type) -> None:
    size = Bound(1, 65536 * 8 // T.size - 1, "one rpt stores at most 65,535 times 8 bytes")
    rows = Bound(1, 4095, "far more than the host gives one vertex")

    @vertex(f"__runCodelet_popops__Fill___{T.mangled}", FILL, name=f"fill_{T}", bounds={"size": size})
    def fill(value: Scalar = Field(T), out: Array = Output(T, Span)) -> None:
        out[:] = value

    @vertex(f"__runCodelet_popops__Fill2d___{T.mangled}", FILL, name=f"fill2d_{T}", bounds={"rows": rows, "size": size})
    def fill2d(value: Scalar = Field(T), out: Rows = Nested(Output(T, Span))) -> None:
        for row in out:
            row[:] = value
