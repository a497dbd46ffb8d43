import shutil
import subprocess

import pytest

from verif import api
from verif.specs import BUNDLED

ANY_ANSWER = ["data[:] = data + amount", "data[:] = unspecified", "data[:] = 7"]
FIRST = "brz $m2, 9f\n{}\nst32 $m5, $m1, $mzero, 0\n9:"  # stores m5 in the first element, if there is one


def compare(shop, old, new, *more):
    shop.code(old, "old")
    shop.code(new)
    return shop.json("equiv", "bump", "--against", "old", *more)


@pytest.mark.parametrize("body", ANY_ANSWER)
def test_a_rewrite_is_equivalent_whatever_the_spec_expects(shop, body):
    shop.spec(body)
    for old, new, change in ((shop.PLAIN, shop.UNROLLED, -497), (shop.UNROLLED, shop.PLAIN, 497)):
        answer = compare(shop, old, new)
        assert (answer.status, answer.result["verdict"], answer.result["scope"]) == (0, "proved", "functional")
        assert [row["size"] for row in answer.result["issued"]] == [1, 10, 100, 1000]
        assert answer.result["issued"][-1]["change"] == change


@pytest.mark.parametrize("body", ANY_ANSWER)
@pytest.mark.parametrize("spoilt", ["old", "new"])
def test_a_difference_at_one_size_is_found_in_either_version(shop, body, spoilt):
    shop.spec(body)
    odd = "cmpeq $m5, $m2, 3001\nadd $m0, $m0, $m5\n" + shop.UNROLLED
    answer = compare(shop, *((odd, shop.PLAIN) if spoilt == "old" else (shop.PLAIN, odd)))
    found = answer.result["counterexample"]
    assert (answer.status, found["kind"], found["parameters"]) == (1, "wrong-output", {"size": 3001})
    assert shop.verif("replay", found["file"]).status == 1
    assert shop.verif("replay", found["file"], "--root", "old").status == 0
    assert "verif equiv bump --against old" in (shop.folder / "reports" / "bump.md").read_text()


def test_versions_that_write_only_some_elements(shop):
    shop.spec("data[:] = unspecified")
    half = "shr $m2, $m2, 1\n"
    assert compare(shop, half + shop.PLAIN, half + shop.UNROLLED).status == 0
    assert compare(shop, half + shop.PLAIN, shop.PLAIN).result["counterexample"]["parameters"] == {"size": 1}
    assert compare(shop, shop.PLAIN, half + shop.PLAIN).result["counterexample"]["parameters"] == {"size": 1}
    assert compare(shop, "", shop.PLAIN).status == 1


def test_only_inputs_that_meet_the_contract_count(shop):
    clamped = "max $m0, $m0, 0\n" + shop.PLAIN
    assert compare(shop, shop.PLAIN, clamped).status == 1
    shop.spec("require(amount > 5); data[:] = unspecified")
    answer = compare(shop, shop.PLAIN, clamped)
    assert (answer.status, [row["change"] for row in answer.result["issued"]]) == (0, [1] * 4)


def test_an_input_on_which_a_version_fails(shop):
    never_empty = f"add $m2, $m2, -1\n1:\n{shop.STEP}brnzdec $m2, 1b"
    fixed = compare(shop, never_empty, shop.PLAIN)
    assert fixed.status == 3
    assert "the old version itself fails with size=0, at bump.S:12" in fixed.result["message"]
    assert compare(shop, never_empty, shop.PLAIN, "--bound", "size=1..5000").status == 0

    broken = compare(shop, shop.PLAIN, never_empty)
    assert (broken.status, broken.result["counterexample"]["kind"]) == (1, "stray-write")
    both = compare(shop, never_empty, never_empty)
    assert (both.status, both.result["message"]) == (1, "the old version fails on this input too")


@pytest.mark.parametrize("junk", ["", "ld32 $m5, $mworker_base, $mzero, 0", "or $m5, $m14, 0", "shl $m5, $m0, $m0"])
def test_code_that_leaves_junk_is_not_equivalent_to_itself(shop, junk):
    shop.spec("data[:] = unspecified")
    assert compare(shop, FIRST.format(junk), FIRST.format(junk)).result["verdict"] == "unknown"


def test_junk_in_the_old_version_is_pointed_out(shop):
    assert "not even equivalent to itself" in compare(shop, FIRST.format(""), FIRST.format("")).result["message"]
    answer = compare(shop, FIRST.format(""), FIRST.format("setzi $m5, 0"))
    assert answer.status == 1
    assert "depends on more than its input" in answer.result["message"]


