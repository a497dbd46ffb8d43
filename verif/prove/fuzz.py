"""Random testing with Hypothesis, for code that cannot be proved. It can refute; it never proves."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from verif.errors import InputError, Undecided
from verif.models import toolchain
from verif.prove.concrete import Input, Outcome, parameters
from verif.prove.prover import Prover, answer_by_running
from verif.prove.sampling import Sampler
from verif.result import Options, Result
from verif.spec import Spec

_REACHES = (8, 8, 40, 40, 40, 40, 200, 1100)  # how far above its least value a size may go, in one input


class _Fails(Exception):
    pass


class _Stop(BaseException):
    """Hypothesis lets this through."""


def fuzzing(examples: int, seed: int) -> Callable[[Spec, Options], Result]:
    """`fuzz`, once it is sure that it can run."""
    if examples < 1:
        raise InputError(f"--examples must be 1 or more, not {examples}")
    try:
        import hypothesis  # noqa: F401
    except ImportError:
        raise InputError("fuzzing needs Hypothesis: install the extra verif[fuzz]") from None
    return partial(fuzz, examples=examples, seed=seed)


def fuzz(spec: Spec, options: Options, examples: int, seed: int) -> Result:
    """The bounds of a `tested` result are the least and the greatest values that were tried."""
    return answer_by_running(spec, options, lambda prover: _Fuzzer(prover).run(examples, seed))


class _Fuzzer:
    def __init__(self, prover: Prover) -> None:
        self._result, self._sampler = prover.result, Sampler(prover.subject, prover.solver)
        self._passed: list[dict[str, int]] = []
        self._executed: set[int] = set()
        self._failure: tuple[Input, Outcome] | None = None
        self._doubt: Undecided | None = None

    def run(self, examples: int, seed: int) -> None:
        import hypothesis
        from hypothesis import strategies

        def test(data: Any) -> None:
            self._try(lambda low, high: data.draw(strategies.integers(low, high)))

        settings = hypothesis.settings(
            max_examples=examples, derandomize=False, database=None, deadline=None, report_multiple_bugs=False,
            phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink), verbosity=hypothesis.Verbosity.quiet,
            suppress_health_check=list(hypothesis.HealthCheck),
        )  # fmt: skip
        with suppress(_Fails, _Stop):
            hypothesis.seed(seed)(settings(hypothesis.given(strategies.data())(test)))()
        self._conclude()

    def _try(self, choose: Callable[[int, int], int]) -> None:
        try:
            found = self._sampler.random(choose, _REACHES[choose(0, len(_REACHES) - 1)])
        except Undecided as doubt:
            self._doubt = self._doubt or doubt
            return
        if found is None:
            return
        outcome = found[1]
        self._executed |= outcome.run.executed
        if outcome.fault:
            self._failure = found  # the last is the least
            raise _Fails
        if not outcome.run.finished:  # such runs take too long to go on with
            self._doubt = Undecided(f"on one input the code had not ended after {outcome.run.issued} instructions")
            raise _Stop
        self._passed.append(dict(parameters(outcome.scenario)))

    def _conclude(self) -> None:
        result = self._result
        result.assumptions = toolchain.assumptions(self._sampler.subject.program, self._executed)
        if self._failure:
            given, outcome = self._failure
            result.verdict, result.counterexample = "refuted", given.counterexample(outcome)
            return
        if self._doubt or not self._passed:
            raise self._doubt or Undecided("no random input met the spec's contract and fitted in a tile")
        tried = {name: [each[name] for each in self._passed] for name in result.bounds}
        result.verdict, result.bounds = "tested", {name: (min(values), max(values)) for name, values in tried.items()}
        result.extra["inputs"] = len(self._passed)
        result.message = "none of these inputs fails, which proves nothing about the others"
