"""The baseline, and the pytest plugin."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def adopted(project, prove):
    """A project whose baseline knows that `one` fails."""
    project.spoil("one")
    project.configure('baseline = "known.json"')
    assert prove("--update-baseline").status == 0
    return project


def gate(outcome):
    return outcome.status, {name: each["baseline"] for name, each in outcome.results.items() if "baseline" in each}


def test_a_known_failure_passes_wherever_its_line_moves(adopted, prove):
    adopted.edit("src/one.S", ".text", "\n\n.text")
    assert gate(prove()) == (0, {"one": "known"})
    assert gate(prove("two")) == (0, {})


def test_a_new_failure_fails(adopted, prove):
    adopted.spoil("two")
    assert gate(prove()) == (1, {"one": "known", "two": "new"})


def test_another_failure_of_the_same_spec_fails(adopted, prove):
    adopted.edit("src/one.S", "  bri .Lnext\n", "")
    assert gate(prove()) == (1, {"one": "new"})


def test_a_failure_that_has_gone_fails_until_the_update(adopted, prove):
    adopted.mend("one")
    assert gate(prove()) == (1, {"one": "gone"})
    assert gate(prove("--update-baseline")) == gate(prove()) == (0, {})


def test_unknown_never_passes_and_an_update_keeps_notes(adopted, prove):
    adopted.edit("known.json", '"kind"', '"note": "ours", "kind"')
    assert prove("one", "--timeout", 0.0001, "--update-baseline").status == 3
    prove("--update-baseline")
    assert json.loads(Path("known.json").read_text())["failures"]["one"]["note"] == "ours"


def test_an_entry_without_a_spec_is_an_error(adopted, prove):
    os.remove("specs/one.py")
    assert "no longer a spec" in prove().err
    assert prove("--update-baseline").status == prove().status == 0


@pytest.mark.parametrize("text", ["", "[]", '{"format": 1, "failures": {"one": {}}}'])
def test_a_bad_baseline_is_refused(project, prove, text):
    project.write("known.json", text)
    assert prove("--baseline", "known.json").status == 2


def run_pytest(*words):
    """With no plugin but those named, which is much quicker."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "verif.pytest_plugin", *words]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=environment).stdout


def test_each_spec_is_a_pytest_item(adopted):
    adopted.add("three", "out[:] = value + 3")
    shown = run_pytest("verif.toml")
    assert "1 failed, 1 passed, 1 xfailed" in shown
    assert "verif replay" in shown
    assert "1 passed, 2 deselected" in run_pytest("verif.toml", "-k", "two")


def test_items_run_under_xdist(project):
    pytest.importorskip("xdist")
    project.spoil("one")
    assert "1 failed, 1 passed" in run_pytest("-p", "xdist.plugin", "-n", "2")


def test_a_broken_spec_file_is_a_collection_error(project):
    project.write("specs/bad.py", "\n1 / 0")
    assert "specs/bad.py:2: ZeroDivisionError" in run_pytest()


def test_an_empty_settings_file_is_a_collection_error(project):
    project.write("verif.toml", "")
    shown = run_pytest("verif.toml")
    assert "has no `specs`, `select` or `root`" in shown
    assert "1 error" in shown and "passed" not in shown
