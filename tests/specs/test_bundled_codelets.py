"""The bundled codelets are right, also where PopLibs' are not, and their buggy twins are refuted."""

import pytest
from source_edits import Edit, edited_root, line_at, proved, refuted, spec_named
from twins import TWINS

from verif.prove.catalog import built_in

TILE_BYTES = 638_976
ROOM = TILE_BYTES - 2048  # code, stacks and the vertex state need the rest
SIZES = {
    "bool": 1,
    "char": 1,
    "uchar": 1,
    "schar": 1,
    "half": 2,
    "float": 4,
    "int": 4,
    "uint": 4,
    "longlong": 8,
    "ulonglong": 8,
}
SMALL = {  # enough for their twins, and quicker
    "sparse_multi_slice_half": {"buckets": 1, "rows": 1},
    "sparse_multi_slice_float": {"buckets": 1, "rows": 1},
}


def names(*patterns):
    return [spec.name for pattern in patterns for spec in built_in(pattern)]


@pytest.mark.parametrize("element", SIZES)
def test_a_fill_is_right_for_any_size_and_any_rows(element):
    size = (0, ROOM // SIZES[element])
    assert proved(f"fill_{element}", size=size).bundled
    proved(f"fill2d_{element}", size=size, rows=(0, 4095))


@pytest.mark.parametrize("name", names("scaled_*_2d_int", "scaled_*_2d_uint"))
def test_a_scaled_add_is_right_for_no_rows_and_long_rows(name):
    proved(name, rows=(0, 4095), size=(0, ROOM // 8))


@pytest.mark.parametrize("name", names("divide_by_worker_*", "get_worker_range", "split_between_workers_*"))
def test_work_division_is_right_for_more_than_a_tile_holds(name):
    proved(name, n=(0, 1_500_000))


@pytest.mark.parametrize("name", names("sparse_multi_slice_*"))
def test_the_sparse_slice_is_right_for_empty_rows(name):
    proved(name, buckets=1, offsets=(1, 7), entries=(0, 2))


@pytest.mark.parametrize("name", names("sparse_multi_slice_*"))
def test_the_sparse_slice_is_right_for_no_bucket_or_several(name):
    proved(name, buckets=(0, 2), subgroups=(0, 1), rows=1, offsets=(1, 2))


def test_six_workers_share_a_copy_without_a_race():
    proved("multi_copy_half")


@pytest.mark.parametrize("name", TWINS)
def test_a_buggy_twin_is_refuted(name, tmp_path):
    twin = TWINS[name]
    found = refuted(twin.spec, edited_root(tmp_path, twin.spec, twin.edit), **SMALL.get(twin.spec, {}))
    assert found.fault.kind == twin.kind
    assert twin.least.items() <= found.parameters.items()
    if twin.kind == "race":
        lines = sorted(line_at(place).split("// ")[1] for place in (found.fault.location, found.fault.other_location))
        assert lines == ["a lower half alone", "an upper half alone"]
        assert found.fault.context != found.fault.other_context
        assert found.fault.address % 4 == 0


def test_every_bundled_codelet_has_a_twin():
    files = {spec.bundled for spec in built_in() if spec.bundled}
    assert files == {spec_named(twin.spec).bundled for twin in TWINS.values()}


@pytest.mark.parametrize(
    ("name", "edit", "bounds", "least"),
    [
        ("fill_bool", Edit("shr $test, $blocks, 1", "zero $test"), {"size": (0, ROOM)}, {"size": 524_288}),
        ("scaled_add_2d_int", Edit("shr $part, $length, 1", "zero $part"), {"size": (0, 70_000)}, {"size": 65_536}),
        ("fill_half", Edit("brz $left, .Lrow_done\\@", "nop"), {"size": (0, 9)}, {"size": 0}),
        ("fill2d_int", Edit("bri .Lmore_rows\\@", "sub $rows, $rows, 1"), {"rows": (0, 9)}, {"rows": 0}),
    ],
    ids=["long fill", "long row", "size 0", "no rows"],
)
def test_some_bugs_show_only_beyond_the_default_bounds(name, edit, bounds, least, tmp_path):
    root = edited_root(tmp_path, name, edit)
    proved(name, root)
    assert least.items() <= refuted(name, root, **bounds).parameters.items()
