"""Bugs put into copies of PopLibs' sources are refuted with the least input, and harmless changes are proved."""

import re

import pytest
from source_edits import Edit, edited_root, line_at, outcome, proved, refuted, spec_named

SYNC = "sync TEXCH_SYNCZONE_LOCAL"
SMALL_SLICE = {"buckets": 1, "rows": 1, "offsets": (1, 7)}  # enough for these bugs, and quicker


@pytest.fixture
def edited(poplibs, tmp_path):
    return lambda name, *edits: edited_root(tmp_path, name, *edits, root=poplibs)


def cases(table):
    return pytest.mark.parametrize(("name", "edit", "least"), table.values(), ids=list(table))


def when_equal(register, constant, then, scratch="$m11"):
    """Code that runs one instruction only if a register holds one value. Its length keeps each rpt aligned."""
    return f"""
        setzi {scratch}, {constant} & 0xFFFFF
        or {scratch}, {scratch}, {constant} & 0xFFF00000
        cmpeq {scratch}, {scratch}, {register}
        brz {scratch}, 9f
        {then}
        nop
    9:
    """


BYTE_FILL = "fill_2d_8bit_continue:"
SPOIL = "add $FILL_VALUE, $FILL_VALUE, 1"

ONE_LINE = {
    "byte fill: head mask": ("fill_bool", Edit("$DIFF, 8", "$DIFF, 4"), {"size": 1}),
    "byte fill: short head": ("fill_char", Edit("movnz $N_START_FILL ... $OUT_SIZE", "nop"), {"size": 1}),
    "byte fill: odd word": ("fill_uchar", Edit("brz $REMAINDER_WORD,", "bri"), {"size": 68}),
    "byte fill: alignment test": ("fill_schar", Edit("$OUT_PTR, 7", "$OUT_PTR, 3"), {"size": 68}),
    "byte fill: tail": ("fill_bool", Edit("$OUT_SIZE, 3", "$OUT_SIZE, 1"), {"size": 2}),
    "half fill: wrong half": ("fill_half", Edit("sort4x16hi", "sort4x16lo"), {"size": 1}),
    "half fill: no broadcast": ("fill_half", Edit("ldb16", "ld32", 1), {"size": 1}),
    "word fill: block count": ("fill_int", Edit("$COUNTER,3", "$COUNTER,4"), {"size": 2}),
    "long fill: field": ("fill_longlong", Edit("VOFF_OUT_SIZE_64BIT 3", "VOFF_OUT_SIZE_64BIT 1"), {"size": 1}),
    "2-D fill: last row": ("fill2d_float", Edit("$OUT_LIST_COUNT, -1", "$OUT_LIST_COUNT, 0"), {"rows": 1}),
    "subtract: sign": ("scaled_subtract_2d_int", Edit("$k, -1", "$k, 1"), {"rows": 1, "size": 1}),
    "add: b stands still": ("scaled_add_2d_uint", Edit("$dataBPtr+=, 1", "$dataBPtr+=, 0"), {"rows": 1, "size": 2}),
    "add: b's row stands still": ("scaled_add_2d_int", Edit("$outDataB+=, 1", "$outDataB+=, 0"), {"rows": 2}),
    "add: or for add": ("scaled_add_2d_int", Edit("add $data,", "or $data,"), {"rows": 1, "size": 1}),
    "division: rounding": ("divide_by_worker_1", Edit("CTXT_WORKERS-1", "CTXT_WORKERS"), {"n": 0}),
    "division: shift": ("split_between_workers_12", Edit("DIV_6_SHIFT 18", "DIV_6_SHIFT 17"), {"n": 6}),
    "division: input clobbered": ("divide_by_worker_0", Edit(r"shr \mOUT, \mOUT, DIV_6_SHIFT", r"@@; zero \mIN"), {}),
    "range: unclamped": ("get_worker_range", Edit(r"min \mOUTLOWER", r"max \mOUTLOWER"), {"n": 1}),
    "gradw: load width": ("gradw_load_postinc_half", Edit("ldz16step", "lds16step"), {}),
    "gradw: step size": ("gradw_incr_ptr_half", Edit(r"\INCR * 2", r"\INCR * 1"), {}),
    "gradw: direction": ("gradw_decr_ptr_float", Edit("* -4", "* 4"), {}),
}


@cases(ONE_LINE)
def test_a_one_line_bug_is_refuted(name, edit, least, edited):
    assert least.items() <= refuted(name, edited(name, edit)).parameters.items()


@pytest.mark.parametrize(
    ("name", "harmless"),
    [
        ("fill_bool", ["brz", "brz", "brnz", "brnzdec"]),  # three short cuts, and the loop that only Fill2d needs
        ("fill2d_half", []),
        ("fill2d_longlong", []),
        ("scaled_subtract_2d_int", []),
        ("divide_by_worker_2", []),
        ("divide_by_worker_pre_shifted", []),
        ("get_worker_range", []),
        ("split_between_workers_24", []),
    ],
)
def test_losing_any_instruction_that_matters_is_refuted(name, harmless, edited):
    root = edited(name)
    file = root / spec_named(name).source
    lines = file.read_text(encoding="utf-8").splitlines()
    (reached,) = [numbers for path, numbers in proved(name, root).reached.items() if path.endswith(file.name)]
    verdicts = []
    for number in reached:
        match = re.match(r"([\s{]*)(?!f?nop|rpt)([a-z]\w+)([^}]*)(.*)", lines[number - 1])
        if match:
            before, mnemonic, operands, after = match.groups()
            auxiliary = operands.strip().startswith("$a") and not mnemonic.startswith(("ld", "st"))
            line = before + ("fnop" if auxiliary else "nop") + after
            file.write_text("\n".join([*lines[: number - 1], line, *lines[number:]]), encoding="utf-8")
            verdicts.append((mnemonic, outcome(name, root).verdict))
    assert len(verdicts) >= 5
    assert [pair for pair in verdicts if pair[1] != "refuted"] == [(mnemonic, "proved") for mnemonic in harmless]


