"""Matrices, whose cells the engine names by line and column."""

import pytest
from copy_routines import COPY_HALVES
from matrix_kernels import KERNELS, LINES, SHAPE, SIZE, small
from twin_runs import assembled, changed, compared, proved, refuted, right, spec_of, twins, verdict, wrong

from verif.engine.state import all_writes
from verif.prove.attempt import Attempt
from verif.solve import Solver
from verif.spec import (
    Field,
    InOut,
    Input,
    Output,
    Span,
    UChar,
    UInt,
    ULongLong,
    UShort,
    WorkList,
    arange,
    require,
    stand_in,
    unspecified,
    when,
)
from verif.terms import forget

BOUNDS = {"lines": (1, 500), "size": (1, 500)}


def by_lines(spec, code):
    """An attempt that cannot fall back on products."""
    forget()
    subject = assembled(spec, code)
    return Attempt(subject, subject.bounds, Solver())


@pytest.mark.parametrize("name", [name for name in KERNELS if name != "across_lines"])
def test_a_kernel_is_proved_by_lines_and_its_twin_is_refuted(name):
    spec, code, kind = KERNELS[name]
    assert by_lines(spec, right(code)).run().proved
    refuted(spec, wrong(code), kind, **small(spec))


def test_code_that_runs_on_across_lines_is_proved_with_products():
    spec, code, kind = KERNELS["across_lines"]
    assert not by_lines(spec, right(code)).run().proved
    twins(spec, code, kind)


@spec_of(**BOUNDS)
def one_line(out=InOut(UShort, shape=SHAPE), m=Input(UShort, shape=SHAPE), size=SIZE, line=Field(UInt)):
    require(line < out.shape[0])
    out[line] = m[line]


COPY_A_LINE = f"""
    FIELDS $m0, $m1, $m2, $m3
    mul $m3, $m3, $m2
    shl $m3, $m3, 1
    add $m0, $m0, $m3
    add $m1, $m1, $m3
    {COPY_HALVES}
    exitz $mzero
"""


def test_the_paths_of_a_copy_are_joined_into_one_write():
    ends = by_lines(one_line, COPY_A_LINE).execute()
    assert len(ends) >= 8
    assert len(all_writes(ends)) == 1
    proved(one_line, COPY_A_LINE)


@pytest.mark.parametrize(
    ("text", "instead", "kind"),
    [
        ("add $m2, $m2, -1", "nop", "stray-write"),
        ("brnz $m3, 12f", "nop", "misaligned"),
        ("{sort4x16lo $m3, $m3, $m4; fnop}", "{sort4x16lo $m3, $m4, $m3; fnop}", "wrong-output"),
        ("12: REPEAT $m5, 4", "12: min $m5, $m5, 100\nREPEAT $m5, 4", "wrong-output"),
        ("ldz16 $m4, $m0, $mzero, 1", "ldz16 $m4, $m1, $mzero, 1", "stray-write"),
    ],
)
def test_a_fault_on_one_path_of_a_copy_is_not_joined_away(text, instead, kind):
    refuted(one_line, wrong(changed(COPY_A_LINE, text, instead)), kind)


def test_a_line_number_that_is_tested_without_its_top_bits():
    @spec_of(lines=(1, 50), size=(1, 50))
    def lookup(m=Input(UInt, shape=SHAPE), lines=LINES, size=SIZE, line=Field(UInt), out=InOut(UInt)):
        with when(line < lines):
            out[0] = m[line, 0]

    code = """
        FIELDS $m0, $m1, $m2, $m3, $m4
        shl $m5, $m3, <<0 | 2>>
        shr $m5, $m5, <<0 | 2>>
        cmpult $m5, $m5, $m1
        brz $m5, 1f
        mul $m3, $m3, $m2
        ld32 $m3, $m0, $mzero, $m3
        st32 $m3, $m4, $mzero, 0
    1:  exitz $mzero
    """
    twins(lookup, code, "wrong-output")


def test_a_stale_word_is_written_back_under_its_other_name():
    @spec_of(lines=(2, 500), size=(1, 500))
    def set_one(m=InOut(UInt, shape=SHAPE), size=SIZE, column=Field(UInt)):
        require(column <= size)
        m[1, 0] = 7

    code = """
        FIELDS $m0, $m1, $m2
        setzi $m6, 7
        <<stm32 $m6, $m0, $m1 | nop>>
        ld32 $m5, $m0, $mzero, $m2
        stm32 $m6, $m0, $m1
        stm32 $m5, $m0, $m2
        exitz $mzero
    """
    twins(set_one, code, "wrong-output")


