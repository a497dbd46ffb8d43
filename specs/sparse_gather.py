"""popsparse::SparseGatherElementWise: gather elements by their offsets in bytes."""

from verif.spec import (
    Bound,
    Field,
    Float,
    Half,
    Input,
    Output,
    Scalar,
    Source,
    Type,
    UShort,
    View,
    codelet,
    in_different_elements,
    require,
    template,
    vertex,
)
from verif.specs._workers import WORKERS

NAMES = ("sparse_gather_*",)
SOURCE = Source("lib/popsparse/codelets/asm/SparseGatherElementWise.S", poplibs=True)


@template(Half, Float)
def gathers(T: Type) -> None:
    width = 8 // T.size
    bounds = {
        "vectors": Bound(0, 65536 // 8 // WORKERS, "8-byte vectors for each worker: as many in all as the values fill"),
        "one_more": Bound(0, 63, "a bit for each worker that takes another vector"),
        "rest": Bound(0, width - 1, "elements that fill no vector"),
        "values": Bound(1, 65536 // T.size, "all that a 16-bit offset in bytes reaches"),
    }

    def size(vectors: Scalar, one_more: Scalar, rest: Scalar) -> Scalar:
        total: Scalar = width * sum(vectors + (one_more >> worker) % 2 for worker in range(WORKERS)) + rest
        return total

    symbol = codelet("popsparse::SparseGatherElementWise", T)

    @vertex(symbol, SOURCE, name=f"sparse_gather_{T}", bounds=bounds, entry="multi")
    def sparse_gather(
        values: View = Input(T, size="values", align=8),
        out: View = Output(T, size=size, align=8),
        offsets: View = Input(UShort, size=size, align=8),
        each_and_rest: Scalar = Field(UShort, lambda vectors, rest: vectors * width + rest),
        one_more: Scalar = Field(UShort, "one_more"),
    ) -> None:
        require(in_different_elements(values, offsets))
        require((offsets % T.size == 0) & (offsets // T.size < values.size))
        out[:] = values[offsets // T.size]
