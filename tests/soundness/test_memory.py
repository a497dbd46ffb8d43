"""What may be read and written, wherever the buffers lie and whatever surrounds them."""

import pytest
from twin_runs import not_proved, proved, refuted, right, spec_of, twins

from verif.spec import (
    Field,
    InOut,
    Input,
    Nested,
    OnePtr,
    Output,
    ScaledPtr128,
    ShortSpan,
    Span,
    UChar,
    UInt,
    ULongLong,
    UShort,
    in_different_elements,
    require,
)  # fmt: skip


@spec_of()
def put(out=Output(UInt), value=Field(UInt)):
    out[0] = value


def putting(middle):
    return f"FIELDS $m1, $m0\n{middle}\nst32 $m0, $m1, $mzero, 0\nexitz $mzero"


@pytest.mark.parametrize(
    "middle",
    [
        "<<zero $m5 | nop>>; add $m0, $m0, $m5",
        "<<zero $a2 | nop>>; mov $m5, $a2; or $m0, $m0, $m5",
        "<<st32 $mzero, $mworker_base, $mzero, 3 | nop>>; ld32 $m5, $mworker_base, $mzero, 3; add $m0, $m0, $m5",
        "<<st32 $mzero, $m1, $mzero, 0 | nop>>; ld32 $m5, $m1, $mzero, 0; or $m0, $m0, $m5",
        "add $m0, $m0, <<$mzero | $m14>>",
        "WORKER_ID $m5; cmpeq $m5, $m5, <<6 | 4>>; add $m0, $m0, $m5",
        "get $m5, $WSR; <<and $m5, $m5, 7 | nop>>; shr $m5, $m5, 3; add $m0, $m0, $m5",
        "and $m5, $m1, <<3 | 7>>; add $m0, $m0, $m5",
        "shr $m5, $m1, <<20 | 19>>; add $m0, $m0, $m5",
        "ldconst $m5, <<0xE7FE8 | 0xE7FE4>>; cmpeq $m5, $m5, $m1; add $m0, $m0, $m5",
        "ld32 $m5, $m1, $mzero, 1; ld32 $m6, $m1, $mzero, 1; <<nop | xor $m0, $m0, $m5>>",
    ],
    ids=[
        "a register starts as zero", "an aux register does", "a scratch word does", "the output does", "m14 is zero",
        "not on worker 4", "the status bits are zero", "8-byte alignment", "the lower region", "not the last address",
        "the word after the output is zero",
    ],
)  # fmt: skip
def test_code_that_takes_something_for_granted(middle):
    twins(put, putting(middle), "wrong-output")


def test_code_that_needs_padding_to_be_zero():
    @spec_of()
    def widen(out=Output(UInt), value=Field(UChar)):
        out[0] = value

    twins(widen, putting("<<and $m0, $m0, 255 | nop>>"), "wrong-output")


@pytest.mark.parametrize(
    ("middle", "kind"),
    [
        ("add $m6, $m1, <<0 | 4>>; ld32 $m5, $m6, 0; st32 $mzero, $m6, 0; st32 $m5, $m6, 0", "stray-write"),
        ("ld32 $m5, $m1, $mzero, <<0 | 1>>; st32 $m5, $m1, $mzero, <<0 | 1>>", "stray-write"),
        ("st32 $m0, <<$mworker_base | $mvertex_base>>, $mzero, 1", "stray-write"),
        ("st32 $m0, $mworker_base, $mzero, <<15 | 16>>", "stray-write"),
        ("add $m5, $mworker_base, <<-256 | -260>>; st32 $m0, $m5, $mzero, 0", "stray-write"),
        ("and $m5, $m0, <<15 | 31>>; stm32 $m0, $mworker_base, $m5", "stray-write"),
        ("<<ld32 $azero | ld64 $azeros>>, $m1, $mzero, 0", "misaligned"),
        ("add $m5, $m1, <<2 | 1>>; ldz16 $mzero, $m5, $mzero, 0", "misaligned"),
        ("ld32 $mzero, $m1, $mzero, <<6 | 7>>", "unmapped"),
        ("ld32 $m5, $m1, $mzero, <<6 | 7>>", "unmapped"),
        ("add $m5, $m1, <<0 | -4>>; ld32 $mzero, $m5, $mzero, 0", "unmapped"),
        ("andc $m5, <<$m1 | $m0>>, 3; ld32 $mzero, $m5, $mzero, 0", "unmapped"),
        ("ldconst $m5, <<0 | 0x200000>>; ld32 $m5, $m1, $m5, 0", "unmapped"),
    ],
    ids=[
        "a store that is undone", "the next word written back", "the vertex state", "above the scratch",
        "below the stack", "a computed place in scratch", "64 bits into a zero register", "16 bits into one",
        "28 bytes on, dropped", "28 bytes on, unused", "before the start", "through a number", "high address bits",
    ],
)  # fmt: skip
def test_an_access_that_is_not_allowed(middle, kind):
    twins(put, putting(middle), kind)


