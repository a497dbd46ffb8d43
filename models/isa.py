"""The instruction table: each instruction's syntax, beside its behaviour.

    @instruction("add", "m, m, m|z16|s16")
    def add(machine, d, x, y): ...

A *form* lists the operands, with commas between them. `|` separates the kinds that one operand may be:

    m  a        one register                    zN  sN   an N-bit immediate, unsigned or signed
    m2 a2 a4    an aligned pair or quad         hi12     a 32-bit immediate whose low 20 bits are 0
    a:B a:BL a:BU   a broadcast register        label    a code address, in bytes
    m+= m++ m@ m>> m2+=   a register that the instruction updates, which must be written with that suffix
    [m]         a register that may be left out, and is then $mzero
    LOW..HIGH   an immediate in that range      const32  32 bits, signed or not, known at that line
    flags       an immediate whose names are not public. It is not evaluated, so it suits only unmodelled instructions

An instruction has one form or several, such as `"m, m, m|z12", "a, a, a|z12|hi12"`. A CSR is a `z8`: its index as
written, so that `uget` and `uput` see the index less 0x100. `execute` receives every operand of the form, without
suffixes, as a `Reg` or an immediate.

A form whose registers are all a-registers runs on the aux pipeline, and any other on the main pipeline. A form with
an a-register is for workers only.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

Flow = Literal["next", "branch", "jump", "indirect", "call", "repeat", "exit"]
Mode = Literal["any", "worker", "supervisor"]
Execute = TypeVar("Execute", bound=Callable[..., None])


class Definition(NamedTuple):
    """One instruction.

    execute: `execute(machine, *operands)`, or None if the instruction only assembles.
    fact:    the inferred hardware fact that the behaviour rests on.
    flow:    where control goes. "branch" may go to the last operand, "jump" and "call" always do, and "indirect" goes
             to the address in a register. Only "next" may be in the body of an `rpt`.
    mode:    the contexts that may run it.
    system:  it may not be in the body of an `rpt`, as for `get` and `put`.
    writes:  how many leading operands are destinations, for the rule that a bundle's halves write different
             registers. A store has 0.
    """

    mnemonic: str
    forms: tuple[str, ...]
    execute: Callable[..., None] | None = None
    fact: str | None = None
    flow: Flow = "next"
    mode: Mode = "any"
    system: bool = False
    writes: int = 1


INSTRUCTIONS: dict[str, Definition] = {}


def instruction(
    mnemonic: str,
    *forms: str,
    fact: str | None = None,
    flow: Flow = "next",
    mode: Mode = "any",
    system: bool = False,
    writes: int = 1,
) -> Callable[[Execute], Execute]:
    """Add the decorated function to `INSTRUCTIONS`. It comes back unchanged, so that decorators can be stacked."""

    def register(execute: Execute) -> Execute:
        if mnemonic in INSTRUCTIONS:
            raise ValueError(f"{mnemonic} is defined twice")
        INSTRUCTIONS[mnemonic] = Definition(mnemonic, forms, execute, fact, flow, mode, system, writes)
        return execute

    return register
