"""popnn::CTCUpdate: make the chosen candidates the beams of this time step."""

from verif.spec import (
    Array,
    Bound,
    Field,
    Float,
    InOut,
    Input,
    Matrix,
    Output,
    Scalar,
    Source,
    UInt,
    View,
    codelet,
    require,
    vertex,
    when,
    where,
)
from verif.specs._tile import ROOM

NAMES = ("ctc_update_*",)
SOURCE = Source("lib/popnn/codelets/asm/CTCInferenceUpdate.S", poplibs=True)
BOUNDS = {
    "beams": Bound(1, ROOM // (15 * 4), "fifteen words a beam fill the tile"),
    "steps": Bound(2, ROOM // (2 * 4), "the history of one beam fills the tile"),
}
VOID, INVALID, LOG_ZERO = 0xFFFFFFFF, 0xFFFFFFFE, -65504.0


@vertex(codelet("popnn::CTCUpdate", Float, UInt), SOURCE, bounds=BOUNDS, entry="supervisor")
def ctc_update_float(
    parent: Array = Input(UInt, size="beams"),
    addend: Array = Input(UInt, size="beams"),
    new_non_blank: Array = Input(Float, size="beams"),
    new_blank: Array = Input(Float, size="beams"),
    new_total: Array = Input(Float, size="beams"),
    non_blank: View = InOut(Float, size="beams"),
    blank: View = InOut(Float, size="beams"),
    total: View = InOut(Float, size="beams"),
    addends: Matrix = InOut(UInt, size="steps", columns="beams"),
    parents: Matrix = InOut(UInt, size="steps", columns="beams"),
    lengths: Matrix = InOut(UInt, size=2, columns="beams"),
    last: View = Output(UInt, size="beams"),
    time: Scalar = Input(UInt),
    end: Scalar = Input(UInt),
    complete: View = InOut(UInt),
    beams: Scalar = Field(UInt, "beams"),
) -> None:
    now, stays = time.astype(None), addend == VOID
    require(parent < beams)
    require((now >= 1) & (now < parents.shape[0]))
    with when(complete[0] == 0):
        complete[0] = time == end
        lengths[now % 2] = lengths[1 - now % 2][parent] + ~stays
        parents[now] = where(stays, parents[now - 1][parent], parent + (now - 1) * beams)
        addends[now] = last[:] = where(stays, addends[now - 1][parent], addend)
        for old, new in ((non_blank, new_non_blank), (blank, new_blank), (total, new_total)):
            old[:] = where(last == INVALID, LOG_ZERO, new)
