"""Conditions as SMT-LIB text: what the translations to integers and to bit-vectors share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from operator import attrgetter

from verif.errors import Undecided
from verif.terms import Function, Term, Value, expand, subterms, truth
from verif.terms.core import AND, APP, CONDITIONS, NOT, OR

MOST_AXIOMS = 100_000

by_age = attrgetter("serial")  # puts arguments before their terms


def close(conditions: Iterable[Value], seen: set[Term], laws: bool = True) -> tuple[list[Value], list[Term]]:
    """The conditions with the axioms of their applications, and their terms not yet in `seen`, arguments first.

    Without `laws`, the axioms of floating-point operations are left out.
    """
    facts = list(conditions)
    limit = len(facts) + MOST_AXIOMS
    terms: list[Term] = []
    for fact in facts:  # which grows
        for term in subterms([fact], seen):
            terms.append(term)
            if term.op == APP and term.function.axiom is not None and (laws or not has_law(term)):
                facts.append(truth(expand(term.function.axiom(*term.args))))
        if len(facts) > limit:
            raise Undecided(f"a query needs more than {MOST_AXIOMS} instances of axioms")
    return facts, sorted(terms, key=by_age)


def has_law(term: Term) -> bool:
    return term.op == APP and term.function.axiom is not None and term.function.concrete is not None


class Script(ABC):
    """Writes each term once, as a definition. Names count up from zero, so equal queries have equal text."""

    def __init__(self) -> None:
        self.names: dict[Term, str] = {}
        self.functions: dict[tuple[Function | str, int], str] = {}
        self._lines: list[str] = []
        self._count = 0

    def write(self, facts: Iterable[Value], terms: Iterable[Term]) -> str:
        """The commands that define `terms` and assert `facts`."""
        for term in terms:
            if term.op in (NOT, AND, OR):
                name = self.define("Bool", f"({term.op} {' '.join([self.names[arg] for arg in term.args])})")
            elif term.op in CONDITIONS:
                name = self.define("Bool", self.comparison(term))
            else:
                name = self.number(term)
            self.names[term] = name
        for fact in facts:
            if isinstance(fact, Term):
                self.assume(self.names[fact])
            elif not fact:
                self.assume("false")
        lines, self._lines = self._lines, []
        return "".join(lines)

    @abstractmethod
    def comparison(self, term: Term) -> str:
        """The formula for a GE or an EQ."""

    @abstractmethod
    def number(self, term: Term) -> str:
        """Define a term that is not a condition, and return its name."""

    def define(self, sort: str, body: str) -> str:
        self._count += 1
        self._lines.append(f"(define-fun t{self._count} () {sort} {body})\n")
        return f"t{self._count}"

    def assume(self, formula: str) -> None:
        self._lines.append(f"(assert {formula})\n")

    def apply(self, function: Function | str, arguments: list[str], domain: str, sort: str) -> str:
        """An uninterpreted function on these arguments, which all have the sort `domain`."""
        key = (function, len(arguments))
        name = self.functions.get(key)
        if name is None:
            self._count += 1
            name = self.functions[key] = f"f{self._count}"
            self._lines.append(f"(declare-fun {name} ({' '.join([domain] * len(arguments))}) {sort})\n")
        return self.define(sort, f"({name} {' '.join(arguments)})") if arguments else name

    def in_order(self, arguments: list[str], sort: str, at_most: str) -> list[str]:
        """The arguments sorted by value, which makes a function of them commutative."""
        result = list(arguments)
        for end in range(len(result) - 1, 0, -1):
            for i in range(end):
                a, b = result[i : i + 2]
                result[i : i + 2] = [
                    self.define(sort, f"(ite ({at_most} {a} {b}) {x} {y})") for x, y in ((a, b), (b, a))
                ]
        return result
