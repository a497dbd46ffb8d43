"""One source file, assembled but not placed: sections of instructions and data, and symbols."""

import re
from typing import NamedTuple

from verif.asm.expression import Linear, Value, evaluate, is_symbol, unknown, unknowns
from verif.asm.limits import ALIGNMENT, IMAGE_BYTES, STEPS, Budget
from verif.asm.program import Reg
from verif.asm.source import STRING
from verif.asm.symbols import Parameter, Symbols
from verif.asm.syntax import Dialect, Encoded, Parser
from verif.errors import InputError, Location

INSTRUCTION_BYTES = 4
BUNDLE_BYTES = 8

_DATA_SIZES = {
    ".byte": 1,
    ".short": 2,
    ".half": 2,
    ".2byte": 2,
    ".int": 4,
    ".long": 4,
    ".4byte": 4,
    ".quad": 8,
    ".8byte": 8,
}
_DEFAULT_FLAGS = {"text": "ax", "data": "aw", "bss": "aw", "rodata": "a"}
_SECTION = re.compile(rf'({STRING}|[^\s,"]+)\s*(?:,\s*"([awx]*)"\s*(?:,\s*[@%](?:progbits|nobits))?)?')
_NOTES = (".type", ".size", ".extern", ".file", ".ident", ".hidden", ".warning", ".loc")
# These turn checks off and on in Graphcore's assembler. Here the checks stay, since the hardware's rules do.
_CHECKS = (".allow_invalid_", ".warn_on_invalid_", ".error_on_invalid_")


class Placed(NamedTuple):
    encoded: Encoded
    location: Location
    text: str


class Datum(NamedTuple):
    offset: int
    size: int
    value: Value
    location: Location


class Section:
    """As an unknown in an expression, a section stands for its address."""

    __slots__ = ("alignment", "code", "data", "flags", "location", "name", "size")

    def __init__(self, name: str, flags: str, location: Location | None) -> None:
        self.name = name
        self.flags = flags
        self.location = location
        self.alignment = INSTRUCTION_BYTES if self.is_code else 1
        self.size = 0
        self.code: dict[int, tuple[Placed, ...]] = {}  # by offset
        self.data: list[Datum] = []  # all other bytes are 0

    @property
    def is_code(self) -> bool:
        return "x" in self.flags


