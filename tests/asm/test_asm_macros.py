"""Expressions, symbols and the assembler's macros. Where LLVM's assembler is installed, it must agree."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

needs_llvm = pytest.mark.skipif(not shutil.which("llvm-mc"), reason="needs llvm-mc")

SHOW = ".macro show a=-7, b=-8, c=-9\n.quad \\a, \\b, \\c\n.endm\n"
CASES = [
    (".quad 1<<2+1, 1+2&2, 8>>1*2, 6^3&1", [5, 3, 8, 1]),
    (".quad -7/2, -7%2, -1>>60, 2<3, 2&&3, !5, ~0", [-3, -1, 15, -1, 1, 0, -1]),
    (".quad 0x1F, 0b101, 017, 0, 0xFFFFFFFFU, 0xFFFFFFFFFFFFFFFF", [31, 5, 15, 0, 2**32 - 1, -1]),
    (".set x, 1; .quad x; .set x, x + 1; .quad x; y = x * 2; .quad y", [1, 2, 4]),
    (SHOW + "show 1 -2 3", [-1, 3, -9]),
    (SHOW + "show 1, -2", [1, -2, -9]),
    (SHOW + "show 1 (2 + 3) 4 * 5", [1, 5, 20]),
    (SHOW + "show ,,3", [-7, -8, 3]),
    (SHOW + "show 1, c = 3", [1, -8, 3]),
    (SHOW + 'show "1, 2" 3', [1, 2, 3, -9]),
    (".macro times, N\n.quad \\N * 4\n.endm\ntimes 1+2", [9]),
    (".macro join a ab\n.quad \\a\\()0, \\ab\n.endm\njoin 1 2", [10, 2]),
    (".macro id\n.quad \\@\n.endm\nid; id; id", [0, 1, 2]),
    ('.macro run s=""\n\\s\n.endm\nrun\nrun ".quad 1; .quad 2"', [1, 2]),
    (".macro all first, rest:vararg\n.quad \\rest, \\first\n.endm\nall 1, 2, 3", [2, 3, 1]),
    (".macro outer n\n.macro inner\n.quad \\n\n.endm\n.endm\nouter 5\ninner", [5]),
    (".macro down n\n.if \\n == 0\n.exitm\n.endif\n.quad \\n\ndown (\\n-1)\n.endm\ndown 2", [2, 1]),
    (".macro m\n.quad 1\n.endm\nm\n.purgem m\n.macro m\n.quad 2\n.endm\nm", [1, 2]),
    (".rept 2\n.irp v, 3, 4\n.quad \\v\n.endr\n.endr", [3, 4, 3, 4]),
    (".irpc v, 56\n.quad \\v\n.endr", [5, 6]),
    ('.ifc a , a\n.quad 1\n.endif\n.ifc "a", a\n.quad 2\n.endif\n.ifnc a, b\n.quad 3\n.endif', [1, 3]),
    (".if 0\n.if nonsense(\n.else\n.quad 1\n.endif\n.elseif 2\n.quad 2\n.elseif 3\n.quad 3\n.else\n.endif", [2]),
    (".ifdef x\n.quad 1\n.endif\nx = 0\n.ifdef x\n.quad 2\n.endif\n.ifeq x\n.quad 3\n.endif", [2, 3]),
    (".quad 1 # .quad 2; .quad 3", [1]),
]


def llvm_numbers(text):
    command = ["llvm-mc", "-triple=x86_64-linux"]
    output = subprocess.run(command, input=text + "\n", capture_output=True, text=True, check=True).stdout
    return [int(number) for number in re.findall(r"\.quad\s+(\S+)", output)]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_values(shop, text, expected):
    assert shop.numbers(text) == expected


@needs_llvm
@pytest.mark.parametrize(("text", "expected"), CASES)
def test_llvm_gives_the_same_values(text, expected):
    assert llvm_numbers(text) == expected


_OPERATORS = st.sampled_from(["+", "-", "*", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "&&", "||"])
_EXPRESSIONS = st.recursive(
    st.integers(0, 9).map(str) | st.integers(0, 2**64 - 1).map(hex),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, _OPERATORS, inner),
        st.builds("{} {} {}".format, inner, st.sampled_from(["/", "%", "<<", ">>"]), st.integers(1, 63)),
        st.builds("{}({})".format, st.sampled_from(["", "-", "~", "!"]), inner),
    ),
    max_leaves=10,
)


@needs_llvm
@settings(max_examples=20)
@given(st.lists(_EXPRESSIONS, min_size=15, max_size=15))
def test_expressions_agree_with_llvm(shared_shop, expressions):
    text = "".join(f".quad {expression}\n" for expression in expressions)
    assert shared_shop.numbers(text) == llvm_numbers(text)


def test_numeric_labels_follow_macro_expansion(shop):
    program = shop.program(".macro hop\n1: bri 1f; bri 1b\n.endm\nstart: hop; hop\n1: nop")
    start = program.symbols["start"]
    assert [parts[0].operands[0] - start for parts in list(program.code.values())[:4]] == [8, 0, 16, 8]


def test_a_forward_reference_sees_symbols_as_they_were(shop):
    assert shop.numbers(".set k, 1; a: .quad (b - a) / 8 + k; b: .set k, 100") == [2]


def test_an_instruction_keeps_its_macro_calls(shop):
    header = shop.write("inner.h", "\n.macro inner r\n  mov  \\r, $m1\n.endm\n")
    ((part,),) = shop.program('#include "inner.h"\n.macro outer\n inner $m0\n.endm\nouter').code.values()
    main = str(shop.folder / "main.S")
    assert part.location == (header, 3, (("inner", main, 3), ("outer", main, 5)))
    assert part.text == "mov $m0, $m1"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (".data; .quad 1/0", "division by zero"),
        (".data; .quad 1 << 64", "cannot shift"),
        (".data; .quad 09", "bad number"),
        (".data; .quad 1.5", "bad number"),
        (".data; .quad (1", "bad expression"),
        (".data; .byte 256", "does not fit"),
        (".data; a: .int a * 2", "where sections are placed"),
        (".data; nop", "not executable"),
        (".int 1", "executable section"),
        ("a: a:", "already defined"),
        ("a: .set a, 1", "already defined"),
        ("setzi $m0, x; .set x, 1; .set x, 2", "used before it is defined"),
        ("setzi $m0, x; .set x, y; .set y, x", "defined by itself"),
        ("bri 1f", "no label 1: after"),
        ("bri 1b", "no label 1: before"),
        ("bri .Lgone", "not defined"),
        (".if later; .endif; later = 1", "later is not defined yet"),
        (".if 1", "no .endif"),
        (".else", "without .if"),
        (".if 1; .else; .else; .endif", "follows the .else"),
        (".macro m", "no .endm"),
        (".endm", "outside any macro"),
        (".macro m; .endm; .macro m; .endm", "defined twice"),
        (".macro m a; .endm; m 1 2", "too many arguments"),
        (".macro m a:req; .endm; m", "needs an argument for a"),
        (".macro m a; .endm; m b=1", "no parameter b"),
        (".macro m a; setzi $m0, \\b; .endm; m 1", "bad expression"),
        (".rept -1; .endr", "cannot repeat"),
        (".align 3", "power of two"),
        ('.error "stop"', "stop"),
        ('.incbin "x"', "unsupported directive"),
    ],
)
def test_mistakes_are_refused_at_their_line(shop, text, complaint):
    error = shop.error("\n\n" + text)
    assert complaint in error.message
    assert error.location.line == 3
