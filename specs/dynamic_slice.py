"""popops::DynamicSlice and DynamicUpdateSlice: copy a run of slices, which may wrap round, from or to a base tensor."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from verif.spec import (
    Bool,
    Bound,
    Char,
    DeltaN,
    Field,
    Float,
    Ghost,
    Half,
    InOut,
    Input,
    Int,
    LongLong,
    Matrix,
    Nested,
    Output,
    Rows,
    Scalar,
    SChar,
    Source,
    Type,
    UChar,
    UInt,
    ULongLong,
    UShort,
    View,
    bounded,
    codelet,
    each,
    require,
    template,
    vertex,
    when,
    where,
)
from verif.specs._tile import ROOM

NAMES = ("dynamic_slice_*", "dynamic_update_slice_*")
FOLDER = "lib/popops/codelets/asm/"
TYPES = (Bool, Char, SChar, UChar, Half, Float, Int, UInt, LongLong, ULongLong)
SHARED = {
    "remap": Bound(0, 1, "whether an offset out of range counts as 0, or leaves all as it is"),
    "slices": Bound(1, 2, "two reach the step to the next slice, and the wrap"),
}
FLAGGED = Field(UInt, lambda base, remap: base + (remap << 31))


def window(offset: Scalar, slices: Scalar, base: Scalar, remap: Scalar) -> Iterator[tuple[int, Scalar]]:
    """The place of each slice in the run, and in the base tensor."""
    require(slices <= base)
    start = where(offset < base, offset.astype(None), 0)
    with when((offset < base) | (remap == 1)):
        for n in each(slices):
            yield n, where(start + n < base, start + n, start + n - base)


class Way(NamedTuple):
    """A slice copies from the base tensor, and an update to it."""

    vertex: str
    name: str
    base: Callable[..., Any]
    sub: Callable[..., Any]

    def copy(self, base: View, sub: View) -> None:
        target, origin = (sub, base) if self.base is Input else (base, sub)
        target[:] = origin


SLICE = Way("popops::DynamicSlice", "dynamic_slice", Input, Output)
UPDATE = Way("popops::DynamicUpdateSlice", "dynamic_update_slice", InOut, Input)


@template(*product(TYPES, (SLICE, UPDATE)))
def scattered_slices(T: Type, way: Way) -> None:
    source = Source(f"{FOLDER}dynamicSlice.S", poplibs=True, link=(f"{FOLDER}SliceCopyFunction.S",))
    bounds = {
        "size": Bound(1, 2048 * T.size - 1, "the longest row that a VectorList can describe"),
        "base": Bound(1, 65535 // 2, "a VectorList has at most 65,535 rows"),
        **SHARED,
        "regions": Bound(1, 2, "two reach the step to the next region"),
        "negative": Bound(0, 1, "the top bit of the offset, which may have any value"),
    }

    @vertex(codelet(way.vertex + "2D", T), source, name=f"{way.name}_2d_{T}", bounds=bounds)
    def scattered(
        offset: Scalar = Input(UInt),
        base_t: Rows = Nested(way.base(T, size="size"), DeltaN, lambda regions, base: regions * base),
        slices: Scalar = Field(UShort, "slices"),
        sub_t: Rows = Nested(way.sub(T, size="size"), DeltaN, lambda regions, slices: regions * slices),
        regions: Scalar = Field(UShort, "regions"),
        flagged: Scalar = FLAGGED,
        base: Scalar = Ghost("base"),
        remap: Scalar = Ghost("remap"),
    ) -> None:
        bounded(offset >> 31, "negative")
        for region in each(regions):
            for n, place in window(offset, slices, base, remap):
                first, whole, part = base_t[region * base], base_t[region * base + place], sub_t[region * slices + n]
                require((whole.size == first.size) & (part.size == first.size))  # a region's slices are alike
                way.copy(whole, part)


@template(*product(TYPES, (SLICE, UPDATE)))
def contiguous_slices(T: Type, way: Way) -> None:
    source = Source(f"{FOLDER}dynamicSlice1D{'_8bit' * (T.size == 1)}.S", poplibs=True)
    bounds = SHARED | {
        "base": Bound(1, ROOM // T.size, "a base tensor that fills the tile"),
        "size": Bound(1, ROOM // T.size // 2, "a slice and its copy fill the tile"),
        "unaligned": Bound(0, int(T.size < 8), "whether the output's address is no multiple of 8, as the class allows"),
    }
    symbol = codelet(way.vertex + ("1d" if way is UPDATE and Char == T else "1D"), T)  # the source misspells that one

    @vertex(symbol, source, name=f"{way.name}_1d_{T}", bounds=bounds, entry="multi")
    def contiguous(
        offset: Scalar = Input(UInt),
        base_t: Matrix = way.base(T, shape=("base", "size")),
        sub_t: Matrix = way.sub(T, shape=("slices", "size")),
        flagged: Scalar = FLAGGED,
        slices: Scalar = Field(UInt, "slices"),
        size: Scalar = Field(UInt, "size"),
        remap: Scalar = Ghost("remap"),
    ) -> None:
        bounded((sub_t if way is SLICE else base_t).address % 8 != 0, "unaligned")
        for n, place in window(offset, slices, base_t.shape[0], remap):
            way.copy(base_t[place], sub_t[n])
