"""Control and status registers. An index means different things to a worker and to the supervisor."""

from verif.asm.program import Operand, Reg
from verif.errors import Undecided
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.models.registers import A0, ACCUMULATORS, FP_CTL, FP_ICTL, TAS, VERTEX_BASE, WORKER_BASE, WORKER_ID
from verif.terms import Value, bits, ne

# The fields of $FP_CTL and $FP_ICTL.
TRAP_INVALID = 1
TRAPS = 7
ROUNDING = 7 << 16
STOCHASTIC = 1 << 19
NAN_ON_OVERFLOW = 1 << 20

_ZERO_ACCUMULATORS_BIT = 3  # of $FP_CLR

_SUPERVISOR = {0x20: "FP_ICTL"}
_WORKER = {1: "WSR", 2: "VERTEX_BASE", 3: "WORKER_BASE", 0x60: "COUNT_L", 0x61: "COUNT_U"}
_WORKER_UPPER = {0: "FP_STS", 1: "FP_CLR", 2: "FP_CTL", 8: "TAS"}
_SLOTS = {"VERTEX_BASE": VERTEX_BASE, "WORKER_BASE": WORKER_BASE, "FP_CTL": FP_CTL, "FP_ICTL": FP_ICTL, "TAS": TAS}


def _name(m: Machine, index: Operand, register: Reg) -> str:
    """The register file of the other operand picks the lower or the upper space."""
    space = _SUPERVISOR if m.is_supervisor else _WORKER if register.slot < A0 else _WORKER_UPPER
    if not isinstance(index, int) or index not in space:
        raise Undecided("this control register is not modelled")
    return space[index]


@instruction("get", "m, z8", fact="csr-layout", system=True)
@instruction("uget", "a, z8", fact="csr-layout", system=True)
def get(m: Machine, d: Reg, index: Operand) -> None:
    match _name(m, index, d):
        case "WSR":
            m[d] = m[Reg(WORKER_ID)] + 8 * m.unknown("status-bits", 29)
        case "COUNT_L" | "COUNT_U":
            m[d] = m.unknown("cycle-count", 32)
        case "FP_STS":
            m[d] = m.unknown("float-status", 32)
        case "FP_CLR":
            m[d] = 0
        case name:
            m[d] = m[Reg(_SLOTS[name])]


@instruction("put", "z8, m", fact="csr-layout", system=True, writes=0)
@instruction("uput", "z8, a", fact="csr-layout", system=True, writes=0)
def put(m: Machine, index: Operand, x: Reg) -> None:
    match _name(m, index, x):
        case "FP_CLR":  # it also clears flags, which read as unknown anyway
            if m.decide(ne(bits(m[x], _ZERO_ACCUMULATORS_BIT, 1), 0)):
                for slot in ACCUMULATORS:
                    m[Reg(slot)] = 0
        case "FP_CTL" | "FP_ICTL" as name:
            m[Reg(_SLOTS[name])] = _float_mode(m, m[x])
        case "TAS":
            m[Reg(TAS)] = m[x]
        case name:
            raise Undecided(f"the effect of writing ${name} is undocumented")


def _float_mode(m: Machine, value: Value) -> Value:
    if m.decide(ne(value & ~(TRAPS | ROUNDING | STOCHASTIC | NAN_ON_OVERFLOW), 0)):
        raise Undecided("this sets bits of the floating-point mode that are undocumented")
    return value
