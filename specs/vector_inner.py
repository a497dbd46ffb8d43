"""popops::BroadcastVectorInner: combine the data with a short vector, which is repeated."""

from collections.abc import Callable
from typing import Any

from verif.models import floats
from verif.spec import (
    Bound,
    Field,
    Float,
    Ghost,
    Half,
    InOut,
    Input,
    Matrix,
    Nested,
    OnePtr,
    Output,
    Rows,
    Scalar,
    Type,
    UShort,
    WorkList,
    any_of,
    apply,
    in_different_elements,
    require,
    template,
)
from verif.specs._elementwise import ARITHMETIC, REPEATS, Declaration, assembly, declarer, op_type
from verif.specs._tile import APART, INTERLEAVED, ROOM, ROWS

NAMES = ("vector_inner_*",)
FILES = {"add": "Add", "subtract": "Add", "multiply": "Mul", "divide": "Div"}
CASES = [(T, op) for T in (Half, Float) for op in FILES]
SHAPE = ("slices", "repeats", "length")


def combined(op: str, x: Any, b: Any) -> Any:
    """The classes describe a sum or a difference as `x + b * scale`, with a scale of 1 or -1."""
    if op == "divide":
        return any_of(x / b, (x.astype(Float) / b.astype(Float)).astype(x.type))
    exact, scale = ARITHMETIC[op](x, b), 1 if op == "add" else -1
    if op == "multiply":
        return exact
    mixed = (
        [apply(floats.mix, Float, Scalar(Half.format.encode(scale), Half), b, Scalar(Half.format.one, Half), x)]
        if x.type is Half
        else []
    )
    return any_of(exact, x + b * scale, *[each.astype(Half) for each in mixed])


def family(T: Type, op: str, entry: str) -> tuple[Callable[..., Declaration], int]:
    """How to declare these vertices, and what their lengths are multiples of: the host has others for the rest."""
    source = assembly("popops", f"vectorInner{FILES[op]}_{T}.S")
    declare = declarer(source, op_type("Binary", op), T, suffix=f"{op}_{T}", entry=entry)
    return declare, 4 if T is Half and op != "divide" else 1


def counted(least: int, fitting: int, step: int = 1, most: int = 65535) -> Bound:
    why = "all that 16 bits can count" if most <= fitting else "more does not fit in a tile"
    return Bound(least, min(most, fitting) // step * step, why)


@template(*CASES)
def one_dimensional(T: Type, op: str) -> None:
    declare, grain = family(T, op, "multi")
    word = max(grain, 4 // T.size)  # the host puts several slices in one vertex only if each is whole words

    def bounds(data: int, vector: int) -> dict[str, Bound]:
        slices, length = counted(1, vector // word, most=65536), counted(grain, vector, grain)
        return {"slices": slices, "repeats": counted(2, data // grain), "length": length}

    vectors = Input(T, shape=("slices", "length"), align=8)
    counts = Field(UShort, lambda slices: slices - 1), Field(UShort, "length"), Field(UShort, "repeats")

    def broadcast(out: Matrix, data: Matrix, b: Matrix) -> None:
        slices, length = b.shape
        require((length % grain == 0) & ((slices == 1) | (length % word == 0)))
        out[:] = combined(op, data, b[:, None])

    @declare("popops::BroadcastVectorInner1D", "vector_inner_1d", **bounds(APART // T.size, APART // T.size // 2))
    def vector_inner(
        b: Matrix = vectors,
        data: Matrix = Input(T, shape=SHAPE, align=8),
        more: Scalar = counts[0],
        length: Scalar = counts[1],
        repeats: Scalar = counts[2],
        out: Matrix = Output(T, shape=SHAPE, align=8),
    ) -> None:
        require(in_different_elements(data, out))
        broadcast(out, data, b)

    room = (INTERLEAVED if grain > 1 else ROOM) // T.size
    limits = bounds(room, min(room // 2, ROOM // T.size // 3))

    @declare("popops::BroadcastVectorInner1DInPlace", "vector_inner_1d_in_place", **limits)
    def vector_inner_in_place(
        b: Matrix = vectors,
        data: Matrix = InOut(T, shape=SHAPE, align=8, interleaved=grain > 1),
        more: Scalar = counts[0],
        length: Scalar = counts[1],
        repeats: Scalar = counts[2],
    ) -> None:
        broadcast(data, data, b)


@template(*CASES)
def two_dimensional(T: Type, op: str) -> None:
    declare, grain = family(T, op, "worker")
    vectors = Nested(Input(T, size=lambda length: length, align=8), OnePtr)
    work_list = WorkList(UShort, lambda rows: rows - 1, each=["length", lambda data: data.shape[0]])

    def bounds(room: int, shared: int = 1) -> dict[str, Bound]:
        size = min(room // T.size, REPEATS * 8 // T.size)  # the host splits longer regions
        length = counted(grain, min(size, ROOM // T.size // shared), grain)
        return {"rows": ROWS, "repeats": counted(1, size // grain), "length": length}

    @declare("popops::BroadcastVectorInner2D", "vector_inner_2d", **bounds(APART))
    def vector_inner(
        b: Rows = vectors,
        work: Any = work_list,
        data: Rows = Nested(Input(T, shape=("repeats", "length"), align=8), OnePtr),
        out: Rows = Nested(Output(T, shape=(lambda data: data.shape[0], "length"), align=8), OnePtr),
        length: Scalar = Ghost("length"),
    ) -> None:
        require(length % grain == 0)
        for row, x, y in zip(out, data, b):
            require(in_different_elements(x, row))
            row[:] = combined(op, x, y)

    limits = bounds(INTERLEAVED if grain > 1 else ROOM, 2)

    @declare("popops::BroadcastVectorInner2DInPlace", "vector_inner_2d_in_place", **limits)
    def vector_inner_in_place(
        b: Rows = vectors,
        work: Any = work_list,
        data: Rows = Nested(InOut(T, shape=("repeats", "length"), align=8, interleaved=grain > 1), OnePtr),
        length: Scalar = Ghost("length"),
    ) -> None:
        require(length % grain == 0)
        for row, y in zip(data, b):
            row[:] = combined(op, row, y)
