"""Small programs and inputs for the interpreter's tests."""

import tempfile
from pathlib import Path

from verif.asm.program import Program
from verif.models.registers import LR, SP, VERTEX_BASE, WORKER_BASE
from verif.models.target import IPU2
from verif.models.toolchain import assemble
from verif.replay import run
from verif.replay.case import Case, Region

OUT, STACKS, RETURN = 0x60000, 0x58000, 0x40


def program(text) -> Program:
    """`text` starts on line 1, at the label `entry`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "code.S")
        path.write_text(".text; .align 8; entry: " + text.strip() + "\n")
        return assemble(path, target=IPU2)


def output(expected, address=OUT, **fields):
    return Region("out", "output", address, bytes(len(expected)), expected=expected, **fields)


def case(*regions, entry="worker", registers=None, **fields) -> Case:
    """Every context has a stack. $mvertex_base and the supervisor's $m0 point at OUT."""
    stacks = [Region(f"stack {n}", "stack", STACKS + 0x200 * n, bytes(0x140), owner=n) for n in range(7)]
    state = {n: {WORKER_BASE: STACKS + 0x200 * n + 0x100, VERTEX_BASE: OUT} | (registers or {}) for n in range(6)}
    state[6] = {0: OUT, SP: STACKS + 0x200 * 6 + 0x140, LR: RETURN} | (registers or {})
    return Case("ipu2", entry, "entry", (*regions, *stacks), registers=state, **fields)


def execute(text, *regions, trace=False, limit=100_000, **fields):
    return run(program(text), case(*regions, **fields), trace=trace, limit=limit)


def where(outcome):
    """The kind and line of a run's fault, or None for a clean run."""
    assert outcome.finished
    return outcome.fault and (outcome.fault.kind, outcome.fault.location.line)


FILL = """
    ld64 $a0:1, $mworker_base, $mzero, 0
    not64 $a0:1, $a0:1
    {rpt $m1, 0; fnop}
    {st64step $a0:1, $mvertex_base, $m0+=, 1; fnop}
    exitz $mzero
"""
