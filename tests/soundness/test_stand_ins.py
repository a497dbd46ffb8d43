"""Code that calls closed routines, with specs in their place."""

import contextlib
import inspect
import itertools

import pytest
from twin_runs import not_proved, proved, refuted, right, spec_of, twins, verdict

from verif.models import floats, formulas
from verif.spec import (
    Bool,
    Field,
    Float,
    Half,
    InOut,
    Input,
    Int,
    LongLong,
    Nested,
    OnePtr,
    Output,
    Register,
    Short,
    Span,
    UChar,
    UInt,
    UShort,
    for_all,
    require,
    stand_in,
    unspecified,
    when,
)

STACK = "mov $sp, $mworker_base\n"
PRECONDITION, WRONG = "precondition", "wrong-output"


@stand_in("difference", results=["m0"])
def difference(x=Field(Int), y=Field(Int)):
    return x - y


@stand_in("scale")
def scale(out=Output(Int, size=lambda n: n), a=Input(Int, like="out"), n=Field(UInt), k=Field(Int)):
    out[:] = a * k


@stand_in("copy")
def copy(target=Output(UChar, size=lambda n: n), source=Input(UChar, like="target"), n=Field(UInt)):
    target[:] = source


@stand_in("increment")
def increment(data=InOut(Int, size=lambda n: n), n=Field(UInt)):
    data[:] = data + 1


@stand_in("get", results=["m0"])
def get(cell=Input(Int)):
    return cell


ROUTINES = (difference, scale, copy, increment, get)


@spec_of(stand_ins=ROUTINES)
def subtract(out=Output(Int), x=Field(Int), y=Field(Int)):
    out[0] = x - y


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


@spec_of(stand_ins=ROUTINES)
def passes_on(out=Output(Int), x=Field(Int)):
    out[0] = x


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


# Preconditions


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


# Memory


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


def test_a_precondition_cannot_vouch_for_its_own_indices():
    @stand_in("check", stack=False)
    def check(a=Input(UInt, size=10), n=Field(UInt)):
        require(for_all(n, lambda i: (i < 10) & (a[i] < 5)))

    @spec_of(stand_ins=[check])
    def spec(a=Input(UInt, size=10)):
        require(a < 5)

    result = verdict(spec, "FIELDS $m0; setzi $m1, 11; call $lr, check; exitz $mzero")
    assert (result.verdict, result.message) == ("error", "an index or slice may lie outside its array")
