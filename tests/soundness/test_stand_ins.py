"""Calls of closed routines: the calling convention."""

import contextlib
import inspect
import itertools

import pytest
from closed_routines import PRECONDITION, ROUTINES, STACK, WRONG, passes_on, subtract
from twin_runs import not_proved, proved, refuted, right, spec_of, twins, verdict

from verif.models import floats, formulas
from verif.spec import (
    Field,
    Float,
    Half,
    Input,
    Int,
    Output,
    Register,
    stand_in,
)


def test_arguments_and_results_follow_the_calling_convention():
    code = STACK + "FIELDS $m7, <<$m0, $m1|$m1, $m0>>; call $lr, difference; st32 $m0, $m7, $mzero, 0; exitz $mzero"
    twins(subtract, code, WRONG)


def test_only_a_stand_in_that_was_reached_is_an_assumption():
    code = STACK + "FIELDS $m7, $m0, $m1; call $lr, difference; st32 $m0, $m7, $mzero, 0; exitz $mzero; call $lr, get"
    [sentence] = proved(subtract, code).assumptions
    assert "`difference`" in sentence


def test_a_routine_that_the_sources_define_is_run_itself():
    code = """FIELDS $m7, $m0, $m1; call $lr, difference; st32 $m0, $m7, $mzero, 0; exitz $mzero
    difference: <<sub|add>> $m0, $m0, $m1; br $lr"""
    twins(subtract, code, WRONG)
    assert proved(subtract, right(code)).assumptions == ()


def test_a_routine_without_a_stand_in_stays_unknown():
    result = verdict(subtract, STACK + "call $lr, other; exitz $mzero")
    assert (result.verdict, "`other` is not defined" in result.message) == ("unknown", True)


@pytest.mark.parametrize("register", [*(f"m{n}" for n in range(1, 10)), *(f"a{n}" for n in range(8))])
def test_only_the_callee_saved_registers_survive(register):
    code = f"""{STACK} ld32 ${register}, $mvertex_base, $mzero, 1; call $lr, difference
    ld32 $m10, $mvertex_base, $mzero, 0; st32 ${register}, $m10, $mzero, 0; exitz $mzero"""
    if register in ("m7", "m8", "m9", "a6", "a7"):
        proved(passes_on, code)
    else:
        assert refuted(passes_on, code, WRONG).fault.facts == ("clobbered: junk",)


def test_the_scale_of_the_accumulators_does_not_survive():
    code = f"""{STACK} FIELDS $m7, $a0; uput $TAS, $a0; <<|call $lr, difference>>
    uget $a0, $TAS; st32 $a0, $m7, $mzero, 0; exitz $mzero"""
    twins(passes_on, code, WRONG)


@pytest.mark.parametrize("depth", [8, 248])
def test_all_the_stack_below_the_pointer_is_clobbered(depth):
    code = f"""FIELDS $m7, $m0; sub $m8, $mworker_base, {depth}; st32 $m0, $m8, $mzero, 0; add $sp, $m8, <<0|8>>
    call $lr, difference; ld32 $m0, $m8, $mzero, 0; st32 $m0, $m7, $mzero, 0; exitz $mzero"""
    twins(passes_on, code, WRONG)


@pytest.mark.parametrize("slip", ["nop", "add $sp, $mworker_base, -4", "andc $sp, $m7, 7", "add $sp, $m12, -256"])
def test_the_stack_pointer_must_be_set(slip):
    code = f"FIELDS $m7, $m8; <<{STACK}|{slip}>>; call $lr, difference; st32 $m8, $m7, $mzero, 0; exitz $mzero"
    assert "$sp" in twins(passes_on, code, PRECONDITION).fault.message


def test_an_argument_may_lie_on_the_stack_but_not_below_the_pointer():
    code = """FIELDS $m7, $m1; add $m0, $mworker_base, -8; st32 $m1, $m0, $mzero, 0; add $sp, $m0, <<0|8>>
    call $lr, get; st32 $m0, $m7, $mzero, 0; exitz $mzero"""
    twins(passes_on, code, PRECONDITION)


def test_a_supervisor_may_call_too():
    @spec_of("supervisor", stand_ins=ROUTINES)
    def spec(out=Output(Int), x=Field(Int), y=Field(Int)):
        out[0] = x - y

    code = """add $sp, $sp, -8; st32 $lr, $sp, $mzero, 0; st32 $m0, $sp, $mzero, 1
    ld32 $m1, $m0, $mzero, 2; ld32 $m0, $m0, $mzero, 1; <<|add $sp, $sp, 8>>; call $lr, difference
    <<|add $sp, $sp, -8>>; ld32 $m1, $sp, $mzero, 1; ld32 $m1, $m1, $mzero, 0; st32 $m0, $m1, $mzero, 0
    ld32 $lr, $sp, $mzero, 0; add $sp, $sp, 8; br $lr"""
    twins(spec, code, "misaligned")


def test_a_convention_of_its_own():
    @stand_in("double", results=["m5"], registers={"p": "m8"}, scratch=["m0"], stack=False)
    def double(p=Input(Int), times=Register("m4", below=3)):
        return p * times

    @spec_of(stand_ins=[double])
    def spec(out=Output(Int), x=Input(Int)):
        out[0] = 2 * x

    code = "FIELDS {0}, $m8; setzi $m4, {1}; call $lr, double; st32 $m5, {0}, $mzero, 0; exitz $mzero"
    twins(spec, code.format("<<$m1|$m0>>", 2), "misaligned")
    twins(spec, code.format("$m1", "<<2|5>>"), PRECONDITION)


# Floating point


@stand_in("narrow", results=["a0", "FP_CTL"])
def narrow(x=Field(Float), y=Field(Half)):
    return x.astype(Half) * y, 0


@spec_of(stand_ins=[narrow])
def product(out=Output(Half, size=2, align=4), x=Field(Float), y=Field(Half)):
    out[:] = x.astype(Half) * y


def test_the_upper_half_of_a_register_with_a_half_is_unknown():
    code = f"""{STACK} FIELDS $m7, $a0, $a1; call $lr, narrow; <<sort4x16lo $a0, $a0, $a0|>>
    st32 $a0, $m7, $mzero, 0; exitz $mzero"""
    twins(product, code, WRONG)


def test_floating_point_in_another_mode_is_not_modelled():
    code = f"""{STACK} FIELDS $m7, $a0, $a1; setzi $a2, <<0|1>>; uput $FP_CTL, $a2; call $lr, narrow
    sort4x16lo $a0, $a0, $a0; st32 $a0, $m7, $mzero, 0; exitz $mzero"""
    assert not_proved(product, code).verdict == "unknown"


def test_a_stand_in_may_use_every_floating_point_function():
    """Those that any operation applies are those that a formula can name."""
    named = set(formulas.float_functions().values())
    ours = [each for each in vars(floats).values() if inspect.isfunction(each) and each.__module__ == floats.__name__]
    for operation in [each for each in ours if next(iter(inspect.signature(each).parameters), None) == "apply"]:
        for leading, count in itertools.product([(), (floats.F16,), (floats.F32,)], range(1, 6)):
            applied = set()
            with contextlib.suppress(TypeError, AttributeError):  # these are not its operands
                operation(lambda function, *_, applied=applied: applied.add(function) or 0, *leading, *[0] * count)
            assert applied <= named