def test_a_bug_at_one_size_only(edited):
    root = edited("fill_bool", Edit(BYTE_FILL, "@@" + when_equal("$OUT_SIZE", 300_007, SPOIL)))
    assert refuted("fill_bool", root).parameters == {"size": 300_007}
    proved("fill_bool", root, size=(1, 300_006))


def test_a_bug_for_one_value_only(edited):
    edit = Edit("VERTEX_COMMON:", "@@" + when_equal("$k", 0xDEADBEEF, "zero $k"))
    found = refuted("scaled_add_2d_uint", edited("scaled_add_2d_uint", edit))
    assert region(found, "k").content == (0xDEADBEEF).to_bytes(4, "little")


def test_a_bug_at_one_address_only(edited):
    root = edited("fill_char", Edit(BYTE_FILL, "@@" + when_equal("$OUT_PTR", 0x9ABCD, SPOIL)))
    assert region(refuted("fill_char", root), "out").address == 0x9ABCD


def test_a_bug_on_one_worker_only(edited):
    root = edited("fill_char", Edit(BYTE_FILL, "@@ get $m0, $WSR; and $m0, $m0, 7" + when_equal("$m0", 4, SPOIL)))
    assert refuted("fill_char", root).fault.context == 4


def region(found, name):
    return next(region for region in found.case.regions if region.name == name)


def test_a_bug_in_row_1000_only(edited):
    count = Edit(".Louter_loop:", "zero $m9\n@@ add $m9, $m9, 1")
    skip = Edit("rpt $dataSize", when_equal("$m9", 1000, "zero $dataSize") + "@@")
    root = edited("scaled_add_2d_int", count, skip)
    assert refuted("scaled_add_2d_int", root).parameters == {"rows": 1000, "size": 1}
    proved("scaled_add_2d_int", root, rows=(1, 999))


LEAKS = {
    "scale": ("scaled_add_2d_int", Edit("brnzdec", "add $k, $k, $dataSize; @@"), {"rows": 2, "size": 1}),
    "value": ("fill2d_uchar", Edit("#define MASK m5", "#define MASK m3"), {"rows": 2, "size": 1}),
}


@cases(LEAKS)
def test_state_that_leaks_from_row_to_row(name, edit, least, edited):
    root = edited(name, edit)
    assert refuted(name, root).parameters == least
    proved(name, root, rows=1)


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        (Edit("SUP_VBASE_NUM_Z 22", "SUP_VBASE_NUM_Z 24"), "num_z"),
        (Edit("W_AMP_METAINFO 16", "W_AMP_METAINFO 12"), "metainfo"),
        (Edit("W_ZSTRIDE_IN_S + 4", "W_ZSTRIDE_IN_S"), "STACK_SIZE"),
    ],
)
def test_a_wrong_offset_names_its_field(edit, field, edited):
    assert field in refuted("gradw_layout", edited("gradw_layout", edit)).fault.message


HALF, FLOAT = "sparse_multi_slice_half", "sparse_multi_slice_float"
SLICE_BUGS = {
    "no sync before a launch": (HALF, Edit(SYNC, "nop"), {"subgroups": 2}),
    "no sync before the return": (FLOAT, Edit(SYNC, "nop", 1), {"subgroups": 1}),
    "stride of offsets": (HALF, Edit("+=,CTXT_WORKERS", "+=,5"), {"offsets": 7}),
    "stride of rows": (FLOAT, Edit("$s_subTColumns, CTXT_WORKERS", "$s_subTColumns, 5"), {"offsets": 7}),
    "idle worker records no count": (HALF, Edit("st32 $w_offsetLoops ... /4", "nop"), {"subgroups": 2, "offsets": 1}),
    "wrong half": (HALF, Edit("brpos $w_temp", "brneg $w_temp"), {"subgroups": 1, "offsets": 1}),
    "values not advanced": (FLOAT, Edit("$w_nzPtrTemp+=, 1", "$w_nzPtrTemp+=, 0", 1), {"entries": 2}),
    "x partition ignored": (FLOAT, Edit("mul $s_xPartition", "and $s_xPartition"), {"subgroups": 1}),
    "m9 not restored": (HALF, Edit("ld32 $fp", "ld32 $m1"), {"subgroups": 0}),
}


@cases(SLICE_BUGS)
def test_a_bug_in_the_sparse_slice_is_refuted(name, edit, least, edited):
    assert least.items() <= refuted(name, edited(name, edit), **SMALL_SLICE).parameters.items()


def test_a_store_above_its_sync_races_with_the_workers(edited):
    root = edited(HALF, Edit(SYNC, ""), Edit("$sp, WOFF_META_PTR/4", f"@@; {SYNC}"))
    fault = refuted(HALF, root, **SMALL_SLICE).fault
    assert fault.kind == "race"
    lines = [line_at(fault.location), line_at(fault.other_location)]
    assert sorted(line.split()[0] for line in lines) == ["ld32", "st32"]
    assert all("WOFF_META_PTR" in line for line in lines)


def test_a_load_above_the_sync_is_harmless(edited):
    """The workers do not write the metadata, so the supervisor may read it while they run."""
    late = Edit("ldz16 $s_temp, $s_metaPtr, MetaInfoSubGroupEntry_numXm1/2", "mov $s_temp, $m0")
    early = Edit(SYNC, "ldz16 $m0, $s_metaPtr, MetaInfoSubGroupEntry_numXm1/2; @@")
    proved(HALF, edited(HALF, late, early), **SMALL_SLICE)
