"""Loads and stores with one address. A base and a delta count bytes; an offset or step counts accesses."""

from collections.abc import Callable

from verif.asm.program import Operand, Reg
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.models.registers import MZERO, is_sink
from verif.terms import Value, bits, concat, ge, signed

_NO_BASE = Reg(MZERO)


def unchanged(value: Value) -> Value:
    return value


def both_halves(half: Value) -> Value:
    return concat([half, half], 16)


def read(m: Machine, d: Reg, address: Value, size: int) -> Value:
    """Load `size` bytes that are meant for `d`."""
    address = bits(address, 0, 32)
    value = m.load(address, size, is_sink(d))
    if size == 16:
        message = "a 128-bit load must be from interleaved memory"
        m.require(ge(address, m.target.interleaved_start), "not-interleaved", message, "wide-load")
    return value


def _if_distinct(m: Machine, register: Reg, delta: Reg, value: Value, stepped: Value) -> Value:
    """`value`, unless the register that is loaded or stored is the one that steps."""
    if register.slot != delta.slot or register.slot == MZERO:
        return value
    return m.unknown("step-overlap", 32, {"data wins": bits(value, 0, 32), "step wins": bits(stepped, 0, 32)})


def _load(mnemonic: str, size: int, *targets: str, extend: Callable[[Value], Value] = unchanged) -> None:
    fact = "wide-load" if size == 16 else None

    @instruction(mnemonic, *(f"{target}, m, [m], m|z12" for target in targets), fact=fact)
    def load(m: Machine, d: Reg, base: Reg, delta: Reg, offset: Operand) -> None:
        m[d] = extend(read(m, d, m[base] + m[delta] + size * signed(m[offset], 32), size))

    @instruction(mnemonic + "step", *(f"{target}, [m], m+=, m|s8" for target in targets), fact=fact)
    def load_step(m: Machine, d: Reg, base: Reg, delta: Reg, step: Operand) -> None:
        position = m[delta]
        value = extend(read(m, d, m[base] + position, size))
        stepped = position + size * signed(m[step], 32)
        if d.slot != delta.slot:
            m[delta] = stepped
        m[d] = _if_distinct(m, d, delta, value, stepped)


_load("ldz8", 1, "m")
_load("lds8", 1, "m", extend=lambda byte: signed(byte, 8))
_load("ldz16", 2, "m")
_load("lds16", 2, "m", extend=lambda half: signed(half, 16))
_load("ldb16", 2, "a", extend=both_halves)
_load("ld32", 4, "m", "a")
_load("ld64", 8, "a2")
_load("ld128", 16, "a4")


@instruction("st32", "m, m, [m], z12", "a, m, [m], m|z12", writes=0)
@instruction("st64", "a2, m, [m], m|z12", writes=0)
def store(m: Machine, x: Reg, base: Reg, delta: Reg, offset: Operand) -> None:
    size = 4 * x.width
    m.store(bits(m[base] + m[delta] + size * signed(m[offset], 32), 0, 32), size, m[x])


@instruction("st32step", "m, [m], m+=, s8", "a, [m], m+=, m|s8", writes=0)
@instruction("st64step", "a2, [m], m+=, m|s8", writes=0)
def store_step(m: Machine, x: Reg, base: Reg, delta: Reg, step: Operand) -> None:
    size, position = 4 * x.width, m[delta]
    stepped = position + size * signed(m[step], 32)
    m.store(bits(m[base] + position, 0, 32), size, _if_distinct(m, x, delta, m[x], stepped))
    m[delta] = stepped


@instruction("stm32", "m, m, m", writes=0)
def stm32(m: Machine, x: Reg, base: Reg, offset: Reg) -> None:
    store(m, x, _NO_BASE, base, offset)


@instruction("stm32step", "m, m+=, m", writes=0)
def stm32step(m: Machine, x: Reg, pointer: Reg, step: Reg) -> None:
    store_step(m, x, _NO_BASE, pointer, step)
