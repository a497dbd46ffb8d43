"""What an instruction may do to a tile. The symbolic engine and the plain interpreter both provide it."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from verif.asm.program import Operand, Reg
from verif.models.target import Target
from verif.terms import Function, Value


class Machine(Protocol):
    """One context, in the middle of one instruction or bundle.

    Values are mathematical integers. Reads see the state before the bundle; register writes, stores and jumps
    take effect after it. An instruction may be started again from its top, so it keeps no state of its own.
    """

    target: Target
    next_address: int  # of whatever follows this instruction or bundle
    is_supervisor: bool

    def __getitem__(self, operand: Operand) -> Value:
        """A register or group as one unsigned number, lowest register lowest; or an immediate, with its sign."""

    def __setitem__(self, register: Reg, value: Value) -> None:
        """Write a register or group, wrapping `value` to its width."""

    def load(self, address: Value, size: int, dropped: bool = False) -> Value:
        """Read `size` bytes, which must be aligned and mapped. `dropped` says that nothing receives the value."""

    def store(self, address: Value, size: int, value: Value) -> None:
        """Write `size` bytes, which must be aligned and the codelet's to write."""

    def stack_under(self, address: Value) -> int:
        """How many bytes of this context's own stack lie below `address`; 0 if it points elsewhere."""

    def require(self, condition: Value, kind: str, message: str, fact: str | None = None) -> None:
        """Fault unless `condition` holds. `fact` names the hardware fact that makes this a fault."""

    def decide(self, condition: Value) -> bool:
        """Whether `condition` holds. A proof follows both answers."""

    def enumerate(self, value: Value) -> Value:
        """The same number. A proof may follow each of its few possible values, to have a constant."""

    def unknown(self, fact: str, bits: int, guesses: Mapping[str, Value] | None = None) -> Value:
        """Any `bits`-bit number, where hardware is undocumented. A counterexample prefers the named `guesses`."""

    def apply(self, function: Function, *arguments: Value) -> Value:
        """A function that proofs leave uninterpreted and replay computes, such as floating-point addition."""

    def jump(self, address: Value, call: bool = False) -> None:
        """Continue at `address`. `call` says that control is expected back at `next_address`."""

    def repeat(self, count: Value, bundles: int) -> None:
        """Run the next `bundles` bundles `count` times."""

    def exit(self, status: Value) -> None:
        """End this worker. `status` is 1 or 0."""

    def launch(self, entry: Value, vertex_bases: Sequence[Value]) -> None:
        """Start one worker at `entry` for each vertex base: six for `runall`, one for `run`."""

    def sync(self) -> None:
        """Wait until every worker has exited."""
