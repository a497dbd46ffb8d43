"""A header's constants against the structures that a spec declares."""

from __future__ import annotations

from verif.errors import InputError
from verif.models import toolchain
from verif.prove.subject import Subject
from verif.result import Result
from verif.spec import Constant
from verif.spec.scenario import Scenario


def check_layout(subject: Subject, result: Result) -> None:
    spec = subject.spec
    with Scenario(spec, {}, subject.target).running():
        wanted = {
            name: c if isinstance(c, Constant) else Constant(int(c), "its value") for name, c in spec.body().items()
        }
        if not wanted:
            raise InputError("the spec names no constant")
    found, result.files = toolchain.constants(subject.file, wanted, prelude=spec.file.prelude, **subject.settings)
    result.verdict, result.sha256 = "proved", result.files.get(subject.file)
    for name, (value, location) in found.items():
        result.reached.setdefault(location.path, []).append(location.line)
        if value != wanted[name].value and result.counterexample is None:
            from verif.replay.case import Fault
            from verif.replay.counterexample import Counterexample

            fault = Fault("layout", f"{name} is {value}, but {wanted[name].meaning} is {wanted[name].value}", location)
            result.verdict = "refuted"
            result.counterexample = Counterexample(
                spec.name, subject.path, result.sha256, name, {}, fault, build=subject.build
            )
