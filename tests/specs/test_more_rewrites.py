"""Rewrites that each need one more power of the engine are proved, and a slip in each is refuted at its least size."""

import pytest
from source_edits import Edit, edited_root, proved, refuted


def rpt(count, *body):
    return f".align 8\n{{ rpt {count}, {len(body) - 1}; fnop }}\n" + "".join(f"{{ {each}; fnop }}\n" for each in body)


STORE = "st64step $value64, $mzero, $cursor+=, 1"
BYTE = """
    and $skew, $cursor, 3; shl $skew, $skew, 3; setzi $mask, 255; shl $mask, $mask, $skew
    andc $m11, $cursor, 3; ld32 $word, $mzero, $m11, 0
    xor $test, $word, $bytes4; and $test, $test, $mask; xor $word, $word, $test
    st32 $word, $mzero, $m11, 0; add $cursor, $cursor, 1
"""

# Bodies for STORE_BLOCKS in fill.S, each with a slip and the least number of blocks that shows it.
BLOCKS = {
    "chunks": (
        f"1: min $test, $blocks, 4095; sub $blocks, $blocks, $test\n{rpt('$test', STORE)} brnz $blocks, 1b",
        Edit("brnz $blocks, 1b", "shr $test, $blocks, 1; brnz $test, 1b"),
        4096,
    ),
    "chunks, with the test on top": (
        f"1: brz $blocks, 2f; min $test, $blocks, 2; sub $blocks, $blocks, $test\n{rpt('$test', STORE)} bri 1b; 2:",
        Edit("sub $blocks, $blocks, $test", "@@; min $test, $test, 1"),
        2,
    ),
    "chunks by a branch": (
        f"""1: mov $test, $blocks; cmpult $m11, $blocks, 512; brnz $m11, 2f; setzi $test, 511
        2: sub $blocks, $blocks, $test\n{rpt("$test", STORE)} brnz $blocks, 1b""",
        Edit("sub $blocks, $blocks, $test", "@@; min $test, $test, 510"),
        511,
    ),
    "chunks up to an end pointer": (
        f"""shl $m11, $blocks, 3; add $m11, $m11, $cursor
        1: sub $test, $m11, $cursor; shr $test, $test, 3; min $test, $test, 100
        {rpt("$test", STORE)} cmpult $test, $cursor, $m11; brnz $test, 1b""",
        Edit("cmpult $test, $cursor", "add $test, $cursor, 8; cmpult $test, $test"),
        101,
    ),
    "the odd chunk first": (
        f"""and $test, $blocks, 1023; shr $blocks, $blocks, 10
        1:\n{rpt("$test", STORE)} setzi $test, 1024; brnzdec $blocks, 1b""",
        Edit("1024", "1023"),
        1024,
    ),
    "nested branches": (
        f"""shr $m11, $blocks, 4; bri 3f
        1: setzi $test, 15; 2: {STORE}; brnzdec $test, 2b; 3: brnzdec $m11, 1b
        and $blocks, $blocks, 15\n{rpt("$blocks", STORE)}""",
        Edit("setzi $test, 15", "setzi $test, 16"),
        16,
    ),
    "a computed jump into the body": (
        f"""and $test, $blocks, 3; shr $blocks, $blocks, 2; shl $test, $test, 2
        setzi $m11, 2f; sub $m11, $m11, $test; br $m11
        1: {STORE}; {STORE}; {STORE}; {STORE}; 2: brnzdec $blocks, 1b""",
        Edit("$blocks, 3", "$blocks, 1"),
        2,
    ),
    "by threes, past zero": (
        f"""bri 2f; 1: {STORE}; {STORE}; {STORE}; 2: sub $blocks, $blocks, 3; brpos $blocks, 1b
        add $blocks, $blocks, 3\n{rpt("$blocks", STORE)}""",
        Edit("add $blocks, $blocks, 3", "@@; and $blocks, $blocks, 1"),
        2,
    ),
    "a negative index": (
        """shl $m11, $blocks, 3; add $cursor, $cursor, $m11; sub $m11, 0, $m11; bri 2f
        1: st64step $value64, $cursor, $m11+=, 1; 2: brnz $m11, 1b""",
        Edit("bri 2f", "add $m11, $m11, 8; bri 2f"),
        1,
    ),
    "a signed comparison": (
        """zero $m11; bri 2f; 1: st64 $value64, $cursor, $mzero, $m11; add $m11, $m11, 1
        2: cmpslt $test, $m11, $blocks; brnz $test, 1b""",
        Edit("$m11, $m11, 1", "$m11, $m11, 2"),
        2,
    ),
    "xor for a comparison": (
        f"""shl $m11, $blocks, 3; add $m11, $m11, $cursor; bri 2f
        1: {STORE}; 2: xor $test, $cursor, $m11; brnz $test, 1b""",
        Edit("$blocks, 3", "$blocks, 4"),
        1,
    ),
    "up to a boundary first": (
        f"""1: and $test, $cursor, 63; brz $test, 2f; brz $blocks, 3f; {STORE}; sub $blocks, $blocks, 1; bri 1b
        2:\n{rpt("$blocks", STORE)} 3:""",
        Edit("brz $blocks, 3f", "nop"),
        1,
    ),
}


def with_body(macro, body):
    return Edit(f".macro {macro} ... .endm", f".macro {macro}\n{body}\n.endm")


