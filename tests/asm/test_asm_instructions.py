"""Operands, pseudo-instructions, bundles, modes and `rpt`."""

import pytest

from verif.asm.forms import parse_form
from verif.asm.program import Reg
from verif.models.instructions import INSTRUCTIONS
from verif.models.target import IPU2
from verif.models.unmodelled import UNMODELLED

M = [Reg(number) for number in range(16)]
A = [Reg(16 + number) for number in range(16)]
A01, A23, AZEROS = Reg(16, 2), Reg(18, 2), Reg(30, 2)
BUNDLE = "{ nop; fnop }\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("add $sp, $fp, -32768", [("add", M[11], M[9], -32768)]),
        ("ADD $lr,$bp,65535", [("add", M[10], M[8], 65535)]),
        ("sub $m0, 4, $m1", [("sub", M[0], 4, M[1])]),
        ("sub $m0, $m1, 4", [("add", M[0], M[1], -4)]),
        ("ld32 $a0, $mvertex_base, 3", [("ld32", A[0], M[13], M[15], 3)]),
        ("ld32 $m0, $m1, $m2", [("ld32", M[0], M[1], M[15], M[2])]),
        ("ld32 $a0, $m1, $azero, 0", [("ld32", A[0], M[1], M[15], 0)]),
        ("st64step $a2:3, $mzero, $m1 +=, -128", [("st64step", A23, M[15], M[1], -128)]),
        ("ldd16a32 $a0, $m1++, $m2, $m3@", [("ldd16a32", A[0], M[1], M[2], M[3])]),
        ("st64pace $a0:1, $m0:1+=, $m2, 0b10", [("st64pace", A01, Reg(0, 2), M[2], 2)]),
        ("f16v4mul $a0:1, $a4:BU, $a2:3", [("f16v4mul", A01, Reg(20, 1, "BU"), A23)]),
        ("f16v4mul $a0:1, $a4:B, $a2:3", [("f16v4mul", A01, Reg(20, 1, "BL"), A23)]),
        ("f32v2mul $a0:1, $a4:BL, $a2:3", [("f32v2mul", A01, Reg(20, 1, "B"), A23)]),
        ("or $m0, $m0, 0xFF000000", [("or", M[0], M[0], 0xFF000000)]),
        ("or $m0, $m0, (~0xFFFFFF)", [("or", M[0], M[0], 0xFF000000)]),
        ("nop; fnop;", [("setzi", M[14], 0), ("setzi", A[13], 0)]),
        ("mov $m0, $m1", [("or", M[0], M[1], 0)]),
        ("mov $m0, $a1", [("atom", M[0], A[1])]),
        ("mov $a0:1, $a2:3", [("or64", A01, A23, AZEROS)]),
        ("zero $a0:1", [("or64", A01, AZEROS, AZEROS)]),
        ("movnz $m0, $m1, $m2", [("movz", M[0], M[1], M[2])]),
        ("swap16 $a0, $a1", [("roll16", A[0], A[1], A[1])]),
        ("ldconst $m0, 0xFFFFF", [("setzi", M[0], 0xFFFFF)]),
        ("ldconst $a0, 0x12345678", [("setzi", A[0], 0x45678), ("or", A[0], A[0], 0x12300000)]),
        ("ldconst $m0, -1", [("setzi", M[0], 0xFFFFF), ("or", M[0], M[0], 0xFFF00000)]),
        ("setzi $a0, -2.0h", [("setzi", A[0], 0xC000)]),
        ("setzi $a0, infh", [("setzi", A[0], 0x7C00)]),
        ("get $m0, $WSR", [("get", M[0], 1)]),
        ("put $FP_CLR, $a0", [("uput", 1, A[0])]),
        (".supervisor; get $m0, $FP_ICTL", [("get", M[0], 0x20)]),
        ("add $m0, $m0, later; .equ later, 7", [("add", M[0], M[0], 7)]),
    ],
)
def test_instructions_come_out_canonical(shop, text, expected):
    assert shop.listing(text) == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("frob $m0", "unknown instruction or macro: frob"),
        ("add $m0, $m0, 65536", "65536 is out of range: add takes -32768..65535"),
        ("add $m0, $m0, 0xFFFFFFFF", "out of range"),
        ("mul $m0, $m0, 32768", "out of range"),
        ("sub $m0, $m0, -32768", "out of range"),
        ("adds $m0, $m0, 40000", "out of range"),
        ("or $m0, $m0, 0x180000", "out of range"),
        ("and $m0, $m0, 0x100000", "out of range"),
        ("ld32 $m0, $m1, -1", "out of range"),
        ("ld32 $m0, $m1, $a0, 0", "cannot come from an a-register"),
        ("ldconst $m0, 1 << 32", "out of range"),
        ("ldconst $m0, later; .equ later, 1", "known at this line"),
        ("add $m0, $m0, later; .equ later, -1", "out of range"),
        ("add $m0, $m0, typo", "typo is not defined"),
        ("add $m0, $m0, $m16", "$m16 is not defined"),
        ("add $m0, $m0, ($m1)", "cannot be part of an expression"),
        ("add $m0, $m0", "bad operands"),
        ("add $m0, $m0, 1,", "missing"),
        ("add $m0, $m0 1", "cannot be part of an expression"),
        ("mov $a0, $m0", "bad operands"),
        ("st32 $m0, $m1, $m2, $m3", "bad operands"),
        ("ld32step $m0, $mzero, $m1, 1", "bad operands"),
        ("ld32 $m0, $mzero, $m1+=, 1", "bad operands"),
        ("ld64 $a1:2, $m0, 0", "not a group"),
        ("bri 0x4c000", "bad operands"),
        ("here: bri here + 2", "out of range"),
        (".data; table: .int 0; .text; bri table", "executable"),
        ("runall $m0, $m1, 0", "for supervisor code"),
        (".supervisor; ld32 $a0, $m0, 0", "for worker code"),
        (".supervisor; exitz $mzero", "for worker code"),
        (".supervisor; get $m0, $WSR", "not a register of supervisor code"),
        (".supervisor; { nop; fnop }", "for worker code"),
        ("{ nop }", "2 instructions, not 1"),
        ("{ nop; fnop; fnop }", "2 instructions, not 3"),
        ("{ fnop; nop }", "main pipeline"),
        ("{ nop; nop }", "aux pipeline"),
        ("{ ldconst $m0, 1; fnop }", "cannot be in a bundle"),
        ("{ ld64 $a0:1, $m0, 0; mov $a1, $a2 }", "write one register"),
        ("{ ld32 $azero, $m0, 0; zero $azero }", "write one register"),
        ("{ nop; inside: fnop }", "inside a bundle"),
        ("{ nop; .align 8; fnop }", "inside a bundle"),
        ("{ nop; fnop", "no closing brace"),
        ("nop }", "expected an instruction"),
        (".allow_optimizations", "unsupported directive"),
    ],
)
def test_bad_instructions_are_refused_at_their_line(shop, text, complaint):
    error = shop.error("// first line\n" + text)
    assert complaint in error.message
    assert error.location.line == 2


