"""What there is to say about a counterexample, in no particular format."""

import shlex
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from verif.asm.program import Instruction
from verif.errors import Location
from verif.models.facts import FACTS
from verif.models.registers import NAMES
from verif.replay.case import Case, Fault
from verif.replay.counterexample import Counterexample, replay
from verif.replay.outcome import Run, Step
from verif.replay.races import context_name
from verif.report import memory, wording
from verif.report.wording import Row

_MAX_GRIDS = 3
_MAX_PLACED = 8


class Site(NamedTuple):
    """A source line that has a part in the fault."""

    location: Location
    context: int | None
    instruction: str  # or "", if the line is none
    fragment: bool  # then the outermost macro call is in the spec, and in no file

    def describe(self, quote: bool = True) -> str:
        place = str(self.location) + ("" if self.context is None else f", on {context_name(self.context)}")
        quoted = [f"    {self.instruction}"] if quote and self.instruction else []
        calls = wording.macro_calls(self.location)
        if self.fragment and calls:
            calls[-1] = f"in macro {self.location.macros[-1][0]}, called by the spec"
        return "\n".join([place, *quoted, *calls])


class Register(NamedTuple):
    """A result of a fragment."""

    name: str
    expected: int | None  # None if a postcondition judges it
    actual: int

    @property
    def wrong(self) -> bool:
        return self.expected not in (None, self.actual)

    def texts(self) -> tuple[str, str, str]:
        expected, actual = (memory.ANYTHING if v is None else f"{v} ({v:#x})" for v in (self.expected, self.actual))
        return self.name, expected, actual


class Failure(NamedTuple):
    found: Counterexample
    run: Run

    @property
    def fault(self) -> Fault | None:
        """None if the input was replayed on code that handles it."""
        return self.run.fault

    @property
    def sites(self) -> list[Site]:
        """The faulty line and, for a race, the other one."""
        if not (fault := self.fault):
            return []
        places = ((fault.location, fault.context), (fault.other_location, fault.other_context))
        return [self._site(location, context) for location, context in places if location]

    @property
    def reproduce(self) -> str | None:
        return shlex.join(["verif", "replay", self.found.file]) if self.found.file and self.found.case else None

    def rows(self, quote: bool = True) -> list[Row]:
        """The fault, its lines and its input. Without `quote` there is no source text in it."""
        rows = [("fault", f"{self.fault.message} [{self.fault.kind}]")] if self.fault else []
        rows += [(label, site.describe(quote)) for label, site in zip(("at", "against"), self.sites, strict=False)]
        rows += [("needs", _needed(fact, self.found.case)) for fact in (self.fault.facts if self.fault else ())]
        rows.append(("with", wording.assignments(self.found.parameters)))
        if case := self.found.case:
            rows += [("input", _inputs(case)), ("placed", _placement(case))]
        return [(label, text) for label, text in rows if text]

    def grids(self, width: int, bytewise: bool = False) -> list[memory.Grid]:
        case, program = self.found.case, self.found.program
        if not case or not program:
            return []
        run = memory.with_stray_store(case, program, self.run) if self._as_saved else self.run
        return list(islice(memory.compare(case, program, run, width, bytewise), _MAX_GRIDS))

    def registers(self) -> list[Register]:
        case = self.found.case
        if not case or (self.fault and self.fault.kind not in memory.AT_EXIT):
            return []
        actual = self.run.registers.get(case.worker, {})
        slots = sorted(case.expected_registers.keys() | self.found.wrong_registers.keys())
        return [Register(f"${NAMES[s]}", case.expected_registers.get(s), actual.get(s, 0)) for s in slots]

    def _site(self, location: Location, context: int | None) -> Site:
        """The text has its macro arguments filled in, which the source line would not show."""
        program, case = self.found.program, self.found.case
        saved = [part for bundle in program.code.values() for part in bundle] if program and self._as_saved else []
        known: list[Instruction | Step] = [*saved, *self.run.steps]
        text = next((" ".join(item.text.split()) for item in known if item.location == location), "")
        return Site(location, context, text, fragment=case is not None and case.entry == "fragment")

    @property
    def _as_saved(self) -> bool:
        """A replay on edited code may show another fault, about which the saved code says nothing."""
        return self.fault == self.found.fault


def explain(found: Counterexample, run: Run | None = None) -> Failure:
    """Replays `found`, unless `run` is given."""
    return Failure(found, run or replay(found))


def numbered_steps(run: Run) -> Iterator[tuple[int, str, Step]]:
    """Each step that was not folded away, with its number and the name of its context."""
    numbers = accumulate(step.skipped + 1 for step in run.steps)
    for number, step in zip(numbers, run.steps, strict=True):
        yield number, context_name(step.context).removeprefix("the "), step._replace(text=" ".join(step.text.split()))


def fact_sentences(facts: tuple[str, ...]) -> dict[str, str]:
    return {fact: FACTS.get(fact, "") for fact in facts}


def _needed(fact: str, case: Case | None) -> str:
    name, _, choice = fact.partition(":")
    if name not in FACTS:
        return fact
    chosen = choice.strip() or (case.choices.get(name) if case else None)
    return f"{name}: {FACTS[name]}" + ("" if chosen is None else f" Chosen here: {chosen}.")


def _inputs(case: Case) -> str:
    lines = []
    for name, text in (case.immediates | case.inputs).items():
        drawn = str(text).split("\n")
        lines += [f"{name} = {text}"] if len(drawn) == 1 else [f"{name} =", *(f"  {line}" for line in drawn)]
    return "\n".join(lines)


def _placement(case: Case) -> str:
    buffers = [region for region in case.regions if region.role in ("input", "output")]
    lines = [
        f"{r.name} at {r.address:#x} ({r.address % 8} mod 8), {wording.count(len(r.content), 'byte')}"
        for r in buffers[:_MAX_PLACED]
    ]
    if len(buffers) > _MAX_PLACED:
        lines.append(f"and {len(buffers) - _MAX_PLACED} more")
    return "\n".join(lines)
