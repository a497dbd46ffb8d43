"""The solvers. Each takes a query and gives a way to try it, again and again, with some effort.

Effort is counted in z3's steps, about five million a second, and not in time, so that runs repeat.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from verif.errors import Undecided
from verif.solve.libz3 import Z3
from verif.solve.query import Text

# How many of z3's steps take about as long as one of theirs.
_BITWUZLA_POLL, _CVC5_STEP = 20, 10
_ARITHMETIC = "(check-sat-using (then simplify propagate-values solve-eqs smt))"  # z3's own choice reads the clock


class Answer(NamedTuple):
    satisfiable: bool | None  # None if the solver gave up
    values: list[int]  # of the text's names


Attempt = Callable[[int], Answer]


def z3(text: Text) -> Attempt:
    def attempt(effort: int) -> Answer:
        context = Z3()
        satisfiable = context.check(text.assertions, effort, "(check-sat)" if text.bit_vectors else _ARITHMETIC)
        return Answer(satisfiable, context.values(text.names) if satisfiable else [])

    return attempt


def bitwuzla(text: Text) -> Attempt:
    """Each attempt keeps what the last one learned."""
    from bitwuzla import Option, Options, Parser, Result, TermManager

    options = Options()
    options.set(Option.PRODUCE_MODELS, True)
    parser = Parser(TermManager(), options)
    parser.parse(text.assertions, True, False)
    solver = parser.bitwuzla()

    def attempt(effort: int) -> Answer:
        polls = count()
        solver.configure_terminator(lambda: next(polls) * _BITWUZLA_POLL > effort)
        satisfiable = {Result.SAT: True, Result.UNSAT: False}.get(solver.check_sat())
        names = text.names if satisfiable else []
        return Answer(satisfiable, [int(solver.get_value(parser.parse_term(name)).value(10)) for name in names])

    return attempt


def cvc5(text: Text) -> Attempt:
    """It only gives second opinions, so its answers have no values."""
    from cvc5 import InputLanguage, InputParser, Solver, TermManager

    def attempt(effort: int) -> Answer:
        solver = Solver(TermManager())
        solver.setOption("rlimit-per", str(effort // _CVC5_STEP))
        parser = InputParser(solver)
        parser.setStringInput(InputLanguage.SMT_LIB_2_6, text.assertions, "query")
        while not (command := parser.nextCommand()).isNull():
            if complaint := command.invoke(solver, parser.getSymbolManager()):
                raise Undecided(f"cvc5 failed: {complaint}")
        result = solver.checkSat()
        return Answer(None if result.isUnknown() else result.isSat(), [])

    return attempt
