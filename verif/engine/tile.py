"""The whole tile: the supervisor, the workers that it launches, and the races between them.

Workers run one by one, each from the memory that the launch left. That stands for every interleaving, because no two
contexts may store to one word, and a cell that another context may store to reads as unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import combinations, permutations
from typing import NamedTuple

from verif.buffer import FAR, Buffer
from verif.engine.executor import Code, Executor
from verif.engine.memory import SUPERVISOR, Context, Memory
from verif.engine.processor import WORD, Transfer
from verif.engine.session import NoSummary, Scope, Session
from verif.engine.state import Key, Later, State, all_writes, merge
from verif.engine.writes import Access, Write, any_covers, unknown_cells
from verif.errors import Location
from verif.models.registers import CALLEE_SAVED, FP_CTL, FP_ICTL, KEPT, LR, NAMES, VERTEX_BASE, WORKER_BASE, WORKER_ID
from verif.terms import Facts, Function, Term, Value, and_, eq, le, not_, or_, var, weighted, within

LIVE = "live"  # the cell (LIVE, launch) tells whether its workers may still be running


class Register(NamedTuple):
    """The owner of the unknown that a register holds at entry, and the cell of a worker that is not running."""

    context: int
    slot: int


class Launch:
    def __init__(self, workers: int) -> None:
        self.workers = workers
        self.accesses: list[Access] = []


class Tile:
    def __init__(
        self,
        session: Session,
        stack: Callable[[int], Buffer],
        fixed: list[Buffer],
        on_product: Callable[[Context, Term], Value] | None = None,
    ) -> None:
        """`stack` gives each context's stack."""
        self.session, self._stack, self._on_product = session, stack, on_product
        self._memory, self._code = Memory(session, fixed), Code()
        self._unknowns: dict[object, Value] = {}
        self._anonymous = SUPERVISOR

    def _initial(self, context: int, launch: Launch | None, key: Key) -> Value:
        """What a cell holds before anything writes it."""
        if isinstance(key, int):
            key = Register(context, key)
        if not isinstance(key, Register):
            return key[0].content(0, key[1]) if isinstance(key, tuple) and isinstance(key[0], Buffer) else 0
        if key.slot in (FP_CTL, FP_ICTL):
            return 0
        if key.slot == WORKER_BASE and key.context != SUPERVISOR:
            return self._stack(key.context).base(0) + self.session.target.stack
        name = (key, None if key.slot in KEPT else launch)
        if name not in self._unknowns:
            function = Function(f"${NAMES[key.slot]}", 0, WORD - 1)
            function.owner = key
            self._unknowns[name] = function()
        return self._unknowns[name]

    def _context(self, number: int) -> Context:
        context = Context(self._memory, number)
        context.on_product = self._on_product
        return context

    def start(self, facts: Facts, context: int, registers: Mapping[int, Value]) -> State:
        return State(facts, partial(self._initial, context, None), dict(registers.items()))

    # The ways in

    def run_worker(self, state: State, address: int) -> list[State]:
        """One worker alone."""
        return Executor(self._context(0), self._code).run(state, address)

    def run_fragment(self, state: State, address: int, end: int, immediates: Mapping[str, Value]) -> list[State]:
        context = self._context(0)
        context.immediates = immediates
        return Executor(context, self._code, end).run(state, address)

    def run_workers(self, facts: Facts, address: int, vertex_base: Value) -> list[State]:
        """All the workers, with no supervisor code."""
        transfer = Transfer("launch", address, [vertex_base] * self.session.target.workers)
        state = self._supervise(transfer, self.start(facts, SUPERVISOR, {}), None)
        return [state] if state else []

    def run_supervisor(self, state: State, address: int) -> list[State]:
        context = self._context(SUPERVISOR)
        context.on_access = self._check_against_live_workers
        ends = Executor(context, self._code, state[LR], self._supervise).run(state, address)
        for end in ends:
            self.session.require(end.facts, eq(_running(end), 0), "workers may be running at the return", None)
            for slot in CALLEE_SAVED:
                self.session.require(end.facts, eq(end[slot], state[slot]), f"${NAMES[slot]} may not be restored", None)
        return ends

    # Launching

    def _supervise(self, transfer: Transfer, state: State, location: Location | None) -> State | None:
        session = self.session
        if session.counters:
            raise NoSummary
        if transfer.kind == "sync":
            return state.updated(state.facts, dict.fromkeys(_live(state), 0))
        entry, bases = transfer.value, transfer.detail
        if not isinstance(entry, int) or entry not in session.program.code:
            session.give_up(state.facts, "cannot tell where the workers start", location)
            return None
        room = le(_running(state) + len(bases), session.target.workers)
        session.require(state.facts, room, "workers may still be running at this launch", location)
        launch = Launch(len(bases))
        cells: dict[Key, Value | Later] = {(LIVE, launch): 1}
        scopes: list[Scope] = []
        ends = []
        for number, base in enumerate(bases):
            scope = Scope(None)
            with session.inside(scope):
                end = self._run_one(state, launch, number, entry, base, cells)
            if end is None:
                session.close([*scopes, scope])
                return None
            scopes.append(scope)
            ends.append(end)
        made = [end.writes[len(state.writes) :] for end in ends]
        for number, scope in enumerate(scopes):
            scope.stale = _Others(scope, scopes, made[:number] + made[number + 1 :]).may_write
            launch.accesses += scope.accesses
        session.close(scopes)
        self._check_races(state.facts, [scope.accesses for scope in scopes], location)
        for access in launch.accesses if _live(state) else ():
            self._check_against_live_workers(state, access)
        return State(state.facts, state.initial, state.cells | cells, all_writes(ends))

    def _run_one(
        self, state: State, launch: Launch, number: int, entry: int, base: Value, kept: dict[Key, Value | Later]
    ) -> State | None:
        """Run one worker of a launch, and add to `kept` what it leaves in its registers and on the stacks."""
        worker: Value = number
        if launch.workers == 1:  # any worker may get this, so nothing is known of it, or afterwards of any other
            number = self._anonymous = self._anonymous + 1
            worker = var("worker", 0, self.session.target.workers - 1)
            for other in range(self.session.target.workers):
                keys: list[Key] = [Register(other, slot) for slot in KEPT - {WORKER_BASE}]
                stack = self._stack(other)
                keys += [(stack, word) for word in range(stack.length(0))]  # type: ignore[arg-type]
                kept.update({key: Later(partial(var, "left by run", 0, WORD - 1)) for key in keys})
        cells: dict[Key, Value | Later] = {}
        for key, held in state.cells.items():
            if isinstance(key, Register):
                if key.context == number:
                    cells[key.slot] = held
            elif isinstance(key, tuple) and isinstance(key[0], Buffer):
                cells[key] = held
        cells |= {VERTEX_BASE: base, WORKER_ID: worker, FP_CTL: state[FP_ICTL]}
        start = State(state.facts, partial(self._initial, number, launch), cells, state.writes)
        ends = Executor(self._context(number), self._code).run(start, entry)
        if not ends:
            return None
        end = merge(ends, state.facts)
        for key, held in end.cells.items():
            if held != cells.get(key) and (key in KEPT or isinstance(key, tuple)):
                kept[Register(number, key) if isinstance(key, int) else key] = held
        return end

    # Races

    def _check_races(self, facts: Facts, contexts: Sequence[list[Access]], location: Location | None) -> None:
        """No two workers store to one word. On a shared stack, none loads what another stores either."""
        for buffer in {access.buffer: None for accesses in contexts for access in accesses if access.is_store}:
            shared = buffer.role == "stack"
            own = _unbanded([[a for a in each if a.buffer is buffer and (a.is_store or shared)] for each in contexts])
            row = 0 if buffer.rows is None else var("row", -FAR, FAR)
            for index in unknown_cells([a.first for each in own for a in each], -FAR, FAR):
                stores = [or_(*[a.touches(row, index) for a in each if a.is_store]) for each in own]
                uses = [or_(*[a.touches(row, index) for a in each]) for each in own] if shared else stores
                pairs = [and_(stores[a], uses[b]) for a, b in permutations(range(len(own)), 2)]
                self.session.require(facts, not_(or_(*pairs)), f"two workers may race on {buffer.name}", location)
        ragged = [[access for access in accesses if access.is_store and access.ragged] for accesses in contexts]
        sharing = [_share_a_word(a, b) for one, other in combinations(ragged, 2) for a in one for b in other]
        self.session.require(facts, not_(or_(*sharing)), "two workers may race on a word that outputs share", location)

    def _check_against_live_workers(self, state: State, access: Access) -> None:
        clashes = [
            and_(state[key], or_(*[_clash(access, theirs) for theirs in key[1].accesses]))
            for key in _live(state)
            if access.facts.simplify(state[key]) != 0
        ]
        message = f"this may race with a running worker on {access.buffer.name}"
        self.session.require(access.facts, not_(or_(*clashes)), message, access.location)


