"""The steps of a run, with the middle of each long loop folded away."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from verif.asm.program import Instruction
from verif.models.registers import NAMES
from verif.replay.outcome import Step

_UNFOLDED = 200  # the first steps are all kept
_PASSES = 3  # after those, an instruction is kept this many times in each context
_TAIL = 24  # and so are the last steps before something new, or before the end
MAX_STEPS = 2000


class _Event(NamedTuple):
    bundle: tuple[Instruction, ...]
    context: int
    registers: list[tuple[int, int]]
    stores: Sequence[tuple[int, int, int]]


class Trace:
    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._passes: dict[tuple[int, int], int] = {}
        self._tail: deque[_Event] = deque(maxlen=_TAIL)
        self._waiting = 0  # events since the last flush, those that fell out of the tail included

    def add(
        self,
        address: int,
        bundle: tuple[Instruction, ...],
        context: int,
        registers: list[tuple[int, int]],
        stores: Sequence[tuple[int, int, int]],
    ) -> None:
        self._tail.append(_Event(bundle, context, registers, stores))
        self._waiting += 1
        passes = self._passes[context, address] = self._passes.get((context, address), 0) + 1
        kept = len(self._steps)
        if (passes <= _PASSES or kept < _UNFOLDED) and kept < MAX_STEPS - 2 * _TAIL:
            self._flush()

    def steps(self) -> list[Step]:
        self._flush()
        return self._steps

    def _flush(self) -> None:
        skipped = self._waiting - len(self._tail)
        for bundle, context, registers, stores in self._tail:
            text = bundle[0].text if len(bundle) == 1 else f"{{ {bundle[0].text}; {bundle[1].text} }}"
            named = tuple((NAMES[slot], value) for slot, value in registers)
            stored = tuple((address, value.to_bytes(size, "little")) for address, size, value in stores)
            self._steps.append(Step(bundle[0].location, text, context, named, stored, skipped))
            skipped = 0
        self._tail.clear()
        self._waiting = 0
