"""Races between contexts. No two may store to one word, and none may use what another may be storing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, combinations, permutations

from verif.buffer import FAR, Buffer
from verif.engine import lines
from verif.engine.session import Scope, Session, Viewed
from verif.engine.views import STRAY, Outside
from verif.engine.writes import Access, may_adjoin, unknown_columns
from verif.errors import Location
from verif.terms import Facts, Value, and_, conjuncts, eq, expand, ite, le, not_, or_, substitute, var, within
from verif.terms.core import APP, ITE


def check_stores(session: Session, facts: Facts, contexts: Sequence[list[Access]], location: Location | None) -> None:
    """No two workers store to one word. On a shared stack, none loads what another stores either."""
    for buffer in {access.buffer: None for accesses in contexts for access in accesses if access.is_store}:
        shared = buffer.role == "stack"
        own = [[a for a in each if a.buffer is buffer and (a.is_store or shared)] for each in contexts]
        row = 0 if buffer.rows is None else var("row", -FAR, FAR)
        if buffer.has_lines and _are_apart(session, [[a for a in each if not a.is_spill] for each in own]):
            continue
        line = buffer.any_place()[:-1]
        for column in unknown_columns([a.first for each in own for a in each], -FAR, FAR):
            index = buffer.index(*line, column)
            here = facts.given(buffer.contains(row, index)) if line else facts  # beyond its line, it has another name
            stores = [or_(*[a.touches(row, index) for a in each if a.is_store]) for each in own]
            uses = [or_(*[a.touches(row, index) for a in each]) for each in own] if shared else stores
            for a, b in (permutations if shared else combinations)(range(len(own)), 2):
                session.require(
                    here, not_(and_(stores[a], uses[b])), f"two workers may race on {buffer.name}", location
                )
    stores_of = [[access for access in accesses if access.is_store] for accesses in contexts]
    sharing = [_share_a_word(a, b) for one, other in permutations(stores_of, 2) for a in one if a.ragged for b in other]
    session.require(facts, not_(or_(*sharing)), "two workers may race on a word that outputs share", location)


def _are_apart(session: Session, groups: list[list[Access]]) -> bool:
    """True only if no two groups of accesses to a matrix meet. Each access is asked about on its own path."""
    for number, group in enumerate(groups):
        rivals = [(b, conjuncts(b.facts.guard)) for later in groups[number + 1 :] for b in later]
        for a in group:
            simplify = a.facts.simplify
            possible = (b for b, choices in rivals if 0 not in map(simplify, choices))
            if not session.holds(a.facts, not_(or_(*[_may_meet(a, b) for b in possible]))):
                return False
    return True


def _may_meet(a: Access, b: Access) -> Value:
    """Whether `b` happens, and may overlap `a`. Stores to two lines share a word only if both reach past their ends."""
    if not (a.is_store and b.is_store):
        return b.touches(a.row, a.first, a.cells)
    beside = lines.may_share_words(a.buffer, a.row, a.first, b.first) if a.ragged and b.ragged else 0
    return or_(b.touches(a.row, a.first, a.cells), and_(b.facts.guard, eq(a.row, b.row), beside))


class Others:
    """What the other workers of a launch store to, as far as it may concern one worker's loads."""

    def __init__(self, session: Session, own: Scope, scopes: Sequence[Scope]) -> None:
        self._session = session
        self._loads = [access for access in own.accesses if not access.is_store]
        self._stores = [a for scope in scopes if scope is not own for a in scope.accesses if a.is_store]
        self._wary = session.wary_of_over_reads and bool(self._stores)  # what lies beyond a buffer may be theirs
        self._uses = own.uses
        self._meets, self._tainted = cache(self._any_meet), cache(self._taint)

    def _any_meet(self, buffer: Buffer) -> bool:
        loads, stores = ([access for access in each if access.buffer is buffer] for each in (self._loads, self._stores))
        if buffer.has_lines:
            return not _are_apart(self._session, [loads, stores])
        mine, theirs = ({(access.first, access.cells): None for access in each} for each in (loads, stores))
        return any(within(a - b, 1 - a_cells, b_cells) != 0 for a, a_cells in mine for b, b_cells in theirs)

    def conflicts(self, kept: Iterable[tuple[Facts, Value]]) -> list[tuple[Facts, Value]]:
        """When each used value comes from a cell that they write. Ask before the views are defined."""
        unsure = any(access.ragged and access.buffer.has_lines for access in self._loads)
        if not (self._wary or unsure or any(map(self._meets, {access.buffer: None for access in self._loads}))):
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
            passes, index = view.cell(value)
            row = substitute(view.row, dict(zip(view.counters, passes, strict=True)))
            if self._meets(view.buffer):
                own = or_(*[store.touches(row, index) for store in self._stores if store.buffer is view.buffer])
            if view.buffer.has_lines:  # a cell beyond its line may be anywhere
                own = or_(own, not_(view.buffer.contains(row, index)))
        elif value.op == APP and (isinstance(value.function.owner, Outside) or value.function.name == STRAY):
            own = int(self._wary)
        return or_(own, *map(self._tainted, value.args))


def clash(a: Access, b: Access) -> Value:
    """Whether `b` happens, and overlaps `a`, with one of them a store."""
    if not (a.is_store or b.is_store):
        return 0
    overlap = b.touches(a.row, a.first, a.cells) if a.buffer is b.buffer else 0
    for load in [each for each in (a, b) if not each.is_store and a.buffer is b.buffer and a.buffer.has_lines]:
        astray = not_(load.buffer.contains(load.row, load.first, load.cells))  # so that it may be in any line
        overlap = or_(overlap, and_(b.facts.guard, astray)) if load.ragged else overlap
    return or_(overlap, _share_a_word(a, b), _share_a_word(b, a)) if a.is_store and b.is_store else overlap


def _share_a_word(a: Access, b: Access) -> Value:
    """Whether a store past a ragged end and a store to another buffer both happen, and overlap."""
    if not (a.ragged and may_adjoin(a.buffer, a.row, b.buffer)) or (a.buffer is b.buffer and a.buffer.rows is None):
        return 0
    x, y = (c.buffer.base(c.row) + c.buffer.flat(c.row, c.first) * c.buffer.unit for c in (a, b))
    x_end, y_end = x + a.cells * a.buffer.unit, y + b.cells * b.buffer.unit
    apart = not_(eq(a.row, b.row)) if a.buffer is b.buffer else 1
    return and_(a.facts.guard, b.facts.guard, apart, le(x + 1, y_end), le(y + 1, x_end))
