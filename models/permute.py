"""Instructions that rearrange lanes. Lanes are numbered from the least significant."""

from verif.asm.program import Reg
from verif.models.isa import instruction
from verif.models.machine import Machine
from verif.terms import Value, bits, concat, lanes


def source_lanes(m: Machine, register: Reg, width: int, count: int) -> list[Value]:
    """An operand's lanes. A broadcast register gives the same one each time: all of it, or its lower or upper half."""
    if register.broadcast:
        return [bits(m[Reg(register.slot)], width if register.broadcast == "BU" else 0, width)] * count
    return lanes(m[register], width, count)


def _picked(m: Machine, sources: tuple[Reg, ...], width: int, order: tuple[int, ...]) -> Value:
    """The lanes that `order` names, counting through the first source and on into the second."""
    pool = [lane for source in sources for lane in source_lanes(m, source, width, len(order))]
    return concat([pool[index] for index in order], width)


def _permute(mnemonic: str, width: int, order: tuple[int, ...], *forms: str) -> None:
    @instruction(mnemonic, *forms, fact="lane-order")
    def execute(m: Machine, d: Reg, *sources: Reg) -> None:
        m[d] = _picked(m, sources, width, order)


_permute("sort4x16lo", 16, (0, 2), "m, m, m", "a, a|a:BU, a")
_permute("sort4x16hi", 16, (1, 3), "m, m, m", "a, a|a:BL, a")
_permute("roll16", 16, (1, 2), "m, m, m", "a, a, a")
_permute("sort4x32lo", 32, (0, 2), "a2, a2, a2")
_permute("sort4x32hi", 32, (1, 3), "a2, a2, a2")
_permute("roll32", 32, (1, 2), "a2, a2, a2")
_permute("shuf8x8lo", 8, (0, 4, 1, 5), "m, m, m")
_permute("shuf8x8hi", 8, (2, 6, 3, 7), "m, m, m")
_permute("sort8x8lo", 8, (0, 2, 4, 6), "m, m, m")
_permute("sort8x8hi", 8, (1, 3, 5, 7), "m, m, m")
_permute("roll8r", 8, (1, 2, 3, 4), "m, m, m")
_permute("roll8l", 8, (3, 4, 5, 6), "m, m, m")
_permute("swap8", 8, (1, 0, 3, 2), "m, m")


@instruction("bitrev8", "m, m")
def bitrev8(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = concat([concat(lanes(byte, 1, 8)[::-1], 1) for byte in lanes(m[x], 8, 4)], 8)


@instruction("sort8", "m, m")
def sort8(m: Machine, d: Reg, x: Reg) -> None:
    m[d] = m.unknown("sort8", 32, {"even bytes first": _picked(m, (x,), 8, (0, 2, 1, 3))})
