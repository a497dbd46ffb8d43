"""The small edits of one instruction that the assembler would accept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from verif.asm.forms import parse_form
from verif.asm.program import Instruction, OpenImmediate, Operand, Program, Reg
from verif.models.instructions import INSTRUCTIONS
from verif.models.isa import Definition
from verif.models.pseudo import PSEUDOS
from verif.models.registers import A0, GENERAL, NAMES
from verif.models.stand_ins import STEPS
from verif.replay.validation import is_well_formed

_HI12_STEP = 1 << 20


class Mutant(NamedTuple):
    address: int
    half: int  # of a bundle
    edit: str  # in words
    instruction: Instruction

    def of(self, program: Program) -> Program:
        bundle = list(program.code[self.address])
        bundle[self.half] = self.instruction
        return program._replace(code=program.code | {self.address: tuple(bundle)})


def mutants(program: Program, reached: Iterable[int]) -> list[Mutant]:
    """For each instruction at these addresses that is not a no-op already. No edit moves any code."""
    parts = [(address, half, part) for address in sorted(reached) for half, part in enumerate(program.code[address])]
    operands = [operand for _, _, part in parts for operand in part.operands]
    used = {each._replace(broadcast="") for each in operands if isinstance(each, Reg) and each.slot in GENERAL}
    found = [
        Mutant(address, half, edit, edited._replace(text=f"{part.text} [{edit}]"))
        for address, half, part in parts
        if part.mnemonic in INSTRUCTIONS and part.mnemonic not in STEPS and part != _no_op(part)
        for edit, edited in _edits(part, program, used)
        if _has_a_form(edited)
    ]
    return [mutant for mutant in found if _keeps_the_rules(mutant.of(program), mutant.address)]


def _has_a_form(part: Instruction) -> bool:
    opens = [operand for operand in part.operands if isinstance(operand, OpenImmediate)]
    return is_well_formed(part, [name for operand in opens for name, _ in operand.factors])


def _no_op(part: Instruction) -> Instruction:
    files = {operand.slot >= A0 for operand in part.operands if isinstance(operand, Reg)}
    [(mnemonic, *operands)] = PSEUDOS["fnop" if files == {True} else "nop"][0].expand()
    return part._replace(mnemonic=mnemonic, operands=tuple(operands))


def _edits(part: Instruction, program: Program, used: set[Reg]) -> Iterator[tuple[str, Instruction]]:
    yield "removed", _no_op(part)
    for mnemonic in _relatives(part):
        yield f"{part.mnemonic} -> {mnemonic}", part._replace(mnemonic=mnemonic)
    definition = INSTRUCTIONS[part.mnemonic]
    for place, old in enumerate(part.operands):
        assert isinstance(old, Operand)
        others: Iterable[Operand] = ()
        if isinstance(old, Reg):
            others = _other_register(old, used)
        elif isinstance(old, OpenImmediate):
            others = [old._replace(constant=old.constant + step) for step in (1, -1)]
        elif parse_form(definition.forms[0]).slots[place].text == "label":
            others = [address for address in _neighbours(program, old) if address in program.code]
        elif not definition.system:  # Its immediate names a control register or a zone, and few of those are modelled.
            others = [old + step * (_HI12_STEP if old >= _HI12_STEP else 1) for step in (1, -1)]
        for new in others:
            operands = (*part.operands[:place], new, *part.operands[place + 1 :])
            edit = f"operand {place + 1}: {_spelled(old, program)} -> {_spelled(new, program)}"
            yield edit, part._replace(operands=operands)


def _relatives(part: Instruction) -> Iterator[str]:
    """The table is in families. These are the nearest instruction on each side that can take the same operands."""

    def role(definition: Definition) -> object:
        updates = "+" in "".join(definition.forms[:1])
        family = definition.execute and definition.execute.__module__
        return family, updates, definition.flow, definition.mode, definition.system, definition.writes

    alike = [name for name, each in INSTRUCTIONS.items() if role(each) == role(INSTRUCTIONS[part.mnemonic])]
    place = alike.index(part.mnemonic)
    for side in (reversed(alike[:place]), alike[place + 1 :]):
        yield from [name for name in side if _has_a_form(part._replace(mnemonic=name))][:1]


def _other_register(old: Reg, used: set[Reg]) -> list[Reg]:
    """The next one of the same kind that the code uses, since that is likely to hold something."""
    kind = [Reg(slot, old.width) for slot in GENERAL if slot // A0 == old.slot // A0 and slot % old.width == 0]
    others = [each for each in kind if each.slot != old.slot]
    others.sort(key=lambda each: (each not in used, each.slot < old.slot))
    return [each._replace(broadcast=old.broadcast) for each in others[:1]]


def _neighbours(program: Program, address: int) -> tuple[int, int]:
    before = address - (4 if address - 4 in program.code else 8)
    return address + 4 * len(program.code.get(address, (None,))), before


def _spelled(operand: Operand, program: Program) -> str:
    if isinstance(operand, Reg):
        return f"${NAMES[operand.slot]}" + f":{operand.slot % A0 + operand.width - 1}" * (operand.width > 1)
    if isinstance(operand, OpenImmediate):
        return " + ".join([*(f"{factor}*{name}" for name, factor in operand.factors), str(operand.constant)])
    if operand in program.code:
        return f"line {program.code[operand][0].location.line}"
    return hex(operand) if operand > 0xFFF else str(operand)


def _keeps_the_rules(program: Program, address: int) -> bool:
    """A bundle's halves write different registers, and the body of an `rpt` is bundles that do not branch."""
    bundle = program.code[address]
    written = [
        {
            slot
            for operand in part.operands[: INSTRUCTIONS[part.mnemonic].writes]
            if isinstance(operand, Reg)
            for slot in range(operand.slot, operand.slot + operand.width)
        }
        for part in bundle
        if part.mnemonic in INSTRUCTIONS
    ]
    if len(written) == 2 and written[0] & written[1]:
        return False
    main = INSTRUCTIONS.get(bundle[0].mnemonic)
    if main is None or main.flow != "repeat" or not isinstance(last := bundle[0].operands[-1], int):
        return True
    body = [program.code.get(address + 4 * len(bundle) + 8 * number, ()) for number in range(last + 1)]
    definitions = [INSTRUCTIONS.get(part.mnemonic) for each in body for part in each]
    return len(definitions) == 2 * len(body) and all(d and d.flow == "next" and not d.system for d in definitions)
