"""popops::ScaledAdd2D and ScaledSubtract2D on integers: a += k * b, or a -= k * b, row by row."""

from verif.spec import (
    Bound,
    InOut,
    Input,
    Int,
    Nested,
    OnePtr,
    Rows,
    Scalar,
    Source,
    Span,
    Type,
    UInt,
    codelet,
    template,
    vertex,
)
from verif.specs._tile import ROWS

NAMES = ("scaled_add_2d_int", "scaled_add_2d_uint", "scaled_subtract_2d_int", "scaled_subtract_2d_uint")
SOURCE = Source("lib/popops/codelets/asm/ScaledAdd2D_integral.S", bundled="scaled_add.S", poplibs=True)
BOUNDS = {"rows": ROWS, "size": Bound(0, 65535, "one rpt covers a row")}


@template((Int, 1), (UInt, 1), (Int, -1), (UInt, -1))
def scaled_adds(T: Type, sign: int) -> None:
    verb, types = ("add", [T] * 3) if sign > 0 else ("subtract", [T] * 2)
    symbol = codelet(f"popops::Scaled{verb.title()}2D", *types, False)

    @vertex(symbol, SOURCE, name=f"scaled_{verb}_2d_{T}", bounds=BOUNDS)
    def scaled_add(
        a: Rows = Nested(InOut(T, Span)), b: Rows = Nested(Input(T, like="a"), OnePtr), k: Scalar = Input(T)
    ) -> None:
        for row_a, row_b in zip(a, b):
            row_a[:] = row_a + k * row_b if sign > 0 else row_a - k * row_b
