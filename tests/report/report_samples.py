"""Small faulty programs, assembled and run for real, as results to report. The working directory is their root."""

import struct
from dataclasses import replace
from pathlib import Path

from verif.errors import Location
from verif.models import toolchain
from verif.models.target import IPU2
from verif.replay import run
from verif.replay.case import Case, Region
from verif.replay.counterexample import Counterexample
from verif.result import Result

OUT = 0x60000
HOSTILE = "<script>alert(1)</script> & ``` | [a](b) {0} \x1b[2J\x00 \udcff é"

FILL = """\
.macro PUT value
  st32step \\value, $mzero, $m0+=, 1  // a remark <b>in the source</b>
.endm
.worker
.text
entry:
  add $m1, $m1, -{short}
  bri 2f
1:
  PUT $m2
2:
  brnzdec $m1, 1b
  exitz $mzero
unused:
  exitz $mzero
"""
STORE_LINE, CALL_LINE, UNUSED_LINE = 2, 10, 15


def refuted(name, text, case, path="fill.S"):
    Path(path).write_text(text)
    program = toolchain.assemble(path, target=IPU2)
    outcome = run(program, case)
    assert outcome.fault
    digest = program.files[path]
    parameters = {"size": len(case.regions[0].content)} if case.regions else {}
    found = Counterexample(name, path, digest, case.symbol, parameters, outcome.fault, case, program, outcome.facts)
    return Result(name, "refuted", case.symbol, path, digest, bounds={"size": (0, 9999)}, counterexample=found)


def fill_case(words, output, entry="worker"):
    registers = {0: OUT, 1: words, 2: 7}
    return Case("ipu2", entry, "entry", (output,), registers=dict.fromkeys(range(6), registers), inputs={"value": "7"})


def output(words, **fields):
    return Region("out", "output", OUT, bytes(4 * words), "int", expected=struct.pack("<i", 7) * words, **fields)


def short_fill(words=3, name="short_fill", path="fill.S", **fields):
    """The last word is not written."""
    return refuted(name, FILL.format(short=1), fill_case(words, output(words, **fields)), path)


def overrun():
    """One word too many is written."""
    return refuted("overrun", FILL.format(short=0), fill_case(3, output(2)), "overrun.S")


def race():
    """Every worker fills the same word."""
    return refuted("race", FILL.format(short=0), fill_case(1, output(1), "multi"), "race.S")


def fragment(instruction="shr $m3, $m0, 1", expected=5, m1=0):
    text = f".worker\n.text\nfragment:\n  {instruction}\nfragment.end:\n  nop\n"
    case = Case("ipu2", "fragment", "fragment", (), registers={0: {0: 20, 1: m1}}, expected_registers={3: expected})
    return refuted("quarter", text, replace(case, inputs={"n": "20"}), "fragment.S")


def proved(name="good", **fields):
    return Result(name, "proved", "entry", "good.S", bounds={"size": (1, 64), "rows": (2, 2)}, seconds=0.25, **fields)


def unknown(message="this loop was neither summarised nor unrolled"):
    location = Location("slow.S", 12, (("SPIN", "slow.S", 30),))
    return Result("slow", "unknown", "entry", "slow.S", message=message, location=location)


def error():
    return Result("absent", "error", "entry", "absent.S", message="cannot read absent.S: no such file")


def everything():
    return [proved(facts=("memory-map",)), short_fill(), overrun(), race(), fragment(), unknown(), error()]


def hostile():
    wrong = short_fill(name=HOSTILE, path="my fill é.S")
    wrong.counterexample.case.inputs["value"] = HOSTILE
    return [wrong, unknown(HOSTILE), proved(HOSTILE, assumptions=(HOSTILE,))]
