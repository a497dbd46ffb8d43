"""The linker: places sections, fills in symbols, and checks the rules that need addresses."""

from collections.abc import Hashable, Sequence

from verif.asm.expression import Linear, Value, substitute, unknown, unknowns
from verif.asm.forms import Matched, Pending, describe, hull
from verif.asm.limits import IMAGE_BYTES
from verif.asm.program import Data, Instruction, OpenImmediate, Operand, Program
from verif.asm.statements import locate
from verif.asm.symbols import Parameter
from verif.asm.unit import BUNDLE_BYTES, INSTRUCTION_BYTES, Datum, Placed, Section, Unit
from verif.errors import InputError, Location

_UNDEFINED_SPACING = 8


class SymbolTable(dict[str, int]):
    """Addresses by name. `exported` holds the names that `.globl` makes global."""

    exported: frozenset[str] = frozenset()


def link(units: Sequence[Unit], start: int, files: dict[str, str]) -> Program:
    """Lay out data and then code from `start`. Of symbols with one name, the global one is listed, else the first."""
    linker = _Linker(units, start)
    code: dict[int, tuple[Instruction, ...]] = {}
    data = []
    for unit in units:
        for section in unit.sections.values():
            if section.is_code:
                code.update(linker.code(unit, section))
            elif section.size:
                data.append(linker.data(unit, section))
    undefined = {address: name for name, address in linker.undefined.items()}
    return Program(code, linker.symbols(), tuple(data), undefined, files)


class _Linker:
    def __init__(self, units: Sequence[Unit], start: int) -> None:
        self.undefined: dict[str, int] = {}
        self._units = units
        self._addresses: dict[Section, int] = {}
        self._end = start
        self._exporters: dict[str, Unit] = {}
        for section in sorted((s for unit in units for s in unit.sections.values()), key=lambda s: s.is_code):
            self._addresses[section] = self._reserve(section.size, section.alignment, section.location)
        for unit in units:
            for name in sorted(unit.symbols.exported & unit.symbols.values.keys()):
                first = self._exporters.setdefault(name, unit)
                if first is not unit:
                    place = first.symbols.places[name]
                    raise InputError(f"{name} is already defined, at {place}", unit.symbols.places[name])

    def _reserve(self, size: int, alignment: int, location: Location | None) -> int:
        """An address that is aligned no more than it must be, after a gap, so that code can count on neither."""
        address = self._end + 1
        address += (alignment - address) % (2 * alignment)
        self._end = address + size
        if self._end >= IMAGE_BYTES:
            raise InputError(f"the program does not fit below the address {IMAGE_BYTES:#x}", location)
        return address

    def symbols(self) -> SymbolTable:
        """The address of each label, and of each name that `.equ` gave to one."""
        table = SymbolTable()
        table.exported = frozenset(self._exporters)
        for unit in self._units:
            for name, place in unit.symbols.places.items():
                value = unit.symbols.values[name]
                if isinstance(value, int) or (name in table and self._exporters.get(name) is not unit):
                    continue
                try:
                    value = unit.symbols.settle(value)
                except InputError as error:
                    raise locate(error, place) from None
                base = _base(value)
                if isinstance(value, Linear) and isinstance(base, Section):
                    table[name] = self._addresses[base] + value.constant
        return table

    def code(self, unit: Unit, section: Section) -> dict[int, tuple[Instruction, ...]]:
        base = self._addresses[section]
        code = {}
        for offset, parts in section.code.items():
            instructions = code[base + offset] = tuple([self._instruction(unit, part) for part in parts])
            if parts[0].encoded.syntax.flow == "repeat":
                _check_repeat(section, offset + INSTRUCTION_BYTES * len(parts), instructions[0])
        return code

    def data(self, unit: Unit, section: Section) -> Data:
        content = bytearray(section.size)
        for datum in section.data:
            try:
                content[datum.offset : datum.offset + datum.size] = self._bytes(unit, datum)
            except InputError as error:
                raise locate(error, datum.location) from None
        return Data(section.name, self._addresses[section], bytes(content), "w" in section.flags)

    def _bytes(self, unit: Unit, datum: Datum) -> bytes:
        limit = 1 << 8 * datum.size
        number = self._number(self._settle(unit, datum.value), may_be_undefined=limit >= IMAGE_BYTES)
        if not -limit // 2 <= number < limit:
            raise InputError(f"{number} does not fit {8 * datum.size} bits")
        return (number % limit).to_bytes(datum.size, "little")

    def _instruction(self, unit: Unit, placed: Placed) -> Instruction:
        encoded, location, text = placed
        operands: tuple[Operand, ...] = encoded.operands  # type: ignore[assignment]
        if encoded.is_pending:
            try:
                operands = tuple([self._operand(unit, operand) for operand in encoded.operands])
            except InputError as error:
                raise locate(error, location) from None
        return Instruction(encoded.mnemonic, operands, location, text)

    def _operand(self, unit: Unit, operand: Matched) -> Operand:
        if not isinstance(operand, Pending):
            return operand
        value = self._settle(unit, operand.value)
        if any(isinstance(name, Parameter) for name in unknowns(value)):
            return _open_immediate(value, operand)
        base = _base(value)
        if operand.is_target and not (isinstance(base, str) or (isinstance(base, Section) and base.is_code)):
            raise InputError("the target must be a label in an executable section")
        # The encoding is chosen before the value is known, so the value has to suit every one that might be.
        ranges = [numbers for numbers in operand.ranges if numbers.step == 1] or operand.ranges
        number = self._number(value, may_be_undefined=all(numbers.stop >= IMAGE_BYTES for numbers in ranges))
        for numbers in ranges:
            if number not in numbers:
                raise InputError(f"{number} is out of range: a value from a later symbol must be {describe([numbers])}")
        return number

    def _settle(self, unit: Unit, value: Value) -> Value:
        def elsewhere(name: Hashable) -> Value:
            if isinstance(name, str) and name in self._exporters:
                return self._exporters[name].symbols.settle(unknown(name))
            return unknown(name)

        value = unit.symbols.settle(value)
        return substitute(value, elsewhere) if len(self._units) > 1 else value

    def _number(self, value: Value, may_be_undefined: bool) -> int:
        if isinstance(value, int):
            return value
        base = _base(value)
        if isinstance(value, Linear) and isinstance(base, Section):
            return self._addresses[base] + value.constant
        if isinstance(base, str) and base not in self._exporters and may_be_undefined and value == unknown(base):
            if base not in self.undefined:
                self.undefined[base] = self._reserve(INSTRUCTION_BYTES, _UNDEFINED_SPACING, None)
            return self.undefined[base]
        for name in unknowns(value):
            if isinstance(name, str):
                raise InputError(f"{name} is not defined")
        raise InputError("this depends on where sections are placed: it must be a number, or a label plus a number")


