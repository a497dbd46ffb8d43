"""Workers that run at the same time."""

import pytest
from twin_runs import assembled, line, not_proved, proved, refuted, spec_of, twins, wrong

from verif.prove import concrete
from verif.spec import Field, InOut, Input, Nested, OnePtr, Output, Span, UChar, UInt, UShort, unspecified


@spec_of("multi")
def six_words(value=Field(UInt), out=Output(UInt, OnePtr, 6)):
    out[:] = value


@spec_of("multi")
def anything(out=Output(UInt, OnePtr, 2)):
    out[:] = unspecified


def test_two_workers_store_the_same_value_to_one_word():
    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        stm32 $m0, $m1, $m2
        cmpeq $m3, $m2, <<6 | 4>>
        brz $m3, 1f
        st32 $m0, $m1, $mzero, 1
    1:  exitz $mzero
    """
    fault = twins(six_words, code, "race", at="st32 $m0").fault
    assert (fault.context, fault.other_context) == (4, 1)
    assert "stm32" in line(six_words, wrong(code), fault.other_location)


@pytest.mark.parametrize(("reader", "writer"), [(0, 5), (5, 0)])
def test_a_worker_uses_what_another_stores(reader, writer):
    code = f"""
        FIELDS $m0, $m1
        WORKER_ID $m2
        cmpeq $m3, $m2, {reader}
        brz $m3, 1f
        ld32 <<$m4 | $m0>>, $m1, $mzero, {writer}
    1:  stm32 $m0, $m1, $m2
        exitz $mzero
    """
    fault = twins(six_words, code, "race", at="ld32").fault
    assert (fault.context, fault.other_context) == (reader, writer)
    assert "stm32" in line(six_words, wrong(code), fault.other_location)


def test_a_race_is_a_fault_even_if_the_outputs_are_unspecified():
    code = """
        FIELDS $m1
        WORKER_ID $m2
        cmpult $m3, $m2, 2
        brz $m3, 1f
        ld32 $m0, $m1, $mzero, <<$m2 | 0>>
        add $m0, $m0, 1
        stm32 $m0, $m1, $m2
    1:  exitz $mzero
    """
    twins(anything, code, "race", at="ld32")


def test_two_loads_of_a_word_that_another_worker_stores_may_differ():
    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        ld32 $m3, $m1, $mzero, <<$m2 | 0>>
        ld32 $m4, $m1, $mzero, <<$m2 | 0>>
        sub $m3, $m3, $m4
        add $m0, $m0, $m3
        stm32 $m0, $m1, $m2
        exitz $mzero
    """
    not_proved(six_words, code)


def test_a_branch_on_what_another_worker_stores():
    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        ld32 $m3, $m1, $mzero, <<$m2 | 0>>
        brneg $m3, 1f
        nop
    1:  stm32 $m0, $m1, $m2
        exitz $mzero
    """
    twins(six_words, code, "race", at="ld32")


def test_workers_rewrite_each_others_half_of_a_word():
    @spec_of("multi")
    def halves(value=Field(UShort), out=Output(UShort, OnePtr, 4, align=4)):
        out[0:1] = value
        out[1:2] = value

    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        brnz $m2, 1f
        ld32 $m3, $m1, $mzero, 0
        sort4x16hi $m4, $m3, $m3
        sort4x16lo $m3, $m0, $m4
        st32 $m3, $m1, $mzero, 0
    1:  cmpeq $m2, $m2, <<0 | 1>>
        brz $m2, 2f
        ld32 $m3, $m1, $mzero, 0
        sort4x16lo $m3, $m3, $m0
        st32 $m3, $m1, $mzero, 0
    2:  exitz $mzero
    """
    twins(halves, code, "race")


def test_a_race_at_one_size_only():
    @spec_of("multi", size=(0, 60000))
    def fill(value=Field(UInt), out=Output(UInt, Span)):
        out[:] = value

    code = """
        ld32 $a0, $mvertex_base, $mzero, 0
        FIELDS $m0, $m1, $m2
        WORKER_ID $m3
        add $m4, $m2, 5
        sub $m4, $m4, $m3
        setzi $m5, 0xAAAB
        mul $m4, $m4, $m5
        shr $m4, $m4, 18
        shl $m6, $m3, 2
        REPEAT $m4
        {st32step $a0, $m1, $m6+=, 6; fnop}
        cmpeq $m2, $m2, 4321
        cmpeq $m3, $m3, <<6 | 2>>
        and $m2, $m2, $m3
        brz $m2, 1f
        st32 $a0, $m1, $mzero, 4003
    1:  exitz $mzero
    """
    assert twins(fill, code, "race").parameters == {"size": 4321}


