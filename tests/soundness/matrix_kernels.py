"""Small codelets on matrices of unknown size, each with its spec and a twin that has one kind of fault."""

from typing import NamedTuple

from copy_routines import COPY_BYTES, COPY_HALVES, COPY_WORDS, chosen_lines
from twin_runs import changed, spec_of

from verif.spec import (
    Field,
    Ghost,
    InOut,
    Input,
    Nested,
    OnePtr,
    Output,
    Span,
    Spec,
    UChar,
    UInt,
    ULongLong,
    UShort,
    WorkList,
    each,
    require,
    when,
)


class Kernel(NamedTuple):
    spec: Spec
    code: str
    kind: str  # of the wrong twin's fault


KERNELS = {}
_LARGEST = {"size": 7, "lines": 3}  # in a small run; 2 for any other bound
SHAPE = ("lines", "size")
LINES, SIZE = Field(UInt, "lines"), Field(UInt, "size")


def small(spec):
    return {name: (low, min(high, _LARGEST.get(name, 2))) for name, (low, high, *_) in spec.bounds.items()}


def kernel(code, kind="wrong-output", entry="worker", name=None, **bounds):
    def declare(body):
        KERNELS[name or body.__name__] = Kernel(spec_of(entry, **bounds)(body), code, kind)

    return declare


def _gather(name, kind, code, fault="wrong-output", offsets=3):
    @kernel(code, fault, name=name, offsets=(1, offsets), lines=(1, 5000), size=(1, 5000))
    def gather(
        offsets=Input(UInt, Span, "offsets"),
        table=Input(kind, shape=SHAPE),
        few=InOut(kind, shape=("offsets", "size")),
        lines=LINES,
        size=SIZE,
    ):
        for n in each(offsets.size):
            with when(offsets[n] < lines):
                few[n] = table[offsets[n]]


def _scatter(name, kind, code, fault="wrong-output", offsets=3):
    @kernel(code, fault, name=name, offsets=(1, offsets), lines=(1, 5000), size=(1, 5000))
    def scatter(
        offsets=Input(UInt, Span, "offsets"),
        table=InOut(kind, shape=SHAPE),
        few=Input(kind, shape=("offsets", "size")),
        lines=LINES,
        size=SIZE,
    ):
        for n in each(offsets.size):
            with when(offsets[n] < lines):
                table[offsets[n]] = few[n]


_gather("gather_words", UInt, changed(chosen_lines(UInt, COPY_WORDS, False), "cmpult", "cmpslt"), "unmapped")
_scatter(
    "scatter_words",
    UInt,
    changed(chosen_lines(UInt, COPY_WORDS, True), "cmpult $m4, $m3, $m10", "cmpne $m4, $m3, $m10"),
    "stray-write",
)
_gather(
    "gather_halves",
    UShort,
    changed(chosen_lines(UShort, COPY_HALVES, False), "ldz16 $m3, $m0, $mzero, 0", "setzi $m3, 0"),
    "stray-write",
    offsets=2,
)
_scatter(
    "scatter_halves",
    UShort,
    changed(chosen_lines(UShort, COPY_HALVES, True), "brz $m2, 14f", "bri 14f"),
    offsets=2,
)
_gather(
    "gather_bytes",
    UChar,
    changed(chosen_lines(UChar, COPY_BYTES, False), "and $m2, $m2, 3", "and $m2, $m2, 1"),
    offsets=2,
)


@kernel(
    f"""
        FIELDS $m6, $m7, $m8, $m9, $m10
        setzi $m11, 0
    1:  <<mov $m4, $m11 | sub $m4, $m7, $m11
        add $m4, $m4, -1>>
        ld32 $m3, $m6, $mzero, $m4
        shl $m5, $m10, 2
        mul $m0, $m3, $m5
        add $m0, $m0, $m8
        mul $m1, $m4, $m5
        add $m1, $m1, $m9
        mov $m2, $m10
        {COPY_WORDS}
        add $m11, $m11, 1
        cmpult $m3, $m11, $m7
        brnz $m3, 1b
        exitz $mzero
    """,
    offsets=(1, 3),
    lines=(1, 5000),
    size=(1, 5000),
)
def last_update_wins(
    offsets=Input(UInt, Span, "offsets"),
    table=InOut(UInt, shape=SHAPE),
    few=Input(UInt, shape=("offsets", "size")),
    size=SIZE,
    lines=Ghost("lines"),
):
    require(offsets < lines)
    for n in each(offsets.size):
        table[offsets[n]] = few[n]


@kernel(
    """
        FIELDS $m0, $m1, $m2, $m3
        mov $m6, $m3
        bri 2f
    1:  mov $m4, $m0
        REPEAT $m2, 2
        {ld32step $m5, $mzero, $m4+=, <<$m3 | $m2>>; fnop}
        {st32step $m5, $mzero, $m1+=, 1; fnop}
        add $m0, $m0, 4
    2:  brnzdec $m6, 1b
        exitz $mzero
    """,
    lines=(0, 5000),
    size=(0, 5000),
)
def transpose(m=Input(UInt, shape=SHAPE), out=Output(UInt, shape=("size", "lines")), lines=LINES, size=SIZE):
    out[:] = m.transpose()


