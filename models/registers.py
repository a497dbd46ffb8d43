"""One context's state, as numbered 32-bit slots: m0-m15, a0-a15, then what instructions use implicitly."""

from verif.asm.program import Reg

A0 = 16
FP, LR, SP, WORKER_BASE, VERTEX_BASE = 9, 10, 11, 12, 13
MZERO, AZERO = 15, A0 + 15

WORKER_ID = 32
FP_CTL = 33  # a worker's floating-point mode; proofs assume 0 at entry
FP_ICTL = 34  # the supervisor's copy, which each worker gets at launch; likewise 0 at entry
TAS = 35  # the scale factors of `axpy` and `mix`
ACCUMULATORS = range(36, 52)  # the first set; no modelled instruction reads the second
SLOTS = ACCUMULATORS.stop

NAMES = (
    *(f"{file}{number}" for file in "ma" for number in range(16)),
    *("WORKER_ID", "FP_CTL", "FP_ICTL", "TAS"),
    *(f"AACC{number}" for number in range(len(ACCUMULATORS))),
)

ZERO = frozenset({MZERO, A0 + 14, AZERO})  # read as 0
UNDEFINED = frozenset({14, *range(A0 + 8, A0 + 14)})  # each read gives `unknown("undefined-register", 32)`
SINKS = ZERO | UNDEFINED  # writes are dropped
READ_ONLY = frozenset({WORKER_BASE, VERTEX_BASE})  # the effect of a write is undocumented
# These survive a worker's exit. A launch sets VERTEX_BASE and FP_CTL, and leaves the rest arbitrary.
KEPT = frozenset({*range(12), WORKER_BASE, WORKER_ID})
CALLEE_SAVED = (FP, SP)  # what a supervisor vertex must restore


def is_sink(register: Reg) -> bool:
    """Whether nothing written to it is kept. Groups are aligned, so their first register tells."""
    return register.slot in SINKS


GENERAL = (*range(12), *range(A0, A0 + 8))  # m0-m11 and a0-a7, which code may read and write
