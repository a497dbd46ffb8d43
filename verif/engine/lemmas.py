"""What follows for the addresses of one bundle from where they lie. It is true, but slow for a solver to find."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from verif.engine.addresses import Place
from verif.models.packed import in_different_elements, share_a_bank
from verif.models.target import Target
from verif.terms import Value, and_, eq, implies, not_, within


class Reach(NamedTuple):
    address: Value
    place: Place
    first: Value  # the index of its first cell

    @property
    def inside(self) -> Value:
        return self.place.buffer.contains(self.place.row, self.first)

    @property
    def extent(self) -> tuple[Value, Value]:
        return self.place.buffer.base(self.place.row), self.place.buffer.size(self.place.row)


def lemmas(target: Target, accesses: Sequence[Reach]) -> Value:
    found = [implies(each.inside, _is_where_named(each)) for each in accesses if each.place.buffer.has_lines]
    for a, b in combinations(accesses, 2):
        if a.place.buffer is not b.place.buffer:
            apart = in_different_elements(target, a.extent, b.extent)
            found.append(implies(and_(apart, a.inside, b.inside), not_(share_a_bank(target, a.address, b.address))))
    return and_(*found)


def _is_where_named(access: Reach) -> Value:
    (buffer, row, offset), (start, size) = access.place, access.extent
    into = access.address - offset % buffer.unit - start
    return and_(eq(into, buffer.flat(row, access.first) * buffer.unit), within(into, 0, size - buffer.unit + 1))
