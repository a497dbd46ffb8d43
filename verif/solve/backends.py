"""One try of one solver. Effort is counted in steps, not seconds, so that runs repeat; z3 does 5 million a second."""

from __future__ import annotations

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


def z3(text: Text, effort: int) -> Answer:
    context = Z3()
    satisfiable = context.check(text.assertions, effort, "(check-sat)" if text.bit_vectors else _ARITHMETIC)
    return Answer(satisfiable, context.values(text.names) if satisfiable else [])


def bitwuzla(text: Text, effort: int) -> Answer:
    from bitwuzla import BitwuzlaException, Option, Options, Parser, Result, TermManager

    options = Options()
    options.set(Option.PRODUCE_MODELS, True)
    parser = Parser(TermManager(), options)
    polls = count()
    try:
        parser.parse(text.assertions, True, False)
        solver = parser.bitwuzla()
        solver.configure_terminator(lambda: next(polls) * _BITWUZLA_POLL > effort)
        satisfiable = {Result.SAT: True, Result.UNSAT: False}.get(solver.check_sat())
        names = text.names if satisfiable else []
        return Answer(satisfiable, [int(solver.get_value(parser.parse_term(name)).value(10)) for name in names])
    except BitwuzlaException as error:
        raise Undecided(f"Bitwuzla failed: {error}") from error


def cvc5(text: Text, effort: int) -> Answer:
    """It only gives second opinions, so its answer has no values."""
    from cvc5 import InputLanguage, InputParser, Solver, TermManager

    solver = Solver(TermManager())
    solver.setOption("rlimit-per", str(effort // _CVC5_STEP))
    parser = InputParser(solver)
    try:
        parser.setStringInput(InputLanguage.SMT_LIB_2_6, text.assertions, "query")
        while not (command := parser.nextCommand()).isNull():
            if complaint := command.invoke(solver, parser.getSymbolManager()):
                raise RuntimeError(complaint)
        result = solver.checkSat()
    except RuntimeError as error:
        raise Undecided(f"cvc5 failed: {error}") from error
    return Answer(None if result.isUnknown() else result.isSat(), [])
