"""Races between contexts. No two may store to one word, and none may use what another may be storing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, combinations, permutations

from verif.buffer import FAR, Buffer
from verif.engine.session import Scope, Session, Viewed
from verif.engine.views import STRAY, Outside
from verif.engine.writes import Access, may_adjoin, unknown_cells
from verif.errors import Location
from verif.terms import Facts, Value, and_, eq, expand, ite, le, not_, or_, substitute, var, within
from verif.terms.core import APP, ITE


def check_stores(session: Session, facts: Facts, contexts: Sequence[list[Access]], location: Location | None) -> None:
    """No two workers store to one word. On a shared stack, none loads what another stores either."""
    for buffer in {access.buffer: None for accesses in contexts for access in accesses if access.is_store}:
        shared = buffer.role == "stack"
        own = _unbanded([[a for a in each if a.buffer is buffer and (a.is_store or shared)] for each in contexts])
        row = 0 if buffer.rows is None else var("row", -FAR, FAR)
        for index in unknown_cells([a.first for each in own for a in each], -FAR, FAR):
            stores = [or_(*[a.touches(row, index) for a in each if a.is_store]) for each in own]
            uses = [or_(*[a.touches(row, index) for a in each]) for each in own] if shared else stores
            for a, b in (permutations if shared else combinations)(range(len(own)), 2):
                session.require(
                    facts, not_(and_(stores[a], uses[b])), f"two workers may race on {buffer.name}", location
                )
    stores_of = [[access for access in accesses if access.is_store] for accesses in contexts]
    sharing = [_share_a_word(a, b) for one, other in permutations(stores_of, 2) for a in one if a.ragged for b in other]
    session.require(facts, not_(or_(*sharing)), "two workers may race on a word that outputs share", location)


def _unbanded(contexts: list[list[Access]]) -> list[list[Access]]:
    """No accesses, if the contexts plainly store to different rows of a matrix; else all of them."""
    bands = [{access.band for access in accesses} for accesses in contexts]
    every = set().union(*bands)
    return [] if None not in every and len(every) == sum(map(len, bands)) else contexts


class Others:
    """What the other workers of a launch store to, as far as it may concern one worker's loads."""

    def __init__(self, own: Scope, scopes: Sequence[Scope], wary: bool) -> None:
        """If `wary`, what lies beyond a buffer may be something that they store to."""
        self._loads = [access for access in own.accesses if not access.is_store]
        self._stores = [a for scope in scopes if scope is not own for a in scope.accesses if a.is_store]
        self._wary = wary and bool(self._stores)
        self._uses = own.uses
        self._meets, self._tainted = cache(self._may_meet), cache(self._taint)

    def _may_meet(self, buffer: Buffer) -> bool:
        loads, stores = (
            {(a.first, a.cells): None for a in each if a.buffer is buffer} for each in (self._loads, self._stores)
        )
        return any(within(a - b, 1 - a_cells, b_cells) != 0 for a, a_cells in loads for b, b_cells in stores)

    def conflicts(self, kept: Iterable[tuple[Facts, Value]]) -> list[tuple[Facts, Value]]:
        """When each used value comes from a cell that they write. Ask before the views are defined."""
        if not self._wary and not any(
            self._meets(buffer) for buffer in {access.buffer: None for access in self._loads}
        ):
            return []
        return [(facts, self._tainted(expand(value))) for facts, value in chain(self._uses, kept)]

    def _taint(self, value: Value) -> Value:
        if isinstance(value, int):
            return 0
        if value.op == ITE:
            test, x, y = value.args
            return or_(self._tainted(test), ite(test, self._tainted(x), self._tainted(y)))
        own: Value = 0
        if value.op == APP and isinstance(view := value.function.owner, Viewed):
            row = substitute(view.row, dict(zip(view.counters, value.args, strict=False)))
            own = or_(*[store.touches(row, value.args[-1]) for store in self._stores if store.buffer is view.buffer])
        elif value.op == APP and (isinstance(value.function.owner, Outside) or value.function.name == STRAY):
            own = int(self._wary)
        return or_(own, *map(self._tainted, value.args))


def clash(a: Access, b: Access) -> Value:
    """Whether `b` happens, and overlaps `a`, with one of them a store."""
    if not (a.is_store or b.is_store):
        return 0
    overlap = or_(*[b.touches(a.row, a.first + cell) for cell in range(a.cells)]) if a.buffer is b.buffer else 0
    return or_(overlap, _share_a_word(a, b), _share_a_word(b, a)) if a.is_store and b.is_store else overlap


def _share_a_word(a: Access, b: Access) -> Value:
    """Whether a store past a ragged end and a store to another buffer both happen, and overlap."""
    if not (a.ragged and may_adjoin(a.buffer, a.row, b.buffer)) or (a.buffer is b.buffer and a.buffer.rows is None):
        return 0
    (x, x_end), (y, y_end) = (
        (c.buffer.base(c.row) + c.first * c.buffer.unit, c.buffer.base(c.row) + (c.first + c.cells) * c.buffer.unit)
        for c in (a, b)
    )
    apart = not_(eq(a.row, b.row)) if a.buffer is b.buffer else 1
    return and_(a.facts.guard, b.facts.guard, apart, le(x + 1, y_end), le(y + 1, x_end))