def test_each_version_has_its_own_constants(shop):
    table = ".pushsection .rodata\n.align 4\n.space {}\nk: .int {}\n.popsection\nsetzi $m5, k\nld32 $m5, $m5, $mzero, 0"
    old = FIRST.format(table.format(400, 3))
    assert compare(shop, old, FIRST.format("setzi $m5, 3")).status == 0
    assert "expected 0x03" in compare(shop, old, FIRST.format(table.format(0, 4))).result["counterexample"]["message"]


def test_a_fragments_results_are_compared(shop):
    spec = '@fragment("TRIPLE", "m.h", results=["m1"], scratch=["m2"])\ndef triple(n=Register("m0")):\n    return 0\n'
    shop.write("specs/triple.py", "from verif.spec import *\n" + spec)
    shop.write("old/m.h", ".macro TRIPLE\nsetzi $m1, 0\nbrz $m0, 1f\nmul $m1, $m0, 3\n1:\n.endm\n")
    for body, kind in (
        ("add $m2, $m0, $m0\nadd $m1, $m2, $m0", None),
        ("add $m1, $m0, $m0", "wrong-output"),
        ("add $m3, $m0, $m0\nadd $m1, $m3, $m0", "convention"),
    ):
        shop.write("new/m.h", f".macro TRIPLE\n{body}\n.endm\n")
        [result] = api.equiv("triple", against="old")
        assert result.verdict == ("refuted" if kind else "proved")
        assert kind is None or result.counterexample.fault.kind == kind


def test_both_versions_of_a_layout_must_meet_its_spec(shop):
    shop.write(
        "specs/sizes.py", 'from verif.spec import layout\n@layout("s.h")\ndef sizes():\n    return {"SIZE": 8}\n'
    )
    for old, new, verdict in ((8, 8, "proved"), (8, 4, "refuted"), (4, 8, "unknown")):
        shop.write("old/s.h", f"#define SIZE {old}\n")
        shop.write("new/s.h", f"#define SIZE {new}\n")
        assert api.equiv("sizes", against="old")[0].verdict == verdict


def test_work_may_be_shared_between_the_workers_in_another_way(shop):
    shop.spec("data[:] = unspecified")
    shop.write(
        "specs/bump.py", (shop.folder / "specs/bump.py").read_text().replace("bounds=", 'entry="multi", bounds=')
    )
    only = "get $m6, $WSR\nand $m6, $m6, 7\ncmpeq $m6, $m6, {}\nbrz $m6, 8f\n{}8:"
    assert compare(shop, only.format(0, shop.PLAIN), only.format(5, shop.UNROLLED)).status == 0
    assert compare(shop, only.format(0, shop.PLAIN), only.format(6, shop.PLAIN)).status == 1
    assert compare(shop, only.format(0, shop.PLAIN), shop.PLAIN).result["counterexample"]["kind"] == "race"


def test_a_git_revision_brings_its_own_headers(shop):
    shop.write("include/extra.h", "#define EXTRA 0\n")
    shop.code('#include "extra.h"\nadd $m0, $m0, EXTRA\n' + shop.PLAIN)
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm first"):
        subprocess.run(["git", *command.split()], check=True)
    assert shop.json("equiv", "--against", "HEAD", "-I", "include").status == 0
    shop.write("include/extra.h", "#define EXTRA 1\n")
    assert shop.json("equiv", "--against", "HEAD", "-I", "include").status == 1
    assert shop.verif("equiv", "--against", "nowhere").status == 2


def test_an_old_version_that_does_not_assemble_is_named(shop):
    answer = compare(shop, "frobnicate", shop.PLAIN)
    assert answer.status == 2
    assert answer.result["message"].startswith("in the old version, at bump.S:8: unknown instruction")


@pytest.mark.parametrize("kind", ["Bool", "Half", "LongLong"])
def test_the_bundled_fill_is_equivalent_to_poplibs(shop, poplibs, kind):
    path = "lib/popops/codelets/asm/Fill.S"
    shop.write(f"new/{path}", "")
    shutil.copy(f"{BUNDLED}/fill.S", shop.folder / "new" / path)
    shop.write(
        "specs/bump.py",
        f"""from verif.spec import *
@vertex(codelet("popops::Fill2d", {kind}), "{path}", bounds={{"rows": (1, 4095), "size": (1, 65535)}})
def anything(value=Field({kind}), out=Nested(Output({kind}, Span))):
    for row in out:
        row[:] = unspecified
""",
    )
    assert shop.json("equiv", "anything", "--against", poplibs).status == 0
