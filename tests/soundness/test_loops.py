"""A summary stands for every pass of a loop, and for no pass that does not happen."""

import pytest
from twin_runs import changed, line, proved, refuted, right, spec_of, twins, verdict, wrong

from verif.spec import (
    Field,
    InOut,
    Input,
    Nested,
    OnePtr,
    Output,
    Span,
    UInt,
    arange,
    each,
    require,
    unspecified,
    where,
)


@spec_of(size=(0, 65535))
def fill(value=Field(UInt), out=Output(UInt, Span)):
    out[:] = value


@spec_of(size=(0, 65535))
def copy(out=Output(UInt, Span), source=Input(UInt, like="out")):
    out[:] = source


@spec_of(rows=(1, 4095), size=(0, 1000))
def fill_rows(value=Field(UInt), out=Nested(Output(UInt, Span))):
    for row in out:
        row[:] = value


def counted(body):
    """A loop of $m2 passes."""
    return f"bri 8f\n7: {body}\n8: brnzdec $m2, 7b\n"


def test_a_bug_in_pass_50001_only():
    code = """
        FIELDS $m0, $m1, $m2
        setzi $m3, 0
        REPEAT $m2, 4
        {cmpeq $m4, $m3, <<65535 | 50000>>; fnop}
        {add $m4, $m4, $m0; fnop}
        {st32step $m4, $mzero, $m1+=, 1; fnop}
        {add $m3, $m3, 1; fnop}
        exitz $mzero
    """
    assert twins(fill, code, "wrong-output", at="st32step").parameters == {"size": 50001}


def test_a_bug_at_one_size_only():
    code = f"""
        FIELDS $m0, $m1, $m2
        cmpeq $m3, $m2, 31337
        <<nop | sub $m2, $m2, $m3>>
        {counted("st32step $m0, $mzero, $m1+=, 1")}
        exitz $mzero
    """
    assert twins(fill, code, "wrong-output").parameters == {"size": 31337}


def test_a_bug_for_one_value_only():
    body = """
        ld32step $m0, $mzero, $m3+=, 1
        cmpeq $m4, $m0, $m5
        <<nop | add $m0, $m0, $m4>>
        st32step $m0, $mzero, $m1+=, 1
    """
    found = twins(copy, f"FIELDS $m1, $m2, $m3; ldconst $m5, 0xDEADBEEF; {counted(body)} exitz $mzero", "wrong-output")
    assert [region.content for region in found.case.regions if region.name == "source"] == [b"\xef\xbe\xad\xde"]


def rows(between, count="nop"):
    return f"""
        FIELDS $m0, $m5, $m6
        {count}
        setzi $m7, 0
    1:  ld32step $m1, $mzero, $m5+=, 1
        ld32step $m2, $mzero, $m5+=, 1
        {between}
        REPEAT $m2
        {{st32step $m0, $mzero, $m1+=, 1; fnop}}
    2:  add $m7, $m7, 1
        cmpult $m3, $m7, $m6
        brnz $m3, 1b
        exitz $mzero
    """


def test_a_bug_in_the_third_row_only():
    code = rows("cmpeq $m3, $m7, <<4095 | 2>>; brnz $m3, 2f")
    assert twins(fill_rows, code, "wrong-output").parameters == {"rows": 3, "size": 1}


def test_rows_past_a_limit_are_left_out():
    code = rows("", "min $m6, $m6, <<4095 | 100>>")
    assert twins(fill_rows, code, "wrong-output").parameters == {"rows": 101, "size": 1}


def test_each_row_has_a_size_of_its_own():
    code = rows("<<nop | ld32 $m2, $m8, $mzero, 1>>", "mov $m8, $m5")
    proved(fill_rows, right(code))
    assert verdict(fill_rows, wrong(code)).counterexample.parameters == {"rows": 2, "size": 1}


def test_a_value_that_one_row_leaves_for_the_next():
    code = rows("<<nop | movnz $m0, $m8, $mzero>>; cmpeq $m8, $m2, 17", "setzi $m8, 0")
    assert twins(fill_rows, code, "wrong-output").parameters == {"rows": 2, "size": 17}


def test_a_loop_that_runs_once_for_no_elements():
    code = """
        FIELDS $m0, $m1, $m2
        <<brz $m2, 2f | nop>>
        add $m2, $m2, -1
    1:  st32step $m0, $mzero, $m1+=, 1
        brnzdec $m2, 1b
    2:  exitz $mzero
    """
    assert twins(fill, code, "stray-write", at="st32step").parameters == {"size": 0}


