"""Floating-point operations on one lane's bit pattern, for instructions and specs alike.

Each takes `apply`, which says what to do with a `Function`: `Machine.apply`, or `compute` on plain integers. A proof
knows little of such a function but that equal operands give equal results. Replay computes it in double precision,
which rounds the basic operations correctly, and makes one plausible choice wherever the hardware is undocumented.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

from verif.models.formats import F16 as F16
from verif.models.formats import F32 as F32
from verif.models.formats import Format as Format
from verif.terms import Function, Value, and_, eq, ge, implies, ite, le, lt, ne, not_, or_, signed, truth

Apply = Callable[..., Value]

_WORD = 0xFFFFFFFF
_QUIET_NAN_CLASS = 2
_FUNCTIONS: dict[str, Function] = {}


def compute(function: Function, *arguments: Any) -> int:
    """The `apply` for plain integers."""
    assert function.concrete is not None
    return function.concrete(*arguments)


def _function(name: str, high: int, concrete: Callable[..., int], commutative: bool = False) -> Function:
    """Terms tell functions apart by identity, so there is one for each name."""
    return _FUNCTIONS.get(name) or _FUNCTIONS.setdefault(name, Function(name, 0, high, concrete, commutative))


def _rounded(name: str, result: Format, sources: tuple[Format, ...], exact: Callable[..., float]) -> Function:
    @functools.lru_cache(maxsize=4096)  # a long input to a replay repeats its values
    def concrete(*operands: int) -> int:
        return result.encode(exact(*map(Format.decode, sources, operands)))

    return _function(name, (1 << result.width) - 1, concrete, commutative=exact in (operator.add, operator.mul))


def _operation(name: str, exact: Callable[..., float], law: Callable[..., Value] | None = None) -> Callable[..., Value]:
    """`operation(apply, format, *operands)`, whose operands and result all have one format.

    `law(format, result, *operands)` is something more that a proof knows of it.
    """

    @functools.cache
    def function(form: Format, count: int) -> Function:
        made = _rounded(form.name + name, form, (form,) * count, exact)
        if law is not None:
            made.axiom = lambda *operands: law(form, made(*operands), *operands)
        return made

    return lambda apply, form, *operands: apply(function(form, len(operands)), *operands)


def _mixed(name: str, result: Format, sources: tuple[Format, ...], exact: Callable[..., float]) -> Callable[..., Value]:
    """`operation(apply, *operands)`, whose formats are fixed."""
    function = _rounded(name, result, sources, exact)
    return lambda apply, *operands: apply(function, *operands)


def _numpy(name: str) -> Callable[..., float]:
    """For what Python's own arithmetic answers with an exception, such as a division by zero."""

    def exact(*operands: float) -> float:
        import numpy

        with numpy.errstate(all="ignore"):
            return float(getattr(numpy, name)(*operands))

    return exact


def _zero_subtracts_exactly(form: Format, result: Value, x: Value, y: Value) -> Value:
    return and_(
        implies(and_(eq(y, 0), or_(eq(x, 0), form.is_normal(x))), eq(result, x)),
        implies(and_(eq(x, 0), form.is_normal(y)), eq(result, form.negated(y))),
    )


_divide, _sqrt, _exp = _numpy("divide"), _numpy("sqrt"), _numpy("exp")

# Arithmetic: add(apply, F16, x, y), tanh(apply, F32, x).
add = _operation("add", operator.add)
sub = _operation("sub", operator.sub, _zero_subtracts_exactly)
mul = _operation("mul", operator.mul)
div = _operation("div", _divide)
sqrt = _operation("sqrt", _sqrt)
reciprocal = _operation("oox", lambda x: _divide(1.0, x))
reciprocal_sqrt = _operation("oorx", lambda x: _divide(1.0, _sqrt(x)))
exp2 = _operation("exp2", _numpy("exp2"))
ln = _operation("ln", _numpy("log"))
log2 = _operation("log2", _numpy("log2"))
tanh = _operation("tanh", math.tanh)
_sigmoid = _operation("sigm", lambda x: 1 / (1 + _exp(-x)))
_exponential = _operation("exp", _exp)


