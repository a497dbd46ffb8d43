"""Each guard of the language gives a clear error, at the line of the user's file that is marked `# here`."""

from textwrap import dedent, indent

import pytest

from verif.prove.catalog import Catalog
from verif.prove.prover import prove
from verif.result import Options

PARAMETERS = (
    "out=Output(Int, Span), a=Input(Int, Span, 'other'), k=Field(Int), x=Field(Float), "
    "rows=Nested(InOut(Int, Span)), more=Nested(Input(Int, Span), rows='other'), "
    "m=InOut(Int, shape=('size', 'other')), cube=Input(Int, shape=(2, 'size', 'other'))"
)
BOUNDS = "{'size': (1, 100), 'other': (1, 100), 'rows': (1, 100)}"


@pytest.fixture
def error_in(tmp_path):
    def check(text, message):
        text = f"from verif.spec import *\n{dedent(text)}\n"
        path = tmp_path / "user.py"
        path.write_text(text)
        (tmp_path / "code.S").write_text(".worker\n.globl start\nstart:\n    exitz $mzero\n")
        catalog = Catalog([str(path)])
        (problem,) = catalog.broken.values() or [prove(catalog.own["spec"], Options(root=str(tmp_path)))]
        assert getattr(problem, "verdict", "error") == "error"
        assert message in problem.message
        assert problem.location.path == str(path)
        assert text.splitlines()[problem.location.line - 1].endswith("# here")

    return check


BODIES = [
    ("if k > 0:  # here\n    pass", "Python cannot branch"),
    ("min(k, 3)  # here", "Python cannot branch"),
    ("range(k)  # here", "not a Python int"),
    ("len(a)  # here", "no Python length"),
    ("list(a)  # here", "no Python length"),
    ("undefined  # here", "NameError"),
    ("k + 'one'  # here", "cannot compute with 'one'"),
    ("k + x  # here", "cannot mix int and float"),
    ("x % x  # here", "has no operation"),
    ("k / k  # here", "has no operation"),
    ("k.view(Half)  # here", "cannot view int as half"),
    ("x.astype(None)  # here", "cannot convert float"),
    ("a[x]  # here", "expected one integer"),
    ("a[::-1]  # here", "the step of a slice"),
    ("a[1]  # here", "may lie outside its array"),
    ("a[: a.size + 1]  # here", "may lie outside its array"),
    ("a[a]  # here", "may lie outside its array"),
    ("rows[1]  # here", "no such row"),
    ("out[:] = a  # here", "may differ in length"),
    ("a.reshape(2, 3)  # here", "may differ in length"),
    ("a[:1].reshape(1, 1).transpose(0, 0)  # here", "each of the axes"),
    ("a[0] = 1  # here", "is an input"),
    ("(a + 1)[0] = 1  # here", "only outputs"),
    ("out[0] = x  # here", "convert it with .astype()"),
    ("Struct(id=UShort).at(a, 0)  # here", "cannot be read from an array of int"),
    ("require(k)  # here", "expected a condition"),
    ("require(a[1:] > a[:-1])  # here", "only elements at the same index"),
    ("out[:] = unspecified\nrequire(out[0] == 5)  # here", "what the code leaves in `out`"),
    ("out[:] = any_of(1, 2)\nrequire(out == 1)  # here", "what the code leaves in `out`"),
    ("out[:] = unspecified\nbounded(out[0], 'size')  # here", "what the code leaves in `out`"),
    ("bounded(k, 'nothing')  # here", "not among its bounds"),
    ("list(each(k))  # here", "limited to 256"),
    ("with when(k > 0):\n    n = k + 1\nout[0] = n  # here", "use a Variable"),
    ("with when(k > 0):\n    b = out + 1\nout[:] = b  # here", "that has ended"),
    ("out[0] = sum(k for _ in rows)  # here", "that has ended"),
    ("for row in rows:\n    out[0] = 1  # here", "only to the row that it is at"),
    ("for row in rows:\n    row[:] = rows[0][0]  # here", "only at the row that it is at"),
    ("v = Variable(0)\nfor row in rows:\n    v.value += 1  # here", "cannot change a Variable"),
    ("for row in rows:\n    for other in more:  # here\n        pass", "cannot be nested"),
    ("for row, other in zip(rows, more):  # here\n    pass", "equal numbers of rows"),
    ("m[1]  # here", "may lie outside its array"),
    ("m[0, a.size]  # here", "may lie outside its array"),
    ("m[-1]  # here", "may lie outside its array"),
    ("cube[2, 0]  # here", "may lie outside its array"),
    ("m[0, 0, 0]  # here", "has 2 axes"),
    ("m[1:]  # here", "takes a number or `:`"),
    ("m + out  # here", "may differ in length"),
    ("m + a[:, None]  # here", "may differ in length"),
    ("m[:] = m.transpose()  # here", "may differ in length"),
    ("m[0] = out  # here", "may differ in length"),
    ("m[:] = cube  # here", "with 3 axes cannot stand for one with 2"),
    ("m[:, 0] = 1  # here", "or to a part of one line"),
    ("m[0] = m  # here", "cannot assign a matrix to a vector"),
    ("cube[:] = 0  # here", "is an input"),
    ("(m + 1)[0] = 1  # here", "only outputs"),
    ("require(m > 0)  # here", "one axis at most"),
]
WHOLE_BODIES = [
    ("for n in each(3):\n    break", "cannot leave a loop early"),
    ("for row in rows:\n    return", "cannot leave a loop early"),
    ("numbers = iter(range(9))\nfor row in rows:\n    row[:] = next(numbers)", "depend on their order"),
    ("return k", "returns 1 values for 0 results"),
    ("require((k > 0) & (k < 0))", "no input within the bounds"),
    ("require(rows.size < 100)", "no input with rows=100 meets"),
]


