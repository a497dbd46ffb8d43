"""With --cross-check, what verif settles from a path's facts is put to the solvers as well."""

import pytest

from verif.prove.catalog import built_in
from verif.prove.prover import prove
from verif.result import Options
from verif.spec import Field, InOut, Span, UInt, registry, unspecified, vertex
from verif.terms import Facts

pytest.importorskip("bitwuzla")


def test_a_proof_that_needs_no_solver_is_still_confirmed():
    result = prove(built_in("fill_longlong")[0], Options(cross_check=True))
    assert result.verdict == "proved"
    assert result.extra["confirmed_queries"] > 0


def test_a_wrong_shortcut_is_caught(monkeypatch, tmp_path):
    (tmp_path / "spec.S").write_text(
        ".globl start\nstart:\nld32 $m0, $mvertex_base, $mzero, 0\nld32 $m1, $mvertex_base, $mzero, 2\n"
        "stm32 $mzero, $m0, $m1\nexitz $mzero\n"
    )

    @vertex("start", "spec.S", bounds={"size": (1, 9)})
    def anywhere(data=InOut(UInt, Span), index=Field(UInt, 5)):
        data[:] = unspecified

    spec, root = registry.declared.pop(), str(tmp_path)
    assert prove(spec, Options(root=root)).verdict == "refuted"
    simplify = Facts.simplify
    monkeypatch.setattr(Facts, "simplify", lambda facts, x: 1 if getattr(x, "high", 0) == 1 else simplify(facts, x))
    assert prove(spec, Options(root=root)).verdict == "proved"
    result = prove(spec, Options(root=root, cross_check=True))
    assert (result.verdict, "DISAGREE" in result.message) == ("unknown", True)
