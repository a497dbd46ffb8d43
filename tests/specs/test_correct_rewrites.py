"""Other ways to write the same loops are proved by the unchanged specs, and a slip in each is refuted."""

import pytest
from source_edits import Edit, edited_root, proved, refuted

# Bodies for STORE_BLOCKS in fill.S, each with a slip.
FILLS = {
    "downward": (
        """
        shl $test, $blocks, 3
        add $cursor, $cursor, $test
        sub $test, $cursor, 8
        .align 8
        { rpt $blocks, 0; fnop }
        { st64step $value64, $mzero, $test+=, -1; fnop }
        """,
        Edit("$cursor, 8", "$cursor, 0"),
    ),
    "unrolled": (
        r"""
        shr $test, $blocks, 1
        .align 8
        { rpt $test, 1; fnop }
        { st64 $value64, $mzero, $cursor, 1; fnop }
        { st64step $value64, $mzero, $cursor+=, 2; fnop }
        and $test, $blocks, 1
        brz $test, .Leven\@
        st64step $value64, $mzero, $cursor+=, 1
        .Leven\@:
        """,
        Edit("brz", "brnz"),
    ),
    "brnzdec": (
        r"""
        bri .Ltest\@
        .Lstore\@: st64step $value64, $mzero, $cursor+=, 1
        .Ltest\@: brnzdec $blocks, .Lstore\@
        """,
        Edit(r"bri .Ltest\@", "nop"),
    ),
    "compare and branch": (
        r"""
        shl $blocks, $blocks, 3
        add $blocks, $blocks, $cursor
        bri .Ltest\@
        .Lstore\@: st64step $value64, $mzero, $cursor+=, 1
        .Ltest\@: cmpult $test, $cursor, $blocks
        brnz $test, .Lstore\@
        """,
        Edit("$blocks, 3", "$blocks, 2"),
    ),
}

# Bodies for UPDATE in scaled_add.S.
UPDATES = {
    "pipelined": (
        r"""
        ld32step $term, $mzero, $b+=, 1
        .align 8
        { rpt \count, 4; fnop }
        { mul $m10, $term, $scale; fnop }
        { ld32 $total, $mzero, $a, 0; fnop }
        { ld32step $term, $mzero, $b+=, 1; fnop }
        { \combine $total, $total, $m10; fnop }
        { st32step $total, $mzero, $a+=, 1; fnop }
        sub $b, $b, 4
        """,
        Edit("sub $b, $b, 4", "nop"),
    ),
    "downward": (
        r"""
        shl $m10, \count, 2
        bri .Ltest\@
        .Lelement\@:
        ld32 $term, $b, $mzero, \count
        ld32 $total, $a, $mzero, \count
        mul $term, $scale, $term
        \combine $total, $total, $term
        stm32 $total, $a, \count
        .Ltest\@: brnzdec \count, .Lelement\@
        add $a, $a, $m10
        add $b, $b, $m10
        """,
        Edit("add $b, $b, $m10", "nop"),
    ),
    "compare and branch": (
        r"""
        shl $m10, \count, 2
        add $m10, $m10, $a
        .Lelement\@:
        cmpeq $m11, $a, $m10
        brnz $m11, .Lupdated\@
        ld32step $term, $mzero, $b+=, 1
        ld32 $total, $mzero, $a, 0
        mul $term, $term, $scale
        \combine $total, $total, $term
        st32step $total, $mzero, $a+=, 1
        bri .Lelement\@
        .Lupdated\@:
        """,
        Edit("$b+=, 1", "$b+=, 0"),
    ),
}


def check(folder, name, macro, body, slip):
    def root(text):
        return edited_root(folder, name, Edit(f".macro {macro} ... .endm", f".macro {macro}{text}.endm"))

    proved(name, root(body))
    assert refuted(name, root(slip.applied(body))).parameters["size"] < 20


@pytest.mark.parametrize("name", ["fill_half", "fill2d_longlong"])
@pytest.mark.parametrize("style", FILLS)
def test_a_fill_may_loop_in_any_style(style, name, tmp_path):
    check(tmp_path, name, "STORE_BLOCKS", *FILLS[style])


@pytest.mark.parametrize("name", ["scaled_add_2d_uint", "scaled_subtract_2d_int"])
@pytest.mark.parametrize("style", UPDATES)
def test_a_scaled_add_may_loop_in_any_style(style, name, tmp_path):
    check(tmp_path, name, "UPDATE combine, count", *UPDATES[style])


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("fill_bool", Edit("$LOOP_COUNTER, 17", "$LOOP_COUNTER, 2")),
        ("fill2d_half", Edit("#define COUNTER m3", "#define COUNTER m11")),
        ("scaled_subtract_2d_int", Edit("mul $k, $k, -1", "sub $k, 0, $k")),
    ],
    ids=["another threshold", "another register", "another negation"],
)
def test_a_harmless_change_to_poplibs_is_proved(name, edit, poplibs, tmp_path):
    proved(name, edited_root(tmp_path, name, edit, root=poplibs))