def test_a_loop_leaves_early_on_one_value():
    body = "ld32step $m0, $mzero, $m3+=, 1; st32step $m0, $mzero, $m1+=, 1; <<nop | brz $m0, 9f>>"
    code = f"FIELDS $m1, $m2, $m3; {counted(body)} 9: exitz $mzero"
    assert twins(copy, code, "wrong-output").parameters == {"size": 2}


def test_a_store_that_some_passes_skip():
    body = "ld32step $m0, $mzero, $m3+=, 1; <<nop | brneg $m0, 1f>>; st32 $m0, $m1, $mzero, 0; 1: add $m1, $m1, 4"
    twins(copy, f"FIELDS $m1, $m2, $m3; {counted(body)} exitz $mzero", "wrong-output")


def test_an_index_that_wraps_after_more_passes_than_are_unrolled():
    body = "stm32 $m0, $m1, $m3; add $m3, $m3, 1; <<nop | and $m3, $m3, 511>>"
    code = f"FIELDS $m0, $m1, $m2; setzi $m3, 0; {counted(body)} exitz $mzero"
    assert twins(fill, code, "wrong-output", size=(0, 1000)).parameters == {"size": 513}


def test_an_rpt_count_above_the_limit():
    code = "FIELDS $m0, $m1, $m2; REPEAT $m2; {st32step $m0, $mzero, $m1+=, 1; fnop}; exitz $mzero"
    proved(fill, code)
    found = refuted(fill, code, "rpt-count", size=(0, 70000))
    assert (found.parameters, found.fault.facts) == ({"size": 65536}, ("rpt-limit: faults",))


def test_a_load_reads_what_an_earlier_pass_stored():
    @spec_of(size=(1, 5000))
    def shift_up(data=InOut(UInt, Span)):
        data[1:] = data[:-1]

    code = f"""
        FIELDS $m1, $m2
        add $m2, $m2, -1
        <<shl $m3, $m2, 2; add $m1, $m1, $m3; add $m1, $m1, -4 | nop>>
        {counted("ld32 $m0, $m1, $mzero, 0; st32 $m0, $m1, $mzero, 1; add $m1, $m1, <<-4 | 4>>")}
        exitz $mzero
    """
    assert twins(shift_up, code, "wrong-output").parameters == {"size": 3}


def test_a_load_reads_what_a_much_earlier_pass_stored():
    @spec_of(size=(0, 100))
    def shift_up(size=Field(UInt, "size"), data=InOut(UInt, OnePtr, lambda size: size + 100)):
        data[100:] = data[:size]

    body = "ld32 $m0, $m1, $mzero, 0; st32 $m0, $m1, $mzero, 100; add $m1, $m1, 4"
    code = f"FIELDS $m2, $m1; {counted(body)} exitz $mzero"
    proved(shift_up, code)
    assert refuted(shift_up, code, "wrong-output", size=(0, 5000)).parameters == {"size": 101}


def test_a_later_pass_overwrites_an_earlier_one():
    body = "st32 $m0, $m1, $mzero, 0; <<nop | st32 $mzero, $m4, $mzero, 0>>; mov $m4, $m1; add $m1, $m1, 4"
    code = f"FIELDS $m0, $m1, $m2; mov $m4, $mworker_base; {counted(body)} exitz $mzero"
    assert twins(fill, code, "wrong-output").parameters == {"size": 2}


def test_a_running_total():
    @spec_of(size=(0, 6))
    def total(out=Output(UInt), data=Input(UInt, Span)):
        out[0] = 0
        for i in each(data.size):
            out[0] = out[0] + data[i]

    body = "ld32step $m0, $mzero, $m3+=, 1; <<add | or>> $m4, $m4, $m0"
    code = f"FIELDS $m1, $m3, $m2; zero $m4; {counted(body)} st32 $m4, $m1, $mzero, 0; exitz $mzero"
    assert twins(total, code, "wrong-output").parameters == {"size": 2}


def test_a_counter_that_is_kept_in_scratch():
    @spec_of(size=(0, 60000))
    def iota(out=Output(UInt, Span)):
        out[:] = arange(out.size)

    body = """
        ld32 $m0, $mworker_base, $mzero, 0
        st32step $m0, $mzero, $m1+=, 1
        add $m0, $m0, 1
        st32 $m0, $mworker_base, $mzero, <<0 | 1>>
    """
    code = f"FIELDS $m1, $m2; st32 $mzero, $mworker_base, $mzero, 0; {counted(body)} exitz $mzero"
    assert twins(iota, code, "wrong-output").parameters == {"size": 2}


