import numpy as np
import pytest
from bench_machine import Bench, a
from hypothesis import assume, given
from hypothesis import strategies as st

from verif.asm.program import Reg
from verif.errors import Undecided
from verif.models import csr, floats
from verif.models.floats import F16, F32, compute
from verif.models.registers import ACCUMULATORS, FP_CTL, TAS
from verif.solve import Solver
from verif.terms import concat, lanes, ne, var

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TYPES = {F16: (np.uint16, np.float16), F32: (np.uint32, np.float32)}


def number(form, pattern):
    return TYPES[form][0](pattern).view(TYPES[form][1])


def vector(form, *numbers):
    return concat([form.encode(x) for x in numbers], form.width)


def symbolic(function, *arguments):
    return function(*arguments)


@st.composite
def operands(draw, count=2):
    """A format, and patterns that are not single-precision subnormals."""
    form = draw(st.sampled_from([F16, F32]))
    special = st.sampled_from([0, form.one, form.infinity, form.quiet_nan, form.least_normal, form.infinity - 1])
    magnitude = special | st.integers(form.least_normal if form.flushes else 0, form.infinity)
    return form, *(draw(magnitude) + form.sign * draw(st.booleans()) for _ in range(count))


@pytest.mark.parametrize(
    ("operation", "reference"),
    [(floats.add, np.add), (floats.sub, np.subtract), (floats.mul, np.multiply), (floats.div, np.divide)],
)
@given(operands())
def test_arithmetic_is_ieee(operation, reference, drawn):
    form, x, y = drawn
    expected = reference(number(form, x), number(form, y))
    pattern = int(expected.view(TYPES[form][0]))
    assume(not form.may_flush(pattern) and not (form.saturates and np.isinf(expected)))
    assert operation(compute, form, x, y) == (form.quiet_nan if np.isnan(expected) else pattern)