def _live(state: State) -> list[tuple[str, Launch]]:
    return [key for key, held in state.cells.items() if isinstance(key, tuple) and key[0] == LIVE and held != 0]


def _running(state: State) -> Value:
    """How many workers may be running."""
    return weighted([(state[key], key[1].workers) for key in _live(state)])


def _unbanded(contexts: list[list[Access]]) -> list[list[Access]]:
    """No accesses, if the contexts plainly store to different rows of a matrix; else all of them."""
    bands = [{access.band for access in accesses} for accesses in contexts]
    every = set().union(*bands)
    return [] if None not in every and len(every) == sum(map(len, bands)) else contexts


class _Others:
    """What the other workers of a launch write, as far as it may concern one worker's loads."""

    def __init__(self, own: Scope, scopes: Sequence[Scope], writes: Sequence[Sequence[Write]]) -> None:
        self._loads = [access for access in own.accesses if not access.is_store]
        self._stores = [a for scope in scopes if scope is not own for a in scope.accesses if a.is_store]
        self._writes = [write for each in writes for write in each]
        self._meets = cache(self._may_meet)

    def _may_meet(self, buffer: Buffer) -> bool:
        loads, stores = (
            {(a.first, a.cells): None for a in each if a.buffer is buffer} for each in (self._loads, self._stores)
        )
        return any(within(a - b, 1 - a_cells, b_cells) != 0 for a, a_cells in loads for b, b_cells in stores)

    def may_write(self, buffer: Buffer, row: Value, index: Value) -> Value:
        return any_covers(self._writes, buffer, row, index) if self._meets(buffer) else 0


def _clash(a: Access, b: Access) -> Value:
    """Whether `b` happens, and overlaps `a`, with one of them a store."""
    if not (a.is_store or b.is_store):
        return 0
    overlap = or_(*[b.touches(a.row, a.first + cell) for cell in range(a.cells)]) if a.buffer is b.buffer else 0
    return or_(overlap, _share_a_word(a, b)) if a.is_store and b.is_store and a.ragged and b.ragged else overlap


def _share_a_word(a: Access, b: Access) -> Value:
    """Whether stores to the ragged ends of different buffers both happen, and overlap."""
    if a.buffer is b.buffer and a.row == b.row and a.buffer.rows is None:
        return 0
    (x, x_end), (y, y_end) = (
        (c.buffer.base(c.row) + c.first * c.buffer.unit, c.buffer.base(c.row) + (c.first + c.cells) * c.buffer.unit)
        for c in (a, b)
    )
    apart = not_(eq(a.row, b.row)) if a.buffer is b.buffer else 1
    return and_(a.facts.guard, b.facts.guard, apart, le(x + 1, y_end), le(y + 1, x_end))