def _base(value: Value) -> Hashable:
    """The X of `X + number`, or None."""
    if isinstance(value, Linear) and list(value.factors.values()) == [1]:
        return next(iter(value.factors))
    return None


def _open_immediate(value: Value, operand: Pending) -> OpenImmediate:
    allowed = hull(operand.ranges)
    if isinstance(value, Linear) and allowed:
        factors = tuple((name.name, factor) for name, factor in value.factors.items() if isinstance(name, Parameter))
        if len(factors) == len(value.factors):
            return OpenImmediate(value.constant, factors, allowed[0], allowed[-1])
    raise InputError("a parameter may only be added, subtracted or multiplied by a number, in an immediate")


def _check_repeat(section: Section, start: int, repeat: Instruction) -> None:
    if start % BUNDLE_BYTES or section.alignment < BUNDLE_BYTES:
        problem = "it starts 4 bytes off" if start % BUNDLE_BYTES else f"{section.name} has no .align 8"
        raise InputError(f"the body of {repeat.mnemonic} must be 8-byte aligned, but {problem}", repeat.location)
    last = repeat.operands[-1]
    if not isinstance(last, int):
        raise InputError(f"the length of {repeat.mnemonic} cannot be a parameter", repeat.location)
    where = f"the body of the {repeat.mnemonic} at {repeat.location}"
    for offset in range(start, start + BUNDLE_BYTES * (last + 1), BUNDLE_BYTES):
        parts = section.code.get(offset)
        if parts is None:
            raise InputError(f"the body of {repeat.mnemonic} runs past the end of its section", repeat.location)
        for encoded, location, text in parts:
            if len(parts) == 1:
                raise InputError(f"{where} may hold only bundles, not {text} alone", location)
            if encoded.syntax.flow != "next" or encoded.syntax.system:
                raise InputError(f"{where} cannot hold {encoded.mnemonic}", location)
