"""A spec that says nothing, or that means one thing to a proof and another on numbers, proves nothing."""

import pytest
from twin_runs import proved, refuted, spec_of, twins, verdict

from verif.spec import (
    Field,
    Input,
    Nested,
    OnePtr,
    Output,
    Span,
    UChar,
    UInt,
    any_of,
    arange,
    ensure,
    require,
    unspecified,
    when,
)  # fmt: skip

ONE = "FIELDS $m1; setzi $m0, 1; st32 $m0, $m1, $mzero, 0; exitz $mzero"


def error(spec, code=ONE, **bounds):
    result = verdict(spec, code, **bounds)
    assert result.verdict == "error"
    return result.message


def requiring(condition):
    @spec_of(size=(1, 1000))
    def spec(out=Output(UInt), data=Input(UChar, Span)):
        require(condition(data))
        out[0] = 1

    return spec


@pytest.mark.parametrize(
    "condition",
    [
        lambda data: (data[0] > 5) & (data[0] < 3),
        lambda data: (data > 5) & (data * data < 9),
        lambda data: data.address % 2 == 2,
    ],
    ids=["of a number", "of every element", "of an address"],
)
def test_a_contract_that_no_input_meets(condition):
    assert "meets the spec's contract" in error(requiring(condition))


@pytest.mark.parametrize(
    ("condition", "largest"),
    [(lambda data: data.size < 500, 499), (lambda data: data.astype(None) >= arange(data.size), 256)],
    ids=["plainly", "through a late element"],
)
def test_a_contract_that_cuts_off_the_end_of_a_bound(condition, largest):
    assert proved(requiring(condition), ONE, size=(1, largest)).bounds == {"size": (1, largest)}
    assert "size=1000" in error(requiring(condition))


def test_a_bound_whose_end_fits_no_tile():
    proved(requiring(lambda data: True), ONE, size=(1, 600_000))
    assert "size=700000 fits in a tile" in error(requiring(lambda data: True), size=(1, 700_000))


@pytest.mark.parametrize("apart", [False, True])
def test_inputs_may_overlap_to_fit_unless_the_contract_speaks_of_them(apart):
    @spec_of(size=(1, 400_000))
    def spec(out=Output(UInt), x=Input(UChar, Span), y=Input(UChar, like="x")):
        if apart:
            require((x == 1) & (y == 2))
        out[0] = 1

    if apart:
        assert "size=400000 fits in a tile" in error(spec)
    else:
        assert proved(spec, ONE).bounds == {"size": (1, 400_000)}


def test_an_output_that_the_spec_leaves_out():
    @spec_of()
    def silent(out=Output(UInt)):
        pass

    @spec_of()
    def open_(out=Output(UInt)):
        out[:] = unspecified

    assert "says nothing about `out`" in error(silent)
    assert proved(open_, ONE).scope == "safety"


def test_elements_that_the_spec_leaves_out_must_be_kept():
    @spec_of()
    def first(out=Output(UInt, OnePtr, 2), n=Field(UInt)):
        out[0] = 1
        with when(n > 0):
            out[1] = unspecified

    code = "FIELDS $m1, $m2; setzi $m0, 1; st32 $m0, $m1, $mzero, 0; <<brz $m2, 1f | nop>>; st32 $m0, $m1, $mzero, 1"
    twins(first, f"{code}; 1: exitz $mzero", "wrong-output")


def test_a_spec_that_reads_past_its_own_array():
    @spec_of(size=(1, 9))
    def second(out=Output(UInt), data=Input(UInt, Span)):
        out[0] = data[1] * 0 + 1

    assert "outside its array" in error(second)
    proved(second, ONE, size=(2, 9))