class Unit:
    def __init__(self, dialect: Dialect) -> None:
        self.budget = Budget(STEPS, "steps")
        self.symbols = Symbols()
        self.section = Section(".text", _DEFAULT_FLAGS["text"], None)
        self.sections = {".text": self.section}
        self.mode = "worker"
        self._dialect = dialect
        self._parser = Parser(dialect, self.evaluate)
        self._parameters: dict[str, Value] = {}
        self._pushed: list[Section] = []
        self._bundle: list[Placed] | None = None
        self._bundle_start: Location | None = None
        self._size = 0

    def evaluate(self, text: str) -> Value:
        value = evaluate(text, self._lookup)
        self.budget.spend(2 * len(text) + (0 if isinstance(value, int) else 16 * len(unknowns(value))))
        return value

    def constant(self, text: str) -> int:
        value = self.evaluate(text)
        if not isinstance(value, int):
            names = [name for name in unknowns(value) if isinstance(name, str) and is_symbol(name)]
            reason = f": {names[0]} is not defined yet" if names else ""
            raise InputError(f"{text.strip()} must be a number that is known at this line{reason}")
        return value

    def add_parameter(self, name: str) -> None:
        if self.symbols.is_defined(name):
            raise InputError(f"the parameter {name} is also a symbol", self.symbols.places[name])
        self._parameters[name] = unknown(Parameter(name))

    def label(self, name: str, location: Location) -> None:
        if self._bundle:
            raise InputError("a label cannot be inside a bundle")
        self.symbols.label(self._definable(name), self._here(), location)

    def assign(self, name: str, text: str, location: Location) -> None:
        self.symbols.assign(self._definable(name), self.evaluate(text), location)

    def instruction(self, mnemonic: str, operands: str, text: str, location: Location) -> None:
        """Take an instruction, or a brace."""
        if not mnemonic:
            return self._brace(text, location)
        if not self.section.is_code:
            raise InputError(f"an instruction cannot be in {self.section.name}, which is not executable")
        self.budget.spend(len(text) // 8)
        text = " ".join(text.split())
        for encoded in self._parser.parse(mnemonic, operands, self.mode):
            if self._bundle is None:
                self._emit((Placed(encoded, location, text),))
            elif encoded.in_bundle:
                self._bundle.append(Placed(encoded, location, text))
            else:
                raise InputError(f"{mnemonic} cannot be in a bundle")

    def directive(self, name: str, operands: str, location: Location) -> None:
        if name in _NOTES or name.startswith(_CHECKS):
            return
        if name in (".equ", ".set", ".equiv"):
            symbol, _, text = (part.strip() for part in operands.partition(","))
            if name == ".equiv" and self.symbols.is_defined(symbol):
                raise InputError(f"{symbol} is already defined")
            self.assign(symbol, text, location)
        elif name in (".globl", ".global"):
            self.budget.spend(len(operands) // 2)
            self.symbols.exported.update(self._definable(symbol.strip()) for symbol in operands.split(","))
        elif name in (".error", ".err"):
            raise InputError(f"{name} {operands}".strip())
        elif self._bundle is not None:
            raise InputError(f"{name} cannot be inside a bundle")
        elif name in (".worker", ".supervisor") and not operands:
            self.mode = name[1:]
        elif name in (".text", ".data", ".bss") and not operands:
            self.enter(name, "", location)
        elif name in (".section", ".pushsection"):
            self._section_directive(name, operands, location)
        elif name == ".popsection" and self._pushed:
            self.section = self._pushed.pop()
        elif name in (".align", ".balign"):
            self.align(self.constant(operands) or 1, location)
        elif name == ".p2align":
            exponent = self.constant(operands)
            self.align(1 << exponent if 0 <= exponent < 64 else 0, location)
        elif name in _DATA_SIZES or name in (".space", ".skip", ".zero"):
            self._data(name, operands, location)
        else:
            raise InputError(f"unknown or unsupported directive: {name} {operands}".strip())

    def enter(self, name: str, flags: str, location: Location) -> None:
        """Go on in the section `name`."""
        if name not in self.sections:
            implied = _DEFAULT_FLAGS.get(name.split(".")[1], "") if name.startswith(".") else ""
            self.sections[name] = Section(name, flags + implied, location)
        self.section = self.sections[name]
        if not set(flags) <= set(self.section.flags):
            raise InputError(f"the section {name} was first given other flags")

    def align(self, boundary: int, location: Location) -> None:
        if not 0 < boundary <= ALIGNMENT or boundary & (boundary - 1):
            raise InputError(f"an alignment is a power of two, up to {ALIGNMENT:,} bytes")
        section = self.section
        section.alignment = max(section.alignment, boundary)
        gap = -section.size % boundary
        if not section.is_code:
            return self._grow(gap)
        for _ in range(gap // INSTRUCTION_BYTES):
            self.instruction(self._dialect.padding, "", self._dialect.padding, location)

    def finish(self) -> None:
        if self._bundle is not None:
            raise InputError("this bundle has no closing brace", self._bundle_start)

    def _lookup(self, name: str) -> Value:
        if name == ".":
            if self._bundle:
                raise InputError("the address . cannot be used in the second half of a bundle")
            return self._here()
        if name[0] == "$":
            if name in self._dialect.csrs[self.mode]:
                return self._dialect.csrs[self.mode][name]
            if any(name in csrs for csrs in self._dialect.csrs.values()):
                raise InputError(f"{name} is not a register of {self.mode} code")
            if self._parser.is_register(name):
                raise InputError(f"the register {name} cannot be part of an expression")
        return self._parameters.get(name) or self.symbols.lookup(name)

    def _definable(self, name: str) -> str:
        if name in self._parameters:
            raise InputError(f"{name} is a parameter, so it cannot be defined")
        return name

    def _here(self) -> Linear:
        return unknown(self.section, self.section.size)

    def _grow(self, size: int) -> None:
        self.section.size += size
        self._size += size
        if self._size > IMAGE_BYTES:
            raise InputError(f"the program is past the limit of {IMAGE_BYTES:,} bytes")

    def _emit(self, instructions: tuple[Placed, ...]) -> None:
        self.section.code[self.section.size] = instructions
        self._grow(INSTRUCTION_BYTES * len(instructions))

    def _brace(self, text: str, location: Location) -> None:
        if text == "{" and self._bundle is None:
            if self.mode != "worker":
                raise InputError(f"a bundle is for worker code, but the mode here is .{self.mode}")
            self._bundle, self._bundle_start = [], location
        elif text == "}" and self._bundle is not None:
            _check_bundle(self._bundle, self._bundle_start)
            self._emit(tuple(self._bundle))
            self._bundle = None
        else:
            raise InputError(f"expected an instruction, a label or a directive: {text}")

    def _section_directive(self, name: str, operands: str, location: Location) -> None:
        match = _SECTION.fullmatch(operands)
        if not match:
            raise InputError(f'expected {name} NAME or {name} NAME, "FLAGS", with flags among a, w and x')
        if name == ".pushsection":
            self._pushed.append(self.section)
        self.enter(match[1].strip('"'), match[2] or "", location)

    def _data(self, name: str, operands: str, location: Location) -> None:
        section = self.section
        if section.is_code:
            raise InputError(f"{name} is not supported in the executable section {section.name}")
        if name not in _DATA_SIZES:
            size = self.constant(operands)
            if size < 0:
                raise InputError(f"cannot reserve {size} bytes")
            return self._grow(size)
        for text in operands.split(","):
            self.budget.spend(8)
            section.data.append(Datum(section.size, _DATA_SIZES[name], self.evaluate(text), location))
            self._grow(_DATA_SIZES[name])


def _destinations(encoded: Encoded) -> set[int]:
    registers = [operand for operand in encoded.operands[: encoded.syntax.writes] if isinstance(operand, Reg)]
    return {slot for register in registers for slot in range(register.slot, register.slot + register.width)}


def _check_bundle(bundle: list[Placed], location: Location | None) -> None:
    if len(bundle) != 2:
        raise InputError(f"a bundle holds 2 instructions, not {len(bundle)}", location)
    main, aux = bundle
    if main.encoded.is_aux:
        raise InputError(f"the first half of a bundle runs on the main pipeline: {main.text} cannot", main.location)
    if not aux.encoded.is_aux:
        raise InputError(f"the second half of a bundle runs on the aux pipeline: {aux.text} cannot", aux.location)
    if _destinations(main.encoded) & _destinations(aux.encoded):
        raise InputError(f"both halves of the bundle write one register: {main.text}; {aux.text}", aux.location)
