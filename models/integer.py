"""Integer arithmetic and logic. Results wrap to the width of their destination."""

from collections.abc import Callable

from verif.asm.program import Operand, Reg
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.terms import Value, bits, eq, ite, lanes, lt, maximum, minimum, ne, signed


@instruction("add", "m, m, m|z16|s16")
def add(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = m[x] + m[y]


@instruction("sub", "m, m|z16|s16, m")
def sub(m: Machine, d: Reg, x: Operand, y: Reg) -> None:
    m[d] = m[x] - m[y]


@instruction("mul", "m, m, m|s16")
def mul(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = m[x] * m[y]


@instruction("min", "m, m, m|z16|s16")
def min_(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = minimum(signed(m[x], 32), signed(m[y], 32))


@instruction("max", "m, m, m|z16|s16")
def max_(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = maximum(signed(m[x], 32), signed(m[y], 32))


@instruction("abs", "m, m", fact="abs-minimum")
def abs_(m: Machine, d: Reg, x: Reg) -> None:
    value = signed(m[x], 32)
    m[d] = bits(maximum(value, -value), 0, 31)


@instruction("and", "m, m, m|z12", "a, a, a|z12|hi12")
@instruction("and64", "a2, a2, a2")
def and_(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = m[x] & m[y]


@instruction("andc", "m, m, m|z12", "a, a, a|z12|hi12")
@instruction("andc64", "a2, a2, a2")
def andc(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = m[x] & ~m[y]


@instruction("or", "m, m, m|z12|hi12", "a, a, a|z12|hi12")
@instruction("or64", "a2, a2, a2")
def or_(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = m[x] | m[y]


@instruction("xor", "m, m, m")
def xor(m: Machine, d: Reg, x: Reg, y: Reg) -> None:
    m[d] = m[x] ^ m[y]


@instruction("xnor", "m, m, m")
def xnor(m: Machine, d: Reg, x: Reg, y: Reg) -> None:
    m[d] = ~(m[x] ^ m[y])


@instruction("not", "a, a")
@instruction("not64", "a2, a2")
def not_(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = ~m[x]


@instruction("setzi", "m, z20", "a, z20")
@instruction("atom", "m, a")
def copy(m: Machine, d: Reg, x: Operand) -> None:
    m[d] = m[x]


@instruction("movz", "m, m, m", fact="conditional-move")
def movz(m: Machine, d: Reg, condition: Reg, x: Reg) -> None:
    m[d] = ite(ne(m[condition], 0), m[x], m[d])


def _shifted(m: Machine, y: Operand, shift: Callable[[Value], Value]) -> Value:
    count = m.enumerate(m[y])
    modulo = shift(bits(count, 0, 5))
    if m.decide(lt(count, 32)):
        return modulo
    return m.unknown("shift-by-32", 32, {"modulo 32": bits(modulo, 0, 32), "saturating": bits(shift(32), 0, 32)})


@instruction("shl", "m, m, m|z12")
def shl(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = _shifted(m, y, lambda count: m[x] << count)


@instruction("shr", "m, m, m|z12")
def shr(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = _shifted(m, y, lambda count: m[x] >> count)


@instruction("shrs", "m, m, m|z12")
def shrs(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = _shifted(m, y, lambda count: signed(m[x], 32) >> count)


@instruction("cmpeq", "m, m, m|z16|s16")
def cmpeq(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = eq(m[x], bits(m[y], 0, 32))


@instruction("cmpne", "m, m, m")
def cmpne(m: Machine, d: Reg, x: Reg, y: Reg) -> None:
    m[d] = ne(m[x], m[y])


@instruction("cmpslt", "m, m, m|s16")
def cmpslt(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = lt(signed(m[x], 32), signed(m[y], 32))


@instruction("cmpult", "m, m, m|z16")
def cmpult(m: Machine, d: Reg, x: Reg, y: Operand) -> None:
    m[d] = lt(m[x], m[y])


def _leading_zeros(word: Value) -> Value:
    return sum(lt(word, 1 << bit) for bit in range(32))


@instruction("clz", "m, m")
def clz(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = _leading_zeros(m[x])


@instruction("cms", "m, m", fact="sign-count")
def cms(m: Machine, d: Reg, x: Reg) -> None:
    value = signed(m[x], 32)
    m[d] = _leading_zeros(maximum(value, ~value)) - 1


@instruction("popc", "m, m")
def popc(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = sum(lanes(m[x], 1, 32))