def test_a_store_that_is_undone_is_blamed_itself():
    code = putting("ld32 $m5, $m1, $mzero, 1\nst32 $mzero, $m1, $mzero, 1\nst32 $m5, $m1, $mzero, 1")
    refuted(put, code, "stray-write", at="st32 $mzero")


def test_a_shift_by_32_matters_only_if_its_value_is_used():
    middle = "and $m5, $m0, 32; shr $m6, $mzero, $m5; <<movnz $m6, $m5, $mzero | nop>>; or $m0, $m0, $m6"
    (fact,) = twins(put, putting(middle), "wrong-output").fault.facts
    assert fact.startswith("shift-by-32")


@pytest.mark.parametrize(("ahead", "kind"), [(6, None), (7, "unmapped")])
def test_a_pipeline_reads_at_most_24_bytes_ahead(ahead, kind):
    @spec_of(size=(0, 65535))
    def copy(out=Output(UInt, Span), source=Input(UInt, like="out")):
        out[:] = source

    code = f"""
        FIELDS $m1, $m2, $m3
        REPEAT $m2, 3
        {{ld32 $m5, $m3, $mzero, {ahead}; fnop}}
        {{ld32step $m0, $mzero, $m3+=, 1; fnop}}
        {{st32step $m0, $mzero, $m1+=, 1; fnop}}
        exitz $mzero
    """
    assert refuted(copy, code, kind, at="ld32 $m5") if kind else proved(copy, code)


# Inputs that overlap


@spec_of()
def add(out=Output(UInt), a=Input(UInt, OnePtr, 2), b=Input(UInt, OnePtr, 2)):
    out[0] = a[1] + b[0]


@pytest.mark.parametrize("distance", [0, 4])
def test_code_that_fails_when_its_inputs_overlap(distance):
    code = f"""
        FIELDS $m1, $m2, $m3
        sub $m5, $m3, $m2
        cmpeq $m5, $m5, {distance}
        ld32 $m2, $m2, $mzero, 1
        ld32 $m3, $m3, $mzero, 0
        add $m0, $m2, $m3
        <<nop | add $m0, $m0, $m5>>
        st32 $m0, $m1, $mzero, 0
        exitz $mzero
    """
    addresses = {region.name: region.address for region in twins(add, code, "wrong-output").case.regions}
    assert addresses["b"] - addresses["a"] == distance


def test_an_output_overlaps_no_input_but_may_follow_one():
    code = """
        FIELDS $m1, $m2, $m3
        sub $m5, $m1, $m2
        cmpeq $m5, $m5, <<4 | 8>>
        ld32 $m2, $m2, $mzero, 1
        ld32 $m3, $m3, $mzero, 0
        add $m0, $m2, $m3
        add $m0, $m0, $m5
        st32 $m0, $m1, $mzero, 0
        exitz $mzero
    """
    twins(add, code, "wrong-output")


# Words that are shared

HALVES = """
.macro LOAD word, pointer
    andc $m8, \\pointer, 3
    ld32 \\word, $m8, $mzero, 0
.endm
.macro CLEAR word, pointer
    and $m9, \\pointer, 2
    shl $m9, $m9, 3
    setzi $m8, 0xFFFF
    shl $m8, $m8, $m9
    andc \\word, \\word, $m8
    andc $m8, \\pointer, 3
    st32 \\word, $m8, $mzero, 0
.endm
"""
CLEAR_BOTH = """
    LOAD $m4, $m0
    <<CLEAR $m4, $m0; LOAD $m5, $m1 | LOAD $m5, $m1; CLEAR $m4, $m0>>
    CLEAR $m5, $m1
    exitz $mzero
"""


