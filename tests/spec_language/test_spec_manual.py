"""The examples in the manual are run, and the manual names all that the language exports."""

import re
from pathlib import Path

import pytest

import verif.spec
from verif.prove.catalog import Catalog
from verif.prove.prover import prove
from verif.result import Options

MANUAL = (Path(__file__).parents[2] / "docs" / "writing-specs.md").read_text(encoding="utf-8")
SLIPS = {
    "add_to": ("add $m3, $m3, $m2", "sub $m3, $m3, $m2"),
    "count": ("add $m4, $m4, 1", "setzi $m4, 1"),
    "sort_two": ("max $m4", "min $m4"),
    "round_up": ("CTXT_WORKERS + 1", "CTXT_WORKERS"),
}


def blocks(language):
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE))


@pytest.fixture
def specs(tmp_path):
    (tmp_path / "manual_specs.py").write_text(blocks("python"))
    return Catalog([str(tmp_path / "manual_specs.py")]).own


def test_every_example_has_a_buggy_twin(specs):
    assert specs.keys() == SLIPS.keys()


@pytest.mark.parametrize("name", SLIPS)
def test_an_example_is_proved_and_its_twin_refuted(specs, tmp_path, name):
    verdicts = []
    for code in (blocks("asm"), blocks("asm").replace(*SLIPS[name])):
        (tmp_path / "vertices.S").write_text(code)
        result = prove(specs[name], Options(root=str(tmp_path)))
        verdicts.append(result.message or result.verdict)
    assert verdicts == ["proved", "refuted"]


def test_every_public_name_is_described():
    described = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", MANUAL))))
    assert set(verif.spec.__all__) - described == set()
