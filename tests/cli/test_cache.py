import os
import subprocess
import sys
from pathlib import Path

import pytest

from verif.prove import cache, files


def entries():
    return sorted(Path(os.environ["VERIF_CACHE"]).iterdir())


def test_a_saved_proof_says_the_same(project, prove):
    first, second = prove(), prove()
    assert (first.cached, second.cached) == (set(), {"one", "two"})
    assert second.results["one"] == first.results["one"] | {"cached": True, "seconds": 0}
    assert prove("--no-cache").cached == set()


def test_a_change_pays_only_for_what_it_touches(project, prove):
    prove("--jobs", 1)
    project.edit("src/one.S", "exitz", "exitz ")
    assert prove().cached == {"two"}
    project.edit("specs/two.py", "value + 1", "1 + value")
    assert prove().cached == {"one"}


@pytest.mark.parametrize(
    ("top", "body", "file", "before", "after"),
    [
        ("", "out[:] = value + 1", "include/step.h", None, "#define STEP 2"),
        ("", "out[:] = value + 1", "src/step.h", None, "#define STEP 2"),  # found before the other
        ("import _k", "out[:] = value + _k.K", "specs/_k.py", "K = 1", "K = 2"),
        ("from _lib._k import K", "out[:] = value + K", "specs/_lib/_k.py", "K = 1", "K = 2"),
        ("", "import _k; out[:] = value + _k.K", "specs/_k.py", "K = 1", "K = 2"),
        ("K = int(open('k.txt').read())", "out[:] = value + K", "k.txt", "1", "2"),
        ("from pathlib import Path", "out[:] = value + int(Path('k.txt').read_text())", "k.txt", "1", "2"),
    ],
)
def test_a_proof_never_outlives_what_it_read(project, prove, top, body, file, before, after):
    for name in ("one", "two"):
        project.add(name, body, top)
    if before:
        project.write(file, before)
    prove("--jobs", 1)
    assert prove().cached == {"one", "two"}
    project.edit(file, before, after) if before else project.write(file, after)
    assert prove().verdicts == {"one": "refuted", "two": "refuted"}
    assert prove().cached == set()


def test_a_helper_from_elsewhere_counts_too(project):
    project.add("one", "out[:] = value + far.K", top="import far")
    command = [sys.executable, "-B", "-m", "verif", "prove", "one"]
    for step, status in ((1, 0), (2, 1)):
        project.write("elsewhere/far.py", f"K = {step}")
        assert subprocess.run(command, env=os.environ | {"PYTHONPATH": "elsewhere"}).returncode == status


@pytest.mark.parametrize("option", ["-DOTHER", "-Isrc", "--bound=size=0..5", "--root=copy", "--smt2=queries"])
def test_other_options_miss(project, prove, option):
    project.write("copy/one.S", Path("src/one.S").read_text())
    prove("one")
    assert prove("one", option).cached == set()


def test_another_verif_misses(project, prove, monkeypatch):
    project.write("model/part.py", "old")
    monkeypatch.setattr(files, "OWN_FOLDERS", (str(project.folder / "model"),))
    monkeypatch.setattr(cache, "own_code", cache.own_code.__wrapped__)
    prove("one")
    assert prove("one").cached == {"one"}
    project.edit("model/part.py", "old", "new")
    assert prove("one").cached == set()


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: own[: len(own) // 2],
        lambda own, other: b"",
        lambda own, other: b"\xff" * 99,
        lambda own, other: own.replace(b"100", b"999"),
        lambda own, other: other,
    ],
)
def test_a_damaged_entry_is_a_miss(project, prove, damage):
    prove()
    first, second = entries()
    first.write_bytes(damage(first.read_bytes(), second.read_bytes()))
    outcome = prove()
    assert (outcome.status, len(outcome.cached)) == (0, 1)
    assert len(prove().cached) == 2


def test_a_cache_that_cannot_be_written_does_no_harm(project, prove, monkeypatch):
    monkeypatch.setenv("VERIF_CACHE", "verif.toml")
    assert prove("one").status == 0


def test_runs_may_share_a_cache(project, prove):
    runs = [subprocess.Popen([sys.executable, "-m", "verif", "prove"], stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert (len(entries()), len(prove().cached)) == (2, 2)