def test_a_ragged_end_must_write_its_neighbour_back():
    @spec_of()
    def clear(out=Output(UShort)):
        out[0] = 0

    twins(clear, f"{HALVES} FIELDS $m0; <<LOAD $m4, $m0 | zero $m4>>; CLEAR $m4, $m0; exitz $mzero", "stray-write")


def test_two_outputs_may_share_a_word():
    @spec_of()
    def clear(a=Output(UShort), b=Output(UShort)):
        a[0] = b[0] = 0

    twins(clear, f"{HALVES} FIELDS $m0, $m1 {CLEAR_BOTH}", "wrong-output")


def test_two_rows_may_share_a_word():
    @spec_of()
    def clear(out=Nested(Output(UShort, OnePtr, 1), OnePtr, 2)):
        for row in out:
            row[0] = 0

    pointers = "FIELDS $m2; ld32 $m0, $m2, $mzero, 0; ld32 $m1, $m2, $mzero, 1"
    twins(clear, f"{HALVES} {pointers} {CLEAR_BOTH}", "wrong-output")


def test_a_word_that_was_loaded_before_a_loop_over_other_rows():
    @spec_of(rows=(1, 100))
    def clear(a=Output(UShort), out=Nested(Output(UShort, OnePtr, 1))):
        a[0] = 0
        for row in out:
            row[0] = 0

    code = f"""{HALVES}
        FIELDS $m0, $m1, $m2
        LOAD $m4, $m0
        add $m2, $m2, -1
    1:  ld32step $m3, $mzero, $m1+=, 1
        LOAD $m5, $m3
        CLEAR $m5, $m3
        brnzdec $m2, 1b
        <<LOAD $m4, $m0 | nop>>
        CLEAR $m4, $m0
        exitz $mzero
    """
    twins(clear, code, "wrong-output")


def test_a_word_written_back_after_a_store_to_its_other_half():
    @spec_of()
    def clear(data=InOut(UShort, OnePtr, 2, align=4)):
        data[:] = 0

    twins(clear, f"{HALVES} FIELDS $m0; add $m1, $m0, 2 {CLEAR_BOTH}", "wrong-output")


def test_an_empty_output_may_lie_within_another():
    @spec_of()
    def put_beside(out=Output(UInt), value=Field(UInt), empty=Output(UChar, OnePtr, 0)):
        out[0] = value
        empty[:] = 0

    code = f"""{HALVES}
        FIELDS $m1, $m0, $m2
        and $m3, $m2, 3
        brz $m3, 1f
        LOAD $m4, $m2
        <<nop | st32 $m0, $m1, $mzero, 0>>
        st32 $m4, $m8, $mzero, 0
        <<nop | exitz $mzero>>
    1:  st32 $m0, $m1, $mzero, 0
        exitz $mzero
    """
    not_proved(put_beside, code)


# Packed pointers


def test_a_short_span_keeps_its_count_above_its_pointer():
    @spec_of(size=(1, 4095))
    def clear(out=Output(UInt, ShortSpan)):
        out[:] = 0

    code = """
        FIELDS $m0
        shr $m2, $m0, 20
        shl $m1, $m0, <<12 | 13>>
        shr $m1, $m1, <<12 | 13>>
        REPEAT $m2
        {st32step $mzero, $mzero, $m1+=, 1; fnop}
        exitz $mzero
    """
    twins(clear, code, "unmapped")


def test_a_scaled_pointer_is_unsigned():
    @spec_of()
    def clear(out=Output(UInt, ScaledPtr128)):
        out[0] = 0

    code = "<<ldz16 | lds16>> $m1, $mvertex_base, $mzero, 0; shl $m1, $m1, 4; st32 $mzero, $m1, $mzero, 0; exitz $mzero"
    twins(clear, code, "unmapped")


def paced_copy(apart):
    @spec_of(size=(1, 2000))
    def copy(out=Output(ULongLong, Span), source=Input(ULongLong, like="out")):
        require(in_different_elements(out, source) | (not apart))
        out[:] = source

    return copy


PACED = """
    FIELDS $m1, $m2, $m3
    ld64step $a0:1, $mzero, $m3+=, 1
    tapack $m4:5, $m3, $mzero, $m1
    <<add $m2, $m2, -1 | nop>>
    REPEAT $m2
    {ldst64pace $a0:1, $a0:1, $m4:5+=, $mzero, 0; fnop}
    <<st64pace $a0:1, $m4:5+=, $mzero, 0 | nop>>
    exitz $mzero
"""


