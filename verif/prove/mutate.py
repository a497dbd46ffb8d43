"""Mutation testing of a proof: edit the code, prove again, and run what is still proved on concrete inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random
from time import perf_counter
from typing import NamedTuple

from verif.asm.program import Program
from verif.config import Settings
from verif.errors import InputError, Undecided
from verif.prove.batch import Action, Results, perform
from verif.prove.concrete import Input, Outcome, parameters
from verif.prove.mutants import Mutant, mutants
from verif.prove.paths import rooted
from verif.prove.plan import Job
from verif.prove.pool import Progress, outcomes
from verif.prove.prover import Prover, answer
from verif.prove.sampling import Sampler
from verif.prove.subject import Subject
from verif.prove.worker import Task
from verif.report.wording import assignments
from verif.result import Result

_BATCH = 1000  # concrete inputs in one task


class Campaign(NamedTuple):
    sample: int | None  # how many mutants to take, if not all
    inputs: int  # to run each survivor on
    timeout: float | None  # for each mutant


def campaigns(jobs: Sequence[Job], settings: Settings, campaign: Campaign, progress: Progress | None = None) -> Results:
    """For each job, the verdict on the code itself; if that is a proof, with what became of its mutants in `extra`."""
    for option, value in zip(("--sample", "--inputs", "--mutant-timeout"), campaign, strict=True):
        if value is not None and not 0 < value < float("inf") and (option, value) != ("--inputs", 0):
            raise InputError(f"{option} cannot be {value}")
    return (_Mutation(job, settings, campaign, progress).result() for job in jobs)


class _Mutation:
    def __init__(self, job: Job, settings: Settings, campaign: Campaign, progress: Progress | None) -> None:
        self._job, self._settings, self._campaign, self._progress = job, settings, campaign, progress
        self._program: Program

    def result(self) -> Result:
        started, job = perf_counter(), self._job
        [result] = perform(partial(answer, question=_prove_noting_addresses), [job], self._settings, self._progress)
        reached = result.extra.pop("addresses", ())
        if result.verdict != "proved":
            return result
        chosen = self._chosen(reached, result) if reached else []
        timeout = self._campaign.timeout or min(self._settings.timeout, round(20 + 10 * result.seconds))
        verdicts = self._each([partial(answer, question=partial(_prove, mutant)) for mutant in chosen], timeout)
        counts = Counter(verdict.verdict for verdict in verdicts)
        unknown = len(chosen) - counts["refuted"] - counts["proved"]
        result.extra["mutants"] = {"refuted": counts["refuted"], "proved": counts["proved"], "unknown": unknown}
        survivors = [mutant for mutant, each in zip(chosen, verdicts, strict=True) if each.verdict == "proved"]
        if survivors:
            result.extra["survivors"] = [self._described(mutant) for mutant in survivors]
        if unknown:
            result.extra["undecided"] = [
                self._described(mutant) | {"why": each.message or ""}
                for mutant, each in zip(chosen, verdicts, strict=True)
                if each.verdict not in ("proved", "refuted")
            ]
        if survivors and self._campaign.inputs:
            self._test(survivors, result)
        result.seconds = perf_counter() - started
        return result

    def _chosen(self, reached: Sequence[int], result: Result) -> list[Mutant]:
        self._program = Subject(self._job.spec, self._job.options).assemble().program
        every, sample = mutants(self._program, reached), self._campaign.sample
        if sample is None or sample >= len(every):
            return every
        result.extra["sampled_from"] = len(every)
        return [every[index] for index in sorted(Random(0).sample(range(len(every)), sample))]

    def _each(self, actions: Sequence[Action], timeout: float) -> list[Result]:
        tasks = [Task(partial(self._job.apply, action), self._job.blank()) for action in actions]
        return list(outcomes(tasks, self._settings._replace(timeout=timeout), self._progress))

    def _described(self, mutant: Mutant) -> dict[str, str]:
        original = self._program.code[mutant.address][mutant.half]
        at = rooted(replace(self._job.blank(), location=original.location), self._job.root).location
        assert at is not None
        calls = at.macros[:-1] if self._job.spec.entry == "fragment" else at.macros  # a fragment's text is in no file
        place = " from ".join([str(at), *(f"{path}:{line}" for _, path, line in calls)])
        return {"at": place, "in": f"`{original.text}`", "edit": mutant.edit}

    def _test(self, survivors: list[Mutant], result: Result) -> None:
        """A survivor that fails on any input shows that the prover is wrong."""
        inputs = self._campaign.inputs
        batches = [range(start, min(start + _BATCH, inputs)) for start in range(0, inputs, _BATCH)]
        actions = [partial(answer, question=partial(_run_survivors, survivors, seeds)) for seeds in batches]
        tests = self._each(actions, self._settings.timeout)
        result.extra["inputs"] = sum(test.extra.get("inputs", 0) for test in tests)
        failures = {index: why for test in reversed(tests) for index, why in test.extra.get("failures", {}).items()}
        if failures:
            result.extra["false_proofs"] = [
                ({"at": "the code itself"} if index is None else self._described(survivors[index])) | {"fault": why}
                for index, why in failures.items()
            ]
            result.verdict = "unknown"
            result.message = (
                "INTERNAL ERROR, A FALSE PROOF: code that was proved fails on a concrete input. Report this."
            )
        elif stopped := next((test.message for test in tests if test.message), None):
            result.verdict, result.message = "unknown", f"the survivors' concrete runs stopped early: {stopped}"


def _prove_noting_addresses(prover: Prover) -> None:
    prover.prove()
    prover.result.extra["addresses"] = prover.executed


def _prove(mutant: Mutant, prover: Prover) -> None:
    """The spec has been checked already, and nobody reads the counterexample."""
    subject = prover.subject
    subject.program = mutant.of(subject.program)
    prover.conclude(prover.decide(prover.new_attempt(subject, subject.bounds, prover.solver)))
    prover.result.counterexample = None


def _run_survivors(survivors: Sequence[Mutant], seeds: range, prover: Prover) -> None:
    """Failures go by the index of the survivor, or under None for the code itself."""
    sampler, extra = Sampler(prover.subject, prover.solver), prover.result.extra
    programs = [mutant.of(prover.subject.program) for mutant in survivors]
    failures: dict[int | None, str] = extra.setdefault("failures", {})
    for given, outcome in filter(None, (sampler.random(Random(seed).randint) for seed in seeds)):
        extra["inputs"] = extra.get("inputs", 0) + 1
        if why := _failure(outcome):
            failures[None] = why
            return
        for index, mutant in enumerate(survivors):
            # A run that never comes to the edit is the run that has just passed.
            is_new = index not in failures and mutant.address in outcome.run.executed
            if is_new and (why := _failure_of(programs[index], given, outcome)):
                failures[index] = why


def _failure_of(program: Program, given: Input, earlier: Outcome) -> str | None:
    try:
        return _failure(given.again(earlier, program))
    except Undecided as stuck:
        return stuck.message


def _failure(outcome: Outcome) -> str | None:
    if outcome.fault is None and outcome.run.finished:
        return None
    message = outcome.fault.message if outcome.fault else "it does not end"
    return f"{message} (with {assignments(dict(parameters(outcome.scenario)))})"
