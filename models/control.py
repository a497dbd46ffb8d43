"""Branches, hardware loops, and the start and end of workers."""

from collections.abc import Callable

from verif.asm.program import Operand, Reg
from verif.errors import Undecided
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.terms import Value, bits, eq, ge, le, lt, ne, signed

LOCAL_ZONE = 2


@instruction("bri", "label", flow="jump", writes=0)
@instruction("br", "m", flow="indirect", writes=0)
def jump(m: Machine, target: Operand) -> None:
    m.jump(m[target])


@instruction("call", "m, label", fact="call-link", flow="call")
def call(m: Machine, link: Reg, target: Operand) -> None:
    m[link] = m.next_address
    m.jump(m[target], call=True)


def _branch_and_exit(suffix: str, holds: Callable[[Value], Value], fact: str | None = None) -> None:
    @instruction("br" + suffix, "m, label", fact=fact, flow="branch", writes=0)
    def branch(m: Machine, x: Reg, target: Operand) -> None:
        if m.decide(holds(m[x])):
            m.jump(m[target])

    @instruction("exit" + suffix, "m", flow="exit", mode="worker", writes=0)
    def exit_(m: Machine, x: Reg) -> None:
        m.exit(holds(m[x]))  # the condition is the status: the worker always ends


_branch_and_exit("z", lambda x: eq(x, 0))
_branch_and_exit("nz", lambda x: ne(x, 0))
_branch_and_exit("neg", lambda x: lt(signed(x, 32), 0), "sign-branches")
_branch_and_exit("pos", lambda x: ge(signed(x, 32), 0), "sign-branches")


@instruction("brnzdec", "m, label", flow="branch")
def brnzdec(m: Machine, counter: Reg, target: Operand) -> None:
    count = m[counter]
    if m.decide(ne(count, 0)):
        m[counter] = count - 1
        m.jump(m[target])


@instruction("rpt", "m|z12, z8", fact="rpt-count", flow="repeat", mode="worker", writes=0)
def rpt(m: Machine, counter: Operand, last_bundle: Operand) -> None:
    if not isinstance(last_bundle, int):
        raise Undecided("the length of an rpt body must be a constant")
    count, limit = m[counter], m.target.repeat_limit
    m.require(le(count, limit), "rpt-count", f"the rpt count is above {limit}", "rpt-limit")
    m.repeat(count, last_bundle + 1)


@instruction("trap", "z4", system=True, writes=0)
def trap(m: Machine, number: Operand) -> None:
    m.require(0, "trap", "a trap instruction raises an exception")


def _require_aligned_state(m: Machine, state: Value) -> None:
    m.require(eq(bits(state, 0, 2), 0), "misaligned", "a worker's vertex state must be 4-byte aligned")


@instruction("runall", "m, m, z16", fact="kept-registers", mode="supervisor", system=True, writes=0)
def runall(m: Machine, entry: Reg, state: Reg, stride: Operand) -> None:
    if m.decide(ne(m[stride], 0)):
        raise Undecided("runall with a stride is not modelled: which worker gets which state is undocumented")
    base = m[state]
    _require_aligned_state(m, base)
    m.launch(m[entry], [base] * m.target.workers)


@instruction("run", "m, m, z16", fact="kept-registers", mode="supervisor", system=True, writes=0)
def run(m: Machine, entry: Reg, state: Reg, offset: Operand) -> None:
    base = bits(m.target.memory_start + m[state] + 4 * m[offset], 0, 32)
    _require_aligned_state(m, base)
    m.launch(m[entry], [base])


@instruction("sync", "z4", fact="local-sync", mode="supervisor", system=True, writes=0)
def sync(m: Machine, zone: Operand) -> None:
    if m.decide(ne(m[zone], LOCAL_ZONE)):
        raise Undecided("sync with other tiles is not modelled")
    m.sync()