def exp(apply: Apply, form: Format, x: Value) -> Value:
    """Exact at zero, which is how codelets make a 1.0."""
    return ite(eq(x, 0), form.one, _exponential(apply, form, x))


def sigmoid(apply: Apply, form: Format, x: Value) -> Value:
    """Exact at zero, which is how codelets make a 0.5."""
    return ite(eq(x, 0), form.one - form.least_normal, _sigmoid(apply, form, x))


def abs_add(apply: Apply, form: Format, x: Value, y: Value) -> Value:
    return add(apply, form, form.magnitude(x), form.magnitude(y))


# Conversions: to_half(apply, x).
to_half = _mixed("f32tof16", F16, (F32,), float)
to_float = _mixed("f16tof32", F32, (F16,), float)

# What accumulators compute, always in single precision: axpy(apply, a, x, y). Whether they round in between is
# undocumented, so none of these is known to equal a sequence of the operations above.
axpy = _mixed("axpy", F32, (F32,) * 3, lambda a, x, y: a * x + y)
mix = _mixed("mix", F32, (F16,) * 4, lambda a, x, b, y: a * x + b * y)
accumulate = _mixed("acc", F32, (F32, F32), lambda total, x: total + x)
accumulate_square = _mixed("sqacc", F32, (F32, F32), lambda total, x: total + x * x)
mac = _mixed("mac", F32, (F32,) * 3, lambda total, x, y: total + x * y)
cmac = _mixed("cmac", F32, (F32, *(F16,) * 4), lambda total, x0, y0, x1, y1: total + (x0 * y0 + x1 * y1))
pair_sum = _mixed("sum", F32, (F16, F16), lambda x0, x1: x0 + x1)


def _nearest_away(x: float) -> float:
    return math.copysign(_numpy("floor")(abs(x) + 0.5), x)


ROUNDINGS = (_numpy("rint"), _numpy("ceil"), _numpy("floor"), _numpy("trunc"), _nearest_away)


def to_integral(apply: Apply, x: Value, rounding: int) -> Value:
    """`rounding` indexes `ROUNDINGS`."""
    return apply(_rounded(f"f32int{rounding}", F32, (F32,), ROUNDINGS[rounding]), x)


def from_integer(apply: Apply, x: Value, is_signed: bool) -> Value:
    def concrete(word: Any) -> int:
        number: Any = signed(word, 32) if is_signed else word
        return F32.encode(float(number))

    return apply(_function("f32fromi32" if is_signed else "f32fromui32", _WORD, concrete), x)


def to_integer(apply: Apply, x: Value, is_signed: bool) -> Value:
    def concrete(word: int) -> int:
        number, low = F32.decode(word), -(1 << 31) if is_signed else 0
        return 0 if math.isnan(number) else round(min(max(number, low), low + _WORD)) & _WORD

    return apply(_function("f32toi32" if is_signed else "f32toui32", _WORD, concrete), x)


# Comparisons give 1 or 0. They are exact, except that any single-precision subnormal may count as zero.
_FLUSHED = _function("f32flushed", 1, lambda x: 1)


def _ranked(apply: Apply, form: Format, relation: Callable[[Value, Value], Value], x: Value, y: Value) -> Value:
    def rank(z: Value) -> Value:
        return ite(and_(form.may_flush(z), apply(_FLUSHED, z)), 0, form.rank(z)) if form.flushes else form.rank(z)

    return and_(not_(form.is_nan(x)), not_(form.is_nan(y)), relation(rank(x), rank(y)))


@functools.cache
def _comparison(form: Format, relation: Callable[[Value, Value], Value]) -> Function:
    """A function with a law, so that two comparisons of equal operands agree without a look at their bits."""
    made = _function(form.name + relation.__name__, 1, lambda x, y: int(_ranked(compute, form, relation, x, y) == 1))
    made.axiom = lambda x, y: eq(made(x, y), _ranked(Function.__call__, form, relation, x, y))
    return made


