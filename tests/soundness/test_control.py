"""Calls, indirect jumps, and code that has no meaning."""

import pytest
from twin_runs import line, proved, right, spec_of, twins, verdict, wrong

from verif.prove import attempt
from verif.spec import Field, Output, Span, UInt


@spec_of()
def plus_two(out=Output(UInt), n=Field(UInt)):
    out[0] = n + 2


def around(middle, functions=""):
    return f"FIELDS $m1, $m0\n{middle}\nst32 $m0, $m1, $mzero, 0\nexitz $mzero\n{functions}"


INCREMENT = "increment: add $m0, $m0, 1; br $lr\n"


def test_each_call_returns_to_its_own_caller():
    twins(
        plus_two,
        around("call $lr, increment; call <<$lr | $m2>>, keep; add $m0, $m0, 1", INCREMENT + "keep: br $lr"),
        "non-termination",
    )


def test_a_nested_call_must_keep_the_link():
    twice = """
    twice:
        st32 $lr, $mworker_base, $mzero, 0
        call $lr, increment
        ld32 $lr, $mworker_base, $mzero, <<0 | 1>>
        bri increment
    """
    twins(plus_two, around("call $lr, twice", twice + INCREMENT), "bad-jump")


def test_a_function_that_changes_its_callers_register():
    twins(plus_two, around("call $lr, f", "f: add $m0, $m0, 2; add <<$m2 | $m1>>, $m1, 4; br $lr"), "stray-write")


def test_a_function_that_returns_past_an_instruction_for_one_value():
    function = "f: cmpeq $m2, $m0, 99; shl $m2, $m2, 2; <<nop | add $lr, $lr, $m2>>; br $lr"
    twins(plus_two, around("call $lr, f; add $m0, $m0, 2", function), "wrong-output")


def test_a_jump_to_either_of_two_labels():
    middle = """
        setzi $m2, 1f
        setzi $m3, 2f
        cmpeq $m4, $m0, 7
        movnz $m2, $m4, $m3
        br $m2
    2:  setzi $m0, <<7 | 8>>
    1:  add $m0, $m0, 2
    """
    twins(plus_two, around(middle), "wrong-output")


def test_recursion():
    function = """
    down:  // adds $m2
        brz $m2, 1f
        add $sp, $sp, -8
        st32 $lr, $sp, $mzero, 0
        add $m2, $m2, -1
        call $lr, down
        add $m0, $m0, 1
        ld32 $lr, $sp, $mzero, 0
        add $sp, $sp, 8
    1:  br $lr
    """
    middle = "mov $sp, $mworker_base; setzi $m2, <<32 | 33>>; call $lr, down; add $m0, $m0, <<-30 | -31>>"
    twins(plus_two, around(middle, function), "stray-write")


def test_a_loop_with_two_ways_in():
    middle = """
        and $m2, $m0, 1
        brz $m2, 2f
        add $m0, $m0, <<-1 | 0>>
    1:  add $m0, $m0, 1
    2:  add $m0, $m0, 1
        add $m2, $m2, 2
        cmpult $m3, $m2, 2
        brnz $m3, 1b
        add $m0, $m0, 1
    """
    twins(plus_two, around(middle), "wrong-output")


def test_a_path_that_runs_off_the_end_of_the_code():
    code = around("add $m0, $m0, 2; brz $m0, 1f; 2:", "1: <<bri 2b | nop>>")
    twins(plus_two, code, "bad-jump")


def test_a_trap_for_one_value():
    twins(plus_two, around("add $m0, $m0, 2; cmpult $m2, $m0, <<0 | 1>>; brz $m2, 1f; trap 0; 1:"), "trap")


@pytest.mark.parametrize("instruction", ["urand32 $a0", "call $lr, elsewhere", "add $mworker_base, $m0, 0"])
def test_what_is_not_modelled_matters_only_where_it_is_reached(instruction):
    code = around(f"and $m2, $m0, 15; cmpeq $m2, $m2, <<16 | 15>>; brz $m2, 1f\n{instruction}\n1: add $m0, $m0, 2")
    proved(plus_two, right(code))
    result = verdict(plus_two, wrong(code))
    assert (result.verdict, line(plus_two, wrong(code), result.location)) == ("unknown", instruction)


def test_a_model_that_does_not_replay_is_no_counterexample(monkeypatch):
    def cry_wolf(session, facts, storage, ends):
        session.require(facts, 0, "a fault of the engine's own", None)

    monkeypatch.setattr(attempt, "check_output", cry_wolf)
    result = verdict(plus_two, around("add $m0, $m0, 2"))
    assert (result.verdict, result.counterexample) == ("unknown", None)
    assert "no input that was tried fails" in result.message


def test_a_computed_jump_into_an_unrolled_loop():
    @spec_of(size=(0, 40))
    def zero(out=Output(UInt, Span)):
        out[:] = 0

    code = """
        FIELDS $m0, $m1
        shr $m3, $m1, 2
        and $m1, $m1, <<3 | 2>>
        shl $m1, $m1, 2
        setzi $m2, end
        sub $m2, $m2, $m1
        br $m2
    1:  .rept 4
        st32step $mzero, $mzero, $m0+=, 1
        .endr
    end: brnzdec $m3, 1b
        exitz $mzero
    """
    assert twins(zero, code, "wrong-output").parameters == {"size": 1}
