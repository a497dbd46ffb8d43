"""What the assembler produces: instructions at addresses."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from verif.errors import Location


class Reg(NamedTuple):
    """`width` consecutive 32-bit registers. Slots 0-15 are m0-m15, 16-31 are a0-a15, and the model owns the rest."""

    slot: int
    width: int = 1
    broadcast: str = ""  # "B", "BL" or "BU"


class OpenImmediate(NamedTuple):
    """An immediate that depends on a fragment's parameters: `constant + sum(factor * parameter)`.

    Whoever executes the instruction must check that it lies in `low..high`.
    """

    constant: int
    factors: tuple[tuple[str, int], ...]
    low: int
    high: int

    def value(self, parameters: Mapping[str, Any]) -> Any:
        return sum((factor * parameters[name] for name, factor in self.factors), self.constant)


Operand = Reg | int | OpenImmediate


class Node(NamedTuple):
    """An operation on earlier nodes of its formula, which `args` gives by their places."""

    op: str
    args: tuple[int, ...] = ()
    numbers: tuple[int, ...] = ()
    name: str = ""


class Formula(NamedTuple):
    """A computation in a step of a stand-in. Its value is that of its last node."""

    nodes: tuple[Node, ...]


class Instruction(NamedTuple):
    """A real instruction: no pseudo-instructions, no optional operands, labels resolved to byte addresses."""

    mnemonic: str
    operands: tuple[Operand | Formula | str, ...]  # only the steps of a stand-in have the last two
    location: Location
    text: str  # as written, after preprocessing and macro expansion


class Data(NamedTuple):
    """A section of constants or variables."""

    name: str
    address: int
    content: bytes
    writable: bool


class StandIn(NamedTuple):
    """Where the steps start that stand for a closed routine."""

    symbol: str
    address: int


class Program(NamedTuple):
    code: dict[int, tuple[Instruction, ...]]  # by address: one instruction (4 bytes), or a bundle (main, aux; 8 bytes)
    symbols: dict[str, int]
    data: tuple[Data, ...]
    undefined: dict[int, str]  # symbols that no file defines, by the code-free address that each was given
    files: dict[str, str]  # the SHA-256 of every file that was read, by path
    stand_ins: tuple[StandIn, ...] = ()
