import sys
from random import Random

import numpy as np
import pytest

from verif import api
from verif.prove.catalog import built_in
from verif.prove.sampling import Sampler
from verif.prove.subject import Subject
from verif.result import Options
from verif.solve import Solver


def actual(result, name):
    assert result.verdict == "ok", result.message
    assert result.extra["outputs"][name]["expected"] == result.extra["outputs"][name]["actual"]
    return result.extra["outputs"][name]["actual"]


@pytest.fixture
def bundled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_run_shows_the_code_beside_the_spec(shop):
    answer = shop.verif("run", "bump", "amount=-1", "data=[1, 0x80000000]")
    assert answer.status == 0
    assert "spec     data = [0, 2147483647]\n  code     data = [0, 2147483647]\n  issued   14" in answer.out


def test_a_difference_is_saved_for_replay(shop):
    shop.code(shop.PLAIN.replace("add", "sub"))
    answer = shop.json("run", "bump", "amount=1", "data=5", "worker=4", "data.address=0x50004")
    found = answer.result["counterexample"]
    assert (answer.status, answer.result["outputs"]) == (1, {"data": {"expected": [6], "actual": [4]}})
    assert (found["context"], found["address"]) == (4, 0x50004)
    assert shop.verif("replay", found["file"]).status == 1


def test_defaults_meet_the_contract_and_inputs_may_pass_the_bounds(shop):
    shop.spec("require((amount == 70) & (data.size % 3 == 2)); data[:] = data + amount")
    assert actual(api.run("bump"), "data")[:2] == [73, 74]
    assert len(actual(api.run("bump", {"size": 5003}), "data")) == 5003
    assert "no input with this `amount`" in api.run("bump", {"amount": 1}).message


def test_unspecified_elements_are_marked(shop):
    shop.spec("data[:] = unspecified")
    assert "spec     data = [?, ?]" in shop.verif("run", "bump", "size=2").out


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("amuont=1", "did you mean 'amount'"),
        ("amount=1.5", "expected a value of type int"),
        ("amount=4294967296", "expected a value of type int"),
        ("amount=1,2", "expected a value of type int"),
        ("data=[1,2", "expected a number, a list"),
        ("data=[[1],[2]]", "expected a value of type int"),
        ("data.address=0x50001", "no input with this `data.address`"),
        ("worker=6", "no input with this `worker`"),
        ("size=-1", "cannot hold"),
        ("size=4000000000", "do not fit in a tile"),
        ("amount", "expected NAME=VALUE"),
    ],
)
def test_bad_inputs_are_refused(shop, word, message):
    answer = shop.verif("run", "bump", word)
    assert answer.status == 2
    assert message in answer.out + answer.err


def test_floats_rows_matrices_and_fragments(bundled):
    for value, shown in ((1.5, 1.5), (1 / 3, 0.3333), (6e-8, 6e-8), ("-inf", "-inf"), ("0x7e01", "0x7e01")):
        assert actual(api.run("fill_half", {"value": value, "size": 1}), "out") == [shown]
    assert actual(api.run("fill2d_longlong", {"value": -(2**40), "rows": 9, "size": 2}), "out") == [[-(2**40)] * 2] * 9
    rows = {"a": [np.array([1, 2]), []], "b": [[10, 20], []], "k": np.int32(-2)}
    assert actual(api.run("scaled_add_2d_int", rows), "a") == [[-19, -38], []]
    assert "all of these values" in api.run("scaled_add_2d_int", rows | {"b": [[1], []]}).message
    assert actual(api.run("divide_by_worker_1", {"n": 100, "worker": 1}), "m3") == 9
    sparse = {
        "offsets": [5, 9], "values": [[2.5]], "meta": [[1, 0, 0, 1, 12, 2, 0, 9, 6, 9, 1, 8, 0]], "z": 2,
        "sub_t": np.zeros((2, 2)), "y_partition": 0,
    }  # fmt: skip
    assert actual(api.run("sparse_multi_slice_float", sparse), "sub_t") == [[0, 0], [0, 2.5]]


def test_fuzzing_never_passes_for_a_proof(shop):
    answer = shop.json("fuzz", "--examples", 30)
    assert (answer.status, answer.result["verdict"], answer.result["inputs"]) == (3, "tested", 30)
    assert 0 < answer.result["bounds"]["size"][1] < 5000
    assert "proved" not in answer.err


def test_fuzzing_shrinks_and_saves_a_failure(shop):
    shop.code("min $m2, $m2, 5\n" + shop.PLAIN)
    answer = shop.json("fuzz")
    assert (answer.status, answer.result["counterexample"]["parameters"]) == (1, {"size": 6})
    assert shop.verif("replay", "reports/bump.json").status == 1


@pytest.mark.parametrize("junk", ["or $m0, $m0, $m7", "ld32 $m7, $mworker_base, $mzero, 0\nor $m0, $m0, $m7"])
def test_fuzzing_varies_what_the_caller_leaves_open(shop, junk):
    shop.code(f"{junk}\n{shop.PLAIN}")
    assert api.fuzz("bump")[0].verdict == "refuted"


def test_fuzzing_keeps_to_a_strict_contract(shop):
    shop.spec("require(amount == 123456); require((data >= 1000) & (data < 1010)); data[:] = data + 123456")
    [result] = api.fuzz("bump", examples=20, bounds={"size": (0, 60)})
    assert result.verdict == "tested"
    assert result.bounds["size"][1] > 8
    shop.spec("require(amount != amount); data[:] = 0")
    assert api.fuzz("bump")[0].verdict == "error"


def test_fuzzing_stops_at_what_is_not_modelled(shop):
    shop.code("bri elsewhere")
    answer = shop.json("fuzz", "--examples", 5)
    assert (answer.status, answer.result["verdict"]) == (3, "unknown")


def test_fuzzing_says_how_to_get_hypothesis(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    answer = shop.verif("fuzz")
    assert (answer.status, "verif[fuzz]" in answer.err) == (2, True)


def test_random_sparse_inputs_reach_the_stores(bundled):
    [spec] = built_in("sparse_multi_slice_half")
    bounds = {"buckets": (1, 1), "subgroups": (1, 1), "rows": (1, 1), "offsets": (1, 7)}
    sampler = Sampler(Subject(spec, Options(bounds=bounds)).assemble(), Solver())
    outcomes = [found[1] for seed in range(20) if (found := sampler.random(Random(seed).randint))]
    assert len(outcomes) > 15
    assert not any(outcome.fault for outcome in outcomes)
    assert any(region.expected not in (None, region.content) for each in outcomes for region in each.case.regions)
