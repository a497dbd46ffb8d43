"""Instructions that make several accesses at once, and the packed addresses that most of them use."""

from collections.abc import Callable
from itertools import combinations

from verif.asm.program import Operand, Reg
from verif.errors import Undecided
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.models.memory import both_halves, read, unchanged
from verif.models.registers import is_sink
from verif.models.target import Target
from verif.terms import Value, and_, bits, concat, eq, ite, lanes, le, lt, ne, not_, or_, signed, within

ADDRESS_BITS = 21
_SPARE_BITS = 32 - ADDRESS_BITS
_BANK_BITS = 14


def pack(a0: Value, a1: Value, a2: Value) -> Value:
    """A register pair: `a0` and `a1` at the bottom of each word, and `a2` split over the bits above them."""
    a2 = bits(a2, 0, ADDRESS_BITS)  # first, so that its two parts are of one term, and join up again
    a2_low, a2_high = bits(a2, 0, _SPARE_BITS), bits(a2, _SPARE_BITS, ADDRESS_BITS - _SPARE_BITS)
    low = bits(a0, 0, ADDRESS_BITS) + (a2_low << ADDRESS_BITS)
    high = bits(a1, 0, ADDRESS_BITS) + (a2_high << ADDRESS_BITS)
    return concat([low, high], 32)


def unpack(pair: Value) -> tuple[Value, Value, Value]:
    low, high = lanes(pair, 32, 2)
    a2 = bits(low, ADDRESS_BITS, _SPARE_BITS) + (bits(high, ADDRESS_BITS, ADDRESS_BITS - _SPARE_BITS) << _SPARE_BITS)
    return bits(low, 0, ADDRESS_BITS), bits(high, 0, ADDRESS_BITS), a2


def element(target: Target, address: Value) -> Value:
    """A number for the memory element that holds `address`: one bank, or two interleaved ones."""
    return ite(lt(address, target.interleaved_start), address >> _BANK_BITS, 2 * (address >> (_BANK_BITS + 1)))


def in_different_elements(target: Target, a: tuple[Value, Value], b: tuple[Value, Value]) -> Value:
    """Whether no memory element holds a part of both buffers, each given by its address and size."""
    (a_first, a_last), (b_first, b_last) = ([element(target, x) for x in (at, at + size - 1)] for at, size in (a, b))
    return or_(le(a[1], 0), le(b[1], 0), lt(a_last, b_first), lt(b_last, a_first))


def share_a_bank(target: Target, a: Value, b: Value) -> Value:
    """Interleaved banks take turns every 8 bytes. The distance is implied, but it spares a solver the divisions."""
    pair = _BANK_BITS + 1
    interleaved = and_(eq(a >> pair, b >> pair), eq(((a >> 3) - (b >> 3)) % 2, 0))
    same = ite(lt(a, target.interleaved_start), eq(a >> _BANK_BITS, b >> _BANK_BITS), interleaved)
    return and_(within(a - b, 1 - (1 << pair), 1 << pair), same)


def _require_different_banks(m: Machine, *addresses: Value) -> None:
    for a, b in combinations(addresses, 2):
        apart = not_(share_a_bank(m.target, a, b))
        m.require(apart, "bank-conflict", "two accesses of one instruction go to one bank", "bank-conflict")


def _load_two(m: Machine, d0: Reg, a0: Value, d1: Reg, a1: Value) -> tuple[Value, Value]:
    values = read(m, d0, a0, 8), read(m, d1, a1, 8)
    m.require(ne(a0, a1), "bank-conflict", "one instruction loads twice from one address", "load-twice")
    return values


def _paced(m: Machine, address: Value, strides: Reg, selectors: Operand, index: int) -> Value:
    """The address after an access. It was mapped and a stride is short, so it cannot wrap."""
    selector = bits(m[selectors], 2 * index, 2)
    if not isinstance(selector, int):
        raise Undecided("a stride selector must be a constant")
    return address + 8 * (signed(bits(m[strides], 10 * (selector - 1), 10), 10) if selector else 1)


