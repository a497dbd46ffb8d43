"""One question, and the way from a solver's numbers to a checked model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verif.solve.bitvectors import BitVectors
from verif.solve.integers import Integers
from verif.solve.script import close
from verif.terms import Model, Value, evaluator
from verif.terms.core import APP


class Text(NamedTuple):
    """A query in one theory."""

    logic: str
    commands: str
    names: list[str]  # of the query's applications

    def script(self) -> str:
        return f"(set-logic {self.logic})\n{self.commands}(check-sat)\n"


class Query:
    def __init__(self, conditions: Iterable[Value]) -> None:
        self.facts, self.terms = close(conditions, set())
        self.applications = [term for term in self.terms if term.op == APP]

    def as_integers(self, linear: bool = False) -> Text:
        return self._text("QF_UFLIA" if linear else "QF_UFNIA", Integers(linear))

    def as_bit_vectors(self) -> Text:
        return self._text(
            "QF_UFBV" if any(term.args for term in self.applications) else "QF_BV", BitVectors(self.terms)
        )

    def _text(self, logic: str, script: Integers | BitVectors) -> Text:
        return Text(logic, script.write(self.facts, self.terms), [script.names[term] for term in self.applications])

    def model(self, values: Sequence[int]) -> Model | None:
        """The model that gives the applications these values, if plain evaluation shows that it is one."""
        model: Model = {}
        value_of = evaluator(model)
        for term, value in zip(self.applications, values, strict=True):
            if not term.low <= value <= term.high:
                return None
            arguments = [value_of(arg) for arg in term.args]
            if term.function.commutative:
                arguments.sort()
            model.setdefault(term.function, {}).setdefault(tuple(arguments), value)
        return model if all(value_of(fact) for fact in self.facts) else None
