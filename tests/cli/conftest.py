import json
import os
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from verif.cli import main

CODELET = """\
#include "step.h"
.text
.worker
.global __runCodelet_{name}
__runCodelet_{name}:
  ld32 $m0, $mvertex_base, $mzero, 0
  ld32 $m1, $mvertex_base, $mzero, 1
  ld32 $m2, $mvertex_base, $mzero, 2
  add $m0, $m0, STEP
  bri .Lnext
.Lstore:
  st32step $m0, $mzero, $m1+=, 1
.Lnext:
  brnzdec $m2, .Lstore
  exitz $mzero
"""
HEADER = "#ifndef STEP\n#define STEP 1\n#endif\n"
SPEC = """\
from verif.spec import Field, Int, Output, Span, vertex
{top}

@vertex("__runCodelet_{name}", "{name}.S", bounds={{"size": (0, 100)}})
def {name}(value=Field(Int), out=Output(Int, Span)):
    {body}
"""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """An empty working directory with an awkward name, and a cache of its own."""
    folder = tmp_path / "mon répertoire"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("VERIF_CACHE", str(tmp_path / "cache"))
    return folder


class Project:
    """A user's repository. Each codelet fills a vector with `value + STEP`."""

    def __init__(self, folder):
        self.folder = folder
        self.write("verif.toml", 'root = "src"\nspecs = "specs"\nincludes = "include"\n')
        self.write("include/step.h", HEADER)

    def add(self, name, body="out[:] = value + 1", top=""):
        self.write(f"src/{name}.S", CODELET.format(name=name))
        self.write(f"specs/{name}.py", SPEC.format(name=name, body=body, top=top))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def edit(self, name, old, new):
        """The file keeps its date, so nothing but its content can tell."""
        path = self.folder / name
        before = path.stat()
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def configure(self, text):
        self.write("verif.toml", (self.folder / "verif.toml").read_text() + text + "\n")

    def spoil(self, name):
        self.edit(f"src/{name}.S", "add $m0", "sub $m0")

    def mend(self, name):
        self.edit(f"src/{name}.S", "sub $m0", "add $m0")


@pytest.fixture
def project(scratch):
    made = Project(scratch)
    made.add("one")
    made.add("two")
    return made


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self):
        return {result["name"]: result for result in json.loads(self.out)["results"]}

    @property
    def verdicts(self):
        return {name: result["verdict"] for name, result in self.results.items()}

    @property
    def cached(self):
        return {name for name, result in self.results.items() if result.get("cached")}


@pytest.fixture
def verif(scratch, capfd):
    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as usage:
            status = usage.code
        outcome = Outcome(status, *capfd.readouterr())
        assert "Traceback" not in outcome.err
        assert "internal error" not in outcome.out + outcome.err
        return outcome

    return run


@pytest.fixture
def prove(verif):
    return lambda *words: verif("prove", *words, "--json", "-")


class Watch:
    """Looks on at other processes."""

    @staticmethod
    def until(condition):
        for _ in range(6000):
            if found := condition():
                return found
            time.sleep(0.01)
        pytest.fail("it never happened")

    @staticmethod
    def ended(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
        except OSError:
            return True


@pytest.fixture
def watch():
    return Watch
