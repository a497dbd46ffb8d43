import time

import pytest

from verif import api
from verif.models import toolchain
from verif.models.target import IPU2
from verif.prove import mutate
from verif.prove.mutants import mutants

FEW = ("--bound", "size=0..6", "--inputs", 40)


def edits(tmp_path, code):
    path = tmp_path / "code.S"
    path.write_text(f".text\n.worker\n.align 8\n{code}\n")
    program = toolchain.assemble(path, target=IPU2)
    found = mutants(program, program.code)
    for mutant in found:
        sizes = {address: len(bundle) for address, bundle in mutant.of(program).code.items()}
        assert sizes == {address: len(bundle) for address, bundle in program.code.items()}
    return [mutant.edit for mutant in found]


def test_each_kind_of_edit_is_made(tmp_path):
    assert edits(tmp_path, "shr $m0, $m3, 4") == [
        "removed", "shr -> shl", "shr -> shrs", "operand 1: $m0 -> $m3", "operand 2: $m3 -> $m0", "operand 3: 4 -> 5",
        "operand 3: 4 -> 3",
    ]  # fmt: skip
    assert "operand 1: line 4 -> line 5" in edits(tmp_path, "1: nop\nbri 1b")


def test_no_edit_breaks_the_rules_of_the_assembler(tmp_path):
    assert edits(tmp_path, "{ nop; fnop }") == []
    assert "operand 3: 0 -> -1" not in edits(tmp_path, "shr $m0, $m3, 0")
    assert "operand 1: $a0 -> $a1" not in edits(tmp_path, "{ ld32 $a0, $m0, $mzero, 0; or $a1, $a1, 0 }")
    loop = "{ rpt $m0, 0; fnop }\n{ nop; fnop }\n"
    assert "operand 2: 0 -> 1" in edits(tmp_path, loop + "{ nop; fnop }")
    assert "operand 2: 0 -> 1" not in edits(tmp_path, loop + "nop\nnop")


def test_survivors_show_a_dead_instruction_and_unreachable_code_is_left_alone(shop):
    shop.code("setzi $m7, 5\nbri 5f\nsetzi $m8, 5\n5: brz $m2, 9f\n" + shop.STEP + "9:")
    shop.spec("with when(data.size > 0): data[0] = data[0] + amount")
    answer = shop.json("mutate", *FEW)
    result = answer.result
    assert (answer.status, result["mutants"]["unknown"], result["inputs"]) == (0, 0, 40)
    assert result["mutants"]["refuted"] > result["mutants"]["proved"] == len(result["survivors"])
    assert [each["at"] for each in result["survivors"] if each["edit"] == "removed"] == ["bump.S:8", "bump.S:9"]
    assert "bump.S:10" not in {each["at"] for each in result["survivors"]}
    assert not (shop.folder / "reports").exists()


def test_a_weak_spec_lets_more_survive(shop):
    def survivors():
        [result] = api.mutate("bump", sample=16, inputs=0, bounds={"size": (0, 6)})
        assert sum(result.extra["mutants"].values()) == 16 < result.extra["sampled_from"]
        return {(each["at"], each["edit"]) for each in result.extra.get("survivors", ())}

    strong = survivors()
    shop.spec("data[:] = unspecified")
    assert strong < survivors()


def test_a_false_proof_is_loud(shop, monkeypatch):
    monkeypatch.setattr(mutate, "_prove", lambda mutant, prover: setattr(prover.result, "verdict", "proved"))
    answer = shop.json("mutate", *FEW)
    assert (answer.status, answer.result["verdict"]) == (3, "unknown")
    assert "FALSE PROOF" in answer.result["message"]
    assert ("bump.S:11", "add -> sub") in [(each["at"], each["edit"]) for each in answer.result["false_proofs"]]


def test_a_mutant_that_times_out_is_unknown(shop, monkeypatch):
    monkeypatch.setattr(mutate, "_prove", lambda mutant, prover: time.sleep(60))
    answer = shop.json("mutate", "--sample", 2, "--mutant-timeout", 0.1)
    assert (answer.status, answer.result["mutants"]) == (3, {"refuted": 0, "proved": 0, "unknown": 2})
    assert "timed out" in answer.result["undecided"][0]["why"]


def test_code_that_is_wrong_already_has_no_mutants(shop):
    shop.code("")
    answer = shop.json("mutate")
    assert (answer.status, answer.result["counterexample"]["parameters"]) == (1, {"size": 1})
    assert "mutants" not in answer.result


@pytest.mark.parametrize("option", ["--sample=0", "--inputs=-1", "--mutant-timeout=nan"])
def test_bad_numbers_are_refused(shop, option):
    answer = shop.verif("mutate", option)
    assert (answer.status, answer.out) == (2, "")
    assert option.partition("=")[0] in answer.err
