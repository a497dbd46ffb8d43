"""What a stand-in loads and stores: alone, in loops, and beside other workers."""

import pytest
from closed_routines import PRECONDITION, ROUTINES, STACK, WRONG
from twin_runs import proved, refuted, right, spec_of, twins, verdict

from verif.spec import (
    Field,
    InOut,
    Input,
    Int,
    LongLong,
    Nested,
    OnePtr,
    Output,
    Short,
    Span,
    UChar,
    UInt,
    UShort,
    require,
    stand_in,
    unspecified,
    when,
)


@spec_of(stand_ins=ROUTINES, size=(0, 50_000))
def scaled(out=Output(Int, size="size"), a=Input(Int, Span), k=Field(Int)):
    out[:] = a * k


@pytest.mark.parametrize(
    ("slip", "kind"),
    [
        ("add $m2, $m2, 1", "stray-write"),
        ("andc $m2, $m2, 0x800", WRONG),
        ("add $m3, $m3, 1", WRONG),
        ("add $m1, $m1, 2", PRECONDITION),
        ("mov $m1, $m0", PRECONDITION),
        ("zero $m1", PRECONDITION),
    ],
)
def test_a_length_may_be_an_argument(slip, kind):
    twins(scaled, f"{STACK} FIELDS $m0, $m1, $m2, $m3; <<|{slip}>>; call $lr, scale; exitz $mzero", kind)


@pytest.mark.parametrize("kind", [UChar, UShort, UInt])
def test_a_copy_at_any_alignment(kind):
    @spec_of(stand_ins=ROUTINES, size=(0, 50_000))
    def spec(out=Output(kind, size="size"), a=Input(kind, Span)):
        out[:] = a

    code = f"""{STACK} FIELDS $m0, $m1, $m2; mul $m2, $m2, {kind.size}; <<|add $m2, $m2, 1>>
    call $lr, copy; exitz $mzero"""
    twins(spec, code, "stray-write")


def test_parts_of_one_buffer_must_not_overlap():
    @spec_of(stand_ins=ROUTINES, size=(0, 1000))
    def spec(data=InOut(Int, size=lambda size: 2 * size), size=Field(UInt, "size")):
        data[size:] = data[:size] * 3

    code = f"""{STACK} FIELDS $m1, $m2; shl $m0, $m2, <<2|1>>; andc $m0, $m0, 3; add $m0, $m0, $m1; setzi $m3, 3
    call $lr, scale; exitz $mzero"""
    twins(spec, code, PRECONDITION)


def test_a_routine_sees_what_was_stored_and_the_caller_what_it_stores():
    @spec_of(stand_ins=ROUTINES, size=(1, 1000))
    def spec(data=InOut(Int, Span), last=Output(Int)):
        data[0] = 5
        data[:] = data + 1
        last[0] = data[-1]

    load = "ld32 $m9, $m7, $mzero, $m8"
    code = f"""{STACK} FIELDS $m0, $m1; setzi $m2, 5; st32 $m2, $m0, $mzero, 0; mov $m7, $m0; add $m8, $m1, -1
    <<|{load}>>; call $lr, increment; <<{load}|>>; FIELDS $m0, $m0, $m0; st32 $m9, $m0, $mzero, 0; exitz $mzero"""
    twins(spec, code, WRONG)


def test_results_are_computed_from_what_outputs_held_at_the_call():
    @stand_in("exchange", results=["m0"])
    def exchange(a=InOut(Short), b=InOut(Short)):
        a[0], b[0] = b[0], a[0]
        return a[0] - b[0]

    @spec_of(stand_ins=[exchange])
    def spec(a=InOut(Short), b=InOut(Short), gain=Output(Int)):
        gain[0] = b[0] - a[0]
        a[0], b[0] = b[0], a[0]

    code = STACK + "FIELDS <<$m0, $m1|$m1, $m0>>, $m7; call $lr, exchange; st32 $m0, $m7, $mzero, 0; exitz $mzero"
    twins(spec, code, WRONG)


def test_wide_elements_and_a_condition():
    @stand_in("shift")
    def shift(data=InOut(LongLong, size=lambda n: n), n=Field(UInt)):
        with when(n > 0):
            data[1:] = data[1:] ^ data[0]
            data[0] = 0

    @spec_of(stand_ins=[shift], size=(0, 1000))
    def spec(data=InOut(LongLong, Span)):
        with when(data.size > 0):
            data[:] = data ^ data[0]

    twins(spec, STACK + "FIELDS $m0, $m1; <<|min $m1, $m1, 7>>; call $lr, shift; exitz $mzero", WRONG)