@kernel(
    """
        FIELDS $m0, $m1, $m2, $m3
        mov $m6, $m3
        bri 2f
    1:  ld32step $m7, $mzero, $m1+=, 1
        mov $m4, $m0
        REPEAT $m2, 3
        {ld32 $m5, $m4, $mzero, 0; fnop}
        {add $m5, $m5, $m7; fnop}
        {stm32step $m5, $m4+=, $m3; fnop}
        add $m0, $m0, <<4 | 0>>
    2:  brnzdec $m6, 1b
        exitz $mzero
    """,
    lines=(0, 5000),
    size=(0, 5000),
)
def add_down_columns(m=InOut(UInt, shape=SHAPE), v=Input(UInt, size="size"), lines=LINES, size=SIZE):
    m[:] = m + v


@kernel(
    """
        FIELDS $m0, $m1, $m2, $m3
        mov $m6, $m3
        bri 2f
    1:  ld64step $a0:1, $mzero, $m1+=, 1
        tapack $m4:5, $mzero, $mzero, $m0
        mov $m7, $m3
        REPEAT $m2
        {st64pace $a0:1, $m4:5+=, $m7, <<1 | 0>>; fnop}
        add $m0, $m0, 8
    2:  brnzdec $m6, 1b
        exitz $mzero
    """,
    lines=(1, 5000),
    size=(1, 511),
)
def packed_down_columns(m=Output(ULongLong, shape=SHAPE), v=Input(ULongLong, size="size"), lines=LINES, size=SIZE):
    m[:] = v


@kernel(
    """
        FIELDS $m0, $m1, $m2, $m3, $m4
        WORKER_ID $m5
        shl $m11, $m4, 2
        bri 4f
    1:  mov $m6, $m5
        bri 3f
    2:  mul $m7, $m2, $m3
        add $m7, $m7, $m6
        mul $m7, $m7, $m11
        add $m7, $m7, $m0
        mul $m8, <<$m2 | $m6>>, $m11
        add $m8, $m8, $m1
        REPEAT $m4, 4
        {ld32step $m9, $mzero, $m8+=, 1; fnop}
        {ld32 $m10, $m7, $mzero, 0; fnop}
        {add $m9, $m9, $m10; fnop}
        {st32step $m9, $mzero, $m7+=, 1; fnop}
        add $m6, $m6, 6
    3:  cmpult $m9, $m6, $m3
        brnz $m9, 2b
    4:  brnzdec $m2, 1b
        exitz $mzero
    """,
    entry="multi",
    blocks=(1, 1000),
    lines=(1, 1000),
    size=(1, 1000),
)
def three_axes(
    m=InOut(UInt, shape=("blocks", *SHAPE)),
    v=Input(UInt, shape=("blocks", "size")),
    blocks=Field(UInt, "blocks"),
    lines=LINES,
    size=SIZE,
):
    m[:] = m + v[:, None]


@kernel(
    """
        FIELDS $m0, $m1, $m2, $m3
        WORKER_ID $m4
        sub $m5, $m3, $m4
        add $m5, $m5, <<5 | 6>>
        setzi $m6, 0xAAAB
        mul $m5, $m5, $m6
        shr $m5, $m5, 18
        shl $m4, $m4, 2
        add $m0, $m0, $m4
        shl $m3, $m3, 2
        bri 2f
    1:  ld32step $m7, $mzero, $m1+=, 1
        mov $m6, $m0
        REPEAT $m5
        {st32step $m7, $mzero, $m6+=, 6; fnop}
        add $m0, $m0, $m3
    2:  brnzdec $m2, 1b
        exitz $mzero
    """,
    "stray-write",
    "multi",
    lines=(1, 5000),
    size=(1, 5000),
)
def turns_along_each_line(m=Output(UInt, shape=SHAPE), v=Input(UInt, size="lines"), lines=LINES, size=SIZE):
    m[:] = v[:, None]


@kernel(
    f"""
        FIELDS $m6, $m7, $m8, $m9
        WORKER_ID $m10
        setzi $m11, 6
        and $m3, $m9, <<1 | 0>>
        brz $m3, 2f
        brnz $m10, 3f  // lines of an odd size share words, so one worker takes them all
        setzi $m11, 1
        bri 2f
    1:  mul $m3, $m10, $m9
        shl $m3, $m3, 1
        add $m0, $m6, $m3
        add $m1, $m7, $m3
        mov $m2, $m9
        {COPY_HALVES}
        add $m10, $m10, $m11
    2:  cmpult $m3, $m10, $m8
        brnz $m3, 1b
    3:  exitz $mzero
    """,
    "race",
    "multi",
    lines=(1, 3),
    size=(1, 5000),
)
def a_line_for_each_worker(out=Output(UShort, shape=SHAPE, align=4), m=Input(UShort, shape=SHAPE), lines=LINES, n=SIZE):
    out[:] = m