@pytest.mark.parametrize("name", ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"])
@given(operands())
def test_comparisons_are_ieee(name, drawn):
    form, x, y = drawn
    assert getattr(floats, name)(compute, form, x, y) == getattr(np, name)(number(form, x), number(form, y))


@given(operands(3))
def test_selections_are_ieee(drawn):
    form, *patterns = drawn
    x, y, z = (number(form, pattern) for pattern in patterns)
    np.testing.assert_equal(number(form, floats.minimum(compute, form, *patterns[:2])) + 0, np.fmin(x, y) + 0)
    np.testing.assert_equal(number(form, floats.maximum(compute, form, *patterns[:2])) + 0, np.fmax(x, y) + 0)
    np.testing.assert_equal(number(form, floats.clamp(compute, form, *patterns)) + 0, np.fmin(np.fmax(x, y), z) + 0)


def test_half_overflow_saturates_and_single_subnormals_flush():
    assert floats.to_half(compute, F32.encode(-1e9)) == 0xFBFF
    assert floats.mul(compute, F32, F32.least_normal, F32.encode(0.5)) == 0
    assert floats.mul(compute, F16, F16.least_normal, F16.encode(0.5)) == F16.least_normal // 2


@pytest.mark.parametrize(
    ("operation", "patterns", "exact"),
    [
        (floats.maximum, (F32.one, F32.quiet_nan), True),
        (floats.maximum, (F32.one, 1), True),
        (floats.maximum, (0, F32.sign), False),
        (floats.maximum, (F32.one, F32.infinity + 1), False),
        (floats.maximum, (F32.quiet_nan, F32.quiet_nan), False),
        (floats.minimum, (F32.one, 1), False),
        (floats.less, (0, 1), False),
        (floats.less, (0, F32.sign), True),
        (floats.clamp, (F32.infinity, 0, F32.one), True),
        (floats.clamp, (F32.quiet_nan, 0, F32.one), False),
        (floats.clamp, (F32.infinity, F32.one, 0), False),
        (floats.exp, (0,), True),
        (floats.exp, (F32.one,), False),
        (floats.classify, (F32.quiet_nan,), True),
        (floats.classify, (F32.one,), False),
    ],
)
def test_a_proof_knows_only_the_documented_cases(operation, patterns, exact):
    otherwise = ne(operation(symbolic, F32, *patterns), operation(floats.compute, F32, *patterns))
    assert (Solver().model([otherwise]) is None) == exact


def test_only_addition_and_multiplication_commute():
    x, y = var("x", 0, 0xFFFF), var("y", 0, 0xFFFF)
    for operation, commutes in ((floats.add, True), (floats.mul, True), (floats.sub, False), (floats.maximum, False)):
        assert (operation(symbolic, F16, x, y) is operation(symbolic, F16, y, x)) == commutes


def test_vector_widths_give_the_same_terms():
    bench = Bench(symbolic=True).run("f16v4mul", a(4, 2), a(0, 2), a(2, 2)).run("f16v2mul", a(6), a(1), a(3))
    assert bench[a(5)] is bench[a(6)]


@pytest.mark.parametrize(("broadcast", "factor"), [("BL", 2), ("BU", 3)])
def test_broadcast(broadcast, factor):
    bench = Bench({a(1): vector(F16, 2, 3), a(2, 2): vector(F16, 1, 2, 3, 4)})
    result = bench.run("f16v4mul", a(4, 2), a(1, 1, broadcast), a(2, 2))[a(4, 2)]
    assert result == vector(F16, *(factor * n for n in (1, 2, 3, 4)))


def test_conversions_keep_lane_order():
    bench = Bench({a(0): vector(F16, 1, -2.5)}).run("f16v2tof32", a(2, 2), a(0)).run("f32v2tof16", a(4), a(2, 2))
    bench.run("f32tof16", a(5), a(3)).run("f32toi32", a(6), a(3)).run("f32fromi32", a(7), a(6))
    assert bench[a(2, 2)] == vector(F32, 1, -2.5)
    assert lanes(bench[a(4, 4)], 32, 4) == [bench[a(0)], vector(F16, -2.5, -2.5), 0xFFFFFFFE, F32.encode(-2)]


def test_each_rounding_to_an_integral():
    assert [F32.decode(floats.to_integral(compute, F32.encode(-2.5), mode)) for mode in range(5)] == [
        -2,
        -2,
        -3,
        -2,
        -3,
    ]


def test_axpy_gives_the_previous_result():
    bench = Bench({Reg(TAS): F32.encode(2), a(0, 2): vector(F32, 1, 2), a(2, 2): vector(F32, 10, 20)})
    assert bench.run("f32v2axpy", a(4, 2), a(0, 2), a(2, 2))[a(4, 2)] == 0
    assert bench.run("f32v2axpy", a(4, 2), a(14, 2), a(14, 2))[a(4, 2)] == vector(F32, 12, 24)


def test_mix_then_accumulate_then_read_out():
    bench = Bench({Reg(TAS): vector(F16, 2, -1), a(0, 2): vector(F16, 1, 2, 3, 4), a(2, 2): vector(F16, 1, 1, 1, 1)})
    bench.run("f16v4mix", a(4, 2), a(0, 2), a(2, 2)).run("f16v4acc", a(0, 2))
    assert bench.run("f16v4gacc", a(4, 2))[a(4, 2)] == vector(F16, 2, 5, 8, 11)
    assert bench.run("f16v2gina", a(6), a(15), 0).run("f32v2gina", a(4, 2), a(14, 2), 0)[a(4, 2)] == vector(F32, 8, 11)
    assert bench[a(6)] == vector(F16, 2, 5)


@pytest.mark.parametrize(("flags", "left"), [(8, 0), (7, 1)])
def test_only_zaacc_clears_the_accumulators(flags, left):
    bench = Bench({a(0): flags} | {Reg(slot): 1 for slot in ACCUMULATORS}).run("uput", 1, a(0))
    assert {bench[Reg(slot)] for slot in ACCUMULATORS} == {left}


def test_a_mode_stops_only_the_instructions_that_it_affects():
    bench = Bench({Reg(FP_CTL): csr.STOCHASTIC, a(0): F32.one})
    assert bench.run("f32add", a(1), a(0), a(0))[a(1)] == F32.encode(2)
    for mnemonic in ("f16v2add", "f16v2mul"):
        with pytest.raises(Undecided, match="stochastic"):
            bench.run(mnemonic, a(1), a(0), a(0))
    with pytest.raises(Undecided, match="traps"):
        Bench({Reg(FP_CTL): csr.TRAP_INVALID}).run("f32cmplt", a(1), a(0), a(0))