def test_workers_store_to_two_outputs_that_may_share_a_word():
    @spec_of("multi")
    def two(a=Output(UChar), b=Output(UChar)):
        a[:] = 255
        b[:] = 255

    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        brnz $m2, 1f
        SET_BYTE $m0
    1:  cmpeq $m2, $m2, <<0 | 3>>
        brz $m2, 2f
        SET_BYTE $m1
    2:  exitz $mzero
    """
    twins(two, code, "race")


def test_workers_store_to_rows_that_may_share_a_word():
    def rows(align):
        @spec_of("multi")
        def spec(out=Nested(Output(UChar, OnePtr, 1, align=align), OnePtr, 6)):
            for row in out:
                row[:] = 255

        return spec

    code = """
        FIELDS $m0
        WORKER_ID $m2
        ld32 $m0, $m0, $mzero, $m2
        SET_BYTE $m0
        exitz $mzero
    """
    proved(rows(4), code)
    refuted(rows(2), code, "race")


def test_workers_share_a_data_section():
    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        setzi $m3, spill
        stm32 $m0, $m3, <<$m2 | $mzero>>
        ld32 $m4, $m3, $mzero, <<$m2 | $mzero>>
        stm32 $m4, $m1, $m2
        exitz $mzero
    .data
    .align 4
    spill: .space 24
    """
    twins(six_words, code, "race")


# Uses that are far from the load


def test_a_running_total_of_which_one_early_term_is_racy():
    @spec_of("multi", size=(3, 1000))
    def spec(out=Output(UInt, Span)):
        out[:] = unspecified

    code = """
        FIELDS $m1, $m2
        WORKER_ID $m3
        brnz $m3, 1f
        st32 $mzero, $m1, $mzero, <<0 | 1>>
    1:  cmpeq $m3, $m3, 1
        brz $m3, 2f
        add $m2, $m2, -1
        add $m4, $m1, 4
        zero $m5
        REPEAT $m2, 2
        {ld32step $m0, $mzero, $m4+=, 1; fnop}
        {add $m5, $m5, $m0; fnop}
        st32 $m5, $m1, $mzero, 2
    2:  exitz $mzero
    """
    twins(spec, code, "race")


def test_a_worker_uses_the_half_of_a_word_that_another_writes_back():
    @spec_of("multi")
    def spec(data=InOut(UShort, OnePtr, 4, align=4), out=Output(UInt)):
        data[0] = 0
        out[0] = data[1]

    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        brnz $m2, 1f
        ld32 $m3, $m0, $mzero, 0
        sort4x16hi $m3, $mzero, $m3
        st32 $m3, $m0, $mzero, 0
    1:  cmpeq $m2, $m2, <<0 | 1>>
        brz $m2, 2f
        ldz16 $m3, $m0, $mzero, 1
        st32 $m3, $m1, $mzero, 0
    2:  exitz $mzero
    """
    twins(spec, code, "race", at="ldz16")


def test_an_input_that_shares_a_word_with_an_output_may_be_read_meanwhile():
    @spec_of("multi")
    def spec(flag=Output(UChar), source=Input(UChar), out=Output(UInt)):
        flag[0] = 255
        out[0] = source

    code = """
        FIELDS $m0, $m1, $m3
        WORKER_ID $m2
        brnz $m2, 1f
        SET_BYTE $m0
    1:  cmpeq $m2, $m2, 1
        brz $m2, 2f
        ldz8 $m1, $m1, $mzero, 0
        st32 $m1, $m3, $mzero, 0
    2:  exitz $mzero
    """
    proved(spec, code)
    given = concrete.Input(assembled(spec, code), {}, {"flag address": {(): 0x50000}, "source address": {(): 0x50001}})
    assert given.execute(given.case()).fault is None


def test_an_over_read_may_land_on_what_another_worker_stores():
    @spec_of("multi")
    def spec(source=Input(UInt), out=Output(UInt, OnePtr, 6)):
        out[:] = unspecified

    code = """
        FIELDS $m0, $m1
        WORKER_ID $m2
        ld32 $m0, $m0, $mzero, <<0 | 1>>
        stm32 $m0, $m1, $m2
        exitz $mzero
    """
    twins(spec, code, "race")


def test_two_loads_that_turn_out_to_be_of_one_word():
    @spec_of("multi", n=(0, 5))
    def spec(value=Field(UInt), out=Output(UInt, OnePtr, 6), n=Field(UInt, "n")):
        out[:] = value

    code = """
        FIELDS $m0, $m1, $m5
        WORKER_ID $m2
        ld32 $m3, $m1, $mzero, $m5
        ld32 $m4, $m1, $mzero, 0
        brnz $m5, 1f
        sub $m3, $m3, $m4
        <<zero $m3 | nop>>
        add $m0, $m0, $m3
    1:  stm32 $m0, $m1, $m2
        exitz $mzero
    """
    not_proved(spec, code)