@kernel(
    """
        FIELDS $m0, $m1, $m2
        ldz16step $m3, $mzero, $m2+=, 1
        bri 4f
    1:  ld32step $m4, $mzero, $m0+=, 1
        ld32step $m5, $mzero, $m1+=, 1
        ldz16step <<$m6 | $m7>>, $mzero, $m2+=, 1
        ldz16step <<$m7 | $m6>>, $mzero, $m2+=, 1
        bri 3f
    2:  mov $m8, $m5
        REPEAT $m7, 4
        {ld32step $m9, $mzero, $m8+=, 1; fnop}
        {ld32 $m10, $m4, $mzero, 0; fnop}
        {sub $m9, $m10, $m9; fnop}
        {st32step $m9, $mzero, $m4+=, 1; fnop}
    3:  brnzdec $m6, 2b
    4:  brnzdec $m3, 1b
        exitz $mzero
    """,
    rows=(0, 1000),
    lines=(0, 1000),
    size=(0, 1000),
)
def nested_matrices(
    matrices=Nested(InOut(UInt, shape=("lines", lambda vectors: vectors.size)), OnePtr),
    vectors=Nested(Input(UInt, size="size"), OnePtr),
    work=WorkList(UShort, "rows", each=[lambda matrices: matrices.shape[0], lambda vectors: vectors.size]),
):
    for m, v in zip(matrices, vectors, strict=False):
        m[:] = m - v


@kernel(
    f"""
        FIELDS $m6, $m7, $m8
        shl $m9, $m8, 2
        add $m7, $m7, -1
        <<mov $m10, $m9 | mul $m3, $m7, $m9
        add $m6, $m6, $m3
        sub $m6, $m6, $m9
        sub $m10, 0, $m9>>
        bri 2f
    1:  mov $m0, $m6
        add $m1, $m6, $m9
        mov $m2, $m8
        {COPY_WORDS}
        add $m6, $m6, $m10
    2:  brnzdec $m7, 1b
        exitz $mzero
    """,
    lines=(1, 5),
    size=(1, 5000),
)
def move_lines_up(m=InOut(UInt, shape=SHAPE), lines=LINES, size=SIZE):
    for line in each(lines - 1):
        m[line] = m[line + 1]


@kernel(
    """
        FIELDS $m0, $m1, $m2, $m3
        <<mul | max>> $m2, $m2, $m3
        bri 2f
    1:  ld32step $m4, $mzero, $m1+=, 1
        add $m4, $m4, 1
        st32step $m4, $mzero, $m0+=, 1
    2:  brnzdec $m2, 1b
        exitz $mzero
    """,
    lines=(1, 200),
    size=(1, 200),
)
def across_lines(out=Output(UInt, shape=SHAPE), m=Input(UInt, shape=SHAPE), lines=LINES, size=SIZE):
    out[:] = m + 1


@kernel(
    """
        FIELDS $m0, $m1, $m2, $m3, $m4
        mul $m2, $m2, $m3
        add $m2, $m2, $m4
        add $m0, $m0, $m2
        and $m5, $m0, 3
        shl $m5, $m5, 3
        andc $m0, $m0, 3
        ld32 $m7, $m0, $mzero, 0
        setzi $m8, <<255 | 511>>
        shl $m8, $m8, $m5
        or $m7, $m7, $m8
        st32 $m7, $m0, $mzero, 0
        exitz $mzero
    """,
    "stray-write",
    lines=(1, 500),
    size=(1, 500),
)
def one_byte(m=InOut(UChar, shape=SHAPE), lines=LINES, line=Field(UInt), size=SIZE, column=Field(UInt)):
    require((line < lines) & (column < size))
    m[line, column] = 255


@kernel(
    f"""
        FIELDS $m6, $m7, $m8, $m0, $m9, $m2
        setzi $m10, 0
        bri 3f
    1:  add $m3, $m10, $m7
        shr $m3, $m3, 1
        ld32 $m4, $m6, $mzero, $m3
        <<cmpult $m4, $m4, $m9
        brnz $m4, 2f | cmpult $m4, $m9, $m4
        brz $m4, 2f>>
        mov $m7, $m3
        bri 3f
    2:  add $m10, $m3, 1
    3:  cmpult $m3, $m10, $m7
        brnz $m3, 1b
        mul $m1, $m10, $m2
        shl $m1, $m1, 2
        add $m1, $m1, $m8
        {COPY_WORDS}
        exitz $mzero
    """,
    keys=(0, 5),
    size=(1, 5000),
)
def binary_search(
    keys=Input(UInt, Span, "keys"),
    table=Input(UInt, shape=(lambda keys: keys.size + 1, "size")),
    out=Output(UInt, size="size"),
    wanted=Field(UInt),
    size=SIZE,
):
    out[:] = table[0]
    for n in each(keys.size):
        with when(n + 1 < keys.size):
            require(keys[n] <= keys[n + 1])
        with when(keys[n] < wanted):
            out[:] = table[n + 1]
