import os
import re
import struct
import subprocess
import sys
from dataclasses import replace

import pytest
import report_samples as samples
from hypothesis import given
from hypothesis import strategies as st

from verif.errors import Location
from verif.replay.case import Fault
from verif.replay.counterexample import Counterexample, replay
from verif.report import memory, terminal
from verif.report.failure import explain
from verif.result import Result


def words(text):
    return [line.split() for line in text.splitlines()]


def test_a_proof_says_what_it_is_about():
    assert terminal.result(samples.proved(bundled=True)).splitlines() == [
        "proved   good  0.25 s  good.S (bundled)",
        "  bounds   size 1..64, rows 2",
    ]


def test_a_cached_proof_says_so():
    assert terminal.result(samples.proved(extra={"cached": True})).splitlines()[0] == "proved   good  cached  good.S"


def test_a_safety_proof_says_that_outputs_were_not_checked():
    result = samples.proved(scope="safety", assumptions=("memcpy copies.",))
    assert "The outputs were not checked" in terminal.result(result)
    assert "memcpy copies." in terminal.result(result)
    assert terminal.summary([result]) == "1 proved (1 proof of safety only)"


def test_extra_fields_are_shown():
    extra = {"limit": 0, "mutants": {"refuted": 9, "proved": 1}, "cross_checked": "bitwuzla"}
    lines = words(terminal.result(samples.proved(extra=extra)))
    assert lines[2:] == [["limit", "0"], ["mutants", "refuted", "9,", "proved", "1"], ["cross-checked", "bitwuzla"]]


def test_unknown_names_the_line_and_its_macro():
    text = terminal.result(samples.unknown())
    assert "neither summarised" in text
    assert "slow.S:12" in text
    assert "in macro SPIN, called at slow.S:30" in text


def test_the_difference_is_marked_under_its_element():
    lines = terminal.result(samples.short_fill()).splitlines()
    assert lines[-4:] == [
        "  index     0  1  2",
        "  expected  7  7  7",
        "  actual    7  7  0",
        "                  ^",
    ]
    assert ["input", "value", "=", "7"] in words("\n".join(lines))


def test_a_stray_store_shows_its_line_and_what_it_would_overwrite():
    text = terminal.result(samples.overrun())
    assert f"overrun.S:{samples.STORE_LINE}, on worker 0" in text
    assert "st32step $m2" in text
    assert f"in macro PUT, called at overrun.S:{samples.CALL_LINE}" in text
    assert ["expected", "7", "7", "0xa5a5a5a5"] in words(text)
    assert ["actual", "7", "7", "0x00000007"] in words(text)


def test_a_replay_on_edited_code_quotes_that_code():
    found = samples.overrun().counterexample
    edited = samples.FILL.format(short=0).replace("$m0+=, 1", "$m0+=, 3")
    program = samples.refuted("edited", edited, found.case, found.path).counterexample.program
    assert "$m0+=, 3" in terminal.counterexample(found, replay(found, program))


def test_a_race_names_both_sides():
    lines = words(terminal.result(samples.race()))
    assert ["at", "race.S:2,", "on", "worker", "1"] in lines
    assert ["against", "race.S:2,", "on", "worker", "0"] in lines


def test_a_matrix_is_drawn_as_one():
    result = samples.short_fill(6, columns=3)
    result.counterexample.case.inputs["sparse"] = ". 1 .\n2 . ."
    text = terminal.result(result)
    assert ["row", "1", "7", "7", "7", "|", "7", "7", "*0"] in words(text)
    assert re.search(r"sparse =\n( +)\. 1 \.\n\1[2] \. \.", text)


@pytest.mark.parametrize("shape", [{}, {"columns": 50}])
def test_a_long_buffer_is_windowed_on_the_difference(shape):
    text = terminal.result(samples.short_fill(5000, **shape))
    assert "1 element wrong" in text
    assert ("*0" if shape else "4999") in text
    assert len(text.splitlines()) < 32
    assert max(map(len, text.splitlines())) <= 120


def test_unspecified_bytes_are_never_wrong():
    region = replace(samples.output(4, unspecified=((0, 4),)), expected=struct.pack("<4i", 1, 2, 7, 7))
    result = samples.refuted("x", samples.FILL.format(short=0), samples.fill_case(4, region))
    (grid,) = explain(result.counterexample).grids(16)
    assert [(cell.expected, cell.wrong) for cell in grid.rows[0]] == [("?", False), ("2", True), *[("7", False)] * 2]


def test_a_fragment_shows_registers_and_the_undocumented_choice():
    text = terminal.result(samples.fragment("shl $m3, $m0, $m1", expected=0, m1=32))
    assert ["$m3", "0", "(0x0)", "20", "(0x14)", "<-", "differs"] in words(text)
    assert "The result of a shift by 32 or more. Chosen here: modulo 32." in text


def test_a_wrong_layout_has_no_input():
    fault = Fault("layout", "B is at 6, but belongs at 4", Location("h.S", 3))
    found = Counterexample("layout", "h.S", None, "", {}, fault)
    text = terminal.result(Result("layout", "refuted", "", "h.S", counterexample=found))
    assert [line[0] for line in words(text)] == ["refuted", "fault", "at"]


@pytest.mark.parametrize(("element", "size"), [("half", 2), ("float", 4), ("int", 4), ("char", 1)])
@given(data=st.data())
def test_values_that_differ_in_one_bit_read_differently(element, size, data):
    special = st.sampled_from([0, 0x7E00, 0x7C00, 0x7FC00000]).map(lambda bits: bits % 256**size)
    value, bit = data.draw(special | st.integers(0, 256**size - 1)), data.draw(st.integers(0, 8 * size - 1))
    texts = {memory.element_text(element, v.to_bytes(size, "little")) for v in (value, value ^ 1 << bit)}
    assert len(texts) == 2


def test_colour_changes_nothing_but_colour():
    for result in samples.everything():
        coloured = terminal.result(result, True)
        assert coloured != terminal.result(result, False)
        assert words(re.sub(r"\x1b\[[0-9;]*m", "", coloured)) == words(terminal.result(result, False))


def test_control_characters_never_reach_the_terminal():
    results = samples.hostile()
    for text in (*map(terminal.result, results), terminal.summary(results), terminal.listing(results)):
        assert text.replace("\n", "").isprintable()


def test_the_summary_counts_and_names_failures():
    assert terminal.summary(samples.everything()).splitlines() == [
        "1 proved, 4 refuted, 1 unknown, 1 error",
        "refuted: short_fill overrun race quarter",
        "unknown: slow",
        "error: absent",
    ]


def test_a_trace_folds_a_long_loop_and_still_counts_it():
    run = replay(samples.short_fill(5000).counterexample)
    lines = terminal.trace(run).splitlines()
    assert len(lines) < 300
    assert sum("steps folded" in line for line in lines) == 1
    assert "fill.S:2 " in lines[3]
    assert "[0x60000] = 07 00 00 00" in lines[3]
    assert lines[-1].split()[0] == str(run.issued)


def test_reporting_a_proof_imports_nothing_heavy():
    code = (
        "import sys; from verif.report import FORMATS, bug_files, terminal; from verif.result import Result;"
        "r = Result('a', 'proved', 's', 'a.S'); terminal.result(r); terminal.summary([r]); bug_files(r, 'x');"
        "FORMATS['json']([r]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [name for name in loaded if name.startswith(("verif.replay", "verif.models", "numpy", "jinja2", "xml"))]
    assert not os.path.exists("x")
