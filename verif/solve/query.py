"""One question: its shape, its two translations, and the way from a solver's numbers to a checked model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from verif.buffer import points
from verif.solve.bitvectors import BitVectors
from verif.solve.integers import Integers
from verif.solve.script import Script, by_age, close
from verif.terms import Model, Term, Value, eq, evaluator, linear, subterms, transform, truth, var
from verif.terms.core import APP, BIT_AND, BIT_OR, BIT_XOR, DIV, ITE, MOD, MUL

_MANY_CHOICES = 30
_FEW_BITS = 16


class Text(NamedTuple):
    """A query in one theory."""

    logic: str
    assertions: str  # a script, all but its check-sat
    names: list[str]  # of the query's applications

    @property
    def bit_vectors(self) -> bool:
        return self.logic.endswith("BV")


class Query:
    def __init__(self, conditions: Iterable[Value]) -> None:
        self.facts, self.terms = close(conditions, set())
        self.applications = [term for term in self.terms if term.op == APP]

    @property
    def has_bit_operations(self) -> bool:
        return any(term.op in (BIT_AND, BIT_OR, BIT_XOR) for term in self.terms)

    @property
    def has_products(self) -> bool:
        return any(term.op == MUL or (term.op in (DIV, MOD) and isinstance(term.args[1], Term)) for term in self.terms)

    @property
    def has_wrapped_products(self) -> bool:
        wrapped = [x for x, m in (term.args for term in self.terms if term.op == MOD) if isinstance(m, int)]
        return any(part.op == MUL for x in wrapped for part in linear(x)[0])

    @property
    def is_mostly_choices(self) -> bool:
        return sum(term.op == ITE for term in self.terms) >= _MANY_CHOICES

    @cached_property
    def integers(self) -> Text:
        return self._text("QF_UFNIA", Integers(linear=False))

    @cached_property
    def bit_vectors(self) -> Text:
        return self._text(
            "QF_UFBV" if any(term.args for term in self.applications) else "QF_BV", BitVectors(self.terms)
        )

    def _text(self, logic: str, script: Script) -> Text:
        assertions = f"(set-logic {logic})\n{script.write(self.facts, self.terms)}"
        return Text(logic, assertions, [script.names[term] for term in self.applications])

    def linearised(self, values: Sequence[int]) -> Iterator[tuple[Term, ...]]:
        """Special cases without products: divisors and factors are fixed, at their least and then at these values."""
        chosen: dict[Term, None] = {}
        for term in self.terms:
            if term.op == MUL and not any(factor in chosen for factor in term.args):
                factors = [min(term.args, key=lambda factor: factor.high - factor.low)]
            else:
                factors = [term.args[1]] if term.op in (DIV, MOD) else []
            chosen.update({part: None for part in subterms(factors) if part.op == APP})
        suggested = dict(zip(self.applications, values, strict=True))
        for point in (
            dict.fromkeys([tuple(max(t.low, min(1, t.high)) for t in chosen), tuple(map(suggested.get, chosen))])
            if chosen
            else ()
        ):
            fixed: dict[Term, Value] = dict(zip(chosen, point, strict=True))  # type: ignore[arg-type]
            pins = [eq(term, value) for term, value in fixed.items()]
            conditions = [*pins, *[truth(transform(fact, fixed)) for fact in self.facts]]
            if 0 not in conditions:
                yield tuple(condition for condition in conditions if isinstance(condition, Term))

    def model_from(self, special: Sequence[Term], values: Callable[[list[Term]], list[int]]) -> Model | None:
        """A model of this query from a solver's answer to a special case of it."""
        other = Query(special)
        found = other.model(values(other.applications))
        return None if found is None else self.model(list(map(evaluator(found), self.applications)))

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


def flattened(conditions: Sequence[Term]) -> tuple[Term, ...]:
    """Weaker conditions, with a variable for each application. Most proofs never ask which reads of memory coincide."""
    return _weakened(conditions, lambda term: term.op == APP and bool(term.args))


def without_alignments(conditions: Sequence[Term]) -> tuple[Term, ...]:
    """Weaker conditions, with a variable for the low bits of each address. Few proofs rest on those."""
    return _weakened(conditions, lambda term: term.op == MOD and term.high < _FEW_BITS and points(term))


def _weakened(conditions: Sequence[Term], is_unknown: Callable[[Term], bool]) -> tuple[Term, ...]:
    chosen = sorted(filter(is_unknown, subterms(conditions)), key=by_age)
    done: dict[Term, Value] = {term: var("unknown", term.low, term.high) for term in chosen}
    weaker = [truth(transform(condition, done)) for condition in conditions]
    return tuple(condition for condition in weaker if isinstance(condition, Term))
