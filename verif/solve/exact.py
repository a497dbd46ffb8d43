"""The full solvers: integers and bit-vectors take turns, with growing effort."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import find_spec

from verif.errors import Undecided
from verif.solve import backends
from verif.solve.bitvectors import decode
from verif.solve.query import Query
from verif.terms import Model

ROUNDS = 8
INTEGERS, BIT_VECTORS = "integers", "bit-vectors"
_FIRST_EFFORT, _GROWTH, _FAVOUR = 200_000, 4, 8


def answers(
    solvers: dict[str, Callable[[], backends.Attempt]], rounds: int, favour: int = _FAVOUR
) -> Iterator[tuple[str, backends.Answer]]:
    """Each theory's answer, as it comes. The theories take turns, and the first gets the most effort."""
    attempts = {theory: cache(start) for theory, start in solvers.items()}
    for round_ in range(rounds):
        for position, (theory, attempt) in enumerate(list(attempts.items())):
            answer = attempt()(_FIRST_EFFORT * _GROWTH**round_ * (1 if position else favour))
            if answer.satisfiable is not None:
                del attempts[theory]
                yield theory, answer


def decide(query: Query, rounds: int, z3_only: bool, linear_failed: bool = False) -> Model | None:
    """A model, or None if there is none. Raises Undecided if so many rounds do not tell.

    `z3_only` keeps Bitwuzla independent, for a second opinion.
    """
    fast = not z3_only and find_spec("bitwuzla") is not None
    solvers = {
        INTEGERS: lambda: backends.z3(query.integers),
        BIT_VECTORS: lambda: (backends.bitwuzla if fast else backends.z3)(query.bit_vectors),
    }
    integers_failed = linear_failed and not query.has_products
    if query.has_bit_operations or query.has_wrapped_products or integers_failed or (fast and query.is_mostly_choices):
        solvers = dict(reversed(solvers.items()))
    for theory, (satisfiable, values) in answers(solvers, rounds, 1 if integers_failed else _FAVOUR):
        if not satisfiable:
            return None
        model = query.model(values if theory == INTEGERS else list(map(decode, query.applications, values)))
        if model is not None:
            return model
        if is_exact(theory, query):
            raise Undecided(f"internal error: a solver's model in {theory} does not satisfy its query")
    raise Undecided("no solver could decide a query; try narrower bounds")


def is_exact(theory: str, query: Query) -> bool:
    return theory == BIT_VECTORS or not query.has_bit_operations
