"""The whole tile: the supervisor, the workers that it launches, and the races between them.

Workers run one by one, each from the memory that the launch left. That stands for every interleaving, because no two
contexts may store to one word, and none may use what it loads from a word that another stores to.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from verif.buffer import Buffer
from verif.engine import races
from verif.engine.executor import Code, Executor
from verif.engine.memory import SUPERVISOR, Context
from verif.engine.processor import WORD, Transfer
from verif.engine.session import NoSummary, Scope, Session
from verif.engine.state import Key, Later, State, all_writes, merge
from verif.engine.views import Memory
from verif.engine.writes import Access
from verif.errors import Location
from verif.models.registers import CALLEE_SAVED, FP_CTL, FP_ICTL, KEPT, LR, NAMES, VERTEX_BASE, WORKER_BASE, WORKER_ID
from verif.terms import Facts, Function, Term, Value, and_, eq, ite, le, not_, or_, var, weighted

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
        self._supervised = False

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
        context, self._supervised = self._context(SUPERVISOR), True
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
            if not _live(state):
                return state
            # The workers may have stored beside a buffer since the supervisor last loaded from there.
            return State(state.facts, state.initial, state.cells | dict.fromkeys(_live(state), 0), state.writes)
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
            stores = {None, *[write.store for write in end.writes]}  # the others have been joined into copies
            scope.accesses = [a for a in scope.accesses if a.store in stores or a.buffer.role == "stack"]
            scopes.append(scope)
            ends.append(end)
        for number, scope in enumerate(scopes):
            others = races.Others(session, scope, scopes)
            message = "a worker may use a value that another stores"
            end, slots = ends[number], KEPT if self._supervised else ()  # a later launch may use what is left in these
            conflicts = others.conflicts((end.facts, end[slot]) for slot in sorted(slots))
            scope.obligations += [(facts, not_(racy), message, location) for facts, racy in conflicts]
            launch.accesses += scope.accesses
        session.close(scopes)
        races.check_stores(session, state.facts, [scope.accesses for scope in scopes], location)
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
            worker = var("run-context", 0, self.session.target.workers - 1)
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
                if isinstance(key, tuple) and key in kept and launch.workers > 1:
                    held = Later(partial(_either_store, state, key, state.updated(state.facts, kept), end))
                kept[Register(number, key) if isinstance(key, int) else key] = held
        return end

    # Races

    def _check_against_live_workers(self, state: State, access: Access) -> None:
        clashes = [
            and_(state[key], or_(*[races.clash(access, theirs) for theirs in key[1].accesses]))
            for key in _live(state)
            if access.facts.simplify(state[key]) != 0
        ]
        message = f"this may race with a running worker on {access.buffer.name}"
        self.session.require(access.facts, not_(or_(*clashes)), message, access.location)


def _either_store(before: State, key: Key, one: State, other: State) -> Value:
    """A word of a shared stack that two workers may store to. If both do, that is a race."""
    return ite(eq(other[key], before[key]), one[key], other[key])


def _live(state: State) -> list[tuple[str, Launch]]:
    return [key for key, held in state.cells.items() if isinstance(key, tuple) and key[0] == LIVE and held != 0]


def _running(state: State) -> Value:
    """How many workers may be running."""
    return weighted([(state[key], key[1].workers) for key in _live(state)])
