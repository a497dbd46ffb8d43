"""One spec function serves proofs and concrete runs. Both must compute what NumPy does, under C's rules for types."""

import operator

import numpy as np
import pytest

from verif import spec as language
from verif.models import floats
from verif.models.target import IPU2
from verif.spec import (
    Bool,
    Char,
    Float,
    Half,
    Input,
    Int,
    LongLong,
    Short,
    Span,
    UChar,
    UInt,
    ULongLong,
    UShort,
    registry,
)
from verif.spec.scenario import Scenario
from verif.terms import evaluator

DTYPES = {
    Bool: np.bool_, Char: np.int8, UChar: np.uint8, Short: np.int16, UShort: np.uint16, Int: np.int32, UInt: np.uint32,
    LongLong: np.int64, ULongLong: np.uint64, Half: np.float16, Float: np.float32,
}  # fmt: skip
INTEGERS = [kind for kind in DTYPES if kind.kind != "float"]
# Operands, and the type in which C's usual arithmetic conversions make them meet.
MEETINGS = [
    (Bool, Bool, Int), (Char, Char, Int), (UChar, UChar, Int), (Char, UShort, Int), (Short, Int, Int), (Int, Int, Int),
    (Char, UInt, UInt), (Int, UInt, UInt), (UInt, UInt, UInt), (UInt, LongLong, LongLong), (LongLong, Int, LongLong),
    (Int, ULongLong, ULongLong), (LongLong, ULongLong, ULongLong),
]  # fmt: skip
ARITHMETIC = [operator.add, operator.sub, operator.mul]
BITWISE = [operator.and_, operator.or_, operator.xor]
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
EXTREMES = [(language.minimum, np.fmin), (language.maximum, np.fmax)]


@pytest.fixture(autouse=True)
def _overflow_is_meant():
    with np.errstate(all="ignore"):
        yield


