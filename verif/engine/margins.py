"""Whether the cells of an access lie within their buffer, or just beside it."""

from __future__ import annotations

from collections.abc import Sequence

from verif.buffer import Buffer, coordinates
from verif.engine import lines
from verif.engine.addresses import Place
from verif.terms import (
    Facts,
    Value,
    and_,
    ge,
    le,
    or_,
    within,
)


def runs_in_line(indices: Sequence[Value], chosen: Sequence[int] | None = None) -> list[list[int]]:
    """The chosen lanes of an access, or else all, in groups whose cells follow one another in one line."""
    runs: list[list[int]] = []
    for lane in range(len(indices)) if chosen is None else chosen:
        if runs and runs[-1][-1] == lane - 1 and indices[lane] - indices[lane - 1] == 1:
            runs[-1].append(lane)
        else:
            runs.append([lane])
    return runs


def shares_word(buffer: Buffer, row: Value, first: Value) -> Value:
    """Whether the word that starts with this cell holds some of the cell's line, or would if that were not empty."""
    return and_(buffer.exists(row, first), within(coordinates(first)[-1], 1 - 4 // buffer.unit, buffer.sizes(row)[-1]))


def all_inside(buffer: Buffer, row: Value, indices: Sequence[Value], chosen: Sequence[int] | None = None) -> Value:
    return and_(*[buffer.contains(row, indices[run[0]], len(run)) for run in runs_in_line(indices, chosen)])


def is_near(facts: Facts, place: Place, indices: list[Value], address: Value) -> Value:
    """Enough for a load to be mapped: it is in the slack after some line, or in words that hold some of one."""
    buffer, row, _ = place
    ways, per_word = [], 4 // buffer.unit
    into = address % 4 // buffer.unit if len(indices) < per_word else 0  # from the start of its word
    for run in runs_in_line(indices):
        first = facts.simplify(indices[run[0]] - run[0] - into)
        for index in dict.fromkeys(lines.names_nearby(facts, buffer, row, first)):
            column, width = coordinates(index)[-1] + into, buffer.sizes(row)[-1]
            ends = le((column + len(indices) - width) * buffer.unit, buffer.slack)
            ways.append(and_(buffer.exists(row, index), ge(column, 0), ends))
            ways.append(and_(*[shares_word(buffer, row, index + n) for n in range(0, len(indices), per_word)]))
    return or_(*ways)
