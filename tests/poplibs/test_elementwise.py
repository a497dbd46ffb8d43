"""PopLibs' element-wise vertices as they are, and with one line changed."""

import pytest

ORDINARY = {"special": (0, 0), "size": (1, 4)}
ORDINARY_SHARES = {"special": (0, 0), "others": (0, 1)}
WRONG, STRAY, CALL = "wrong-output", "stray-write", "precondition"


@pytest.mark.parametrize(
    ("name", "edit", "kind", "bounds"),
    [
        ("binary_2d_subtract_float", (r"(INSTRUCTIONv1 \$a0, )\$a0, \$a2", r"\1$a2, $a0"), WRONG, None),
        ("binary_2d_in_place_bitwise_or_ushort", (r"(ldb16 \$a1, \$mzero, \$out, )1", r"\g<1>0"), STRAY, None),
        ("broadcast_scalar_2d_add_half", (r"\(TMEM_ELEMSIZE \* 2\) \+ 24", "TMEM_ELEMSIZE"), "bank-conflict", None),
        ("binary_1d_multiply_float", (r"(andc \$mscratch, \$outCount, )1", r"\g<1>3"), WRONG, None),
        (
            "broadcast_scalar_1d_add_float",
            (r"(broadcast_op_process_1_float.*:\n.*\$a0, \$a0, )\$a2", r"\1$a0"),
            WRONG,
            None,
        ),
        ("unary_2d_signum_half", (r"sort4x16lo( +\$a0, \$a0, )\$a1", r"sort4x16lo\1$a0"), STRAY, None),
        ("unary_2d_in_place_relu_float", ("RELU f32max", "RELU f32min"), WRONG, None),
        ("unary_1d_tanh_float", (r"(\$SIZE \$REM )12", r"\g<1>24"), WRONG, None),
        ("swish_2d_float", (r"(shr +\$N1_64BIT, \$N1, )1", r"\g<1>2"), WRONG, None),
        ("gradient_2d_tanh_half", (r"(HALF +TANH +mul +\S+ +)sub", r"\1add"), WRONG, None),
        ("clamp_half", (r"(sort4x16)hi", r"\1lo"), STRAY, None),
        ("variance_2d_half_to_float", (r"f32sub( +\$outData)", r"f32add\1"), WRONG, None),
        ("loss_sum_squared_float", ("0x3F000000}", "0x3F800000}"), WRONG, None),
        ("scaled_float_2d_subtract_float_float", ("FLOAT_NEG_1_0", "FLOAT_1_0"), WRONG, None),
        ("scaled_float_2d_add_half_half_half", (r"(setzi \$memConstraints, )0", r"\g<1>1"), "bank-conflict", None),
        ("scaled_float_2d_ax_plus_by_half_float", (r"f32mul( +\$Y1)", r"f32add\1"), WRONG, None),
        ("scaled_float_1d_add_float_half_float", (r"(and +\$mscratch, \$remM1, )1", r"\g<1>2"), WRONG, None),
        ("scalar_multiply_1d_half_float", (r"(MRF_OUT +)m7", r"\1m5"), "misaligned", None),
        ("scalar_multiply_1d_in_place_half_float", (r"(setzi \$MRF_MEM_STEP, )6", r"\g<1>5"), "race", None),
        (
            "scalar_multiply_2d_half_float",
            (r"(?s)(SCALAR_MULTIPLY_2D_WORKER NAME.*?)mov  \$sp, \$m12", r"\1nop"),
            CALL,
            None,
        ),
        ("scalar_multiply_2d_in_place_half_float", (r"f32mul( +\$ARF_FP32_VAL)", r"f32add\1"), WRONG, None),
        ("scaled_float_2d_add_half_half_float", (r"(setzi \$memConstraints, )0", r"\g<1>1"), "bank-conflict", None),
        ("scaled_float_2d_subtract_half_float", (r"f32sub( \$factor, \$azero)", r"f32add\1"), WRONG, None),
        ("reduce_class_sparse_max_float_int", ("Max cmpgt", "Max cmpge"), WRONG, ORDINARY),
        ("reduce_class_gather_min_half_int", ("HALF Min cmplt", "HALF Min cmple"), WRONG, ORDINARY_SHARES),
    ],
)
def test_a_vertex_is_proved_and_its_twin_refuted(verdict, name, edit, kind, bounds):
    assert verdict(name, bounds=bounds).verdict == "proved"
    twin = verdict(name, edit, bounds)
    assert twin.verdict == "refuted"
    assert twin.counterexample.fault.kind == kind


@pytest.mark.parametrize(
    ("name", "kind", "size"),
    [
        ("unary_1d_tanh_half", WRONG, 98304),
        ("swish_1d_in_place_half", "misaligned", 1),
        ("scaled_float_1d_add_half_half_half_apart", "bank-conflict", 96),
        ("scaled_float_1d_add_half_float_float", "unmapped", 1),
        ("gradient_1d_tanh_float", "unmapped", 1),
        ("reduce_class_sparse_max_float_int", WRONG, 2),
    ],
)
def test_a_known_bug_is_found_at_its_least_size(verdict, name, kind, size):
    found = verdict(name).counterexample
    assert (found.fault.kind, found.parameters["size"]) == (kind, size)
