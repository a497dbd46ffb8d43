"""Operand forms: which written operands an instruction takes. `verif.models.isa` describes the notation."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from verif.asm.expression import Value, apply
from verif.asm.program import Reg

A_REGISTERS = 16  # the slot of a0
ZERO = Reg(15)
SUFFIXES = ("+=", "++", ">>", "@")
_OTHER_SPELLING = {"B": "BL", "BL": "B"}  # They share an encoding, to which the instruction gives its meaning.
_HI12 = range(0, 1 << 32, 1 << 20)
_NEGATIVE_HI12 = range(-(1 << 31), 0, 1 << 20)


class Updated(NamedTuple):
    """A register that is written with a suffix such as `+=`."""

    register: Reg
    suffix: str


class Pending(NamedTuple):
    """An immediate that is not a number yet, with the ranges of which it must lie in one."""

    value: Value
    ranges: tuple[range, ...] = ()
    is_target: bool = False  # of a branch

    def __neg__(self) -> "Pending":
        return Pending(apply("-", 0, self.value), tuple(range(1 - r.stop, 1 - r.start) for r in self.ranges))


Written = Reg | Updated | int | Pending
Matched = Reg | int | Pending


class Slot(NamedTuple):
    """One operand of a form."""

    text: str
    registers: frozenset[str]  # kinds, such as "m", "a2" and "m+="
    ranges: tuple[range, ...]
    optional: bool


class Form(NamedTuple):
    text: str
    slots: tuple[Slot, ...]


def _range(kind: str) -> range | None:
    if kind == "hi12":
        return _HI12
    if kind == "label":
        return range(0, 1 << 21, 4)
    if kind == "const32":
        return range(-(1 << 31), 1 << 32)
    if kind == "flags":
        return range(1 << 12)
    if ".." in kind:
        low, high = kind.split("..")
        return range(int(low), int(high) + 1)
    if kind[0] in "zs":
        size = 1 << int(kind[1:])
        return range(size) if kind[0] == "z" else range(-size // 2, size // 2)
    return None


@cache
def _slot(text: str) -> Slot:
    name = text.strip("[]")
    ranges = {kind: _range(kind) for kind in name.split("|")}
    registers = frozenset(kind for kind, numbers in ranges.items() if numbers is None)
    return Slot(name, registers, tuple(filter(None, ranges.values())), optional=name != text)


@cache
def parse_form(text: str) -> Form:
    return Form(text, tuple(_slot(slot.strip()) for slot in text.split(",") if text))


@cache
def kind_of(operand: Reg | Updated) -> str:
    if isinstance(operand, Updated):
        return kind_of(operand.register) + operand.suffix
    file = "m" if operand.slot < A_REGISTERS else "a"
    return file + (str(operand.width) if operand.width > 1 else "") + (operand.broadcast and ":" + operand.broadcast)


def match(form: Form, written: Sequence[Written], in_range: bool = True) -> list[Matched] | None:
    """The operands of `form`, if `written` fits it. Without `in_range`, any number fits an immediate."""
    short = len(written) != len(form.slots)
    if short and len(written) != sum(not slot.optional for slot in form.slots):
        return None
    operands: list[Matched] = []
    remaining = iter(written)
    for slot in form.slots:
        operand = ZERO if short and slot.optional else next(remaining)
        if isinstance(operand, Reg | Updated):
            if kind_of(operand) not in slot.registers:
                if not isinstance(operand, Reg) or operand.broadcast not in _OTHER_SPELLING:
                    return None
                operand = operand._replace(broadcast=_OTHER_SPELLING[operand.broadcast])
                if kind_of(operand) not in slot.registers:
                    return None
            operands.append(operand.register if isinstance(operand, Updated) else operand)
        elif not slot.ranges:
            return None
        elif slot.text == "flags":
            operands.append(0)
        elif isinstance(operand, Pending):
            if slot.text == "const32":
                return None
            # A pseudo-instruction's range is never wider than that of the instruction that it becomes.
            operands.append(Pending(operand.value, operand.ranges or slot.ranges, slot.text == "label"))
        elif slot.text != "label" and (not in_range or any(operand in numbers for numbers in slot.ranges)):
            operands.append(operand)
        elif _HI12 in slot.ranges and operand in _NEGATIVE_HI12:
            operands.append(operand + _HI12.stop)
        else:
            return None
    return operands


def hull(ranges: Sequence[range]) -> range:
    """The consecutive numbers that `ranges` cover together. Those with gaps are left out."""
    dense = [numbers for numbers in ranges if numbers.step == 1]
    return range(min(r.start for r in dense), max(r.stop for r in dense)) if dense else range(0)


def describe(ranges: Sequence[range]) -> str:
    dense = hull(ranges)
    parts = [f"{dense.start}..{dense.stop - 1}"] if dense else []
    parts += [f"a multiple of {r.step:#x} up to {r[-1]:#x}" for r in ranges if r.step != 1]
    return " or ".join(parts)
