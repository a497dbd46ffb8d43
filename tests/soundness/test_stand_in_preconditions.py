"""What a stand-in requires is an obligation of its caller."""

import pytest
from closed_routines import PRECONDITION, STACK
from twin_runs import proved, refuted, spec_of, twins, verdict

from verif.spec import (
    Bool,
    Field,
    Input,
    Int,
    Output,
    Short,
    Span,
    UChar,
    UInt,
    for_all,
    require,
    stand_in,
    when,
)


def test_a_precondition_is_an_obligation_of_the_caller():
    @stand_in("divide", results=["m0"])
    def divide(x=Field(UInt), y=Field(UInt)):
        require(y != 0)
        return x // y

    @spec_of(stand_ins=[divide])
    def spec(out=Output(UInt), x=Field(UInt), y=Field(UInt)):
        with when(y != 0):
            out[0] = x // y

    code = (
        f"{STACK} FIELDS $m7, $m0, $m1; <<brz $m1, 1f|>>; call $lr, divide; st32 $m0, $m7, $mzero, 0; 1: exitz $mzero"
    )
    assert twins(spec, code, PRECONDITION).fault.location.path == __file__


def test_a_precondition_that_cannot_hold_refutes_every_call():
    @stand_in("never", results=["m0"])
    def never(x=Field(Int)):
        require(x > 0)
        require(x < 0)
        return x

    @spec_of(stand_ins=[never])
    def spec(out=Output(Int), x=Field(Int)):
        out[0] = x

    refuted(spec, STACK + "FIELDS $m7, $m0; call $lr, never; st32 $m0, $m7, $mzero, 0; exitz $mzero", PRECONDITION)


def test_a_precondition_on_every_element():
    @stand_in("look_up")
    def look_up(
        out=Output(Int, size=lambda n: n), keys=Input(UInt, like="out"), n=Field(UInt), table=Input(Int, size=9)
    ):
        require(keys < 9)
        out[:] = table[keys]

    def caller(most):
        @spec_of(stand_ins=[look_up], size=(0, 1000))
        def spec(out=Output(Int, size="size"), keys=Input(UInt, Span), table=Input(Int, size=10)):
            require(keys <= most)
            out[:] = table[keys]

        return spec

    code = STACK + "FIELDS $m0, $m1, $m2, $m3; call $lr, look_up; exitz $mzero"
    proved(caller(8), code)
    refuted(caller(9), code, PRECONDITION)


@pytest.mark.parametrize(("kind", "load", "slip"), [(Short, "lds16", "ldz16"), (UChar, "ldz8", "lds8")])
def test_a_narrow_argument_must_be_extended(kind, load, slip):
    @stand_in("widen", results=["m0"])
    def widen(x=Field(kind)):
        return x

    @spec_of(stand_ins=[widen])
    def spec(out=Output(Int), x=Field(kind)):
        out[0] = x

    code = f"""{STACK} FIELDS $m7; add $m0, $mvertex_base, 4; <<{load}|{slip}>> $m0, $m0, $mzero, 0
    call $lr, widen; st32 $m0, $m7, $mzero, 0; exitz $mzero"""
    twins(spec, code, PRECONDITION)


def test_a_bool_in_memory_must_be_one():
    @stand_in("is_set", results=["m0"])
    def is_set(flag=Input(Bool)):
        return flag

    def caller(kind):
        @spec_of(stand_ins=[is_set])
        def spec(out=Output(Int), flag=Input(kind)):
            out[0] = flag.astype(Int) % 2

        return spec

    code = STACK + "FIELDS $m7, $m0; call $lr, is_set; st32 $m0, $m7, $mzero, 0; exitz $mzero"
    proved(caller(Bool), code)
    refuted(caller(UChar), code, PRECONDITION)


def test_a_precondition_cannot_vouch_for_its_own_indices():
    @stand_in("check", stack=False)
    def check(a=Input(UInt, size=10), n=Field(UInt)):
        require(for_all(n, lambda i: (i < 10) & (a[i] < 5)))

    @spec_of(stand_ins=[check])
    def spec(a=Input(UInt, size=10)):
        require(a < 5)

    result = verdict(spec, "FIELDS $m0; setzi $m1, 11; call $lr, check; exitz $mzero")
    assert (result.verdict, result.message) == ("error", "an index or slice may lie outside its array")
