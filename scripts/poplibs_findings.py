"""What is known about the failures of PopLibs: those outside the default bounds, and the causes of those within."""

from typing import NamedTuple


class Finding(NamedTuple):
    name: str  # of its report
    specs: tuple[str, ...]  # each must be refuted within `bounds`; the report shows the first
    bounds: dict[str, tuple[int, int]]
    cause: str


FINDINGS = (
    Finding(
        "divide_by_worker_comment",
        ("divide_by_worker_0", "divide_by_worker_pre_shifted", "get_worker_range"),
        {"n": (0, 98299)},
        "A comment (workDivision.h.S:17) gives 98299 as the limit. The product wraps there, so the limit is 98298.",
    ),
    Finding(
        "worker_share_comment",
        ("multi_slice_worker_share",),
        {"n": (0, 65533)},
        "A comment (SparseDenseMultiSliceElementWise.S:106, and in eight other files) gives 65533 as the limit. "
        "21845 is too small a reciprocal there, so the limit is 65532.",
    ),
    Finding(
        "fill_half_empty",
        ("fill_half",),
        {"size": (0, 9)},
        "An empty output at an address that is 2 mod 4 gets one half written, and the count then wraps.",
    ),
    Finding(
        "fill_bytes_empty",
        ("fill_char", "fill_bool", "fill_uchar", "fill_schar"),
        {"size": (0, 9)},
        "An empty, unaligned output leads to a shift by 32. If that is a shift by 0, up to 3 bytes are overwritten.",
    ),
    Finding(
        "fill2d_no_rows",
        ("fill2d_int", "fill2d_*"),
        {"rows": (0, 1)},
        "With no rows, the row counter starts at -1.",
    ),
    Finding(
        "scaled_add_no_rows",
        ("scaled_add_2d_int", "scaled_add_2d_uint", "scaled_subtract_2d_int", "scaled_subtract_2d_uint"),
        {"rows": (0, 1)},
        "With no rows, the row counter starts at -1.",
    ),
    Finding(
        "sparse_slice_empty_row",
        ("sparse_multi_slice_half",),
        {"entries": (0, 2)},
        "For a matching row with no entries, the entry counter starts at -1. The float version is right.",
    ),
    Finding(
        "sparse_slice_z_of_one",
        ("sparse_multi_slice_half", "sparse_multi_slice_float"),
        {"z": (1, 2)},
        "For z = 1 the host's scale factor does not fit its 16-bit field, so every entry lands in column 0.",
    ),
)

_AT_THE_TOP = "That faults only at the top of tile memory, where verif assumes room for 24 bytes and no more."
_ALLOCATOR = "This rests on the assumption that Poplar's allocator may choose any placement that the class allows."
_HALF_SCALED_ADDS = "scaled_float_1d_((add|subtract)_half|ax_(plus|minus)_by)_half_(half|float)"

# Why a spec is refuted at its default bounds, by a regular expression for its whole name.
CAUSES = {
    "dynamic_(update_)?slice_2d_.*": (
        "The offset is added to the region's first row before the range test (dynamicSlice.S:250), so one near 2^32, "
        "such as -1, wraps and is not remapped to 0. A slice then returns another region's data, and an update "
        "overwrites it. The C++ codelet and the 1D assembly are right."
    ),
    "dynamic_(update_)?slice_1d_(half|float|int|uint)": (
        "An output that is not 8-byte aligned starts with a load and a store of 8 bytes (dynamicSlice1D.S:321), which "
        "writes the word before it back unchanged. That is harmless unless something else stores there meanwhile, but "
        "verif allows stores only to words that hold some of an output."
    ),
    "multi_update_add_.*": (
        "For rows of 8 or 16 bytes, the offsets are read last to first and one ahead (MultiUpdateOp.S:327), so the "
        "word before them is loaded. That faults only if they lie at the very bottom of tile memory."
    ),
    "vector_inner_[12]d_(in_place_)?(add|subtract|multiply)_half": (
        "The loops down the columns load one line ahead, so they read a whole line past the end of the data. "
        + _AT_THE_TOP
    ),
    "sparse_gather_half": (
        "For an odd count the tail keeps the wrong half of the last word (SparseGatherElementWise.S:155), which "
        "overwrites the two bytes after the output. The class allows any count; no library code creates this vertex."
    ),
    "ctc_update_float": (
        "The assembly tests the candidate's addend for the invalid symbol (CTCInferenceUpdate.S:288), where the C++ "
        "tests the addend that it stores. So a copy of an invalid beam keeps the candidate's probabilities, which the "
        "C++ sets to log-zero. They are near log-zero anyway, so the effect is mild."
    ),
    "unary_1d_(relu|sigmoid|tanh)_half": (
        "The count is divided between the workers by a product that wraps above 98,303 "
        "(unaryOps1DNonLinearity.S:96), so nearly all of the output stays unwritten. The host allows twice that size."
    ),
    "variance_1d_in_place_half_to_half": (
        "The assembly divides pairs between the workers (VarianceConversion1D.S:222), but the host's limit is for "
        "groups of four. From 196,598 elements the division wraps, and a part of the data is never converted."
    ),
    "swish_1d_in_place_half": (
        "The assembly takes its data to be 4-byte aligned, but the class declares no alignment, and the host connects "
        "any contiguous region."
    ),
    "scaled_float_1d_(add|subtract)_half_float_.*": (
        "A load that only moves a pointer (ScaledAddSupervisor_fp.S:916) reads more than 24 bytes past the end of B. "
        + _AT_THE_TOP
    ),
    f"{_HALF_SCALED_ADDS}_apart": (
        "A load that only moves the pointers back (ScaledAddSupervisor_fp.S:510) reads up to 80 bytes past both "
        "vectors. That is a bank conflict for vectors that meet the memory constraint but adjoin. " + _ALLOCATOR
    ),
    _HALF_SCALED_ADDS: (
        "A load that only moves the pointers back (ScaledAddSupervisor_fp.S:510) reads up to 80 bytes past both "
        "vectors. " + _AT_THE_TOP
    ),
    "gradient_1d_(relu|sigmoid|tanh)_.*": (
        "A worker with no work still pre-loads its 8 bytes, more than 24 bytes past the end. " + _AT_THE_TOP
    ),
    "reduce_class_(gather|sparse)_.*": (
        "When a chunk starts with a NaN, the running extreme skips it but the index does not move, so the result "
        "differs from that of the C++. This is mild, and rests on the inferred fact float-min-max."
    ),
    "sparse_gather_float": (
        "Each value is loaded together with the next index (SparseGatherElementWise.S:185), so the last load reads one "
        "index past the end. The memory constraint does not cover that address, which can lie in the values' bank. "
        + _ALLOCATOR
    ),
    "sparse_block_slice_(half|float)_8": (
        "The output gets 8-byte stores (SparseDenseMultiSliceBlock.S:136), but the class declares it 4-byte aligned. "
        + _ALLOCATOR
    ),
}
