"""The steps that a stand-in is compiled to. They run as instructions do, but no source file can spell them."""

from collections.abc import Mapping, Sequence
from typing import Any

from verif.asm.program import Formula, Instruction, Program, Reg, StandIn
from verif.models import formulas
from verif.models.floating import ROUNDS_TO, require_default_mode
from verif.models.formats import F16
from verif.models.formulas import PRECONDITION, evaluate, junk
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.models.registers import ACCUMULATORS, FP_CTL, GENERAL, LR, SP, TAS
from verif.terms import and_, bits, concat, eq, gt, lanes

SET, STORE, REQUIRE, UNLESS, GOTO = "(set)", "(store)", "(require)", "(unless)", "(goto)"
FLOAT_MODE, USE_STACK, RETURN = "(float mode)", "(use stack)", "(return)"
_OPERANDS: dict[str, tuple[type, ...]] = {
    STORE: (int, Formula, Formula),
    REQUIRE: (Formula, str),
    UNLESS: (Formula, int),
    GOTO: (int,),
    RETURN: (Reg,),
    FLOAT_MODE: (),
    USE_STACK: (str,),
}
STEPS = frozenset((SET, *_OPERANDS))
STEP_BYTES = 4
_WRITABLE = frozenset((*GENERAL, FP_CTL, TAS, *ACCUMULATORS))

Steps = Sequence[Instruction]  # whose labels are distances from the first


@instruction(SET, writes=0)
def set_(m: Machine, *pairs: Any) -> None:
    """Slots and formulas in turn. Nothing is written until all have been read."""
    for slot, formula in zip(pairs[::2], pairs[1::2], strict=True):
        m[Reg(slot)] = evaluate(m, formula)


@instruction(STORE, writes=0)
def store(m: Machine, size: int, where: Formula, what: Formula) -> None:
    """Less than a word is merged into the word that holds it, as the tile has no narrower store."""
    address, value = bits(evaluate(m, where), 0, 32), bits(evaluate(m, what), 0, 8 * size)
    if size < 4:
        offset = m.enumerate(address % 4)
        first = next((first for first in range(4 - size) if m.decide(eq(offset, first))), 4 - size)
        address -= offset
        merged = lanes(m.load(address, 4), 8, 4)
        merged[first : first + size] = lanes(value, 8, size)
        value = concat(merged, 8)
    m.store(address, max(size, 4), value)


@instruction(REQUIRE, writes=0)
def require(m: Machine, condition: Formula, message: str) -> None:
    m.require(evaluate(m, condition), PRECONDITION, message)


@instruction(UNLESS, flow="branch", writes=0)
def unless(m: Machine, condition: Formula, target: int) -> None:
    if not m.decide(evaluate(m, condition)):
        m.jump(target)


@instruction(GOTO, flow="jump", writes=0)
@instruction(RETURN, flow="indirect", writes=0)
def jump(m: Machine, target: Reg | int) -> None:
    m.jump(m[target])


@instruction(FLOAT_MODE, fact="float-arithmetic", writes=0)
def float_mode(m: Machine) -> None:
    require_default_mode(m, ROUNDS_TO[F16])


@instruction(USE_STACK, writes=0)
def use_stack(m: Machine, message: str) -> None:
    """Fill all of the stack below $sp with junk."""
    top = m[Reg(SP)]
    free = m.stack_under(top)
    m.require(and_(gt(free, 0), eq(top % 8, 0)), PRECONDITION, message)
    for depth in range(8, free + 1, 8):
        m.store(bits(top - depth, 0, 32), 8, concat([junk(m), junk(m)], 32))


def is_well_formed(step: Instruction) -> bool:
    operands = step.operands
    kinds = (int, Formula) * (len(operands) // 2) if step.mnemonic == SET else _OPERANDS[step.mnemonic]
    return (
        tuple(map(type, operands)) == kinds
        and all(formulas.is_well_formed(each) for each in operands if isinstance(each, Formula))
        and (step.mnemonic != SET or _WRITABLE.issuperset(operands[::2]))
        and (step.mnemonic != STORE or operands[0] in (1, 2, 3, 4, 8))
        and (step.mnemonic != RETURN or operands == (Reg(LR),))
    )


def moved(step: Instruction, distance: int) -> Instruction:
    """The step, for a place that much further on."""
    if step.mnemonic not in (UNLESS, GOTO):
        return step
    *others, target = step.operands
    assert isinstance(target, int)
    return step._replace(operands=(*others, target + distance))


def linked(program: Program, routines: Mapping[str, Steps]) -> Program:
    """The program, with these routines after its code for the symbols that it leaves undefined."""
    code, undefined, placed = dict(program.code), dict(program.undefined), list(program.stand_ins)
    for entry, symbol in program.undefined.items():
        if steps := routines.get(symbol):
            start = max([*code, *undefined]) + 4 * STEP_BYTES
            code[entry] = (steps[0]._replace(mnemonic=GOTO, operands=(start,), text=f"the stand-in for {symbol}"),)
            code.update({start + STEP_BYTES * number: (moved(step, start),) for number, step in enumerate(steps)})
            placed.append(StandIn(symbol, start))
            del undefined[entry]
    return program._replace(code=code, undefined=undefined, stand_ins=tuple(placed))


def routines(program: Program) -> dict[str, Steps]:
    """What `linked` put into a program, if it is still there."""
    found: dict[str, Steps] = {}
    for symbol, start in program.stand_ins:
        steps: list[Instruction] = []
        while bundle := program.code.get(start + STEP_BYTES * len(steps)):
            steps.append(moved(bundle[0], -start))
        found[symbol] = steps
    return found
