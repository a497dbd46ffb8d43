"""A quick look at a loop's body, apart from any state, to guess what each pass changes and when the loop ends.

Nothing here is trusted: `summary.py` checks every guess by induction.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial

from verif.buffer import points
from verif.engine import addresses
from verif.engine.flow import Graph, Loop, Node
from verif.engine.memory import Context
from verif.engine.processor import WORD, Processor
from verif.engine.session import Session
from verif.engine.state import Key, State
from verif.models.packed import ADDRESS_BITS, pack, unpack
from verif.terms import (
    Facts,
    Function,
    Term,
    Value,
    bits,
    concat,
    ge,
    gt,
    ite,
    lanes,
    linear,
    maximum,
    minimum,
    not_,
    signed,
    substitute,
    subterms,
    transform,
    var,
    weighted,
    within,
)  # fmt: skip
from verif.terms.core import APP, DIV, EQ, GE, ITE, MOD, NOT

Guess = Callable[[Value], Value]  # a cell's value at the start of a pass, by the number of the pass
_M_REGISTERS = 12
_WIDE = 1 << 20
_MIDDLE = 1 << ADDRESS_BITS - 1  # of the range of a packed address


class Prefetch:
    """A guess that each pass starts with an input's word, `stride` bytes on. Past the input's end it says nothing."""

    def __init__(self, first: addresses.Place, stride: Value) -> None:
        self.first, self.stride = first, stride

    def _index(self, number: Value) -> Value:
        return (self.first.offset + self.stride * number) // 4

    def exists(self, number: Value) -> Value:
        return within(self._index(number), 0, self.first.buffer.length(self.first.row))

    def __call__(self, number: Value) -> Value:
        return self.first.buffer.content(self.first.row, self._index(number))


class _Unknowable(Exception):
    """A value in the sketch has no one meaning at the loop's entry."""


