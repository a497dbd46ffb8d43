"""The full solvers: integers and bit-vectors take turns, with growing effort."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.util import find_spec

from verif.errors import Undecided
from verif.solve import backends
from verif.solve.bitvectors import decode
from verif.solve.query import Query
from verif.terms import Model

ROUNDS = 8
INTEGERS, BIT_VECTORS = "integers", "bit-vectors"
_FIRST_EFFORT, _GROWTH, _FAVOUR = 200_000, 4, 8


def turns(theories: list[str], rounds: int) -> Iterator[tuple[str, int]]:
    """Each theory with its effort, round after round. The first gets the most. The caller may drop one meanwhile."""
    for round_ in range(rounds):
        for position, theory in enumerate(list(theories)):
            yield theory, _FIRST_EFFORT * _GROWTH**round_ * (1 if position else _FAVOUR)


def decide(query: Query, rounds: int, z3_only: bool) -> Model | None:
    """A model, or None if there is none. Raises Undecided if so many rounds do not tell."""
    fast = not z3_only and find_spec("bitwuzla") is not None
    suits_bits = query.has_bit_operations or query.has_wrapped_products or (fast and query.is_mostly_choices)
    theories = [BIT_VECTORS, INTEGERS] if suits_bits else [INTEGERS, BIT_VECTORS]
    for theory, effort in turns(theories, rounds):
        if theory == INTEGERS:
            satisfiable, values = backends.z3(query.integers, effort)
        else:
            satisfiable, patterns = (backends.bitwuzla if fast else backends.z3)(query.bit_vectors, effort)
            values = list(map(decode, query.applications, patterns))
        if satisfiable is False:
            return None
        if satisfiable:
            if (model := query.model(values)) is not None:
                return model
            if theory == BIT_VECTORS or not query.has_bit_operations:
                raise Undecided(f"internal error: a solver's model in {theory} does not satisfy its query")
            theories.remove(INTEGERS)
    raise Undecided("no solver could decide a query; try narrower bounds")
