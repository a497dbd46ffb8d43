"""PopLibs' data-movement vertices as they are, and with one line changed."""

import pytest

IN_RANGE = {"negative": (0, 0), "slices": (1, 2), "regions": (1, 1)}
FEW_INDICES = {"vectors": (0, 0), "one_more": (0, 1), "values": (1, 4)}
LONG_ROWS = {"size": (5, 65535), "base": (1, 30000), "offsets": (1, 1)}
SHORT = {"length": (4, 12)}
ONE_BLOCK = dict.fromkeys(["buckets", "rows", "blocks", "offsets", "height"], (1, 1)) | {
    "width": (4, 4),
    "columns": (4, 8),
}
ONE_ODD_BLOCK = ONE_BLOCK | {"width": (1, 15)}


@pytest.mark.parametrize(
    ("name", "edit", "kind", "bounds"),
    [
        ("select_int", (r"(ldz8step \$ifVal.*)1;", r"\g<1>0;"), "wrong-output", None),
        ("select_half", ("sort4x16hi", "sort4x16lo"), None, None),
        ("select_bool", (r"(and +\$value, \$nColRemain, )3", r"\g<1>1"), None, None),
        ("multi_slice_half", (r"cmpult( +\$mScratch, \$mBaseIdx)", r"cmpslt\1"), None, None),
        ("multi_update_int", (r"(min +\$mWkrEnd, \$mWkrEnd, ).*", r"\g<1>$mWkrEnd"), None, None),
        ("multi_update_mul_float", (r"f32mul( +\\Dst0)", r"f32add\1"), "wrong-output", {"offsets": (1, 1)}),
        ("multi_update_add_float_float", (r"f32add( +\$a2)", r"f32sub\1"), "wrong-output", LONG_ROWS),
        ("dynamic_slice_1d_longlong", (r"(add +\$BASE_SLICE, \$BASE_SLICE, )1", r"\g<1>0"), "wrong-output", None),
        ("dynamic_slice_1d_char", (r"(shl +\$mScratch, \$workerId, )2", r"\g<1>3"), None, {"slices": (1, 1)}),
        ("vector_inner_1d_add_float", (r"(add +\$outer_stride, \$outer_stride, -)1", r"\g<1>2"), None, None),
        (
            "vector_inner_2d_in_place_divide_half",
            (r"(pair_count, \$data_block_count, )1", r"\g<1>2"),
            None,
            None,
        ),
        (
            "vector_inner_2d_in_place_multiply_half",
            (r"(of_four:[^$]*\$stride, \$scale_len, )2", r"\g<1>3"),
            None,
            SHORT,
        ),
        ("block_transpose_float_4", ("sort4x32hi", "sort4x32lo"), "wrong-output", None),
        ("compare_and_swap_runs", (r"(sub +\$w_order, )1", r"\g<1>2"), "wrong-output", None),
        (
            "sparse_block_slice_half_2",
            (r"(andc .*ColumnOffset, )2", r"\g<1>6"),
            None,
            ONE_ODD_BLOCK,
        ),
        ("broadcast_select_float", (r"(mov \$value, \$in)2", r"\g<1>1"), "wrong-output", None),
        ("broadcast_select_half", (r"(ldz16 \$values2, \$mzero, \$out_row, )1", r"\g<1>0"), "stray-write", None),
        ("broadcast_select_bool", (r"(and \$nTrail, \$nElems, )3", r"\g<1>1"), "wrong-output", None),
        ("broadcast_selector_int", (r"brnz( \$in3, 3f)", r"brz\1"), "wrong-output", None),
        ("broadcast_selector_in_place_half", (r"(BYTES_PER_WORD, )2", r"\g<1>4"), "stray-write", None),
        ("for_loop_counter_int", ("cmpne", "cmpult"), "wrong-output", None),
        ("encode_one_hot_uint_half", (r"(ldz16 \$mscratch, \$mzero, \$outPtr_cpy, )1", r"\g<1>0"), None, None),
        ("dynamic_slice_2d_int", (r"sub( +\$BASE_SLICE, )", r"add\1"), None, IN_RANGE),
        (
            "dynamic_update_slice_2d_longlong",
            (r"(\$REGION_SIZE, \$REGION_SIZE, )1", r"\g<1>0"),
            "wrong-output",
            IN_RANGE,
        ),
    ],
)
def test_a_vertex_is_proved_and_its_twin_refuted(verdict, name, edit, kind, bounds):
    assert verdict(name, bounds=bounds).verdict == "proved"
    twin = verdict(name, edit, bounds)
    assert twin.verdict == "refuted"
    assert kind in (None, twin.counterexample.fault.kind)


def test_a_caller_cannot_count_on_a_register_across_the_runtime_copy(verdict):
    forgetful = (r"ld32 \$BYTES_PER_WORD, \$mworker_base.*", "")
    twin = verdict("broadcast_selector_int", forgetful, {"rows": (1, 2), "size": (1, 2)})
    assert twin.verdict == "refuted"
    assert twin.counterexample.parameters["rows"] == 2


def test_a_proof_names_the_stand_in_that_it_used(verdict):
    assert any("_Longmemcpy_entry" in sentence for sentence in verdict("broadcast_selector_int").assumptions)
    assert not verdict("broadcast_select_int").assumptions


@pytest.mark.parametrize(
    ("name", "bounds", "kind", "least"),
    [
        ("dynamic_slice_2d_int", None, "wrong-output", {"remap": 1, "regions": 2, "negative": 1, "size": 1}),
        ("dynamic_slice_1d_int", None, "stray-write", {"unaligned": 1, "size": 2}),
        ("multi_update_add_float_float", None, "unmapped", {"offsets": 1, "size": 2}),
        ("vector_inner_2d_in_place_multiply_half", None, "unmapped", {"length": 16}),
        ("ctc_update_float", None, "wrong-output", {"beams": 1, "steps": 2}),
        ("sparse_gather_half", FEW_INDICES, "stray-write", {"rest": 1}),
        ("sparse_gather_float", FEW_INDICES | {"one_more": (48, 48)}, "bank-conflict", {"rest": 0}),
        ("sparse_block_slice_half_8", ONE_BLOCK, "misaligned", {"subgroups": 1}),
    ],
)
def test_a_real_bug_is_found(verdict, name, bounds, kind, least):
    found = verdict(name, bounds=bounds).counterexample
    assert found.fault.kind == kind
    assert least.items() <= found.parameters.items()


def test_the_gather_is_proved_once_it_keeps_the_right_half(verdict):
    mended = (r"(ldb16 +\$a1, \$rOutPtr, )0", r"\g<1>1")
    assert verdict("sparse_gather_half", mended, FEW_INDICES | {"one_more": (0, 0)}).verdict == "proved"