def comparisons(form: Format) -> list[Function]:
    return [_comparison(form, relation) for relation in (eq, lt, le)]


def _compared(apply: Apply, form: Format, x: Value, y: Value, relation: Callable[[Value, Value], Value]) -> Value:
    if isinstance(x, int) or isinstance(y, int):
        return _ranked(apply, form, relation, x, y)
    return truth(apply(_comparison(form, relation), x, y))


def equal(apply: Apply, form: Format, x: Value, y: Value) -> Value:
    return _compared(apply, form, x, y, eq)


def not_equal(apply: Apply, form: Format, x: Value, y: Value) -> Value:
    return not_(equal(apply, form, x, y))


def less(apply: Apply, form: Format, x: Value, y: Value) -> Value:
    return _compared(apply, form, x, y, lt)


def less_equal(apply: Apply, form: Format, x: Value, y: Value) -> Value:
    return _compared(apply, form, x, y, le)


def greater(apply: Apply, form: Format, x: Value, y: Value) -> Value:
    return less(apply, form, y, x)


def greater_equal(apply: Apply, form: Format, x: Value, y: Value) -> Value:
    return less_equal(apply, form, y, x)


# Selections are exact, except for signalling NaNs, two NaNs, two different zeros and single-precision subnormals.
def _selector(pick: Callable[..., float]) -> Callable[..., float]:
    def exact(*operands: float) -> float:
        numbers = [number for number in operands if not math.isnan(number)]
        return pick(numbers, key=lambda number: (number, math.copysign(1, number)), default=math.nan)

    return exact


_least, _greatest = _selector(min), _selector(max)
_murky_clamp = _operation("clamp", lambda x, low, high: _least(_greatest(x, low), high))


def _tied(form: Format, x: Value, y: Value) -> Value:
    return and_(form.may_be_zero(x), form.may_be_zero(y), ne(x, y))


def _selects(prefers: Callable[[Value, Value], Value], form: Format, result: Value, x: Value, y: Value) -> Value:
    """As a law of a function, so that two selections from equal operands are equal without a look at their bits."""
    chosen = ite(or_(form.is_nan(y), and_(not_(form.is_nan(x)), prefers(form.rank(x), form.rank(y)))), x, y)
    odd_nan = or_(form.is_signalling_nan(x), form.is_signalling_nan(y), and_(form.is_nan(x), form.is_nan(y)))
    return or_(odd_nan, _tied(form, x, y), form.may_flush(chosen), eq(result, chosen))


minimum = _operation("min", _least, functools.partial(_selects, le))
maximum = _operation("max", _greatest, functools.partial(_selects, ge))


def abs_maximum(apply: Apply, form: Format, x: Value, y: Value) -> Value:
    return maximum(apply, form, form.magnitude(x), form.magnitude(y))


def clamp(apply: Apply, form: Format, x: Value, low: Value, high: Value) -> Value:
    """Also undocumented for any NaN, and for limits in the wrong order."""
    result = ite(lt(form.rank(x), form.rank(low)), low, ite(lt(form.rank(high), form.rank(x)), high, x))
    murky = or_(
        *map(form.is_nan, (x, low, high)),
        *(_tied(form, one, other) for one, other in ((x, low), (x, high), (low, high))),
        lt(form.rank(high), form.rank(low)),
        form.may_flush(result),
    )
    return ite(murky, _murky_clamp(apply, form, x, low, high), result)


def classify(apply: Apply, form: Format, x: Value) -> Value:
    """A byte: 2 for a quiet NaN, and an undocumented other number for anything else."""

    def concrete(word: int) -> int:  # the classes of IEEE 754 in order, less the quiet NaN's
        size = sum(word % form.sign >= least for least in (1, form.least_normal, form.infinity))
        return 1 if word % form.sign > form.infinity else 5 - size if word & form.sign else 6 + size

    other = apply(_function(form.name + "class", 254, concrete), x)
    return ite(form.is_quiet_nan(x), _QUIET_NAN_CLASS, other + ge(other, _QUIET_NAN_CLASS))
