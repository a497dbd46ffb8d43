"""From the text of an instruction to real instructions with checked operands."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from verif.asm.expression import Value
from verif.asm.forms import A_REGISTERS, SUFFIXES, Matched, Pending, Updated, Written, describe, match, parse_form
from verif.asm.program import Reg
from verif.errors import InputError

_REGISTER = re.compile(r"\$([ma])(1[0-5]|[0-9])(?::(1[0-5]|[0-9]))?")
_BROADCASTS = ("B", "BL", "BU")


class Syntax(Protocol):
    """What the assembler needs to know of an instruction."""

    @property
    def forms(self) -> Sequence[str]: ...
    @property
    def flow(self) -> str: ...
    @property
    def mode(self) -> str: ...
    @property
    def system(self) -> bool: ...
    @property
    def writes(self) -> int: ...


Expansion = Sequence[tuple[Any, ...]]  # `(mnemonic, *operands)` for each real instruction


class Pseudo(NamedTuple):
    """A form of a pseudo-instruction, with a function of its operands."""

    form: str
    expand: Callable[..., Expansion]
    in_bundle: bool = True


class Dialect(NamedTuple):
    instructions: Mapping[str, Syntax]
    pseudos: Mapping[str, Sequence[Pseudo]]
    registers: Mapping[str, Reg]  # those with names of their own, such as "$sp"
    csrs: Mapping[str, Mapping[str, int]]  # by mode, then by name, such as "$WSR"
    padding: str  # the instruction that `.align` fills code with


class Encoded(NamedTuple):
    """A real instruction."""

    mnemonic: str
    operands: tuple[Matched, ...]
    syntax: Syntax
    is_aux: bool
    in_bundle: bool  # whether it may be
    is_pending: bool


class Parser:
    def __init__(self, dialect: Dialect, evaluate: Callable[[str], Value]) -> None:
        self._dialect = dialect
        self._evaluate = evaluate
        self._fixed: dict[str, Written] = {}  # operands that mean the same wherever they are
        self._encoded: dict[tuple[object, ...], list[Encoded]] = {}

    def parse(self, mnemonic: str, text: str, mode: str) -> list[Encoded]:
        """The instructions that a statement stands for. `text` is its operands."""
        mnemonic = mnemonic.lower()
        if mnemonic not in self._dialect.instructions and mnemonic not in self._dialect.pseudos:
            raise InputError(f"unknown instruction or macro: {mnemonic}")
        fixed = self._fixed
        written = [fixed[part] if part in fixed else self._operand(part) for part in text.split(",")] if text else []
        if Pending in map(type, written):
            return self._choose(mnemonic, written, mode)
        key = (mnemonic, mode, *written)
        if key not in self._encoded:
            self._encoded[key] = self._choose(mnemonic, written, mode)
        return self._encoded[key]

    def is_register(self, name: str) -> bool:
        return self._plain_register(name) is not None

    def _operand(self, part: str) -> Written:
        text = part.strip()
        if text[:1] == "$" and (register := self._register("".join(text.split()))):
            self._fixed[part] = register
            return register
        value = self._evaluate(text)
        if not isinstance(value, int):
            return Pending(value)
        if text.lstrip("-").isdigit():
            self._fixed[part] = value
        return value

    def _register(self, text: str) -> Reg | Updated | None:
        for suffix in SUFFIXES:
            if text.endswith(suffix):
                register = self._plain_register(text.removesuffix(suffix))
                return register and Updated(register, suffix)
        name, _, broadcast = text.rpartition(":")
        if broadcast in _BROADCASTS:
            register = self._plain_register(name)
            return register and register._replace(broadcast=broadcast)
        return self._plain_register(text)

    def _plain_register(self, text: str) -> Reg | None:
        found = _REGISTER.fullmatch(text)
        if not found:
            return self._dialect.registers.get(text)
        first = int(found[2])
        width = int(found[3]) - first + 1 if found[3] else 1
        if found[3] and (width not in (2, 4) or first % width):
            raise InputError(f"{text} is not a group: a pair starts at an even register, a quad at a multiple of 4")
        return Reg(first + (A_REGISTERS if found[1] == "a" else 0), width)

    def _choose(self, mnemonic: str, written: Sequence[Written], mode: str) -> list[Encoded]:
        if real := self._encode(mnemonic, written, mode):
            return [real]
        pseudos = self._dialect.pseudos.get(mnemonic, ())
        for pseudo in pseudos:
            operands = match(parse_form(pseudo.form), written)
            if operands is not None:
                expansion = []
                for name, *arguments in pseudo.expand(*operands):
                    real = self._encode(name, arguments, mode)
                    if real is None:
                        raise self._mismatch(name, arguments, ())
                    expansion.append(real if pseudo.in_bundle else real._replace(in_bundle=False))
                return expansion
        raise self._mismatch(mnemonic, written, pseudos)

    def _encode(self, mnemonic: str, written: Sequence[Written], mode: str) -> Encoded | None:
        syntax = self._dialect.instructions.get(mnemonic)
        for form in syntax.forms if syntax else ():
            operands = match(parse_form(form), written)
            if syntax and operands is not None:
                on_a = [operand.slot >= A_REGISTERS for operand in operands if isinstance(operand, Reg)]
                needed = "worker" if any(on_a) else syntax.mode
                if needed not in ("any", mode):
                    raise InputError(f"this {mnemonic} is for {needed} code, but the mode here is .{mode}")
                is_aux = bool(on_a) and all(on_a)
                return Encoded(mnemonic, tuple(operands), syntax, is_aux, True, Pending in map(type, operands))
        return None

    def _mismatch(self, mnemonic: str, written: Sequence[Written], pseudos: Sequence[Pseudo]) -> InputError:
        syntax = self._dialect.instructions.get(mnemonic)
        forms = [*(syntax.forms if syntax else ()), *(pseudo.form for pseudo in pseudos)]
        for form in map(parse_form, forms):
            for slot, operand in zip(form.slots, match(form, written, in_range=False) or (), strict=False):
                if isinstance(operand, int) and not any(operand in numbers for numbers in slot.ranges):
                    return InputError(f"{operand} is out of range: {mnemonic} takes {describe(slot.ranges)} here")
        hint = " (const32 is a number that is known at this line)" if any("const32" in form for form in forms) else ""
        return InputError(f"bad operands: {mnemonic} takes {' or '.join(f'({form})' for form in forms)}{hint}")