def samples(kind):
    if kind.kind == "float":
        return np.array([0.0, -0.0, 1, -1.5, 0.1, 3, 100.25, -7], DTYPES[kind])
    low, high = kind.limits
    values = {low, low + 1, -7, -1, 0, 1, 3, high // 3, high // 2 + 1, high}
    return np.array(sorted(value for value in values if low <= value <= high), DTYPES[kind])


def pairs(a, b):
    return [grid.ravel() for grid in np.meshgrid(samples(a), samples(b))]


def kind_of(array):
    return next(kind for kind, dtype in DTYPES.items() if array.dtype == dtype)


def agrees(expression, expected, x, y=None):
    """The expression has the type and the bits of `expected`, in a concrete run and in a symbolic one."""
    y = x if y is None else y
    made = []

    def body(a=Input(kind_of(x), Span), b=Input(kind_of(y), like="a")):
        value = expression(a, b)
        made.append((value.type, value.count, value.reader()))

    language.vertex("symbol", "source.S", bounds={"size": (0, 1000)})(body)
    spec = registry.declared.pop()
    tables = {"bound size": {(): len(x)}}
    for name, array in (("a", x), ("b", y)):
        cells = np.ascontiguousarray(array).view(f"u{min(array.itemsize, 4)}").tolist()
        tables[name] = {(index,): cell for index, cell in enumerate(cells)}

    Scenario(spec, {"size": (0, 1000)}, IPU2, lambda function, place: tables.get(function.name, {}).get(place, 0)).run()
    symbolic = Scenario(spec, {"size": (0, 1000)}, IPU2).run()
    value_of = evaluator({symbolic.unknowns[name]: table for name, table in tables.items()})
    wanted = (expected.view(f"u{expected.itemsize}") if expected.dtype.kind == "f" else expected).tolist()
    assert len(made) == 2
    for kind, count, read in made:
        assert kind == (None if expected.dtype == object else kind_of(expected))
        assert [value_of(read(index)) for index in range(value_of(count))] == wanted


@pytest.mark.parametrize(("a", "b", "meeting"), MEETINGS, ids=str)
def test_integers_are_promoted_and_wrap(a, b, meeting):
    x, y = pairs(a, b)
    wide = x.astype(DTYPES[meeting]), y.astype(DTYPES[meeting])
    for operation in ARITHMETIC + COMPARISONS:
        agrees(operation, operation(*wide), x, y)
    kept = (x, y) if a == b else wide  # these cannot leave their operands' type, so they keep it
    for ours, theirs in EXTREMES + [(each, each) for each in BITWISE]:
        agrees(ours, theirs(*kept), x, y)
    agrees(lambda p, q: language.where(p < 2, p, q), np.where(x.astype(object) < 2, *kept), x, y)


@pytest.mark.parametrize(("a", "b", "meeting"), MEETINGS, ids=str)
def test_division_rounds_down_as_in_numpy(a, b, meeting):
    x, y = pairs(a, b)
    x, y = x[y != 0], y[y != 0]
    for operation in (operator.floordiv, operator.mod):
        agrees(operation, operation(x.astype(DTYPES[meeting]), y.astype(DTYPES[meeting])), x, y)


@pytest.mark.parametrize("kind", INTEGERS, ids=str)
def test_unary_operators_shifts_and_python_numbers(kind):
    x = samples(kind)
    wide = x.astype(np.int32) if kind.size < 4 else x
    agrees(lambda a, _: -a, -wide, x)
    agrees(lambda a, _: abs(a), abs(wide), x)
    agrees(lambda a, _: ~a, ~x if kind == Bool else ~wide, x)
    for operation in ARITHMETIC + BITWISE + [operator.floordiv, operator.mod]:
        agrees(lambda a, _, operation=operation: operation(a, 100), operation(wide, 100), x)
        agrees(lambda a, _, operation=operation: operation(100, a), operation(100, wide[x != 0]), x[x != 0])
    for operation in COMPARISONS:
        agrees(lambda a, _, operation=operation: operation(a, -1), operation(x.astype(object), -1), x)
    for count in (0, 1, 7, 31):
        counts = np.full(len(x), count, np.uint64)  # a count's type does not matter
        for operation in (operator.lshift, operator.rshift):
            agrees(operation, operation(wide, count), x, counts)
            agrees(lambda a, _, operation=operation, count=count: operation(a, count), operation(wide, count), x)


def test_a_python_number_shifted_by_an_array():
    counts = np.array([0, 1, 5, 30], np.int32)
    agrees(lambda a, _: (1 << a).astype(Int), 1 << counts, counts)
    agrees(lambda a, _: (-1000 >> a).astype(Int), -1000 >> counts, counts)


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts_and_views(source):
    x = samples(source)
    for target, dtype in DTYPES.items():
        involves_float = "float" in (source.kind, target.kind)
        if involves_float and 8 in (source.size, target.size):
            continue
        defined = x[x >= 0] if source.kind == "float" and target.kind == "unsigned" else x
        defined = defined[abs(defined.astype(float)) < 65504] if target == Half else defined
        agrees(lambda a, _, target=target: a.astype(target), defined.astype(dtype), defined)
        if source.size == target.size and target != Bool:
            agrees(lambda a, _, target=target: a.view(target), x.view(dtype), x)


@pytest.mark.parametrize("kind", [Int, ULongLong], ids=str)
def test_plain_integers_never_wrap(kind):
    x, y = pairs(kind, kind)
    for operation in ARITHMETIC + BITWISE:
        exact = operation(x.astype(object), y.astype(object))
        agrees(lambda a, b, operation=operation: operation(a.astype(None), b.astype(None)), exact, x, y)


@pytest.mark.parametrize("kind", [Half, Float], ids=str)
def test_floats(kind):
    x, y = pairs(kind, kind)
    for operation in ARITHMETIC:
        agrees(operation, operation(x, y), x, y)
        agrees(lambda a, _, operation=operation: operation(2.5, a), operation(x.dtype.type(2.5), x), x)
    agrees(operator.truediv, x[y != 0] / y[y != 0], x[y != 0], y[y != 0])
    agrees(lambda _, b: 1 / b, 1 / y[y != 0], y[y != 0])
    agrees(lambda a, _: -a, -x, x)
    agrees(lambda a, _: abs(a), abs(x), x)
    agrees(
        lambda a, _: language.apply(lambda how, v: floats.sqrt(how, kind.format, v), kind, abs(a)), np.sqrt(abs(x)), x
    )
    x[::5] = np.nan
    for operation in COMPARISONS:
        agrees(operation, operation(x, y), x, y)
    for ours, theirs in EXTREMES:
        agrees(ours, theirs(x[x != y], y[x != y]), x[x != y], y[x != y])


def test_indexing():
    x = np.arange(12, dtype=np.int32) * 7 - 20
    order = (np.arange(12, dtype=np.uint32) * 5) % 12
    for expression in (
        lambda a, _: a[2:],
        lambda a, _: a[:-3],
        lambda a, _: a[1:10:4],
        lambda a, _: (a + 1)[1::2][1:],
        lambda a, _: a[a.size // 2 :] * a[-1] + a[3],
        lambda a, b: a[b],
        lambda a, _: a.reshape(3, 4).transpose().flat,
        lambda a, _: a.reshape(2, 3, 2).transpose(1, 2, 0).flat,
    ):
        agrees(expression, np.array(expression(x, order)), x, order)
    agrees(lambda a, _: a * language.arange(a.size), x * np.arange(12, dtype=np.int32), x)