@pytest.mark.parametrize("word", [0, 1], ids=["a word that seems constant", "a word that seems to step"])
def test_a_guess_is_checked_when_a_store_reaches_scratch_by_another_pointer(word):
    body = f"""
        ld32 $m4, $mworker_base, $mzero, 0
        ld32 $m5, $mworker_base, $mzero, 1
        st32 $m4, $m5, $mzero, 0
        add $m5, $m5, 4
        st32 $m5, $mworker_base, $mzero, 1
        st32 {"$m1" if word else "$mzero"}, $m6, $mzero, <<2 | {word}>>
        add $m6, $m6, $m7  // by nothing, which a look at the body alone does not show
    """
    spill = "zero $m7; mov $m6, $mworker_base; st32 $m0, $m6, $mzero, 0; st32 $m1, $m6, $mzero, 1"
    code = f"FIELDS $m0, $m1, $m2; {spill}; {counted(body)} exitz $mzero"
    assert twins(fill, code, "wrong-output").parameters == {"size": 2}


def test_what_a_loop_leaves_after_no_passes():
    @spec_of(size=(0, 60000))
    def last(out=Output(UInt), data=Input(UInt, Span)):
        out[0] = 0
        with_one = data.size > 0
        out[0:with_one] = data[data.size - with_one.astype(None) :]

    code = """
        FIELDS $m1, $m3, $m2
        <<zero $m0 | ld32 $m0, $m3, $mzero, 0>>
        REPEAT $m2
        {ld32step $m0, $mzero, $m3+=, 1; fnop}
        st32 $m0, $m1, $mzero, 0
        exitz $mzero
    """
    assert twins(last, code, "wrong-output").parameters == {"size": 0}


def test_a_pipeline_whose_prologue_is_not_its_pass_before_the_first():
    code = """
        FIELDS $m1, $m2, $m3
        ld32 $m0, $m3, $mzero, <<0 | 1>>
        add $m3, $m3, 4
        REPEAT $m2, 2
        {st32step $m0, $mzero, $m1+=, 1; fnop}
        {ld32step $m0, $mzero, $m3+=, 1; fnop}
        exitz $mzero
    """
    assert twins(copy, code, "wrong-output").parameters == {"size": 1}


@spec_of()
def sign(n=Field(UInt), out=Output(UInt)):
    out[0] = where(n == 0, 0, 1)


SIGN = "cmpne $m3, $m0, $mzero; st32 $m3, $m1, $mzero, 0; exitz $mzero"


def test_a_loop_that_does_not_end_for_one_input():
    code = f"FIELDS $m0, $m1; 1: cmpeq $m2, $m0, 1234; <<nop | brnz $m2, 1b>>; {SIGN}"
    assert "1234" in twins(sign, code, "non-termination").case.inputs["n"]


def test_a_counter_that_steps_over_its_end():
    loop = "1: brz $m2, 2f; add $m2, $m2, -2; and $m2, $m2, 15; bri 1b; 2:"
    code = f"FIELDS $m0, $m1; and $m2, $m0, <<14 | 15>>; {loop} {SIGN}"
    twins(sign, code, "non-termination")


def test_a_loop_that_is_neither_summarised_nor_unrolled_to_its_end():
    code = f"""
        FIELDS $m0, $m1
        and $m2, $m0, <<15 | 4095>>
        setzi $m4, 1
    1:  brz $m2, 2f  // here
        sub $m2, $m2, $m4
        mul $m4, $m4, $m4
        bri 1b
    2:  {SIGN}
    """
    proved(sign, right(code), summaries=False)
    result = verdict(sign, wrong(code), summaries=False)
    assert result.verdict == "unknown"
    assert line(sign, wrong(code), result.location).endswith("here")


