import base64
import contextlib
import json
import subprocess
import sys
import zlib
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from replay_cases import FILL, case, output, program

from verif.errors import InputError, Undecided
from verif.replay import run
from verif.replay.case import Fault
from verif.replay.counterexample import Counterexample, replay, trim


def refutation(size):
    code, given = (
        program(FILL),
        case(output(b"\xff" * (size + 1)), registers={1: size // 8}, inputs={"z": "é", "a": "1"}),
    )
    fault = run(code, given).fault
    build = {"includes": ["a b"], "defines": []}
    return Counterexample(
        "fill", "code.S", "0" * 64, "entry", {"size": size}, fault, given, trim(code, given), build=build
    )


@pytest.fixture(scope="module")
def small():
    return refutation(16)


def test_round_trip(small, tmp_path):
    path = tmp_path / "saved é.json"
    path.write_text("\ufeff" + replace(small, file="elsewhere").to_json(), "utf-8", newline="\r\n")
    loaded = Counterexample.load(path)
    assert (loaded, loaded.file, loaded.to_json()) == (small, str(path), small.to_json())
    assert list(loaded.case.inputs) == ["z", "a"]
    assert replay(loaded).fault == small.fault


def test_half_a_megabyte_is_compact():
    large = refutation(8 * 65535)
    assert len(large.to_json()) < 20_000
    assert Counterexample.from_json(large.to_json()) == large


def test_a_fixed_program_no_longer_shows_the_fault(small):
    tail = "ld32 $m2, $mvertex_base, $m0, 0; or $m2, $m2, 255; st32 $m2, $mvertex_base, $m0, 0; exitz"
    assert replay(small, program(FILL.replace("exitz", tail))).fault is None


def test_replay_loads_no_solver_and_no_engine(small, tmp_path):
    (tmp_path / "c.json").write_text(small.to_json())
    script = (
        "import sys; from verif.replay.counterexample import *;"
        "assert replay(Counterexample.load(sys.argv[1])).fault;"
        "assert not {'z3', 'numpy', 'pcpp', 'verif.engine', 'verif.solve'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "c.json"]).returncode == 0


def test_a_postcondition_shows_while_the_outputs_are_the_recorded_ones(small):
    given = case(output(bytes(8), unspecified=((0, 8),)), registers={1: 1})
    broken = replace(small, case=given, fault=Fault("postcondition", "unsorted"), wrong_outputs={"out": b"\xff" * 8})
    assert replay(Counterexample.from_json(broken.to_json())).fault == broken.fault
    assert replay(broken, program("exitz $mzero")).fault is None


def test_a_wrong_layout_has_only_its_fault():
    layout = Counterexample("layout", "a.h", None, "", {}, Fault("layout", "x is at 4, not 8"))
    assert replay(Counterexample.from_json(layout.to_json())).fault == layout.fault


def test_trimming_follows_branches_and_code_addresses():
    code = program("setzi $m0, 2f\nbrz $m1, 1f\nbr $m0\ntrap 0\n1: exitz $mzero\ntrap 1\n2: exitnz $mzero\ntrap 2")
    kept = trim(code, case()).code
    assert [bundle[0].location.line for bundle in kept.values()] == [1, 2, 3, 5, 7]


@pytest.mark.parametrize(
    "text", ["", "[]", "{}", '{"format": 2}', '{"format": 1}', "[" * 100_000, b"\xff\xfe\xfd", "9" * 5000], ids=range(8)
)
def test_what_is_no_counterexample_is_refused(text):
    with pytest.raises(InputError, match="not a usable counterexample"):
        Counterexample.from_json(text)


def test_unreadable_and_oversized_files_are_refused(small, tmp_path):
    (tmp_path / "large.json").write_bytes(b" " * (17 << 20))
    document = json.loads(small.to_json())
    document["case"]["regions"][0]["content"] = {"zlib": base64.b64encode(zlib.compress(bytes(17 << 20))).decode()}
    (tmp_path / "inflating.json").write_text(json.dumps(document))
    for name, reason in (
        ("absent.json", "cannot read"),
        (".", "cannot read"),
        ("large.json", "MiB"),
        ("inflating.json", "MiB"),
    ):
        with pytest.raises(InputError, match=reason):
            Counterexample.load(tmp_path / name)


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


DAMAGE = [
    None,
    True,
    1.5,
    -1,
    0,
    1,
    2,
    3,
    6,
    7,
    17,
    31,
    255,
    0x60002,
    0xE7FFF,
    2**32,
    10**50,
    [],
    [[0, 9]],
    {},
    {"zlib": "AA=="},
]
DAMAGE += ["", "00", "B", "\ud800", "rpt", "multi", "supervisor", "fragment", "ld128", "stack", {"slot": 3}, {"-1": 1}]


@settings(max_examples=600)
@given(random=st.randoms(use_true_random=True))
def test_a_damaged_file_is_refused_or_runs(small, random):
    document = json.loads(small.to_json())
    node, key = random.choice(list(places(document)))
    action = random.random()
    if action < 0.1:
        del node[key]
    elif action < 0.2 and isinstance(node, dict):
        node[str(random.choice(DAMAGE))] = node.pop(key)
    else:
        node[key] = random.choice([d for d in DAMAGE if action < 0.4 or type(d) is type(node[key])] or DAMAGE)
    with contextlib.suppress(InputError, Undecided):
        loaded = Counterexample.from_json(json.dumps(document))
        assert Counterexample.from_json(loaded.to_json()) == loaded
        replay(loaded)
