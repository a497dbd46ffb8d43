import json
from typing import NamedTuple

import pytest

from verif.cli import main

CODELET = """\
.text
.worker
.global __runCodelet_bump
__runCodelet_bump:
  ld32 $m0, $mvertex_base, $mzero, 0
  ld32 $m1, $mvertex_base, $mzero, 1
  ld32 $m2, $mvertex_base, $mzero, 2
{}
  exitz $mzero
"""
SPEC = """\
from verif.spec import *


@vertex("__runCodelet_bump", "bump.S", bounds={{"size": (0, 5000)}})
def bump(amount=Field(Int), data=InOut(Int, Span)):
    {}
"""


class Answer(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def result(self):
        [result] = json.loads(self.out)["results"]
        return result


class Workshop:
    """A user's folder. The codelet `bump` has its amount in m0, and its vector's address and size in m1 and m2."""

    STEP = "ld32 $m3, $m1, $mzero, 0\nadd $m3, $m3, $m0\nst32step $m3, $mzero, $m1+=, 1\n"
    PLAIN = f"bri 2f\n1:\n{STEP}2: brnzdec $m2, 1b\n"
    UNROLLED = f"shr $m4, $m2, 1\nbri 2f\n1:\n{STEP * 2}2: brnzdec $m4, 1b\nand $m4, $m2, 1\nbrz $m4, 3f\n{STEP}3:\n"

    def __init__(self, folder, capture):
        self.folder, self._capture = folder, capture
        self.write("verif.toml", 'root = "new"\nspecs = "specs"\njobs = 1\ncache = false\n')
        self.spec("data[:] = data + amount")
        self.code(self.PLAIN)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def code(self, body, tree="new"):
        self.write(f"{tree}/bump.S", CODELET.format(body))

    def spec(self, body):
        self.write("specs/bump.py", SPEC.format(body))

    def verif(self, *words):
        answer = Answer(main([str(word) for word in words]), *self._capture.readouterr())
        assert "internal error" not in answer.out + answer.err
        return answer

    def json(self, *words):
        return self.verif(*words, "--json", "-")


@pytest.fixture
def shop(tmp_path, monkeypatch, capfd):
    folder = tmp_path / "mon atelier"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Workshop(folder, capfd)
