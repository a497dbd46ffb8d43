"""What a case and a program from a file must meet, beyond their types, for the interpreter to run them."""

from collections.abc import Container, Iterator, Mapping

from verif.asm.forms import SUFFIXES, Slot, kind_of, parse_form
from verif.asm.program import Instruction, OpenImmediate, Program, Reg
from verif.models import stand_ins
from verif.models.instructions import INSTRUCTIONS
from verif.models.registers import A0, SLOTS
from verif.models.target import TARGETS
from verif.replay.case import Case, Region
from verif.replay.memory import SUPERVISOR

_ADDRESSES = range(1 << 21)
_WORDS = range(1 << 32)
_BYTES = range(256)
_CONTEXTS = range(SUPERVISOR + 1)
_ELEMENTS = "bool char uchar schar short ushort half float int uint longlong ulonglong"


def problems(case: Case, program: Program) -> Iterator[str]:
    if case.target not in TARGETS:
        yield f"{case.target!r} is not a known target"
        return
    memory = range(TARGETS[case.target].memory_end + 1)
    for region in case.regions:
        if not _is_whole(region, memory):
            yield f"the region {region.name!r} is inconsistent, or outside tile memory"
    if case.worker not in _CONTEXTS or (case.worker == SUPERVISOR and case.entry == "worker"):
        yield f"there is no worker {case.worker}"
    if not all(context in _CONTEXTS for context in case.registers):
        yield "it gives registers to a context that does not exist"
    if not all(_within(slots, range(SLOTS), _WORDS) for slots in (*case.registers.values(), case.expected_registers)):
        yield "a register does not exist, or its value is not a 32-bit number"
    if case.background not in _BYTES or not _within(case.stray_bytes, memory, _BYTES):
        yield "a byte is outside tile memory, or its value is not an 8-bit number"
    if case.symbol not in program.symbols:
        yield f"its program does not define {case.symbol}"
    for data in program.data:
        if data.address not in _ADDRESSES or data.address + len(data.content) not in _ADDRESSES:
            yield f"the section {data.name!r} is outside the address space"
    for address, bundle in program.code.items():
        if len(bundle) not in (1, 2) or not all(is_well_formed(part, case.immediates) for part in bundle):
            yield f"the instruction at {address:#x} is malformed"


def _within(table: Mapping[int, int], keys: range, values: range) -> bool:
    return all(key in keys and value in values for key, value in table.items())


def _is_whole(region: Region, memory: range) -> bool:
    size = len(region.content)
    return (
        region.address in memory
        and region.address + size in memory
        and region.element in _ELEMENTS.split()
        and (region.columns is None or region.columns >= 0)
        and (region.owner is None or region.owner in _CONTEXTS)
        and (region.expected is None or len(region.expected) == size)
        and all(0 <= start <= stop <= size for start, stop in region.unspecified)
    )


def is_well_formed(part: Instruction, parameters: Container[str]) -> bool:
    """Whether it has one of its forms. An open immediate may name only `parameters`."""
    definition = INSTRUCTIONS.get(part.mnemonic)
    if definition is None or definition.execute is None:
        return True  # it never runs
    if part.mnemonic in stand_ins.STEPS:
        return stand_ins.is_well_formed(part)
    return any(
        len(form.slots) == len(part.operands)
        and all(_fits(operand, slot, parameters) for operand, slot in zip(part.operands, form.slots, strict=True))
        for form in map(parse_form, definition.forms)
    )


def _fits(operand: object, slot: Slot, parameters: Container[str]) -> bool:
    if isinstance(operand, Reg):
        exists = operand.slot in range(2 * A0) and operand.width > 0 and operand.slot % operand.width == 0
        return exists and any(kind_of(operand) + suffix in slot.registers for suffix in ("", *SUFFIXES))
    if isinstance(operand, OpenImmediate):
        known = all(name in parameters for name, _ in operand.factors)
        return known and _fits(operand.low, slot, parameters) and _fits(operand.high, slot, parameters)
    return isinstance(operand, int) and any(operand in numbers for numbers in slot.ranges)
