"""Run a case, then run variations of it to learn which racing loads and undocumented choices matter."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

from verif.asm.program import Program
from verif.errors import Undecided
from verif.replay.case import Case, Fault
from verif.replay.outcome import Run, Writers
from verif.replay.races import RacyLoad, context_name
from verif.replay.tile import Tile

STEP_LIMIT = 5_000_000


def run(
    program: Program,
    case: Case,
    *,
    trace: bool = False,
    limit: int = STEP_LIMIT,
    expecting: Callable[[bytes], Case] | None = None,
) -> Run:
    """Raises Undecided on reaching something that is not modelled.

    Where the right outputs depend on what the code chose, `expecting` adds them to the case, given the final memory.
    """
    tile = Tile(program, case, limit, trace).run()
    if expecting is not None:
        tile.judge(expecting(bytes(tile.memory.image)))
    fault = _first_fault(tile)
    if fault is not None:
        decisive = [f"{fact}: {_spelled(tile.choice(fact))}" for fact in tile.consulted if _depends(tile, fault, fact)]
        fault = replace(fault, facts=(*fault.facts, *decisive))
    return Run(
        fault=fault,
        finished=tile.finished or fault is not None,
        registers={context.number: dict(enumerate(context.registers)) for context in tile.contexts},
        issued=tile.issued,
        writers=Writers(tile.memory.writers),
        consulted=tile.consulted,
        facts=tuple(sorted(tile.inferred)),
        steps=tile.trace.steps() if tile.trace else [],
        executed=frozenset(tile.fetched),
        image=bytes(tile.memory.image),
    )


def _first_fault(tile: Tile) -> Fault | None:
    """A race comes before whatever it causes."""
    if tile.races.racy and not (tile.fault and tile.fault.kind == "race"):
        race = _used_load(tile, lambda racy: racy.shared) or _used_load(tile, lambda racy: racy.reordered)
        if race is not None:
            reader, writer = race.load.reader, race.writer
            message = (
                f"{context_name(reader.context)} uses what it loads from {tile.memory.describe(race.address)}, "
                f"which {context_name(writer.context)} stores at {writer.location}"
            )
            return Fault("race", message, *reader, race.address, *writer)
    return tile.fault


def _used_load(tile: Tile, bits: Callable[[RacyLoad], int]) -> RacyLoad | None:
    """A racing load whose `bits`, once inverted, change a store, a branch or the fault."""

    def matter(loads: Sequence[RacyLoad]) -> bool:
        flips: dict[int, int] = {}
        for racy in loads:
            flips[racy.load.serial] = flips.get(racy.load.serial, 0) | bits(racy)
        other = _variation(Tile(tile.program, tile.case, min(tile.limit, tile.issued + 1), flips=flips))
        return other is None or _behaviour(other) != _behaviour(tile)

    loads = tile.races.racy
    if not matter(loads):
        return None
    if matter(loads[:1]):
        return loads[0]
    return loads[bisect_left(range(len(loads) - 1), True, key=lambda last: matter(loads[: last + 1]))]


def _depends(tile: Tile, fault: Fault, fact: str) -> bool:
    """Whether some other choice for an undocumented fact avoids `fault`."""
    choices: tuple[str | int, ...] = (*tile.consulted[fact], 0, -1)
    for choice in choices:
        if choice != tile.choice(fact):
            case = replace(tile.case, choices=tile.case.choices | {fact: choice})
            other = _variation(Tile(tile.program, case, min(tile.limit, 2 * tile.issued + 10_000)))
            if other is None or _identity(_first_fault(other)) != _identity(fault):
                return True
    return False


def _variation(tile: Tile) -> Tile | None:
    """None if it strays into code that is not modelled."""
    try:
        return tile.run()
    except Undecided:
        return None


def _behaviour(tile: Tile) -> object:
    return tile.history, tile.issued, _identity(tile.fault)


def _identity(fault: Fault | None) -> object:
    return fault and (fault.kind, fault.location)


def _spelled(choice: str | int) -> str:
    return choice if isinstance(choice, str) else hex(choice)
