"""popsparse::SparseDenseMultiSliceBlock: copy chosen rows of a block-sparse matrix into a dense one."""

from verif.spec import (
    ANY,
    Array,
    Bound,
    Field,
    Float,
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
    codelet,
    during,
    each,
    require,
    template,
    vertex,
    when,
)

NAMES = ("sparse_block_slice_*",)
SOURCE = Source("lib/popsparse/codelets/asm/SparseDenseMultiSliceBlock.S", poplibs=True)
HEADER = Struct(
    id=UShort,
    x_partition=UShort,
    y_partition=UShort,
    values=UShort,
    to_next=UShort,
    rows_less_one=UShort,
    workers=UShort,
)
WORKER_ENTRY = 4  # words


@template((Half, 2), (Half, 4), (Half, 8), (Float, 4), (Float, 8))
def block_slices(T: Type, vector: int) -> None:
    least = vector // T.size
    bounds = {
        "buckets": Bound(1, 2, "two reach the step to the next bucket"),
        "subgroups": Bound(0, 1, "with two buckets, one reaches a second launch of the workers"),
        "rows": Bound(1, 2, "two reach the step to the next row of blocks"),
        "blocks": Bound(1, 2, "two reach the step to the next block"),
        "offsets": Bound(1, 7, "seven give one worker a second offset"),
        "height": Bound(1, 16, "the largest block that the sparse layers have assembly for"),
        "width": Bound(least, 16 - least * (vector < 8), "likewise, among those for which the host picks this vertex"),
        "columns": Bound(max(least, 4 // T.size), 65535 // 4 * 4, "all that the field holds"),
    }
    symbol = codelet("popsparse::SparseDenseMultiSliceBlock", T, vector)

    @vertex(symbol, SOURCE, name=f"sparse_block_slice_{T}_{vector}", bounds=bounds, entry="supervisor")
    def sparse_block_slice(
        offsets: Array = Input(UInt, size="offsets"),
        values: Rows = Nested(Input(T, size=ANY, align=vector), OnePtr, rows="buckets"),
        meta: Rows = Nested(Input(UShort, size=ANY), ShortSpan, rows="buckets"),
        sub_t: Matrix = InOut(T, size="offsets", columns="columns", align=4),
        height: Scalar = Field(UShort, "height"),
        width: Scalar = Field(UShort, "width"),
        rows_per_partition: Scalar = Field(UShort),
        y_partition: Scalar = Field(UShort),
        columns: Scalar = Field(UShort, "columns"),
        offset_count: Scalar = Field(UShort, "offsets"),
    ) -> None:
        require((width % least == 0) & (columns % max(least, 4 // T.size) == 0))
        if vector < 8:
            require(width % (2 * least) != 0)  # or the host would pick a wider vertex

        def slice_subgroup(words: Array, start: Scalar, values: Array, taken: Scalar) -> None:
            header = HEADER.at(words, start)
            end = taken + header.values.astype(None)
            require((end % least == 0) & (end <= values.size))
            at = start + len(HEADER.types) + WORKER_ENTRY * header.workers.astype(None)
            for _ in each(header.rows_less_one + 1, "rows"):
                top = words[at].astype(None) + header.x_partition.astype(None) * rows_per_partition.astype(None)
                count = words[at + 1].astype(None) + 1
                require((top + height < 1 << 31) & (taken + count * height * width <= end))
                for block in each(count, "blocks"):
                    left = words[at + 2 + block].astype(None)
                    require((left % least == 0) & (left + width <= columns))
                    for i in each(offset_count):
                        row = offsets[i].astype(None) - top
                        with when((header.y_partition == y_partition) & (row >= 0) & (row < height)):
                            first = taken + (block * height + row) * width
                            sub_t[i, left : left + width] = values[first : first + width]
                at, taken = at + 2 + count, taken + count * height * width

        def slice_bucket(words: Array, values: Array) -> None:
            start = taken = Scalar(0)
            for _ in during(lambda: words[start] != 0, "subgroups"):  # noqa: B023
                slice_subgroup(words, start, values, taken)
                header = HEADER.at(words, start)
                start, taken = start + header.to_next.astype(None), taken + header.values.astype(None)

        for bucket in each(meta.size):
            slice_bucket(meta[bucket], values[bucket])