def test_a_store_may_be_bundled_with_a_writer_of_its_source(shop):
    (bundle,) = shop.program("{st64 $a0:1, $m0, 0\n zero $a0:1}").code.values()
    assert [(part.mnemonic, part.location.line) for part in bundle] == [("st64", 1), ("or64", 2)]


def test_layout_is_exact(shop):
    program = shop.program(f".align 16\na: ldconst $m0, 1\nb: ldconst $m0, -1\nc: {BUNDLE}d: .align 16\ne: nop")
    start = program.symbols["a"]
    assert [program.symbols[name] - start for name in "bcde"] == [4, 12, 20, 32]
    assert program.code[start + 28][0].operands == (M[14], 0)


@pytest.mark.parametrize("start", ["nop; rpt $m0, (2f - 1f) / 8 - 1", "{ rpt 4095, 1; fnop }"])
def test_rpt_with_an_aligned_body(shop, start):
    listing = shop.listing(f".align 8\n{start}\n1: {BUNDLE * 2}2:")
    assert [entry[-1] for entry in listing if entry[0] == "rpt"] == [1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f".align 8; rpt $m0, 0; {BUNDLE}", "4 bytes off"),
        (f".align 4; nop; rpt $m0, 0; {BUNDLE}", "no .align 8"),
        (".align 8; nop; rpt $m0, 0; nop; fnop", "only bundles"),
        (f".align 8; nop; rpt $m0, 1; {BUNDLE}", "past the end"),
        (".align 8; nop; 1: rpt $m0, 0; { bri 1b; fnop }", "cannot hold bri"),
        (".align 8; nop; rpt $m0, 0; { get $m0, $WSR; fnop }", "cannot hold get"),
        (f".align 8; nop; rpt $m0, (2f - 1f) / 8 - 1\n1: {BUNDLE * 257}2:", "out of range"),
    ],
    ids=range(7),
)
def test_rpt_rules(shop, text, complaint):
    assert complaint in shop.error(text).message


def test_sections_get_no_alignment_or_neighbour_that_they_did_not_ask_for(shop):
    program = shop.program("".join(f".section .text.{n}; .align {n}; at{n}: nop\n" for n in (4, 8, 16)))
    for boundary in (4, 8, 16):
        address = program.symbols[f"at{boundary}"]
        assert address >= IPU2.memory_start and address % (2 * boundary) == boundary
        assert address + 4 not in program.code


_SAMPLES = {"m": "$m{}", "a": "$a{}", "m2": "$m{}:{}", "a2": "$a{}:{}", "a4": "$a4:7"}


@pytest.mark.parametrize("definition", {**UNMODELLED, **INSTRUCTIONS}.values(), ids=lambda d: d.mnemonic)
def test_every_form_in_the_table_assembles(shop, definition):
    for form in map(parse_form, definition.forms):
        operands = []
        for slot in form.slots:
            kind = slot.text.split("|")[0]
            base = kind.rstrip("+=@>").partition(":")[0]
            sample = _SAMPLES[base].format(2, 3) + kind[len(base) :] if kind in slot.registers else "0"
            operands.append("start" if kind == "label" else sample)
        mode = ".supervisor" if definition.mode == "supervisor" else ".worker"
        text = f"{mode}; .align 8; start: nop; {definition.mnemonic} {', '.join(operands)}; .worker; {BUNDLE}"
        assert shop.listing(text)[1][0] == definition.mnemonic
