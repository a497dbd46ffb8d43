"""Files as people save them, input past the limits, and random input."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verif.errors import InputError
from verif.models.target import IPU2
from verif.models.toolchain import assemble

SOURCE = b"""#include "poplar/TileConstants.hpp"
#define count m1 // NOTE
#define ENTRY(t) \\
    __runCodelet_ ## t
#if CTXT_WORKERS > 1 && defined(count)
.macro LOOP n, step=1
  { rpt \\n, (2f - 1f) / 8 - 1; fnop }
1: { st64step $a0:1, $mzero, $m0+=, \\step
     zero $a2:3 }
2:
.endm
#endif
.section .data.table, "aw"
table: .int ENTRY(k)
.section .text.k /* NOTE */
.align 8
ENTRY(k): LOOP $count
.ifc a, a
.irp r, m2, m3
  ldconst $\\r, -1 << 4
.endr
.endif
  exitz $mzero # NOTE
"""


def meaning(program):
    code = {at: [(p.mnemonic, p.operands, p.location.line) for p in parts] for at, parts in program.code.items()}
    return code, program.symbols, program.data


@pytest.mark.parametrize(
    "content",
    [
        SOURCE.replace(b"\n", b"\r\n"),
        SOURCE.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + SOURCE,
        SOURCE.replace(b" ", b"\t"),
        SOURCE.replace(b"\n", b"  \n"),
        SOURCE.rstrip(),
        SOURCE.replace(b"NOTE", b"caf\xe9 \xff\x00"),
        SOURCE.replace(b"NOTE", "it's \u2028 \x0c \x85 \u00e9".encode()),
    ],
    ids=["crlf", "cr", "bom", "tabs", "trailing", "no-newline", "latin-1", "line-separators"],
)
def test_the_way_a_file_is_saved_does_not_matter(shop, content):
    saved = assemble(shop.write("mes données/é k.S", content), target=IPU2)
    assert meaning(saved) == meaning(shop.program(SOURCE))
    assert len(saved.code) == 7


def _doubling(count):
    return "#define a0 x\n" + "".join(f"#define a{n + 1} a{n} a{n}\n" for n in range(count)) + f"a{count}"


HOSTILE = {
    "recursive macro": ".macro m\nm\n.endm\nm",
    "recursive include": '#include "main.S"',
    "huge repeat": ".rept 1 << 40\n.endr",
    "nested repeats": ".rept 1000\n" * 4 + ".endr\n" * 4,
    "growing argument": ".macro m a\nm \\a\\a\n.endm\nm x",
    "doubling defines": _doubling(60),
    "chain of defines": "".join(f"#define a{n} a{n + 1}\n" for n in range(999)) + "a0",
    "doubling calls": "#define F(x) x x\n" + "F(" * 40 + "1" + ")" * 40,
    "doubling paste": "#define F(x) x##x\n#define G(x) F(x)\n" + "G(" * 30 + "a" + ")" * 30,
    "doubling string": "#define F(x) #x\n#define G(x) F(x)\n" + "G(" * 30 + '"\\\\"' + ")" * 30,
    "parentheses": "setzi $m0, " + "(" * 5000 + "1" + ")" * 5000,
    "signs": "setzi $m0, " + "-" * 5000 + "1",
    "chain of symbols": "setzi $m0, a0\n" + "".join(f"a{n} = a{n + 1}" + "|1" * 60 + "\n" for n in range(99)),
    "space": ".data\n.space 1 << 40",
    "long line": "nop " + "x" * 20_000,
    "large file": "\n" * 5_000_000,
}


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_input_past_a_limit_is_refused_with_a_line(shop, text):
    error = shop.error(text)
    assert "limit" in error.message and error.location.line >= 1


def test_large_input_below_the_limits_assembles(shop):
    assert len(shop.program("".join(f"l{n}: brz $m0, l{n // 2}\n" for n in range(12_000))).code) == 12_000


_WORDS = (
    "# ## #define #if #else #endif #include #undef defined F( ( ) , ; : { } \\ \\@ \\() \" ' /* */ // = $ . ... @ "
    ".macro .endm .rept .irp .irpc .endr .if .ifc .else .endif .exitm .set .align .p2align .section .popsection "
    ".space .int .globl .supervisor LOOP count table 1f 1b 1: 0 -1 1.5h 0x << / $m0 $a0:3 += rpt bri \0 é ² \u0663"
)
_PIECES = st.sampled_from([*_WORDS.split(), "\n", " ", ""])
_EDITS = st.tuples(st.integers(0, len(SOURCE)), st.integers(0, 12), st.lists(_PIECES, max_size=4).map(" ".join))


def assembles_or_is_refused(shop, content):
    try:
        program = shop.program(content)
    except InputError as error:
        assert error.location is not None
    else:
        assert all(address % 4 == 0 for address in program.code)


@settings(max_examples=400)
@given(st.lists(_EDITS, min_size=1, max_size=3))
def test_edited_source_never_crashes(shared_shop, edits):
    text = SOURCE.decode()
    for at, length, replacement in edits:
        text = text[:at] + replacement + text[at + length :]
    assembles_or_is_refused(shared_shop, text)


@settings(max_examples=300)
@given(st.lists(_PIECES, max_size=12).map(" ".join) | st.binary(max_size=40))
def test_noise_never_crashes(shared_shop, content):
    assembles_or_is_refused(shared_shop, content)
