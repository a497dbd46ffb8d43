"""Finding headers, linking, fragments, constants and the memo."""

import hashlib
import os

import pytest

from verif.asm.program import OpenImmediate, Reg
from verif.errors import InputError
from verif.models.target import IPU2
from verif.models.toolchain import assemble, assemble_fragment, check, constants, entry_symbols, top_level_sources

HEADER = """
#define WORDS 3
#define BYTES (WORDS * 4)
.equ HALF, BYTES / 2
.macro BUMP r, n
  add \\r, \\r, \\n * -4 + HALF
.endm
"""


def targets(program, mnemonic):
    return [part.operands[-1] for parts in program.code.values() for part in parts if part.mnemonic == mnemonic]


def test_headers_are_found_from_the_place_of_the_file(shop, monkeypatch):
    shop.write("top/include/pub/a.hpp", "#define A 1")
    shop.write("top/lib/ops/b.hpp", "#define B 2")
    shop.write("top/lib/ops/codelets/c.hpp", "#define C 4")
    names = ("pub/a.hpp", "b.hpp", "c.hpp", "poplar/TileConstants.hpp")
    text = "".join(f'#include "{name}"\n' for name in names) + "setzi $m0, A + B + C + CTXT_WORKERS"
    path = shop.write("top/lib/ops/codelets/asm/k.S", text)
    assert targets(assemble(path, target=IPU2), "setzi") == [13]
    monkeypatch.chdir(os.path.dirname(path))
    program = assemble("k.S", target=IPU2)
    assert targets(program, "setzi") == [13]
    assert all(os.path.isfile(name) == bool(digest) for name, digest in program.files.items())
    shop.write("mine/b.hpp", "#define B 100")
    assert targets(assemble("k.S", target=IPU2, includes=[shop.folder / "mine"]), "setzi") == [111]


def test_a_result_is_kept_until_a_file_changes_or_is_shadowed(shop):
    header = shop.write("far/k.h", "#define K 1")
    path = shop.write("k.S", '#include "k.h"\nsetzi $m0, K')

    def build():
        return assemble(path, target=IPU2, includes=[shop.folder / "far"])

    assert build() is build()
    assert build().files[header] == hashlib.sha256(b"#define K 1").hexdigest()
    shop.write("far/k.h", "#define K 2")
    assert targets(build(), "setzi") == [2]
    assert build().files[str(shop.folder / "k.h")] == ""
    shop.write("k.h", "#define K 3")
    assert targets(build(), "setzi") == [3]


def test_only_global_symbols_cross_files(shop):
    other = shop.write("other.S", ".globl helper\nloop: private: nop\nhelper: bri loop")
    program = shop.program("loop: call $lr, helper\ncall $lr, private\nbri loop", link=[other, other])
    helper, private = targets(program, "call")
    assert helper == program.symbols["helper"] and program.code[helper][0].location.path == other
    assert program.undefined == {private: "private"} and private not in program.code
    assert targets(program, "bri") == [program.symbols["loop"], helper - 4]


def test_a_global_symbol_is_defined_once(shop):
    other = shop.write("other.S", ".globl f\nf: nop")
    assert "already defined" in shop.error(".globl f\nf: nop", link=[other]).message


def test_data_sections(shop):
    program = shop.program(
        "f: setzi $m0, table + 4\n"
        ".section .rodata.t; .align 4; table: .int f, -2; .byte 1; .align 2; .short 0x302\n"
        '.section .bss.v, "aw", @nobits; variable: .space 3'
    )
    table, variable = program.data
    assert table.content == program.symbols["f"].to_bytes(4, "little") + b"\xfe\xff\xff\xff\x01\x00\x02\x03"
    assert (table.address, table.writable) == (program.symbols["table"], False)
    assert (variable.content, variable.writable) == (bytes(3), True)
    assert targets(program, "setzi") == [table.address + 4]
    assert IPU2.memory_start <= table.address < variable.address < program.symbols["f"]


def test_a_fragment_keeps_its_parameters_open(shop):
    program = assemble_fragment(shop.write("h.S", HEADER), "BUMP $m1 (n+1)", parameters=["n"], target=IPU2)
    start, end = program.symbols["fragment"], program.symbols["fragment.end"]
    assert end == start + 4 and end not in program.code
    assert program.code[start][0].operands == (Reg(1), Reg(1), OpenImmediate(2, (("n", -4),), -32768, 65535))


def test_a_pseudo_instruction_keeps_its_own_range(shop):
    program = assemble_fragment(shop.write("h.S", ""), "sub $m0, $m0, n", parameters=["n"], target=IPU2)
    assert targets(program, "add") == [OpenImmediate(0, (("n", -1),), -32767, 32767)]


def test_a_fragment_follows_its_prelude_in_worker_mode(shop):
    shop.write("first.h", "#define K 5")
    path = shop.write("h.S", ".equ J, K + CTXT_WORKERS\n.supervisor\nnop")
    program = assemble_fragment(path, "setzi $a0, J", prelude=["first.h"], target=IPU2)
    assert program.code[program.symbols["fragment"]][0].operands == (Reg(16), 11)


@pytest.mark.parametrize(
    "text",
    [
        "add $m0, $m0, n * n",
        "add $m0, $m0, n / 2",
        "add $m0, $m0, n & 1",
        ".if n; .endif",
        "ldconst $m0, n",
        "bri n",
        "nop; rpt $m0, n; {nop; fnop}",
        ".set n, 1",
        ".section .text.other",
        "MISSING $m0",
    ],
)
def test_bad_fragments(shop, text):
    with pytest.raises(InputError, match="in the fragment"):
        assemble_fragment(shop.write("h.S", HEADER), text, parameters=["n"], target=IPU2)


def test_constants(shop):
    path = shop.write("h.S", HEADER)
    values, files = constants(path, ["BYTES", "HALF"], target=IPU2)
    assert values == {"BYTES": (12, (path, 3, ())), "HALF": (6, (path, 4, ()))}
    assert files[path]
    with pytest.raises(InputError, match="GONE is not defined"):
        constants(path, ["GONE"], target=IPU2)


def test_top_level_sources_and_entry_symbols(shop):
    labels = ".globl __runCodelet_K, helper\n__runCodelet_K: __runCodelet_K_loop: helper: nop"
    main = shop.write("a/main.S", '#include "part.S"\n// #include "other.S"\n' + labels)
    other = shop.write("a/other.S", "")
    shop.write("a/part.S", "")
    shop.write("a/macros.h.S", "")
    assert top_level_sources(shop.folder) == [main, other]
    assert entry_symbols(check(main, target=IPU2)) == ["__runCodelet_K"]


@pytest.mark.parametrize("name", ["gone.S", "."])
def test_a_path_that_is_no_file(shop, name):
    with pytest.raises(InputError, match="cannot read"):
        assemble(shop.folder / name, target=IPU2)


def test_the_real_fill(poplibs):
    program = assemble(poplibs / "lib/popops/codelets/asm/Fill.S", target=IPU2, root=poplibs)
    assert len(entry_symbols(program)) == 20 and not program.undefined


def test_all_of_poplibs_assembles(full_poplibs):
    sources = top_level_sources(full_poplibs / "lib")
    programs = [check(source, target=IPU2) for source in sources]
    assert len(sources) == 173
    assert len({symbol for program in programs for symbol in entry_symbols(program)}) > 1100