def with_body(body, mark=""):
    head = f"@vertex('start', 'code.S', bounds={BOUNDS}){mark}\ndef spec({PARAMETERS}):\n"
    return head + indent(f"out[:] = 0\nrows[0][:] = 0\nm[:] = 0\n{body}", "    ")


@pytest.mark.parametrize(("body", "message"), BODIES)
def test_a_misused_statement_is_named(error_in, body, message):
    error_in(with_body(body), message)


@pytest.mark.parametrize(("body", "message"), WHOLE_BODIES)
def test_a_fault_of_the_whole_body_names_the_declaration(error_in, body, message):
    error_in(with_body(body, "  # here"), message)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("k=Field(int)", "expected an element type"),
        ("a=Input(Int, 'span')", "expected a layout"),
        ("a=Input(Int, Span, align=12)", "a power of two"),
        ("a=Input(Int, DeltaN)", "the layout of a list of rows"),
        ("a=Input(Int, size=3, like='b')", "not both"),
        ("a=Nested(Field(Int))", "Nested() takes an Input"),
        ("a=Nested(Input(Int, NoPtr, 3))", "Nested() needs a layout"),
        ("a=Input(Int, shape=(3,))", "two or more axes"),
        ("a=Input(Int, shape='rows')", "two or more axes"),
        ("a=Input(Int, size=3, shape=(3, 3))", "replaces size, like and columns"),
        ("a=WorkList(Float, each=[1])", "integers of up to 32 bits"),
        ("a=WorkList(LongLong, each=[1])", "integers of up to 32 bits"),
        ("a=WorkList(UShort, 1, each=[])", "one or more extents"),
        ("a=WorkList(UShort, each='size')", "one or more extents"),
        ("k=Field(Int, lambda: 1 // 0)", "ZeroDivisionError"),
    ],
)
def test_a_bad_parameter_is_named(error_in, parameters, message):
    error_in(f"@vertex('start', 'code.S')\ndef spec({parameters}):  # here\n    pass", message)


@pytest.mark.parametrize(
    ("options", "parameters", "message"),
    [
        ("entry='thread'", "", "entry must be"),
        ("name='two words'", "", "cannot name a spec"),
        ("bounds={'size': (2, 1)}", "", "the lower first"),
        ("bounds={'size': (1, 2)}", "", "never uses its bound"),
        ("", "k", "say what `k` is"),
        ("", "*, k=Field(Int)", "keyword-only"),
        ("", "a=Input(Int, Span)", "not among its bounds"),
        ("", "a=Input(Int, like='b')", "no parameter is `b`"),
        ("", "a=Input(Int, like='k'), k=Field(Int)", "cannot be like `k`"),
        ("", "j=Field(Int, lambda k: k), k=Field(Int, lambda j: j)", "depends on itself"),
        ("", "out=Output(Int)", "says nothing about `out`"),
        ("bounds={'n': (0, 65536)}", "k=Field(UShort, 'n')", "be 65536, which it cannot hold"),
        ("bounds={'size': (0, 4096)}", "a=Input(Int, ShortSpan)", "be 4096, which it cannot hold"),
        ("bounds={'size': (-1, 1)}", "a=Input(Int, Span)", "be -1, which it cannot hold"),
        ("bounds={'size': (0, 2048)}", "a=Nested(Input(Char, size='size'), DeltaN, 1)", "be 2048, which it cannot"),
        ("bounds={'size': (0, 1 << 20)}", "a=Input(Int, Span)", "fits in a tile"),
        ("bounds={'n': (1, 9)}", "a=Input(Int, shape=('n', 'width'))", "not among its bounds"),
        ("bounds={'n': (1, 1 << 20)}", "a=Input(Int, shape=(2, 'n'))", "fits in a tile"),
        ("bounds={'n': (0, 9)}", "a=Input(Int, shape=(2, lambda n: n - 1))", "which it cannot hold"),
        ("bounds={'n': (0, 256)}", "a=WorkList(UChar, 'n', each=[1], rows=2)", "an entry of `a` be 256"),
        ("bounds={'n': (0, 256)}", "a=WorkList(UChar, each=[1, 'n'], rows=2)", "an entry of `a` be 256"),
    ],
)
def test_a_bad_declaration_is_named(error_in, options, parameters, message):
    error_in(f"@vertex('start', 'code.S', {options})  # here\ndef spec({parameters}):\n    pass", message)


def test_a_statement_outside_a_spec_is_named(error_in):
    error_in("require(True)  # here", "only in the body of a spec")