@instruction("tapack", "m2, m, m, m", fact="packed-addresses")
def tapack(m: Machine, d: Reg, a0: Reg, a1: Reg, a2: Reg) -> None:
    m[d] = pack(m[a0], m[a1], m[a2])


@instruction("ld2x64pace", "a2, a2, m2+=, m, z4", fact="packed-addresses", writes=2)
def ld2x64pace(m: Machine, d0: Reg, d1: Reg, pair: Reg, strides: Reg, selectors: Operand) -> None:
    m.require(d0.slot != d1.slot, "invalid-instruction", "both loads have the same destination")
    a0, a1, a2 = unpack(m[pair])
    m[d0], m[d1] = _load_two(m, d0, a0, d1, a1)
    _require_different_banks(m, a0, a1)
    m[pair] = pack(_paced(m, a0, strides, selectors, 0), _paced(m, a1, strides, selectors, 1), a2)


@instruction("ldst64pace", "a2, a2, m2+=, m, z4", fact="packed-addresses")
def ldst64pace(m: Machine, d: Reg, x: Reg, pair: Reg, strides: Reg, selectors: Operand) -> None:
    a0, a1, a2 = unpack(m[pair])
    m[d] = read(m, d, a0, 8)
    m.store(a2, 8, m[x])
    _require_different_banks(m, a0, a2)
    m[pair] = pack(_paced(m, a0, strides, selectors, 0), a1, _paced(m, a2, strides, selectors, 1))


@instruction("ld2xst64pace", "a4, a2, m2+=, m, z6", fact="packed-addresses")
def ld2xst64pace(m: Machine, d: Reg, x: Reg, pair: Reg, strides: Reg, selectors: Operand) -> None:
    a0, a1, a2 = addresses = unpack(m[pair])
    d0, d1 = Reg(d.slot, 2), Reg(d.slot + 2, 2)
    m[d0], m[d1] = _load_two(m, d0, a0, d1, a1)
    m.store(a2, 8, m[x])
    _require_different_banks(m, a0, a1, a2)
    m[pair] = pack(*(_paced(m, address, strides, selectors, index) for index, address in enumerate(addresses)))


@instruction("st64pace", "a2, m2+=, m, z4", fact="packed-addresses", writes=0)
def st64pace(m: Machine, x: Reg, pair: Reg, strides: Reg, selector: Operand) -> None:
    # Graphcore's code sometimes writes the one selector twice, as it would for `ldst64pace`.
    first, second = lanes(m[selector], 2, 2)
    if m.decide(and_(ne(second, 0), ne(second, first))):
        raise Undecided("which of two different stride selectors st64pace uses is undocumented")
    a0, a1, a2 = unpack(m[pair])
    m.store(a2, 8, m[x])
    m[pair] = pack(a0, a1, _paced(m, a2, strides, selector, 0))


def _delta_load(
    mnemonic: str, target: str, size: int, deltas: int = 1, extend: Callable[[Value], Value] = unchanged
) -> None:
    """Load through the last 16-bit delta in a register, and refill that register from a list of deltas."""

    @instruction(mnemonic, f"{target}, m++, m, m@", fact="delta-loads")
    def execute(m: Machine, d: Reg, pointer: Reg, base: Reg, delta: Reg) -> None:
        if pointer.slot == delta.slot and not is_sink(delta):
            raise Undecided(f"{mnemonic} writes one register twice, which is undocumented")
        address, position = bits(m[base] + bits(m[delta], 16 * (deltas - 1), 16), 0, 32), m[pointer]
        m[d] = extend(read(m, d, address, size))
        m[delta] = read(m, delta, position, 2 * deltas)
        _require_different_banks(m, address, position)
        m[pointer] = position + 2 * deltas


_delta_load("ldd16b16", "a", 2, extend=both_halves)
_delta_load("ldd16a32", "a", 4)
_delta_load("ldd16a64", "a2", 8)
_delta_load("ldd16v2a32", "a", 4, deltas=2)