class Sketch(Processor):
    """The cells of its states are registers, and words of memory under the term for their address."""

    def __init__(self, context: Context) -> None:
        real = context.session
        super().__init__(Session(real.program, real.target, real.oracle, lambda _: None, "none"), context.is_supervisor)
        self.immediates = context.immediates
        self._loads = {size: Function("memory", 0, (1 << 8 * size) - 1) for size in (1, 2, 4, 8, 16)}
        self._keys: dict[Value, Key] = {}  # the cell that each placeholder is the first value of
        self._placeholders: dict[Key, Value] = {}
        self._inherited: set[int] = set()  # the registers that a pass reads before it writes them
        self._context = context
        self._ways: dict[State, Value] = {}  # the condition of the last branch that led to each
        self.start = State(Facts(), self._placeholder, {})
        self.end: State | None = None
        self.continues: list[Value] = []  # at each way out of the loop, the condition for staying in

    def _placeholder(self, key: Key) -> Value:
        if key not in self._placeholders:
            value = self._loads[4](key[1]) if isinstance(key, tuple) else var(f"r{key}", 0, WORD - 1)
            self._placeholders[key], self._keys[value] = value, key
        return self._placeholders[key]

    def _read(self, slot: int) -> Value:
        if slot not in self.state.cells:
            self._inherited.add(slot)
        return super()._read(slot)

    def load(self, address: Value, size: int, dropped: bool = False) -> Value:
        return self.state["at", address] if size == 4 else self._loads[size](address)

    def store(self, address: Value, size: int, value: Value) -> None:
        for word in range(size // 4):
            self.written["at", (address + 4 * word) % WORD] = bits(value, 32 * word, 32)

    def holds(self, condition: Value, message: str | None = None) -> bool:
        return False

    def enumerate(self, value: Value) -> Value:
        return value

    def give_up(self, message: str) -> None:
        pass

    def _joined(self, states: Sequence[State]) -> State:
        ways = [self._ways.get(state, 1) for state in states]
        two_arms = len(ways) == 2 and ways[0] == not_(ways[1])

        def value(key: Key) -> Value:
            values = [state[key] for state in states]
            if len(set(values)) == 1:
                return values[0]
            if two_arms and all(isinstance(each, int) or each in self._keys for each in values):
                return ite(ways[0], *values)
            return _anything()

        joined = self.start.updated(self.start.facts, {key: value(key) for state in states for key in state.cells})
        self._ways[joined] = ways[0] if len(ways) == 1 else 1
        return joined

    def _after_repeat(self, before: State, address: int, bundles: int, count: Value) -> State:
        inner = Sketch.of_repeat(self._context, address, bundles)
        self._inherited |= inner._inherited - before.cells.keys()
        guesses = inner.guesses(before).items()
        return before.updated(before.facts, {key: guess(count) if guess else _anything() for key, guess in guesses})

    def _in_last_pass(self, graph: Graph, loop: Loop, entry: State) -> State:
        """The registers as an inner loop starts the pass in which it ends."""
        inner = Sketch.of_loop(self._context, graph, loop)
        self._inherited |= inner._inherited - entry.cells.keys()
        last = inner.last_pass(entry) if inner.end else None
        guesses = inner.guesses(entry).items()
        cells = {key: guess(last) if guess and last is not None else _anything() for key, guess in guesses}
        return entry.updated(entry.facts, dict(cells))

    def straight(self, state: State, address: int, bundles: int) -> State | None:
        for number in range(bundles):
            states = [after for _, after in self.step(state, address + 8 * number)]
            if not states:
                return None
            state = self._joined(states)
        return state

    def walk(self, graph: Graph, loop: Loop, state: State, outermost: bool = True) -> dict[Node, list[State]]:
        """One pass. Returns the states that reach the head again, or leave."""
        pending = {loop.head: [state]}
        for item in loop.body:
            node = item.head if isinstance(item, Loop) else item
            if node not in pending:
                continue
            state = self._joined(pending.pop(node))
            if isinstance(item, Loop):
                ends = self.walk(graph, item, self._in_last_pass(graph, item, state), False)
                for target in [target for target in ends if target != node]:
                    pending.setdefault(target, []).extend(ends[target])
                continue
            outcomes = self.step(state, node.address)
            following = Node(self.next_address, node.returns)
            for transfer, after in outcomes:
                targets = graph.successors[node]
                if transfer.kind == "repeat" and isinstance(length := transfer.detail[0], int):
                    after = self._after_repeat(after, following.address, length, transfer.value)
                elif len(outcomes) > 1 and isinstance(transfer.value, int):
                    targets = [node.to(transfer.value) if transfer.kind == "jump" else following]
                    if outermost and targets[0] not in loop.nodes:
                        self.continues.append(not_(after.facts.conditions[0]))  # the rest of its bundle may decide more
                self._ways[after] = after.facts.guard if len(outcomes) > 1 else self._ways[state]
                for target in targets:
                    pending.setdefault(target, []).append(after)
        return pending

    @staticmethod
    def of_loop(context: Context, graph: Graph, loop: Loop) -> Sketch:
        sketch = Sketch(context)
        if ends := sketch.walk(graph, loop, sketch.start).get(loop.head):
            sketch.end = sketch._joined(ends)
        return sketch

    @staticmethod
    def of_repeat(context: Context, address: int, bundles: int) -> Sketch:
        sketch = Sketch(context)
        sketch.end = sketch.straight(sketch.start, address, bundles)
        return sketch

    def after_first_pass(self) -> Sketch | None:
        """If a register that sets a step gets a constant in every pass: the loop once it has that constant."""
        changed = self._changed()
        fixed = {self._placeholder(key): value for key, value in changed.items() if isinstance(value, int)}
        if fixed.keys().isdisjoint(subterms([value for key, value in changed.items() if self._moves(key)])):
            return None
        return self._with({key: substitute(v, fixed) for key, v in changed.items() if not isinstance(v, int)})

    def _with(self, cells: dict[Key, Value]) -> Sketch:
        other = copy(self)
        other.end = self.start.updated(self.start.facts, dict(cells))
        return other

    def in_full_chunks(self, spare: int) -> Sketch | None:
        """If each pass takes `min(what is left, a limit)`: the loop while more than `spare` times that is left."""
        changed = self._changed()
        moving = {self._placeholder(key) for key in changed}
        for term in subterms([value for key, value in changed.items() if self._moves(key)]):
            fixed = [moving.isdisjoint(subterms([arm])) for arm in term.args[1:]] if term.op == ITE else []
            if sum(fixed) == 1:
                test, limit, left = term.args[0], term.args[2 - fixed[0]], term.args[1 + fixed[0]]
                full = self._with({key: substitute(value, {test: int(fixed[0])}) for key, value in changed.items()})
                full.continues = [gt(left, limit * spare)]
                return full
        return None

    # What the sketch says about one entry to the loop

    def _changed(self) -> dict[Key, Value]:
        end = self.end or self.start
        return {key: end[key] for key in end.cells if end[key] is not self._placeholder(key)}

    def _stack_word(self, address: Value, entry: State, size: int = 4) -> tuple[addresses.Place, Key]:
        place = addresses.place(addresses.bare(self._at(entry, address, False)), [])
        if (
            place is None
            or not isinstance(place.offset, int)
            or place.buffer.role == "output"
            or place.buffer.has_lines
        ):
            raise _Unknowable
        return place, (place.buffer, place.offset // 4)

    def _at(self, entry: State, value: Value, moving: bool) -> Value:
        """A value of the sketch in the first pass. Unless it may be `moving`, it must be the same in every pass."""
        changed = () if moving else self._changed()
        known: dict[Term, Value] = {}
        for term in subterms([value]):
            key = self._keys.get(term)
            if term.op != APP:
                continue
            if key in changed or (key is None and term.function not in self._loads.values()):
                raise _Unknowable
            if isinstance(key, int):
                known[term] = entry[key]
                continue
            (buffer, row, offset), word = self._stack_word(term.args[0], entry)
            cell = entry[word] if buffer.role == "stack" else buffer.content(row, offset // buffer.unit)
            known[term] = bits(cell >> 8 * (offset % buffer.unit), 0, term.high.bit_length())
        return entry.facts.simplify(transform(value, known))

    def _step(self, entry: State, key: Key) -> Value:
        """What each pass adds to a cell."""
        assert self.end is not None
        step = self._at(entry, (self.end[key] - self._placeholder(key)) % WORD, False)
        return entry.facts.simplify(signed(step, 32))

    def guesses(self, entry: State) -> dict[Key, Guess | None]:
        """For each cell that the loop changes, its value in any pass, or None if it has no such form."""
        found: dict[Key, Guess | None] = {}
        for key in self._changed():
            try:
                cell = self._stack_word(key[1], entry)[1] if isinstance(key, tuple) else key
                found[cell] = None
                if self._moves(key):
                    found[cell] = partial(_affine, entry[cell], self._step(entry, key))
                elif key in self._inherited and self._is_restored(entry, key):
                    found[cell] = partial(_affine, entry[cell], 0)
            except _Unknowable:
                continue
        for slot in range(0, _M_REGISTERS, 2):
            if any(found.get(half, 0) is None and self._moves(half) for half in (slot, slot + 1)):
                packed = self._packed(entry, slot)
                found.update({half: guess for half, guess in packed.items() if found.get(half, 0) is None})
        fetched = [key for key in found if key in self._inherited and self._is_load(key)]
        if any(points(entry[key]) for key in fetched):  # a carried pointer would not show its buffer
            found.update({key: self._prefetch(entry, key) for key in fetched})
        return found

    def _is_restored(self, entry: State, key: Key) -> bool:
        """Whether each pass leaves a register as the loop found it, as by loading it again."""
        assert self.end is not None
        return entry.facts.simplify(self._at(entry, self.end[key], False) - entry[key]) == 0

    def _is_load(self, key: Key) -> bool:
        assert self.end is not None
        return isinstance(self._keys.get(self.end[key]), tuple)

    def _prefetch(self, entry: State, key: Key) -> Prefetch | None:
        assert self.end is not None
        load = self.end[key]
        assert isinstance(load, Term)
        try:
            stride = self._slope(entry, load.args[0])
            place = addresses.place(addresses.bare(self._at(entry, load.args[0], True)) - stride, [])
        except _Unknowable:
            return None
        is_plain = place and place.buffer.unit == 4 and not (place.buffer.writable or place.buffer.has_lines)
        return Prefetch(place, stride) if place and is_plain else None

    def _slope(self, entry: State, value: Value) -> Value:
        """What each pass adds to a value, if nothing wraps round."""
        changed, value = self._changed(), _unwrapped(value)
        cells = [term for term in subterms([value]) if self._keys.get(term) in changed]
        return substitute(value, {cell: cell + self._step(entry, self._keys[cell]) for cell in cells}) - value

    def _moves(self, key: Key) -> bool:
        """Whether a cell's next value is made from its last."""
        assert self.end is not None
        return any(term is self._placeholder(key) for term in subterms([self.end[key]]))

    def _packed(self, entry: State, slot: int) -> dict[Key, Guess]:
        """A register pair as three addresses that each move by the same distance in every pass."""
        assert self.end is not None
        before, after = (unpack(concat([state[slot], state[slot + 1]], 32)) for state in (self.start, self.end))
        moves = [signed(b - a, ADDRESS_BITS) for a, b in zip(before, after, strict=True)]
        middle = lanes(pack(_MIDDLE, _MIDDLE, 0), 32, 2)  # no move depends on where, though that may not show
        moves = [substitute(move, {self._placeholder(slot + n): middle[n] for n in (0, 1)}) for move in moves]
        carries = {term: 0 for term in subterms(moves) if term.op == DIV and term.args[1] == 1 << ADDRESS_BITS}
        try:
            steps = [self._at(entry, transform(move, dict(carries)), False) for move in moves]
        except _Unknowable:
            return {}
        starts = [entry.facts.simplify(a) for a in unpack(concat([entry[slot], entry[slot + 1]], 32))]

        def half(word: int, number: Value) -> Value:
            return bits(pack(*[a + step * number for a, step in zip(starts, steps, strict=True)]), 32 * word, 32)

        return {slot + word: partial(half, word) for word in (0, 1)}

    def last_pass(self, entry: State) -> Value | None:
        """The number of the pass in which the loop ends, counting from 0."""
        last = None
        for condition in self.continues:
            try:
                limit = self._first_failure(entry, condition)
            except _Unknowable:
                continue
            last = limit if last is None else minimum(last, limit)
        return None if last is None else entry.facts.simplify(last)

    def _first_failure(self, entry: State, condition: Value) -> Value:
        negated = isinstance(condition, Term) and condition.op == NOT
        test = not_(condition) if negated else condition
        if isinstance(test, int) or not (test.op == GE or (test.op == EQ and negated)):
            raise _Unknowable
        gap = -1 - test.args[0] if test.op == GE and negated else test.args[0]
        low_bits = gap + 1
        if test.op == GE and isinstance(low_bits, Term) and low_bits.op == MOD and low_bits.high < _WIDE:
            step, first = self._slope(entry, low_bits.args[0]), self._at(entry, low_bits, True)
            if not isinstance(step, int) or step == 0:
                raise _Unknowable
            return (first if step < 0 else -first) % (low_bits.high + 1) // abs(step)  # until a pointer is aligned
        slope, first = self._slope(entry, gap), self._at(entry, gap, True)
        if not isinstance(slope, int) or slope == 0:
            raise _Unknowable
        if test.op == GE and slope > 0:  # a negative count goes up until it wraps round to zero
            return ite(ge(first, 0), ((linear(gap)[1] - first) % WORD + slope - 1) // slope, 0)
        if test.op == GE:
            return maximum(first // -slope + 1, 0)
        return ((first if slope < 0 else -first) % WORD + abs(slope) - 1) // abs(slope)


def _affine(start: Value, step: Value, number: Value) -> Value:
    return (start + step * number) % WORD


def _anything() -> Value:
    return var("either", 0, WORD - 1)


def _unwrapped(value: Value) -> Value:
    """A value, as if no sum in it wrapped round."""
    parts, constant = linear(value)
    inner = {p: _unwrapped(p.args[0]) for p in parts if p.op == MOD and p.high >= _WIDE and type(p.args[1]) is int}
    return weighted([(inner.get(part, part), factor) for part, factor in parts.items()], constant)
