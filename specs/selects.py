"""popops::Select and its broadcasting forms: `condition ? a : b`, row by row."""

from verif.spec import (
    Bool,
    Bound,
    Float,
    Half,
    InOut,
    Input,
    Int,
    Nested,
    OnePtr,
    Output,
    Rows,
    Scalar,
    Source,
    Span,
    Type,
    UInt,
    codelet,
    template,
    vertex,
    when,
    where,
)
from verif.specs._tile import MEMORY
from verif.specs._workers import WORKERS

NAMES = ("select_*", "broadcast_select*")
FOLDER = "lib/popops/codelets/asm/"
BROADCAST = Source(f"{FOLDER}BroadcastSelect.S", poplibs=True)


def limits(T: Type) -> dict[str, Bound]:
    return {
        "rows": Bound(0, 8191, "far more than the host gives one vertex"),
        "size": Bound(1, MEMORY // WORKERS // T.size, "the host gives a vertex a sixth of a tile's output at most"),
    }


@template(Bool, Half, Float, Int, UInt)
def selects(T: Type) -> None:
    source = Source(f"{FOLDER}select_{T if T.size < 4 else 'int_float'}.S", poplibs=True)
    values, conditions = (Nested(Input(kind, like="out"), OnePtr) for kind in (T, Bool))

    @vertex(codelet("popops::Select", T), source, name=f"select_{T}", bounds=limits(T))
    def select(
        a: Rows = values, b: Rows = values, pick: Rows = conditions, out: Rows = Nested(Output(T, Span, align=4))
    ) -> None:
        for row in out.indices():
            out[row][:] = where(pick[row], a[row], b[row])


@template(Bool, Half, Float, Int, UInt)
def broadcast_selects(T: Type) -> None:
    bounds = limits(T)
    values, conditions = (Nested(Input(kind, like="out"), OnePtr) for kind in (T, Bool))

    @vertex(codelet("popops::BroadcastSelect", T), BROADCAST, name=f"broadcast_select_{T}", bounds=bounds)
    def between_numbers(
        a: Scalar = Input(T), b: Scalar = Input(T), pick: Rows = conditions, out: Rows = Nested(Output(T, Span))
    ) -> None:
        for row in out.indices():
            out[row][:] = where(pick[row], a, b)

    name = "popops::BroadcastSelectorSelect"

    @vertex(codelet(name, T), BROADCAST, name=f"broadcast_selector_{T}", bounds=bounds)
    def by_one_condition(
        a: Rows = values, b: Rows = values, pick: Scalar = Input(Bool), out: Rows = Nested(Output(T, Span))
    ) -> None:
        for row in out.indices():
            out[row][:] = where(pick, a[row], b[row])

    @vertex(codelet(f"{name}InPlace", T), BROADCAST, name=f"broadcast_selector_in_place_{T}", bounds=bounds)
    def in_place(out: Rows = Nested(InOut(T, Span)), b: Rows = values, pick: Scalar = Input(Bool)) -> None:
        with when(~pick):
            for row in out.indices():
                out[row][:] = b[row]
