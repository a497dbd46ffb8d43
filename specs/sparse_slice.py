"""popsparse::SparseDenseMultiSliceElementWise: copy chosen rows of a sparse matrix into a dense one."""

from verif.spec import (
    ANY,
    Array,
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
    Rows,
    Scalar,
    ShortSpan,
    Source,
    Struct,
    Type,
    UInt,
    UShort,
    Variable,
    WorkerId,
    bounded,
    codelet,
    draw,
    during,
    each,
    fragment,
    require,
    template,
    vertex,
    when,
)
from verif.specs._workers import share

NAMES = ("sparse_multi_slice_*", "multi_slice_worker_share")
PATH = "lib/popsparse/codelets/asm/SparseDenseMultiSliceElementWise.S"
SOURCE = Source(PATH, bundled="sparse_slice.S", poplibs=True)

# A sub-group's header. Its two offsets count 16-bit words from its start.
HEADER = Struct(
    id=UShort, x_partition=UShort, y_partition=UShort, entries=UShort, to_next=UShort, z=UShort, rows_less_one=UShort,
    to_rows=UShort, workers=UShort,
)  # fmt: skip


@template(Half, Float)
def slices(T: Type) -> None:
    bounds = {
        "buckets": Bound(1, 2, "two reach the step to the next bucket"),
        "subgroups": Bound(0, 2, "two reach a second launch of the workers"),
        "rows": Bound(1, 2, "two reach the step to the next row"),
        "entries": Bound(1, 2, "two reach the step to the next entry"),
        "offsets": Bound(1, 13, "thirteen give the workers unequal shares of two and three"),
        "columns": Bound(4 // T.size, 8, "several words in a row"),
        "z": Bound(2, 65535, "all for which the scale factor fits its field"),
        "gap": Bound(0, 8, "words of other data between a header and its rows"),
    }
    symbol = codelet("popsparse::SparseDenseMultiSliceElementWise", T)

    @vertex(symbol, SOURCE, name=f"sparse_multi_slice_{T}", bounds=bounds, entry="supervisor")
    def sparse_multi_slice(
        offsets: Array = Input(UInt, size="offsets"),
        values: Rows = Nested(Input(T, size=ANY), OnePtr, rows="buckets"),
        meta: Rows = Nested(Input(UShort, size=ANY), ShortSpan, rows="buckets"),
        sub_t: Matrix = InOut(T, size="offsets", columns="columns", align=4),
        scale: Scalar = Field(UShort, lambda z: 1 + 65536 // z),
        rows_per_partition: Scalar = Field(UShort),
        y_partition: Scalar = Field(UShort),
        columns: Scalar = Field(UShort, "columns"),
        offset_count: Scalar = Field(UShort, "offsets"),
        z: Scalar = Ghost("z"),
    ) -> None:
        require(columns * T.size % 4 == 0)

        def slice_subgroup(words: Array, start: Scalar, values: Array) -> None:
            header = HEADER.at(words, start)
            gap = bounded(header.to_rows - len(HEADER.types), "gap")
            at, taken = start + len(HEADER.types) + gap, Scalar(0)
            end, total = Variable(at), Variable(taken)
            for _ in each(header.rows_less_one + 1, "rows"):
                row = words[at].astype(UInt) + header.x_partition.astype(UInt) * rows_per_partition
                count = words[at + 1].astype(None)
                for entry in each(count, "entries"):
                    stored = words[at + 2 + entry].astype(None)
                    column = stored // (z * T.size)
                    require((stored % (z * T.size) == 0) & (column < columns))
                    with when(header.y_partition == y_partition):
                        draw("sparse matrix", row, column, values[taken + entry])
                        for i in each(offset_count):
                            with when(offsets[i] == row):
                                sub_t[i, column] = values[taken + entry]
                at, taken = at + 2 + count, taken + count
                end.value, total.value = at, taken
            require((header.entries == total.value) & (start + header.to_next.astype(None) >= end.value))

        def slice_bucket(words: Array, values: Array) -> None:
            start = first = Scalar(0)
            for _ in during(lambda: words[start] != 0, "subgroups"):  # noqa: B023
                header = HEADER.at(words, start)
                count = header.entries.astype(None)
                slice_subgroup(words, start, values[first : first + count])
                start, first = start + header.to_next.astype(None), first + count

        for bucket in each(meta.size):
            slice_bucket(meta[bucket], values[bucket])


@fragment(
    "WORKER_PREAMBLE half",
    Source(PATH, poplibs=True),
    results=["m3"],
    scratch=["m0", "m4", "m8", "m9"],
    bounds={"n": Bound(0, 65532, "above this, 21845 is too small a reciprocal")},
)
def multi_slice_worker_share(
    values: Scalar = Field(UInt),
    meta: Scalar = Field(UInt),
    offsets: Array = Input(UInt, size=ANY),
    row_offset: Scalar = Field(UInt),
    scale: Scalar = Field(UInt),
    columns: Scalar = Field(UInt),
    sub_t: Array = Input(Half, size=ANY, align=4),
    n: Scalar = Field(UInt, "n"),
    worker: Scalar = WorkerId(),
) -> Scalar:
    """How many of the n offsets a worker takes. The fields are those that the supervisor gives its workers."""
    return share(n, worker)
