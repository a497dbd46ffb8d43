"""The largest value of a bound up to which a spec holds."""

from __future__ import annotations

from functools import partial

from verif.errors import InputError, Undecided
from verif.prove.prover import Prover, answer
from verif.prove.witness import Witnesses
from verif.result import Options, Result
from verif.spec import Spec

_LARGEST = (1 << 32) - 1


def limit(spec: Spec, bound: str, options: Options) -> Result:
    """A proof up to `extra["limit"]`, with the failure just above it, or a message that no larger input exists."""
    if bound not in spec.bounds:
        message = f"{spec.name} has no bound `{bound}`; it has {', '.join(spec.bounds) or 'none'}"
        return Result(spec.name, "error", spec.symbol, spec.source, message=message)
    return answer(spec, options, partial(_limit, name=bound))


def _limit(prover: Prover, name: str) -> None:
    result, bounds = prover.result, dict(prover.subject.bounds)
    low = bounds[name][0]
    prover.prepare(bounds | {name: (low, low)})
    top, largest = max(bounds[name][1], 1), _largest_input(prover, name)
    while True:  # a failure is found sooner in a range that is not far too wide
        top = min(2 * top, largest)
        attempt = prover.decide(prover.new_attempt(prover.subject, bounds | {name: (low, top)}, prover.solver))
        if not attempt.proved or top == largest:
            break
        top *= 8
    if attempt.counterexample is None:
        prover.prepare(bounds | {name: (low, largest)})
        prover.conclude(attempt)
        result.message = f"it holds for every {name} that there is room for: tile memory or the field ends first"
    else:
        failure, doubt = prover.least(attempt.counterexample, bounds, name)
        top = failure.parameters[name] - 1
        if doubt is not None:
            raise Undecided(f"{name}={top + 1} fails, but below it, {doubt.message}", doubt.location)
        failure = prover.shrink(failure, bounds | {name: (top + 1, top + 1)})
        if top < low:
            result.verdict, result.counterexample = "refuted", failure
            result.message = f"it fails even at {name}={low}"
            return
        prover.conclude(prover.attempt(bounds | {name: (low, top)}))
        result.counterexample = failure
    result.bounds, result.extra["limit"] = bounds | {name: (low, top)}, top


def _largest_input(prover: Prover, name: str) -> int:
    """The largest value for which some input exists, by bisection. A contract may skip values, such as odd ones."""
    subject = prover.subject
    low = subject.bounds[name][0]

    def exists(value: int) -> bool:
        try:
            scenario = prover.new_attempt(subject, subject.bounds | {name: (low, value)}, prover.solver).scenario
        except InputError:  # a field cannot hold it, or the spec cannot loop that far
            return False
        return Witnesses(scenario, subject.program, prover.solver).attained(name, value)

    good, bad = low, _LARGEST + 1
    while bad - good > 1:
        middle = (good + bad) // 2
        found = next((value for value in range(middle, min(middle + 8, bad)) if exists(value)), None)
        good, bad = (good, middle) if found is None else (found, bad)
    return good
