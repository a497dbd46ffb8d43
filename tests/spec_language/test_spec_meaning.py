"""What specs mean: against NumPy, and on unknowns as on numbers."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verif.models.target import IPU2
from verif.spec import (
    Bool,
    DeltaN,
    Field,
    Half,
    InOut,
    Input,
    Int,
    LongLong,
    Nested,
    Output,
    SChar,
    ShortSpan,
    Span,
    UChar,
    UInt,
    UShort,
    Variable,
    arange,
    codelet,
    during,
    each,
    maximum,
    registry,
    vertex,
    when,
    where,
)
from verif.spec.scenario import Scenario
from verif.terms import evaluator, expand

SIZE = 12
words = st.lists(st.integers(0, 2**32 - 1), min_size=SIZE, max_size=SIZE)


def scenario(body, values=None, **bounds):
    """`values` gives unknowns by name, as a number or a list. With none, the scenario is symbolic."""

    def draw(function, arguments):
        value = values.get(function.name, function.low)
        return value if isinstance(value, int) else value[arguments[-1] % len(value)]

    vertex("start", "code.S", name="spec")(body)
    return Scenario(registry.declared.pop(), bounds, IPU2, None if values is None else draw).run()


def output(body, values, **bounds):
    """What `out` must hold. The run on numbers and the run on unknowns must agree."""
    results = []
    for run in (scenario(body, values, **bounds), scenario(body, None, **bounds)):
        model = {
            run.unknowns[name]: {(): value} if isinstance(value, int) else {(i,): x for i, x in enumerate(value)}
            for name, value in values.items()
        }
        with run.running():
            read = run.arguments["out"].reader()
            results.append([evaluator(model)(expand(read(index))) for index in range(SIZE)])
    assert results[0] == results[1]
    return results[0]


@pytest.mark.parametrize(
    "expression",
    [
        "a + b", "a - b", "a * b", "-a", "~a", "a & b | 5", "a ^ b", "a >> 3", "a << 31", "a // 7", "a % 7", "a < b",
        "abs(a)", "maximum(a, b)", "where(a == b, a, b + 1)", "a[arange(12) * 5 % 12]",
        "a.reshape(3, 4).transpose().flat", "a.reshape(2, 3, 2).transpose(1, 2, 0).flat",
    ],
)  # fmt: skip
@pytest.mark.parametrize(("T", "dtype"), [(Int, np.int32), (UInt, np.uint32)])
def test_expressions_mean_what_they_do_in_numpy(expression, T, dtype):
    random = np.random.default_rng(0)
    x, y = (np.append(random.integers(0, 2**32, SIZE - 3), [0, 2**31, 2**32 - 1]) for _ in range(2))

    def body(a=Input(T, size=SIZE), b=Input(T, size=SIZE), out=Output(T, size=SIZE)):
        out[:] = eval(expression, {"a": a, "b": b, "maximum": maximum, "where": where, "arange": arange})

    expected = eval(expression, {**vars(np), "abs": abs, "a": x.astype(dtype), "b": y.astype(dtype)})
    assert output(body, {"a": x.tolist(), "b": y.tolist()}) == [int(value) for value in expected]


@pytest.mark.parametrize(
    "expression",
    [
        "m + v", "m * u[:, None]", "u[:, None] - v[None, :]", "m + m[1]", "m - m[:, 2][:, None]", "cube[1] + m[2, 3]",
        "cube.transpose(1, 2, 0)[:, :, 1]", "(cube * v)[0]", "(cube + u[None, :, None])[1]", "cube[1, 2]", "m[0, 1]",
        "m.transpose().transpose(1, 0)", "where(m < v, m, u[:, None])",
    ],
)  # fmt: skip
@pytest.mark.parametrize("by_lines", [False, True])
def test_matrices_broadcast_as_in_numpy(expression, by_lines):
    random = np.random.default_rng(0)
    shapes = {"m": (3, 4), "cube": (2, 3, 4), "u": (3,), "v": (4,)}
    arrays = {name: random.integers(0, 2**32, shape, np.uint32) for name, shape in shapes.items()}

    @vertex("start", "code.S")
    def body(
        m=Input(UInt, shape=("lines", "size")),
        cube=Input(UInt, shape=(2, "lines", "size")),
        u=Input(UInt, size="lines"),
        v=Input(UInt, size="size"),
        out=Output(UInt, shape=("lines", "size")),
    ):
        out[:] = eval(expression, {"m": m, "cube": cube, "u": u, "v": v, "where": where})

    run = Scenario.for_proof(registry.declared.pop(), {"lines": (3, 9), "size": (4, 9)}, IPU2, by_lines)
    model = {run.unknowns["bound lines"]: {(): 3}, run.unknowns["bound size"]: {(): 4}}
    for name, array in arrays.items():
        model[run.unknowns[name]] = {at: int(x) for at, x in np.ndenumerate(array if by_lines else array.ravel())}
    with run.running():
        read = run.arguments["out"].reader()
        found = [[evaluator(model)(expand(read((line, column)))) for column in range(4)] for line in range(3)]
    assert found == np.broadcast_to(eval(expression, {**arrays, "where": np.where}), (3, 4)).tolist()


def test_small_types_are_promoted_and_sizes_never_wrap():
    def body(u=Field(UChar), s=Field(SChar), big=Field(UInt), out=Output(Int, size=SIZE)):
        out[:] = 0
        for place, value in enumerate([u + u, s * 2, (u + u).astype(UChar), s < big, s.astype(None) < big]):
            out[place] = value
        out[5], out[6] = (big + big) >> 31, (big.astype(None) * 2) >> 31

    assert output(body, {"u": 200, "s": 0xFF, "big": 2**31})[:7] == [400, -2, 144, 0, 1, 0, 2]


@given(words)
def test_slices_are_views_and_expressions_are_copies(data):
    def steps(out):
        view, copy = out[2:6], out[2:6] + 0
        out[::3] = 7
        out[6:10] = view
        out[-4:] = out[-4:] + copy
        out[1:] = out[:-1]

    expected = np.array(data, np.uint32)
    steps(expected)
    assert output(lambda out=InOut(UInt, size=SIZE): steps(out), {"out": data}) == expected.tolist()


@given(st.lists(st.integers(0, 3), min_size=4, max_size=4))
def test_loops_and_conditions_mean_what_they_do_in_python(data):
    def body(a=Input(UInt, size=5), out=Output(UInt, size=SIZE)):
        out[:] = 0
        total, at = Variable(0), Variable(0)
        for i in during(lambda: a[at.value] != 0, "steps"):
            for _ in each(a[i], "count"):
                total.value += 1
            with when(a[i] % 2 == 1):
                out[i] = total.value
            at.value += 1

    expected, data = [0] * SIZE, [*data, 0]
    for i in range(data.index(0)):
        expected[i] = sum(data[: i + 1]) * (data[i] % 2)
    assert output(body, {"a": data}, steps=(0, 4), count=(0, 3)) == expected


def contents(buffer):
    return [buffer.content(0, index) for index in range(buffer.length(0))]


def test_the_vertex_state_is_laid_out_as_in_c():
    def body(
        flag=Field(Bool), a=Input(Half, Span, 3), n=Field(UShort, lambda a: a.size - 4), b=Input(Int, ShortSpan, 5),
        wide=Field(LongLong),
    ):  # fmt: skip
        pass

    values = {"flag": 1, "a address": 0x50002 // 2, "b address": 0x60004 // 4, "wide": [7, 9], "padding": 0}
    expected = struct.pack("<?3xIIH2xI4xII", True, 0x50002, 3, 0xFFFF, 0x60004 | 5 << 20, 7, 9)
    assert struct.pack("<8I", *contents(scenario(body, values).state)) == expected


def test_a_vector_list_counts_from_its_base_in_elements():
    values = {"a base": 0x14000, "a address": [0x14002, 0x14010], "a size": [3, 8191], "a table address": 0x18000}
    run = scenario(lambda a=Nested(Input(Int, size="size"), DeltaN, 2): None, values, size=(0, 8191))
    assert contents(run.state) == [0x50000, 0x60000 | 2 << 24]
    assert contents(next(each for each in run.buffers if each.role == "table")) == [2 | 3 << 19, 16 | 8191 << 19]


def test_symbols_are_mangled_as_poplar_does():
    assert codelet("ns::Plain") == "__runCodelet_ns__Plain"
    assert (
        codelet("ns::Op", "ns::Kind::ADD", UInt, False, 4) == "__runCodelet_ns__Op___ns__Kind__ADD_unsigned_int_false_4"
    )