@pytest.mark.parametrize("style", BLOCKS)
def test_a_fill_may_store_its_blocks_in_any_style(style, tmp_path):
    name, (body, slip, least) = "fill2d_longlong", BLOCKS[style]
    proved(name, edited_root(tmp_path, name, with_body("STORE_BLOCKS", body)))
    found = refuted(name, edited_root(tmp_path, name, with_body("STORE_BLOCKS", slip.applied(body))))
    assert found.parameters == {"rows": 1, "size": least}


def test_ragged_ends_may_be_merged_by_xor_a_byte_at_a_time(tmp_path):
    body = f"""1: brz $left, 5f; and $test, $cursor, 3; brz $test, 2f; {BYTE} sub $left, $left, 1; bri 1b
        2: STORE_WORDS
        and $left, $left, 3; bri 4f; 3: {BYTE} 4: brnzdec $left, 3b; 5:"""
    proved("fill_char", edited_root(tmp_path, "fill_char", with_body("ROW_8", body)))
    slip = Edit("xor $word, $word, $test", "or $word, $word, $test", 1).applied(body)
    assert refuted("fill_char", edited_root(tmp_path, "fill_char", with_body("ROW_8", slip))).parameters["size"] == 1


def test_a_row_may_be_fetched_a_pass_early(tmp_path):
    name = "fill2d_int"
    fetch = "ld32step $m11, $mzero, $next_row+=, 1; ld32step $m9, $mzero, $next_row+=, 1\n"
    first = Edit(r"bri .Lmore_rows\@", fetch + "@@")
    loads = "ld32step $cursor, $mzero, $next_row+=, 1 ld32step $left, $mzero, $next_row+=, 1"
    proved(name, edited_root(tmp_path, name, first, Edit(loads, "mov $cursor, $m11; mov $left, $m9\n" + fetch)))
    stale = Edit(loads, "mov $cursor, $m11; mov $left, $m9\n" + fetch.replace("$m9", "$mzero"))
    assert refuted(name, edited_root(tmp_path, name, first, stale)).parameters["rows"] == 2


def test_chunks_of_a_scaled_add_may_not_overlap(tmp_path):
    name = "scaled_add_2d_int"
    update = r"3: min $part, $length, 1000; sub $length, $length, $part; UPDATE \combine, $part" + "\n"
    halves = r"shr $part, $length, 1 ... UPDATE \combine, $length"

    def root(step_back):
        body = f"{update} sub $a, $a, {step_back}; sub $b, $b, {step_back}; brnz $length, 3b"
        return edited_root(tmp_path, name, Edit(halves, body))

    proved(name, root(0))
    assert refuted(name, root(4), rows=1, size=(0, 5000)).parameters["size"] == 1001


def test_a_quotient_may_be_estimated_and_corrected(tmp_path):
    def root(reciprocal):
        body = rf"""mul \scratch, \x, 10922; shr \scratch, \scratch, 16; mul \scratch, \scratch, -6
            add \scratch, \scratch, \x; mul \scratch, \scratch, {reciprocal}; shr \scratch, \scratch, 8
            mul \quotient, \x, 10922; shr \quotient, \quotient, 16; add \quotient, \quotient, \scratch"""
        return edited_root(tmp_path, name, with_body("DIVIDE_BY_SIX x, scratch, quotient, log2_grain=0", body))

    name = "get_worker_range"
    proved(name, root(43))
    assert refuted(name, root(42)).parameters["n"] == 1


SCALE = "{ mul $temp, $temp, $reciprocal; fnop } ... { st32 $value, $dense, $mzero, $temp; fnop }"
SCATTERS = {
    "fused": "mul $temp, $temp, $reciprocal | shr $temp, $temp, SHIFT | st32 $value, $dense, $temp, 0",
    "shifted first": (
        "shr $temp, $temp, 2 | mul $temp, $temp, $reciprocal | shr $temp, $temp, SHIFT"
        "| st32 $value, $dense, $mzero, $temp"
    ),
}
SMALL = {"buckets": 1, "subgroups": 1, "rows": 1}


@pytest.mark.parametrize("style", SCATTERS)
def test_a_slice_may_shift_its_columns_otherwise(style, tmp_path):
    def root(shift):
        bundles = [f"{{ {each}; fnop }}" for each in SCATTERS[style].replace("SHIFT", shift).split("|")]
        return edited_root(tmp_path, name, Edit(SCALE, "\n".join(bundles)))

    name = "sparse_multi_slice_float"
    proved(name, root("16"), offsets=(1, 2), **SMALL)
    refuted(name, root("17"), offsets=(1, 2), **SMALL)


def test_a_slice_may_give_each_worker_a_run_of_offsets(tmp_path):
    def root(rounding):
        share = f"""@@
            ldz16 $dense, $state, $mzero, STATE_OFFSET_COUNT / 2
            add $temp, $dense, {rounding}; mul $temp, $temp, 10923; shr $temp, $temp, 16
            mul $index, $index, $temp; add $temp, $temp, $index; min $temp, $temp, $dense
            st32 $temp, $mworker_base, $mzero, 0"""
        edits = [
            Edit("ldz16 $temp, $state, $mzero, STATE_OFFSET_COUNT / 2", "ld32 $temp, $mworker_base, $mzero, 0"),
            Edit("and $index, $index, CSR_W_WSR__CTXTID_M1__MASK", share),
            Edit("add $index, $index, CTXT_WORKERS", "add $index, $index, 1"),
        ]
        return edited_root(tmp_path, name, *edits)

    name = "sparse_multi_slice_float"
    proved(name, root(5), **SMALL)
    assert refuted(name, root(4), offsets=(2, 13), **SMALL).parameters["offsets"] == 7