def test_a_condition_on_an_array_holds_only_within_it():
    @spec_of(size=(1, 1000))
    def high_bits(out=Output(UInt), data=Input(UInt, Span)):
        require(data[: data.size - 1] < 16)
        out[0] = 0

    code = """
        FIELDS $m1, $m3, $m2
        zero $m0
        add $m2, $m2, <<-2 | -1>>
        brneg $m2, 1f
        ld32 $m0, $m3, $mzero, $m2
    1:  shr $m0, $m0, 4
        st32 $m0, $m1, $mzero, 0
        exitz $mzero
    """
    twins(high_bits, code, "wrong-output")


def test_a_condition_holds_only_under_its_when():
    @spec_of(size=(1, 1000))
    def high_bits(out=Output(UInt), n=Field(UInt), data=Input(UInt, Span)):
        with when(n > 0):
            require(data < 16)
        out[0] = 0

    code = "FIELDS $m1, $m0, $m3; <<brz $m0, 1f | nop>>; ld32 $m0, $m3, $mzero, 0; shr $m0, $m0, 4"
    twins(high_bits, f"{code}; 1: st32 $m0, $m1, $mzero, 0; exitz $mzero", "wrong-output")


def test_a_postcondition_is_about_what_the_code_leaves():
    @spec_of()
    def differing(out=Output(UInt, OnePtr, 2)):
        out[:] = any_of(0, 1)
        ensure(out[0] != out[1])

    code = "FIELDS $m1; setzi $m0, 1; st32 $m0, $m1, $mzero, 0; st32 <<$mzero | $m0>>, $m1, $mzero, 1; exitz $mzero"
    twins(differing, code, "postcondition")


def test_a_postcondition_on_every_row():
    @spec_of(rows=(1, 100))
    def small(out=Nested(Output(UInt, OnePtr, 1))):
        for row in out:
            row[:] = unspecified
            ensure(row[0] < 100)

    code = """
        FIELDS $m1, $m2
        add $m2, $m2, -1
    1:  ld32step $m3, $mzero, $m1+=, 1
        add $m0, $m2, <<0 | 1>>
        st32 $m0, $m3, $mzero, 0
        brnzdec $m2, 1b
        exitz $mzero
    """
    assert twins(small, code, "postcondition").parameters == {"rows": 100}


def over_rows(body):
    @spec_of(rows=(1, 100))
    def spec(out=Output(UInt), k=Field(UInt), data=Nested(Input(UInt, OnePtr, 1))):
        out[0] = body(k, data)

    return spec


@pytest.mark.parametrize(
    "body",
    [lambda k, data: sum(k for _ in data), lambda k, data: k * len(list(data))],
    ids=["a sum over rows", "a Python count of rows"],
)
def test_a_loop_over_all_rows_is_not_two_passes(body):
    doubled = "FIELDS $m1, $m0; add $m0, $m0, $m0; st32 $m0, $m1, $mzero, 0; exitz $mzero"
    proved(over_rows(lambda k, data: 2 * k), doubled)
    assert verdict(over_rows(body), doubled).verdict in ("error", "refuted")


def numbered(value):
    @spec_of(rows=(1, 100))
    def spec(out=Nested(Output(UInt, OnePtr, 1))):
        for number, row in enumerate(out):
            row[:] = value(number)

    return spec


CLEAR_ROWS = """
    FIELDS $m1, $m2
    REPEAT $m2, 2
    {ld32step $m3, $mzero, $m1+=, 1; fnop}
    {st32 $mzero, $m3, $mzero, 0; fnop}
    exitz $mzero
"""


@pytest.mark.parametrize("late", [1, 2, 50])
def test_rows_that_python_numbers(late):
    result = verdict(numbered(lambda number: int(number >= late)), CLEAR_ROWS)
    assert result.verdict == "error" and "rows.indices()" in result.message


def test_rows_that_the_spec_numbers():
    @spec_of(rows=(1, 100))
    def spec(out=Nested(Output(UInt, OnePtr, 1))):
        for number in out.indices():
            out[number][:] = number == 70

    proved(spec, CLEAR_ROWS, rows=(1, 70))
    assert refuted(spec, CLEAR_ROWS, "wrong-output").parameters == {"rows": 71}
