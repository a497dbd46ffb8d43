"""A spec and its code in, a verdict out."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from time import perf_counter
from typing import TYPE_CHECKING

from verif.errors import InputError, Undecided
from verif.models import toolchain
from verif.models.facts import ALWAYS
from verif.prove.attempt import Attempt, Detour
from verif.prove.bounds import narrowed, probes
from verif.prove.plan import Job
from verif.prove.subject import Subject
from verif.prove.witness import Witnesses
from verif.result import Bounds, Options, Result
from verif.solve import Solver
from verif.spec import Spec
from verif.spec.scenario import Scenario
from verif.terms import forget

if TYPE_CHECKING:
    from verif.prove.spot_checks import SpotChecks
    from verif.replay.counterexample import Counterexample

_SHRINKS = 48  # proofs spent on one bound


def prove(spec: Spec, options: Options) -> Result:
    """In this process, with no time limit and no cache. Bad input and doubt are verdicts, not exceptions."""
    return answer(spec, options, Prover.prove)


def answer(spec: Spec, options: Options, question: Callable[[Prover], None]) -> Result:
    started = perf_counter()
    forget()
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 20_000))  # merged values are worked out recursively
    subject = Subject(spec, options)
    result = Job(spec, options).blank()
    try:
        if spec.entry == "layout":
            from verif.prove.headers import check_layout

            check_layout(subject, result)
        else:
            question(Prover(subject.assemble(), result))
    except (InputError, Undecided) as problem:
        result.verdict = "error" if isinstance(problem, InputError) else "unknown"
        result.message, result.location = problem.message, problem.location
    except RecursionError:
        result.verdict, result.message = "unknown", "the code's values are nested too deeply; try smaller bounds"
    result.seconds = perf_counter() - started
    return result


def answer_by_running(spec: Spec, options: Options, question: Callable[[Prover], None]) -> Result:
    """For a question that only code can answer."""
    if spec.entry == "layout":
        return Result(spec.name, "error", spec.symbol, spec.source, message="a layout has no code to run")
    return answer(spec, options, question)


class Prover:
    def __init__(self, subject: Subject, result: Result, attempt: Callable[..., Attempt] = Attempt) -> None:
        self.subject, self.result, self.new_attempt = subject, result, attempt
        self.solver = Solver(subject.options.cross_check, subject.options.smt2)
        self.executed: list[int] = []  # the addresses that some input reaches, once there is a conclusion
        self._by_lines = True  # whether matrices are cut into lines
        result.files = dict(subject.program.files)
        result.sha256 = result.files.get(subject.file)

    def prove(self) -> None:
        attempt = self.decide(self.prepare(self.subject.bounds))
        self.conclude(attempt)
        if self.result.counterexample is not None and attempt.doubt is None:  # else proofs below it are as hard
            self.result.counterexample = self.shrink(self.result.counterexample, self.subject.bounds)

    def prepare(self, bounds: Bounds) -> Attempt:
        """An attempt whose spec makes sense within these bounds."""
        attempt = self._new(bounds)
        Witnesses(attempt.scenario, self.subject.program, self.solver).check()
        attempt.check_spec()
        return attempt

    def attempt(self, bounds: Bounds, summaries: str = "all", probes: Iterable[Bounds] = ()) -> Attempt:
        attempt = self._new(bounds, summaries)
        attempt.detour = Detour(self._new, probes)
        return attempt.run()

    def _new(self, bounds: Bounds, summaries: str = "all") -> Attempt:
        return self.new_attempt(self.subject, bounds, self.solver, summaries, self._by_lines)

    def decide(self, whole: Attempt) -> Attempt:
        """The attempt that settles the question, or else the one with the doubt to report."""
        bounds = whole.scenario.bounds
        whole.detour = Detour(self._new, probes(bounds, self._steps))
        whole.stops_at_doubt = bool(bounds)
        if whole.run().proved and whole.scenario.generics:  # Python may have carried something from row to row
            whole.counterexample = _spot_checks(whole).few_rows()
        if whole.doubt is None or whole.counterexample is not None:
            return whole
        if found_by_running := _spot_checks(whole).largest():
            whole.counterexample = found_by_running
            return whole
        if any(buffer.has_lines for buffer in whole.scenario.buffers):  # the code may run on from one line to the next
            self._by_lines = False
            return self.decide(self.prepare(bounds))
        for attempt in self._second_thoughts(bounds):
            if attempt.counterexample is not None or (attempt.proved and attempt.scenario.bounds == bounds):
                return attempt
        return whole

    def _steps(self, bounds: Bounds) -> int:
        scenario = Scenario(self.subject.spec, bounds, self.subject.target).run()
        return len(scenario.contract) + sum(len(storage.assigned) for storage in scenario.outputs)

    def _second_thoughts(self, bounds: Bounds) -> Iterator[Attempt]:
        """A summary may have lost what the proof needs, and what is too hard in general may fail on few rows."""
        tried = [bounds]
        for reach in (1, 2, 8, 40):
            if (narrow := narrowed(bounds, reach)) not in tried:
                tried.append(narrow)
                yield self.attempt(narrow, "exact")
        if self.subject.options.summaries:
            yield self.attempt(bounds, "exact")

    def conclude(self, attempt: Attempt) -> None:
        result, program, scenario = self.result, self.subject.program, attempt.scenario
        result.facts = tuple(sorted(attempt.session.facts.union(ALWAYS)))
        specified = any(assignment.options for storage in scenario.outputs for assignment in storage.assigned)
        result.scope = "functional" if specified or scenario.ensures or scenario.results else "safety"
        reached: dict[str, set[int]] = {}
        self.executed = sorted(attempt.session.executed)
        for address in self.executed:
            for path, line, macros in (instruction.location for instruction in program.code[address]):
                for file, number in [(path, line), *[call[1:] for call in macros]]:
                    reached.setdefault(file, set()).add(number)
        result.reached = {path: sorted(lines) for path, lines in sorted(reached.items())}
        if any(fact.startswith(("float", "accumulators")) for fact in result.facts):
            result.assumptions = ("Floating-point traps and stochastic rounding are off at entry (FP_CTL is 0).",)
        result.assumptions += toolchain.assumptions(program, attempt.session.executed)
        if attempt.counterexample is not None:
            result.verdict, result.counterexample = "refuted", attempt.counterexample
        elif attempt.doubt is not None:
            advice = "; no input that was tried fails. Try smaller bounds, or `verif fuzz`"
            raise Undecided(attempt.doubt.message + advice, attempt.doubt.location)
        else:
            result.verdict = "proved"
            if self.subject.options.cross_check:
                result.extra["cross_checked"] = self.solver.cross_checked
                result.extra["confirmed_queries"] = sum(self.solver.confirmations.values())

    def shrink(self, found: Counterexample, bounds: Bounds) -> Counterexample:
        """Make each bound in turn as small as it can be, by proving that nothing fails below it."""
        bounds = dict(bounds)
        for name, (low, _) in bounds.items():
            found, _ = self.least(found, bounds, name)
            bounds[name] = (low, found.parameters[name])
        return found

    def least(self, found: Counterexample, bounds: Bounds, name: str) -> tuple[Counterexample, Undecided | None]:
        """The failure with the least value of one bound, and the doubt, if any, that none has less."""
        low = bounds[name][0]
        for _ in range(_SHRINKS):
            if found.parameters[name] <= low:
                return found, None
            lower = {name: (low, found.parameters[name] - 1)}
            alike = {other: (ends[0], found.parameters[other]) for other, ends in bounds.items()}
            below = self.attempt(bounds | lower, probes=[alike | lower] * (alike | lower != bounds | lower))
            if below.counterexample is None:
                return found, below.doubt
            found = below.counterexample
        return found, Undecided(f"failures go on below {name}={found.parameters[name]}")


def _spot_checks(attempt: Attempt) -> SpotChecks:
    from verif.prove.spot_checks import SpotChecks

    return SpotChecks(attempt.subject, attempt.scenario)
