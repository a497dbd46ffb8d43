"""The full solvers, which take turns with growing effort. Effort is counted in steps, so that runs repeat."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from itertools import count
from typing import Any, NamedTuple

from verif.errors import Undecided
from verif.solve.bitvectors import decode
from verif.solve.libz3 import Z3
from verif.solve.query import Query, Text
from verif.terms import Model

ROUNDS = 8
_FIRST_EFFORT, _GROWTH = 200_000, 4
_STEPS_PER_POLL = 2_000  # z3's steps that take about as long as Bitwuzla does between two polls


class Answer(NamedTuple):
    satisfiable: bool | None  # None if the effort ran out
    values: list[int]


@cache
def has_bitwuzla() -> bool:
    return find_spec("bitwuzla") is not None


def ask_z3(text: Text, effort: int) -> Answer:
    z3 = Z3()
    satisfiable = z3.check(f"(set-logic {text.logic}){text.commands}", effort)
    return Answer(satisfiable, z3.values(text.names) if satisfiable else [])


def ask_bitwuzla(text: Text, effort: int) -> Answer:
    import bitwuzla  # type: ignore[import-not-found]

    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    parser: Any = bitwuzla.Parser(bitwuzla.TermManager(), options)
    polls = count()
    try:
        parser.parse(f"(set-logic {text.logic}){text.commands}", True, False)
        solver = parser.bitwuzla()
        solver.configure_terminator(lambda: next(polls) * _STEPS_PER_POLL > effort)
        satisfiable = {bitwuzla.Result.SAT: True, bitwuzla.Result.UNSAT: False}.get(solver.check_sat())
        names = text.names if satisfiable else []
        return Answer(satisfiable, [int(solver.get_value(parser.parse_term(name)).value(10)) for name in names])
    except bitwuzla.BitwuzlaException as error:
        raise Undecided(f"Bitwuzla failed: {error}") from error


def decide(query: Query, rounds: int) -> Model | None:
    """A model, or None if there is none. Raises Undecided if `rounds` turns of each solver do not tell."""
    integers, vectors = cache(query.as_integers), cache(query.as_bit_vectors)

    def by_integers(effort: int) -> Answer:
        return ask_z3(integers(), effort)

    def by_vectors(effort: int) -> Answer:
        satisfiable, patterns = (ask_bitwuzla if has_bitwuzla() else ask_z3)(vectors(), effort)
        return Answer(satisfiable, list(map(decode, query.applications, patterns)))

    routes: list[Callable[[int], Answer]] = [by_integers, by_vectors]
    for turn in range(rounds):
        for route in list(routes):
            satisfiable, values = route(_FIRST_EFFORT * _GROWTH**turn)
            if satisfiable is False:
                return None
            if satisfiable:
                if (model := query.model(values)) is not None:
                    return model
                if route is by_vectors:
                    raise Undecided("a solver gave a model that does not satisfy its query")
                routes.remove(route)  # it knows too little about bit operations
    raise Undecided("no solver could decide a query")