REWRITES = {
    "other registers": """
        FIELDS $m7, $m0, $m9
        REPEAT $m0, 2
        {ld32step $a3, $mzero, $m9+=, 1; fnop}; {st32step $a3, $mzero, $m7+=, 1; fnop}
    """,
    "brnzdec": f"FIELDS $m1, $m2, $m3; {counted('ld32step $m0, $mzero, $m3+=, 1; st32step $m0, $mzero, $m1+=, 1')}",
    "backwards": f"FIELDS $m1, $m2, $m3; {counted('ld32 $m0, $m3, $mzero, $m2; stm32 $m0, $m1, $m2')}",
    "an end pointer": """
        FIELDS $m1, $m2, $m3
        shl $m2, $m2, 2; add $m2, $m2, $m1; bri 2f
    1:  ld32step $m0, $mzero, $m3+=, 1; st32step $m0, $mzero, $m1+=, 1
    2:  cmpne $m4, $m1, $m2; brnz $m4, 1b
    """,
    "a signed index": """
        FIELDS $m1, $m2, $m3
    1:  add $m2, $m2, -1; brneg $m2, 2f
        ld32 $m0, $m3, $mzero, $m2; stm32 $m0, $m1, $m2; bri 1b
    2:
    """,
    "unrolled, in another order": """
        FIELDS $m1, $m2, $m3
        shr $m4, $m2, 1
        REPEAT $m4, 4
        {ld32step $m0, $mzero, $m3+=, 1; fnop}; {ld32step $m5, $mzero, $m3+=, 1; fnop}
        {st32 $m5, $m1, $mzero, 1; fnop}; {st32step $m0, $mzero, $m1+=, 2; fnop}
        and $m2, $m2, 1; brz $m2, 1f
        ld32 $m0, $m3, $mzero, 0; st32 $m0, $m1, $mzero, 0
    1:
    """,
    "pipelined twice": """
        FIELDS $m1, $m2, $m3
        ld32step $a1, $mzero, $m3+=, 1; ld32step $a0, $mzero, $m3+=, 1
        REPEAT $m2, 2
        {st32step $a1, $mzero, $m1+=, 1; mov $a1, $a0}; {ld32step $a0, $mzero, $m3+=, 1; fnop}
    """,
    "a call in each pass": f"""
        FIELDS $m1, $m2, $m3; {counted("call $lr, one")} exitz $mzero
    one: ld32step $m0, $mzero, $m3+=, 1; st32step $m0, $mzero, $m1+=, 1; br $lr
    """,
}  # fmt: skip


@pytest.mark.parametrize("name", REWRITES)
def test_a_correct_rewrite_is_proved_by_the_same_spec(name):
    proved(copy, REWRITES[name] + "\nexitz $mzero")


def test_a_store_that_only_the_last_pass_may_skip_is_not_made_by_a_loop_of_no_passes():
    @spec_of(n=(0, 999))
    def sevens(
        out=Output(UInt, size=lambda n: n + 1), n=Field(UInt, "n"), limit=Field(UInt), spare=Output(UInt, like="out")
    ):
        require(limit.astype(None) + 1 >= n)
        out[:] = 7
        spare[:] = unspecified

    code = """
        FIELDS $m0, $m1, $m2, $m3
        setzi $m4, 7
        setzi $m5, 0
        REPEAT $m1, 5
        {cmpult $m6, $m5, $m2; fnop}
        {mov $m7, $m3; fnop}
        {movnz $m7, $m6, $m0; fnop}
        {add $m5, $m5, 1; fnop}
        {stm32 $m4, $m7, $m5; fnop}
        <<nop | brz $m1, 2f>>
        st32 $m4, $m0, $mzero, 0
        stm32 $m4, $m0, $m1
    2:  exitz $mzero
    """
    assert twins(sevens, code, "wrong-output").parameters == {"n": 0}


@pytest.mark.parametrize(
    ("right_line", "wrong_line", "kind"),
    [
        ("REPEAT $m3", "min $m5, $m3, 99\nREPEAT $m5", "wrong-output"),
        ("add $m1, $m1, 400", "add $m1, $m1, 404", "stray-write"),
        ("min $m3, $m2, 100", "min $m3, $m2, 99", "stray-write"),
    ],
)
def test_a_loop_in_chunks(right_line, wrong_line, kind):
    code = """
        FIELDS $m0, $m1, $m2
        bri 2f
    1:  min $m3, $m2, 100
        mov $m4, $m1
        REPEAT $m3
        {st32step $m0, $mzero, $m4+=, 1; fnop}
        add $m1, $m1, 400
        sub $m2, $m2, $m3
    2:  brnz $m2, 1b
        exitz $mzero
    """
    assert twins(fill, changed(code, right_line, wrong_line), kind).parameters["size"] in (100, 101)


@pytest.mark.parametrize(("first", "later"), [("<<1 | 0>>", "1"), ("1", "<<1 | 0>>")])
def test_a_pointer_that_is_fetched_a_pass_early(first, later):
    @spec_of(rows=(1, 4095))
    def set_each(value=Field(UInt), out=Nested(Output(UInt, size=1))):
        for row in out:
            row[0] = value

    store, fetch = "st32 $m0, $m3, $mzero, 0", "ld32step $m3, $mzero, $m1+=,"
    code = "FIELDS $m0, $m1, $m2\n" + f"{fetch} {first}\n" + counted(f"{store}\n{fetch} {later}") + "exitz $mzero"
    twins(set_each, code, "wrong-output")
