"""How the host packs numbers into a vertex state and into a work list."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from verif.terms import Value, ite, lanes, lt, select, span, weighted


def words(fields: Sequence[Sequence[tuple[int, Value]]], padding: Callable[[int], Value]) -> list[Value]:
    """Fields, each as (bytes, value) pieces, in order and at their natural alignment."""
    placed: list[list[tuple[Value, int]]] = []
    end = 0

    def put(size: int, value: Value) -> None:
        nonlocal end
        if end % 4 == 0:
            placed.append([])
        placed[-1].append((value, 1 << 8 * (end % 4)))
        end += size

    for size, value in [*(piece for field in fields for piece in field), (4, None)]:
        while end % size:
            put(1, padding(end))
        for word in [] if value is None else lanes(value, 32, 2) if size == 8 else [value]:
            put(min(size, 4), word)
    return [weighted(pieces) for pieces in placed]


def entry(first: list[Value], of_row: Callable[[Value], list[Value]], each: int, rows: Value, index: Value) -> Value:
    """An entry of a list that has `first`, and then `each` numbers for every row."""
    later = index - len(first)
    if isinstance(later, int) and not 0 <= later < each * span(rows)[1]:
        return select(first, index)
    return ite(lt(later, 0), select(first, index), select(of_row(later // each), later % each))
