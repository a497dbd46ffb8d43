"""The example of the page on stand-ins, through every command."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from verif.errors import InputError
from verif.replay.counterexample import Counterexample, replay

PAGE = (Path(__file__).parents[2] / "docs" / "stand-ins.md").read_text(encoding="utf-8")
CODE, SPECS = (re.search(rf"(?ms)^```{language}\n(.*?)^```", PAGE)[1] for language in ("asm", "python"))
ASSUMED = ["The closed `square_all` behaves as the spec's stand-in for it does."]


@pytest.fixture
def shop(shop):
    shop.write("specs/bump.py", SPECS)
    shop.write("new/vertices.S", CODE)
    shop.write("old/vertices.S", CODE)
    return shop


@pytest.fixture
def saved(shop):
    shop.write("new/vertices.S", CODE.replace("$m7", "$m6"))
    return Path(shop.json("prove").result["counterexample"]["file"])


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        (["prove"], "proved"),
        (["fuzz", "--examples", 30], "tested"),
        (["equiv", "square", "--against", "old"], "proved"),
        (["run", "square", "data=3,4"], "ok"),
    ],
)
def test_each_command_uses_the_stand_in_and_says_so(shop, command, verdict):
    result = shop.json(*command).result
    assert (result["verdict"], result["assumptions"]) == (verdict, ASSUMED)
    shop.write("new/vertices.S", CODE.replace("mov $sp, $mworker_base", ""))
    assert shop.json(*command).result["counterexample"]["kind"] == "precondition"


def test_bounds_that_avoid_the_call_assume_nothing(shop):
    assert not shop.json("prove", "--bound", "size=0").result.get("assumptions")


def test_mutants_are_edits_of_the_caller_alone(shop):
    result = shop.json("mutate", "--bound", "size=0..6", "--inputs", 10, "--sample", 12).result
    assert (result["verdict"], result["mutants"]["unknown"]) == ("proved", 0)
    assert result["mutants"]["refuted"] >= 8
    assert all(each["at"].startswith("vertices.S") for each in result.get("survivors", ()))


def test_an_edit_to_a_stand_in_in_a_helper_ends_the_cached_proof(shop):
    head, _, tail = SPECS.partition("@vertex")
    shop.write("verif.toml", 'root = "new"\nspecs = "specs"\njobs = 1\ncache = "cache"\n')
    shop.write("specs/_closed.py", head)
    shop.write("specs/bump.py", f"from _closed import *\n@vertex{tail}")
    assert [bool(shop.json("prove").result.get("cached")) for _ in range(2)] == [False, True]
    shop.write("specs/_closed.py", head.replace("data * data", "data + data"))
    assert shop.json("prove").result["verdict"] == "refuted"


def test_a_counterexample_replays_without_the_spec(shop, saved):
    (shop.folder / "specs" / "bump.py").write_text("raise SystemExit")
    answer = shop.verif("replay", saved)
    assert (answer.status, "square_all: store to data" in answer.out) == (1, True)
    assert shop.verif("replay", saved, "--root", "new").status == 1
    assert shop.verif("replay", saved, "--root", "old").status == 0


def test_floating_point_replays_in_a_process_that_never_saw_the_spec(shop):
    shop.write("specs/bump.py", SPECS.replace("(Int", "(Float").replace("data * data", "data / (data + 1)", 1))
    file = shop.json("prove").result["counterexample"]["file"]
    done = subprocess.run([sys.executable, "-m", "verif", "replay", file], capture_output=True, text=True, timeout=60)
    assert (done.returncode, "the fault shows" in done.stdout) == (1, True)


def _with_step(saved, mnemonic, *operands):
    document = json.loads(saved.read_text())
    program = document["program"]
    program["code"][str(program["stand_ins"][0]["address"])][0] |= {"mnemonic": mnemonic, "operands": operands}
    return json.dumps(document)


@pytest.mark.parametrize(
    "node",
    [
        {"op": "exec", "name": "print()"},
        {"op": "float", "name": "f32add", "args": [0]},
        {"op": "div", "args": [0]},
        {"op": "not", "args": [1]},
        {"op": "sum", "args": [0]},
        {"op": "register", "numbers": [99]},
        {"op": "junk", "numbers": [-1]},
        {"op": "load", "args": [0, 0], "numbers": [0]},
    ],
)
def test_a_damaged_formula_is_refused(saved, node):
    with pytest.raises(InputError, match="malformed"):
        Counterexample.from_json(_with_step(saved, "(set)", 0, {"nodes": [{"op": "sum", "numbers": [1]}, node]}))


@pytest.mark.parametrize("step", [("(set)", 0), ("(set)", 0, {"nodes": []}), ("(goto)", "x"), ("bri", "x")])
def test_a_damaged_step_is_refused(saved, step):
    with pytest.raises(InputError, match="malformed"):
        Counterexample.from_json(_with_step(saved, *step))


@pytest.mark.parametrize(
    "nodes", [[{"op": "mul", "args": [n, n]} for n in range(99)], [{"op": "float", "name": "f16tof32", "args": [0]}]]
)
def test_a_formula_with_numbers_too_wide_stops_the_replay(saved, nodes):
    text = _with_step(saved, "(set)", 0, {"nodes": [{"op": "sum", "numbers": [1 << 20]}, *nodes]})
    with pytest.raises(InputError, match="a stand-in"):
        replay(Counterexample.from_json(text))


@pytest.mark.parametrize(
    ("old", "new", "message", "line"),
    [
        ("    return first\n", "", "returns 0 values for 1 results", "@stand_in"),
        ("return first", "return data", "one number of up to 32 bits", "@stand_in"),
        ("return first", "return frist", "NameError", "frist"),
        ("require(n > 0)", "ensure(n > 0)", "cannot ensure()", "ensure"),
        ("require(n > 0)", "pass", "may lie outside its array", "first = data[0]"),
        ("data[:] = data * data", "pass", "says nothing about `data`", "@stand_in"),
        ("data * data", "any_of(0, 1)", "cannot use any_of()", "@stand_in"),
        ("data[:] = data * data", "data[1:] = data[:-1]", "only the same element", "@stand_in"),
        ("data * data", "unspecified; require(data[0] == 1)", "cannot depend on what is left", "require(data"),
        ("lambda n: n", '"n"', "write `lambda n: n`", "@stand_in"),
        ("Field(UInt)", "Field(ULongLong)", "up to 32 bits", "@stand_in"),
        ("Field(UInt)", "Field(UInt), a=Field(Int), b=Field(Int), c=Field(Int)", "no register is left", "@stand_in"),
        ("Field(UInt)", 'Register("m0")', "$m0 cannot hold two arguments", "@stand_in"),
        ('["m0"]', '["m0", "m0"]', "$m0 cannot get two results", "@stand_in"),
        ('["m0"]', '["m10"]', "'m10' is not one of", "@stand_in"),
        ('["m0"]', '"m0"', "expected a list", "@stand_in"),
        ('["m0"]', '["m0"], registers={"k": "m5"}', "no parameter is `k`", "@stand_in"),
        ('("square_all", results=["m0"])', "", "needs its symbol", "@stand_in"),
        ("[square_all]", "square_all", "must be a list", "@vertex"),
        ("[square_all]", "[square_all] * 2", "has two stand-ins", "@vertex"),
    ],
)
def test_a_mistake_in_a_stand_in_is_an_error_at_its_line(shop, old, new, message, line):
    text = SPECS.replace(old, new, 1)
    shop.write("specs/bump.py", text)
    answer = shop.verif("prove")
    number = next(number for number, each in enumerate(text.splitlines(), 1) if line in each)
    assert answer.status == 2
    assert message in answer.out + answer.err
    assert f"bump.py:{number}" in answer.out + answer.err
