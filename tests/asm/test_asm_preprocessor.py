"""The C preprocessor. Where `cpp` is installed, it must agree."""

import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verif.asm.preprocess import Preprocessor
from verif.asm.source import logical_lines
from verif.errors import Location

needs_cpp = pytest.mark.skipif(not shutil.which("cpp"), reason="needs cpp")

CASES = [
    ("#define k m3\nadd $k, $k, k_", "add $m3, $m3, k_"),
    ("#define f 9\n#define b 8\nbri 1f; bri 1b; f", "bri 1f; bri 1b; 9"),
    ("#define f 9\n#define ID(x) x\nID(bri 1f) f", "bri 1f 9"),
    ('#define N x\n.text.N "N" N', '.text.x "N" x'),
    ("#define a b\n#define b a\na b", "a b"),
    ("#define a b\n#define b 1\na\n#undef b\na\n#define b 2\na", "1 b 2"),
    ("#define V(t) run_ ## t\n#define T int\n#define W(t) V(t)\nV(T) W(T)", "run_T run_int"),
    ("#define J x ## y\n#define xy 3\nJ", "3"),
    ("#define F(x) [x]\n#define G F\nG(1) F", "[1] F"),
    ("#define F(x, y) y x\nF(1,\n  2) 3", "2 1 3"),
    ("#define F(x) x\nF(a)b", "a b"),
    ("#define S(x) #x\nS(a  b)", '"a b"'),
    ("#define F(x, ...) __VA_ARGS__ x\nF(1, 2, 3)", "2, 3 1"),
    ("#define C(a, b) x a ## b y\nC(,1) C(1,) C(,)", "x 1 y x 1 y x y"),
    ("#define C(a, b) a ## b\nC(,1) C(1,) C(,) z", "1 1 z"),
    ("#define L 1 + \\\n 2\nL", "1 + 2"),
    ("a /* b // */ c // d /* \ne", "a c e"),
    ('a "// b" // it\'s\nc', 'a "// b" c'),
    ("#if 1 << 2 == 4\na\n#endif", "a"),
    ("#if 1 + 2 & 2 == 2\na\n#else\nb\n#endif", "a"),
    ("#if -1 < 0U\na\n#elif nothing\nb\n#elif 7 / 2 == 3\nc\n#else\nd\n#endif", "c"),
    ("#define A\n#if defined A && !defined(B)\na\n#endif\n#if defined(A) && defined(B)\nb\n#endif", "a"),
    ("#if 0\n#if (\n#error no\n#endif\n#else\na\n#endif", "a"),
]


def squeezed(lines):
    return " ".join(" ".join(lines).split())


def ours(text):
    preprocessor = Preprocessor((), ())
    preprocessor.feed((line, Location("test.S", number)) for number, line in logical_lines(text, "test.S"))
    return squeezed(line for line, _ in preprocessor.lines)


def theirs(text):
    command = ["cpp", "-P", "-undef", "-w", "-fno-dollars-in-identifiers", "-x", "assembler-with-cpp"]
    return squeezed([subprocess.run(command, input=text + "\n", capture_output=True, text=True, check=True).stdout])


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_expansion(text, expected):
    assert ours(text) == expected


@needs_cpp
@pytest.mark.parametrize(("text", "expected"), CASES)
def test_cpp_gives_the_same_expansion(text, expected):
    assert theirs(text) == expected


_TEXTS = st.recursive(
    st.sampled_from(["A", "B", "C", "x", "y", "1", "z"]),
    lambda inner: st.one_of(
        st.builds("{} {}".format, inner, inner),
        st.builds("({} * {})".format, inner, inner),
        st.builds("F({})".format, inner),
        st.builds("G({}, {})".format, inner, inner),
        st.builds("P({}, z)".format, st.sampled_from(["A", "x", "y", ""])),
    ),
    max_leaves=4,
)


@needs_cpp
@settings(max_examples=100)
@given(st.lists(_TEXTS, min_size=6, max_size=6))
def test_macros_agree_with_cpp(texts):
    heads = ("#define A", "#define B", "#define C", "#define F(x)", "#define G(x, y)", "")
    text = "#define P(a, b) a ## b\n" + "\n".join(f"{head} {body}" for head, body in zip(heads, texts, strict=True))
    assert re.findall(r"\w+|\S", ours(text)) == re.findall(r"\w+|\S", theirs(text))


def test_lines_keep_their_numbers(shop):
    text = "/* a\n b */ nop\n#define L \\\n nop\nL // c \\\n d\n# it's a comment\nnop /* e\n */\nnop"
    assert [parts[0].location.line for parts in shop.program(text).code.values()] == [2, 5, 8, 10]


def test_options_define_macros(shop):
    text = ".quad A, B, F(2), NDEBUG, __IPU_ARCH_VERSION__"
    assert shop.numbers(text, defines=["A", "B=5", "F(x)=x*x"]) == [1, 5, 4, 1, 2]


def test_pragma_once(shop):
    shop.write("once.h", "#pragma once\n.quad 1")
    shop.write("twice.h", ".quad 2")
    assert shop.numbers('#include "once.h"\n#include "twice.h"\n' * 2) == [1, 2, 2]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('#include "gone.h"', "cannot find the header gone.h"),
        ("#include gone", "#include needs"),
        ("#error stop here", "stop here"),
        ("#if 1", "no #endif"),
        ("#endif", "without #if"),
        ("#if\n#endif", "cannot evaluate"),
        ("#if 1 +\n#endif", "cannot evaluate"),
        ("#if 1 / 0\n#endif", "cannot evaluate"),
        ("#if 09\n#endif", "cannot evaluate"),
        ("#if __has_include(<x>)\n#endif", "cannot evaluate"),
        ("#if -7 % 2 == 1\n#endif", "small positive numbers"),
        ("#ifdef\n#endif", "name of a macro"),
        ("#define 1", "bad macro definition"),
        ("#define F(x", "bad macro definition"),
        ("#elifdef X", "not supported"),
        ("setzi $m0, __LINE__", "not supported"),
        ("/* open", "no closing"),
        ("TWO(1)", "requires 2 arguments"),
        ("TWO(1,", "no closing parenthesis"),
    ],
)
def test_mistakes_are_refused_at_their_line(shop, text, complaint):
    error = shop.error("#define TWO(a, b)\n" + text)
    assert complaint in error.message
    assert error.location.line == 2