def test_what_is_unspecified_is_unknown():
    @stand_in("spoil", results=["m0"])
    def spoil(cell=Output(Int)):
        cell[0] = unspecified
        return unspecified

    @spec_of(stand_ins=[spoil])
    def spec(cell=InOut(Int)):
        cell[0] = cell[0]

    code = STACK + "FIELDS $m0; mov $m7, $m0; ld32 $m8, $m0, $mzero, 0; call $lr, spoil; {}; exitz $mzero"
    twins(spec, code.format("<<st32 $m8, $m7, $mzero, 0|>>"), WRONG)
    twins(spec, code.format("st32 <<$m8|$m0>>, $m7, $mzero, 0"), WRONG)


# Loops round a call


def test_a_call_for_each_element():
    @spec_of(stand_ins=ROUTINES, size=(0, 50_000))
    def spec(data=InOut(Int, Span), k=Field(Int)):
        data[:] = data - k

    code = f"""{STACK} FIELDS $m7, $m8, $m9; mov $m1, $m9; bri 2f
    1: ld32 $m0, $m7, $mzero, 0; <<mov $m1, $m9|>>; call $lr, difference; st32step $m0, $mzero, $m7+=, 1
    2: brnzdec $m8, 1b; exitz $mzero"""
    assert twins(spec, code, WRONG).parameters == {"size": 2}


def test_a_call_for_each_row():
    @spec_of(stand_ins=ROUTINES, rows=(0, 1000), size=(0, 1000))
    def spec(a=Nested(Input(Int, Span)), out=Nested(Output(Int, like="a"), OnePtr)):
        for row, row_out in zip(a, out, strict=True):
            row_out[:] = row * 3

    code = f"""{STACK} FIELDS $m7, $m8, $m9; bri 2f
    1: ld32step $m1, $mzero, $m7+=, 1; ld32step $m2, $mzero, $m7+=, 1; ld32step $m0, $mzero, $m9+=, <<1|0>>
    setzi $m3, 3; call $lr, scale
    2: brnzdec $m8, 1b; exitz $mzero"""
    assert verdict(spec, code.replace("<<1|0>>", "0")).verdict == "refuted"
    proved(spec, right(code))


def test_a_loop_counter_below_the_stack_pointer_is_lost():
    @spec_of(stand_ins=ROUTINES, size=(0, 1000))
    def spec(out=Output(Int, Span)):
        out[:] = 0

    code = """FIELDS $m7, $m0; add $m8, $mworker_base, -8; add $sp, $m8, <<0|8>>; bri 2f
    1: st32 $m0, $m8, $mzero, 0; call $lr, difference; st32step $mzero, $mzero, $m7+=, 1; ld32 $m0, $m8, $mzero, 0
    2: brnzdec $m0, 1b; exitz $mzero"""
    twins(spec, code, "stray-write")


# Races


def test_workers_must_give_a_routine_different_words():
    def caller(align):
        @spec_of("multi", stand_ins=ROUTINES)
        def spec(out=Output(UChar, size=48, align=align), a=Input(UChar, size=48)):
            out[:] = a

        return spec

    code = f"""{STACK} FIELDS $m0, $m1; WORKER_ID $m2; shl $m2, $m2, 3; add $m0, $m0, $m2; add $m1, $m1, $m2
    setzi $m2, 8; call $lr, copy; exitz $mzero"""
    proved(caller(4), code)
    refuted(caller(2), code, "race")


def test_an_output_counts_as_stored_to_even_where_it_keeps_its_value():
    @stand_in("set_one")
    def set_one(data=InOut(Int, size=lambda n: n), n=Field(UInt)):
        require(n > 0)
        data[0] = 1

    @spec_of("multi", stand_ins=[set_one])
    def spec(data=InOut(Int, size=7)):
        data[:6] = 1

    code = f"""{STACK} FIELDS $m0; WORKER_ID $m2; shl $m2, $m2, 2; add $m0, $m0, $m2; setzi $m1, <<1|2>>
    call $lr, set_one; exitz $mzero"""
    twins(spec, code, "race")


@pytest.mark.parametrize(("argument", "load"), [(Input(Int), "nop"), (Field(Int), "ld32 $m0, $m0, $mzero, 0")])
def test_a_precondition_must_not_rest_on_what_another_worker_stores(argument, load):
    @stand_in("check")
    def check(cell=argument):
        require(cell == 0)

    @spec_of("multi", stand_ins=[check])
    def spec(data=InOut(Int, size=2)):
        require(data == 0)
        data[0] = 1

    code = f"""{STACK} FIELDS $m0; WORKER_ID $m2; cmpeq $m2, $m2, 5; brnz $m2, 1f; add $m0, $m0, <<4|0>>
    {load}; call $lr, check; exitz $mzero
    1: st32 $m2, $m0, $mzero, 0; exitz $mzero"""
    twins(spec, code, "race")