def test_an_over_read_may_reach_the_bank_of_a_store():
    twins(paced_copy(apart=True), PACED, "bank-conflict", at="ldst64pace")


def test_buffers_may_share_a_bank_unless_the_contract_parts_them():
    assert refuted(paced_copy(apart=False), right(PACED), "bank-conflict").parameters == {"size": 2}


def test_a_packed_address_strides_out_of_its_buffer():
    @spec_of(size=(0, 2000))
    def clear(out=Output(ULongLong, Span)):
        out[:] = 0

    code = """
        FIELDS $m1, $m2
        tapack $m4:5, $mzero, $mzero, $m1
        setzi $m6, <<1 | 2>>
        REPEAT $m2
        {st64pace $azeros, $m4:5+=, $m6, 1; fnop}
        exitz $mzero
    """
    assert twins(clear, code, "stray-write").parameters == {"size": 2}


def test_a_packed_pair_from_a_short_span_after_an_unrolled_loop():
    @spec_of(size=(1, 5))
    def copy(source=Input(ULongLong, like="out"), out=Output(ULongLong, ShortSpan)):
        require(in_different_elements(out, source))
        out[:] = source

    fields = "FIELDS $m3, $m1; shr $m2, $m1, 20; shl $m1, $m1, 12; shr $m1, $m1, 12"
    proved(copy, right(PACED).replace("FIELDS $m1, $m2, $m3", fields), summaries=False)


# Data sections


@spec_of()
def square(out=Output(UInt), n=Field(UInt)):
    out[0] = (n & 3) * (n & 3)


LOOK_UP = "and $m0, $m0, 3; setzi $m2, table; ld32 $m0, $m2, $mzero, $m0"


def test_a_table_with_one_wrong_entry():
    twins(square, f"{putting(LOOK_UP)}\n.section .rodata\n.align 4\ntable: .int 0, 1, <<4 | 5>>, 9", "wrong-output")


def test_a_table_that_is_too_short():
    twins(square, f"{putting(LOOK_UP)}\n.section .rodata\n.align 4\ntable: .int 0, 1, 4<<, 9 | >>", "wrong-output")


def test_a_section_that_starts_within_a_word():
    look_up = "and $m0, $m0, 3; setzi $m2, table; ldz8 $m0, $m2, $mzero, $m0"
    data = ".section .rodata.a\n.byte 7\n.section .rodata.b\ntable: .byte 0, 1, 4, <<9 | 8>>, 0"
    twins(square, f"{putting(look_up)}\n{data}", "wrong-output")


def test_a_table_of_bytes_that_ends_within_a_word():
    look_up = "and $m0, $m0, 3; setzi $m2, table; ldz8 $m0, $m2, $mzero, $m0"
    twins(square, f"{putting(look_up)}\n.section .rodata\n.byte 7\ntable: .byte 0, 1, 4, <<9 | 8>>", "wrong-output")


def test_a_store_to_a_section_that_is_read_only():
    spill = "setzi $m2, word; st32 $m0, $m2, $mzero, 0; ld32 $m0, $m2, $mzero, 0"
    twins(put, f"{putting(spill)}\n.section <<.data | .rodata>>\n.align 4\nword: .int 0", "stray-write")


def test_a_writable_section_may_hold_what_an_earlier_run_left():
    middle = "setzi $m2, word; ld32 $m5, $m2, $mzero, 0; add $m0, $m0, $m5"
    not_proved(put, f"{putting(middle)}\n.section <<.rodata | .data>>\n.align 4\nword: .int 0")


ALIGN_UP = "setzi $m2, space; add $m2, $m2, 3; andc $m2, $m2, 3; st32 $m0, $m2, $mzero, 0"


def test_a_word_that_sticks_out_of_an_unaligned_section():
    twins(put, f"{putting(ALIGN_UP)}\n.data\nspace: .space <<8 | 4>>", "stray-write")


def test_the_bytes_of_a_word_in_an_unaligned_section():
    @spec_of()
    def low_byte(out=Output(UInt), value=Field(UInt)):
        out[0] = value & 255

    code = putting(f"{ALIGN_UP}; ldz8 $m0, $m2, $mzero, <<0 | 1>>")
    twins(low_byte, f"{code}\n.data\nspace: .space 12", "wrong-output")
