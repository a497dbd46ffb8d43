"""Every instruction that has a meaning. Importing a family adds it to the table."""

from collections.abc import Sequence

from verif.asm.program import Instruction, Reg
from verif.models import accumulators, control, csr, floating, integer, memory, packed, permute, stand_ins  # noqa: F401
from verif.models.isa import INSTRUCTIONS
from verif.models.registers import A0

__all__ = ["INSTRUCTIONS", "may_run"]


def may_run(bundle: Sequence[Instruction], is_supervisor: bool) -> bool:
    """Whether this kind of context can issue `bundle`. Nothing stops it from jumping into the other kind's code."""
    modes = {INSTRUCTIONS[part.mnemonic].mode for part in bundle if part.mnemonic in INSTRUCTIONS}
    if not is_supervisor:
        return "supervisor" not in modes
    uses_aux = any(isinstance(operand, Reg) and operand.slot >= A0 for part in bundle for operand in part.operands)
    return "worker" not in modes and not uses_aux and len(bundle) == 1