def test_a_worker_reads_past_its_line_into_one_that_another_stores():
    @spec_of("multi", size=(1, 500))
    def peek(m=InOut(UInt, shape=(2, "size")), size=SIZE, column=Field(UInt), out=Output(UInt, size=6)):
        require(column < size)
        out[:] = unspecified
        m[1, 0] = 0

    code = """
        FIELDS $m0, $m1, $m2, $m3
        WORKER_ID $m4
        brnz $m4, 1f
        stm32 $mzero, $m0, $m1
        exitz $mzero
    1:  add $m2, $m2, <<0 | 1>>
        ld32 $m5, $m0, $mzero, $m2
        stm32 $m5, $m3, $m4
        exitz $mzero
    """
    twins(peek, code, "race", at="ld32")


def test_one_word_holds_lines_that_are_not_neighbours():
    @spec_of("multi", size=(1, 500))
    def two_bytes(m=InOut(UChar, shape=(8, "size"), align=4), size=SIZE):
        m[0, 0] = 255
        with when(size > 1):
            m[3, 0] = 255

    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        brz $m2, 1f
        cmpeq $m3, $m2, 3
        brz $m3, 2f
        mul $m3, $m1, 3
        add $m0, $m0, $m3
        cmpeq $m3, $m1, <<1 | 0>>
        brnz $m3, 2f
    1:  SET_BYTE $m0
    2:  exitz $mzero
    """
    twins(two_bytes, code, "race")


@pytest.mark.parametrize(("load", "size"), [("ldz8", 1), ("ldz16", 2), ("ld32", 4)])
def test_nothing_need_be_mapped_after_the_word_that_ends_the_last_line(load, size):
    @spec_of(lines=(1, 9), size=(1, 9))
    def reads(m=Input(UChar, shape=SHAPE, slack=0), lines=LINES, size=SIZE):
        pass

    code = f"""
        FIELDS $m0, $m1, $m2
        mul $m1, $m1, $m2
        add $m0, $m0, $m1
        add $m0, $m0, <<-1 | 0>>
        andc $m0, $m0, {size - 1}
        {load} $m3, $m0, $mzero, 0
        exitz $mzero
    """
    twins(reads, code, "unmapped")


def test_a_load_of_half_a_cell_is_still_checked_for_its_bank():
    @spec_of(**BOUNDS)
    def deltas(m=Input(UInt, shape=SHAPE)):
        pass

    code = """
        FIELDS $m0
        setzi $m3, 0
        add $m2, $m0, 2
        <<ldz16 $m3, $m2, $mzero, 0 | ldd16a32 $a0, $m2++, $m0, $m3@>>
        exitz $mzero
    """
    twins(deltas, code, "bank-conflict")


def test_a_stand_in_that_is_given_half_a_cell_still_has_its_precondition():
    @stand_in("routine", stack=False)
    def routine(x=Input(UShort)):
        require(x == 77)

    @spec_of(stand_ins=[routine], **BOUNDS)
    def calls(m=Input(UInt, shape=SHAPE)):
        require(m[0, 0] % 65536 == 77)

    twins(calls, "FIELDS $m0\nadd $m0, $m0, <<0 | 2>>\ncall $lr, routine\nexitz $mzero", "precondition")


def test_the_supervisor_reads_past_its_line_into_one_that_a_worker_stores():
    @spec_of("supervisor", size=(1, 3))
    def peek(m=InOut(UInt, shape=(7, "size")), size=SIZE, column=Field(UInt), out=Output(UInt)):
        require(column < size)
        out[0] = unspecified
        for worker in range(6):
            m[worker + 1, 0] = 0

    code = """
        setzi $m5, work
        runall $m5, $m0, 0
        ld32 $m1, $m0, $mzero, 0
        ld32 $m3, $m0, $mzero, 2
        ld32 $m4, $m0, $mzero, 3
        add $m3, $m3, <<0 | 1>>
        ld32 $m6, $m1, $mzero, $m3
        st32 $m6, $m4, $mzero, 0
        sync 2
        br $lr
    .worker
    work: FIELDS $m0, $m1
        WORKER_ID $m2
        add $m2, $m2, 1
        mul $m2, $m2, $m1
        stm32 $mzero, $m0, $m2
        exitz $mzero
    """
    twins(peek, code, "race", at="ld32 $m6")


def test_a_joined_copy_keeps_all_of_its_last_chunk():
    @spec_of(chunks=(2, 100), last=(1, 4))
    def copy(
        out=InOut(UInt, size=lambda chunks: 4 * chunks),
        source=Input(UInt, like="out"),
        chunks=Field(UInt, "chunks"),
        last=Field(UInt, "last"),
        way=Field(UInt),
    ):
        out[: 4 * chunks - 3] = source[: 4 * chunks - 3]

    code = """
        FIELDS $m0, $m1, $m2, $m3, $m4
        add $m2, $m2, -1
        setzi $m8, 4
    1:  <<setzi $m5, 1 | mov $m5, $m3>>
        movnz $m5, $m2, $m8
        mov $m6, $m0
        mov $m7, $m1
        REPEAT $m5, 2
        {ld32step $m9, $mzero, $m7+=, 1; fnop}
        {st32step $m9, $mzero, $m6+=, 1; fnop}
        add $m0, $m0, 16
        add $m1, $m1, 16
        brnzdec $m2, 1b
        .rept 3
        brz $m4, 2f
        add $m4, $m4, -1
        .endr
    2:  exitz $mzero
    """
    twins(copy, code, "wrong-output")


def test_a_work_list_is_made_from_what_an_output_held_at_entry():
    @spec_of(rows=(1, 3))
    def sets(out=InOut(UInt), work=WorkList(UInt, each=[lambda out: out[0]])):
        out[0] = 5

    code = "FIELDS $m0, $m1\n<<setzi $m2, 5 | ld32 $m2, $m1, $mzero, 0>>\nst32 $m2, $m0, $mzero, 0\nexitz $mzero"
    twins(sets, code, "wrong-output")


@pytest.mark.parametrize(("count", "expected"), [("$m1", "proved"), ("$mzero", "refuted"), ("1", "refuted")])
def test_a_new_version_must_store_to_a_matrix_all_that_the_old_one_did(count, expected):
    @spec_of(**BOUNDS)
    def anything(out=Output(UInt, shape=SHAPE), size=SIZE, value=Field(UInt)):
        out[:] = unspecified

    store = "st32step $m2, $mzero, $m0+=, 1"
    old = f"FIELDS $m0, $m1, $m2\nbri 2f\n1: {store}\n2: brnzdec $m1, 1b\nexitz $mzero"
    new = f"FIELDS $m0, $m1, $m2\nREPEAT {count}\n{{{store}; fnop}}\nexitz $mzero"
    assert compared(anything, old, new).verdict == expected


def test_a_loop_whose_step_is_loaded_from_a_line_that_the_contract_limits():
    @spec_of(count=(0, 1000), lines=(1, 50), size=(1, 50))
    def multiples(m=Input(UInt, shape=SHAPE), out=Output(UInt, Span, "count")):
        require(m[0] < 5)
        out[:] = arange(out.size).astype(UInt) * m[0, 0]

    code = """
        FIELDS $m0, $m1, $m2
        setzi $m4, <<0 | 1>>
        REPEAT $m2, 3
        {st32step $m4, $mzero, $m1+=, 1; fnop}
        {ld32 $m3, $m0, $mzero, 0; fnop}
        {add $m4, $m4, $m3; fnop}
        exitz $mzero
    """
    twins(multiples, code, "wrong-output")


@pytest.mark.parametrize("more", ["8", "0x200000"], ids=["too far", "carries"])
def test_a_packed_address_may_be_moved_by_a_plain_add(more):
    @spec_of(lines=(1, 100), size=(1, 500))
    def first_column(out=Output(ULongLong, size="lines"), m=Input(ULongLong, shape=SHAPE), lines=LINES, size=SIZE):
        out[:] = m[:, 0]

    code = f"""
        FIELDS $m0, $m1, $m2, $m3
        shl $m3, $m3, 3
        ldconst $m6, <<0 | {more}>>
        add $m3, $m3, $m6
        ldconst $m7, 0x1fffff
        tapack $m4:5, $m1, $mzero, $m0
        REPEAT $m2, 4
        {{and $m8, $m4, $m7; fnop}}
        {{ld64 $a0:1, $m8, $mzero, 0; fnop}}
        {{add $m4, $m4, $m3; fnop}}
        {{st64pace $a0:1, $m4:5+=, $mzero, 0; fnop}}
        exitz $mzero
    """
    assert by_lines(first_column, right(code)).run().proved
    assert verdict(first_column, wrong(code)).verdict == "refuted"
