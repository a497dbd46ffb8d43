"""A second opinion on z3's "unsatisfiable", from solvers that share no code with it."""

from __future__ import annotations

from collections import Counter
from importlib.util import find_spec
from io import StringIO

from verif.errors import InputError, Undecided
from verif.solve import backends
from verif.solve.exact import BIT_VECTORS, INTEGERS, answers, is_exact
from verif.solve.query import Query, Text

_SOLVERS = {BIT_VECTORS: "bitwuzla", INTEGERS: "cvc5"}


class CrossCheck:
    def __init__(self) -> None:
        if missing := [package for package in ("pysmt", *_SOLVERS.values()) if find_spec(package) is None]:
            raise InputError(f"--cross-check needs {', '.join(missing)}: install the extra verif[solvers]")
        self.confirmed: Counter[str] = Counter()  # by theory
        self._dispute: str | None = None

    @property
    def solvers(self) -> str:
        return ", ".join(name for theory, name in _SOLVERS.items() if self.confirmed[theory]) or _SOLVERS[BIT_VECTORS]

    def insist(self) -> None:
        """Raise Undecided if the solvers have ever disagreed: nothing that this proof is told can then be trusted."""
        if self._dispute is not None:
            raise Undecided(self._dispute)

    def dispute(self, how: str) -> None:
        advice = "This is a fault in verif or in a solver; save the queries with --smt2 DIR and report it"
        self._dispute = f"THE SOLVERS DISAGREE: {how}. {advice}"
        self.insist()

    def confirms(self, query: Query, rounds: int) -> bool:
        """Whether a second solver also finds no model, within so many rounds. Raises Undecided if it finds one."""
        solvers = {
            BIT_VECTORS: lambda: backends.bitwuzla(_through_pysmt(query.bit_vectors)),
            INTEGERS: lambda: backends.cvc5(query.integers),  # directly, as pySMT has no integer remainder
        }
        for theory, answer in answers(solvers, rounds):
            if not answer.satisfiable:
                self.confirmed[theory] += 1
                return True
            if is_exact(theory, query):
                self.dispute(f"z3 finds a query unsatisfiable and {_SOLVERS[theory]} satisfiable")
        return False


def _through_pysmt(text: Text) -> Text:
    """The query as pySMT reads it, checks its sorts and writes it again."""
    from pysmt.environment import Environment
    from pysmt.logics import get_logic_by_name
    from pysmt.smtlib.parser import SmtLibParser
    from pysmt.smtlib.script import smtlibscript_from_formula

    with Environment() as environment:
        parsed = SmtLibParser(environment).get_script(StringIO(text.assertions))
        formula = parsed.get_last_formula(environment.formula_manager)
        *commands, _check_sat = smtlibscript_from_formula(formula, get_logic_by_name(text.logic)).commands
        return Text(text.logic, "".join(command.serialize_to_string() for command in commands), [])
