"""What verif derives from PopLibs' unmodified sources: where each holds, and the inputs that break it."""

import pytest
from source_edits import Edit, edited_root, largest, line_at, proved, refuted

from verif.prove.catalog import built_in

PATTERNS = (
    "fill_*", "fill2d_*", "scaled_*_2d_int", "scaled_*_2d_uint", "divide_by_worker_*", "get_worker_range",
    "split_between_workers_*", "multi_slice_worker_share", "gradw_*", "sparse_multi_slice_*",
)  # fmt: skip
SPECS = [spec for pattern in PATTERNS for spec in built_in(pattern)]
BYTE_FILLS = ["fill_bool", "fill_char", "fill_uchar", "fill_schar"]
SCALED = [spec.name for spec in SPECS if spec.name.startswith("scaled_")]
# Other names for code whose limit is searched for already.
ALIASES = {
    *BYTE_FILLS[1:],
    "fill_float",
    "fill_uint",
    "fill_ulonglong",
    "scaled_add_2d_uint",
    "scaled_subtract_2d_uint",
}
LIMITS = {
    "n": {
        "divide_by_worker_0": 98298,
        "divide_by_worker_pre_shifted": 98298,
        "get_worker_range": 98298,
        "divide_by_worker_1": 196597,
        "divide_by_worker_2": 393195,
        "split_between_workers_12": 98303,
        "split_between_workers_24": 98303,
        "multi_slice_worker_share": 65532,
    },
    "size": {
        **dict.fromkeys(BYTE_FILLS, 524287),
        "fill_half": 262143,
        **dict.fromkeys(["fill_float", "fill_int", "fill_uint"], 131071),
        **dict.fromkeys(["fill_longlong", "fill_ulonglong", *SCALED], 65535),
    },
}


@pytest.mark.parametrize("name", [spec.name for spec in SPECS])
def test_it_holds_at_its_default_bounds(name, poplibs):
    result = proved(name, poplibs)
    assert not result.bundled
    assert result.scope == "functional"


@pytest.mark.parametrize(("bound", "name"), [(bound, name) for bound in LIMITS for name in LIMITS[bound]])
def test_the_default_bound_is_the_exact_limit(bound, name, poplibs):
    (spec,) = built_in(name)
    assert spec.bounds[bound][1] == LIMITS[bound][name]
    if name not in ALIASES:
        assert largest(name, bound, poplibs) == LIMITS[bound][name]


@pytest.mark.parametrize(
    ("name", "edit", "multiplier", "shift", "bias"),
    [
        ("divide_by_worker_0", Edit("- 1) / 3) + 1)", "- 1) / 3) + 2)"), 43692, 18, 5),
        ("multi_slice_worker_share", Edit(", 21845", ", 21844"), 21844, 17, 6),
    ],
)
def test_a_limit_follows_an_edited_constant(name, edit, multiplier, shift, bias, poplibs, tmp_path):
    def right(n):
        return all((n + bias - w) * multiplier % 2**32 >> shift == (n + 5 - w) // 6 for w in range(6))

    first_wrong = next(n for n in range(100_000) if not right(n))
    assert largest(name, "n", edited_root(tmp_path, name, edit, root=poplibs)) == first_wrong - 1 < LIMITS["n"][name]


@pytest.mark.parametrize("name", ["fill_bool", "fill_half", "fill_int", "fill_longlong", "scaled_add_2d_int"])
def test_one_past_the_limit_overflows_the_repeat_count(name, poplibs):
    size = LIMITS["size"][name] + 1
    found = refuted(name, poplibs, size=(1, size))
    assert (found.parameters["size"], found.fault.kind) == (size, "rpt-count")
    assert "rpt" in line_at(found.fault.location)


def out_address(found):
    return next(region.address for region in found.case.regions if region.name == "out")


def test_an_empty_fill_of_halves_writes_if_it_starts_inside_a_word(poplibs):
    found = refuted("fill_half", poplibs, size=(0, 9))
    assert found.parameters == {"size": 0}
    assert out_address(found) % 4 == 2


@pytest.mark.parametrize("name", BYTE_FILLS)
def test_an_empty_fill_of_bytes_fails_if_it_starts_inside_a_word(name, poplibs):
    found = refuted(name, poplibs, size=(0, 9))
    assert found.parameters == {"size": 0}
    assert out_address(found) % 4 != 0


@pytest.mark.parametrize("name", ["fill_float", "fill_int", "fill_uint", "fill_longlong", "fill_ulonglong"])
def test_an_empty_fill_of_whole_words_is_right(name, poplibs):
    proved(name, poplibs, size=(0, 9))


@pytest.mark.parametrize("name", [spec.name for spec in built_in("fill2d_*")] + SCALED)
def test_no_rows_wrap_the_row_counter(name, poplibs):
    assert refuted(name, poplibs, rows=(0, 1)).parameters["rows"] == 0


def test_an_empty_sparse_row_breaks_only_the_half_slice(poplibs):
    found = refuted("sparse_multi_slice_half", poplibs, entries=(0, 2))
    assert {"buckets": 1, "subgroups": 1, "rows": 1, "entries": 0, "offsets": 1}.items() <= found.parameters.items()
    proved("sparse_multi_slice_float", poplibs, entries=(0, 2), buckets=1, offsets=(1, 7))


@pytest.mark.parametrize("name", ["sparse_multi_slice_half", "sparse_multi_slice_float"])
def test_the_scale_factor_does_not_fit_when_z_is_one(name, poplibs):
    found = refuted(name, poplibs, z=(1, 65535))
    assert found.fault.kind == "wrong-output"
    assert {"z": 1, "columns": 2, "entries": 1, "offsets": 1}.items() <= found.parameters.items()


@pytest.mark.parametrize("fixed", [{"entries": (1, 1)}, {"rows": (2, 2), "gap": (0, 0)}, {"z": (7, 7)}], ids=str)
def test_the_sparse_slice_holds_where_a_count_in_its_data_is_fixed(poplibs, fixed):
    proved("sparse_multi_slice_half", poplibs, buckets=(1, 1), offsets=(1, 2), **fixed)
