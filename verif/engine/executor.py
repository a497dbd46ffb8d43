"""Follows every path of one context from an entry to its ends."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from verif.engine.copies import joined
from verif.engine.flow import DEEPEST_CALL, Graph, Loop, Node
from verif.engine.memory import Context
from verif.engine.processor import Transfer
from verif.engine.session import NoSummary, Suspicion
from verif.engine.sketch import Sketch
from verif.engine.state import Key, State, merge
from verif.engine.summary import Exits, Pass, summarise
from verif.errors import Location
from verif.terms import Term, Value, eq, ge, gt, not_
from verif.terms.core import ITE

END = "end"
MOST_PASSES = 300  # of an unrolled loop that could have ended earlier
_MOST_SURE_PASSES = 70_000  # of any unrolled loop
_MOST_WRITES = 8192
_SUSPICIOUS_PASSES = 20
_RAGGED_PASSES = 8  # a loop this short may be for the ragged end of a buffer, where low bits settle every branch
_FEW_PATHS = 12
_MOST_PATHS = 200  # at one instruction, before they are merged
_MOST_DETOURS = 500


class Detour(NamedTuple):
    """A jump that the graph did not foresee."""

    node: Node


class Code:
    """What has been learnt about a program, which all contexts share."""

    def __init__(self) -> None:
        self.graphs: dict[Node, Graph] = {}
        self.sketches: dict[Hashable, Sketch | None] = {}
        self.unsummarised: set[Hashable] = set()


class Executor:
    """Paths stay apart, since constants on each are what keeps terms small, until a loop or the end joins them."""

    def __init__(
        self,
        context: Context,
        code: Code,
        finish: Value | None = None,
        supervise: Callable[[Transfer, State, Location], State | None] | None = None,
    ) -> None:
        self.context, self.session, self.code = context, context.session, code
        self.program = context.session.program
        self._finish = finish  # the address that ends a fragment, or that a supervisor returns to
        self._supervise = supervise

    def run(self, first: State, address: int) -> list[State]:
        """The states in which the context ends."""
        ends: list[State] = []
        starts = [(Node(address), [first])]
        for _ in range(_MOST_DETOURS):
            if not starts:
                break
            node, states = starts.pop()
            if node.address == self._finish:  # an empty fragment
                ends += states
                continue
            if node not in self.code.graphs:
                self.code.graphs[node] = Graph(self.program, node)
            pending: Exits = {node: states}
            self._run(self.code.graphs[node], self.code.graphs[node].order, pending)
            ends += pending.pop(END, ())
            starts += [(key.node, states) for key, states in pending.items() if isinstance(key, Detour)]
        for node, states in starts:
            for state in states:
                self.session.give_up(state.facts, "too many indirect jumps", self._location(node.address))
        return joined(self.session, ends, len(first.writes))

    def _location(self, address: int) -> Location | None:
        return self.program.code[address][0].location if address in self.program.code else None

    def _run(self, graph: Graph, items: Iterable[Node | Loop], pending: Exits) -> None:
        for item in items:
            if isinstance(item, Loop):
                self._run(graph, item.body[1:], pending)  # paths that enter in the middle
                for state in pending.pop(item.head, ()):
                    _join(pending, self._loop(graph, item, state))
                continue
            states = pending.pop(item, None)
            if states:
                for state in self._merged(states) if len(states) > _MOST_PATHS else states:
                    self._step(graph, item, state, pending)

    def _step(self, graph: Graph, node: Node, state: State, pending: Exits) -> None:
        self.session.executed.add(node.address)
        self.session.oracle.stepped()
        outcomes = self.context.step(state, node.address)
        after, location = self.context.next_address, self.program.code[node.address][0].location
        for transfer, state in outcomes:
            states, address, returns = [state], after, node.returns
            if transfer.kind == "exit":
                if self._finish is not None:
                    self.session.give_up(state.facts, "the code exits instead of going on", location)
                else:
                    pending.setdefault(END, []).append(state)
                continue
            if transfer.kind == "repeat":
                bundles = transfer.detail[0]
                assert isinstance(bundles, int)
                states, address = self._repeat(state, after, bundles, transfer.value, location), after + 8 * bundles
            elif transfer.kind in ("launch", "sync"):
                assert self._supervise is not None
                states = [found] if (found := self._supervise(transfer, state, location)) else []
            elif transfer.kind != "next":
                if not isinstance(transfer.value, int):
                    self._return(state, transfer.value, location, pending)
                    continue
                address = transfer.value
                returns = (*returns, after)[-DEEPEST_CALL:] if transfer.kind == "call" else node.to(address).returns
            self._arrive(graph, node, Node(address, returns), states, pending)

    def _return(self, state: State, address: Value, location: Location, pending: Exits) -> None:
        if self._finish is not None and self.session.holds(state.facts, eq(address, self._finish)):
            pending.setdefault(END, []).append(state)
        else:
            self.session.give_up(state.facts, "cannot tell where this jumps to", location)

    def _arrive(self, graph: Graph, source: Node, node: Node, states: list[State], pending: Exits) -> None:
        if node.address == self._finish:
            pending.setdefault(END, []).extend(states)
        elif node.address in self.program.code:
            pending.setdefault(node if node in graph.successors[source] else Detour(node), []).extend(states)
        else:
            name = self.program.undefined.get(node.address)
            message = f"`{name}` is not defined in the linked sources" if name else "control may run out of the code"
            for state in states:
                self.session.give_up(state.facts, message, self._location(source.address))

    def _merged(self, states: Sequence[State], by_alignment: bool = False, every: Sequence[State] = ()) -> list[State]:
        """As few states as possible, without merging different code pointers, or `by_alignment` different low bits."""
        if len(states) < 2:
            return list(states)
        groups: dict[Hashable, list[tuple[dict[Key, int], list[State]]]] = {}
        code = self.program.code
        for state in states:
            own: dict[Key, int] = {
                k: v for k, v in state.cells.items() if type(k) is int and type(v) is int and v in code
            }
            alike = groups.setdefault(by_alignment and state.facts.alignments(), [])
            group = next((each for each in alike if all(each[0].get(k, v) == v for k, v in own.items())), None)
            if group is None:
                alike.append(group := ({}, []))
            group[0].update(own)
            group[1].append(state)
        return [merge(group, every=every) for alike in groups.values() for _, group in alike]

    # Loops

    def _loop(self, graph: Graph, loop: Loop, state: State) -> Exits:
        def one_pass(start: State) -> tuple[list[State], Exits]:
            pending: Exits = {loop.head: [start]}
            self._run(graph, loop.body, pending)
            return pending.pop(loop.head, []), pending

        sketch = self._sketch(loop, partial(Sketch.of_loop, self.context, graph, loop))
        later = self._sketch((loop, "later"), sketch.after_first_pass) if sketch else None
        states, exits = one_pass(state) if later else ([state], {})
        sketch = later or sketch
        for entry, last in [case for start in states for case in _last_passes(sketch, start)]:
            if sketch and last is not None and (found := self._summary(loop, sketch, entry, last + 1, True, one_pass)):
                _join(exits, found)
                continue
            location, nested = self._location(loop.head.address), graph.has_inner_loop(loop)
            for rest in self._after_full_chunks(loop, entry, one_pass):
                _join(exits, self._unroll(rest, lambda start, _: one_pass(start), location, nested))
        return exits

    def _after_full_chunks(self, loop: Loop, state: State, one_pass: Pass) -> list[State]:
        """Summarise the passes that each take a whole chunk. The last few, which differ, are left to unroll."""
        if (sketch := self.code.sketches.get(loop)) is None:
            return [state]
        for spare in (1, 2):
            full = self._sketch((loop, spare), partial(sketch.in_full_chunks, spare))
            (entry, total), *others = _last_passes(full, state)
            if full is None or total is None or not self.session.holds(entry.facts, ge(total, 0)):
                continue
            if done := self._summary((loop, spare), full, entry, total, False, one_pass):
                return done[None] + [other for other, _ in others]
        return [state]

    def _repeat(self, state: State, address: int, bundles: int, count: Value, location: Location) -> list[State]:
        def one_pass(start: State) -> tuple[list[State], Exits]:
            states = [start]
            for bundle in range(address, address + 8 * bundles, 8):
                self.session.executed.add(bundle)
                states = [after for before in states for _, after in self.context.step(before, bundle)]
            return states, {}

        def tested_pass(start: State, number: int) -> tuple[list[State], Exits]:
            more = start.facts.simplify(gt(count, number))
            if isinstance(more, int):
                return one_pass(start) if more else ([], {None: [start]})
            done, going = _split(start, not_(more))
            return one_pass(going)[0] if self.session.possible(going.facts) else [], {None: [done]}

        count = state.facts.simplify(count)
        sketch = self._sketch(address, partial(Sketch.of_repeat, self.context, address, bundles))
        exits = sketch and self._summary(address, sketch, state, count, False, one_pass)
        return (exits or self._unroll(state, tested_pass, location)).get(None, [])

    def _sketch(self, loop: Hashable, make: Callable[[], Sketch | None]) -> Sketch | None:
        if self.session.summaries == "none" or (loop, len(self.session.counters)) in self.code.unsummarised:
            return None
        if loop not in self.code.sketches:
            self.code.sketches[loop] = make()
        return self.code.sketches[loop]

    def _summary(
        self, loop: Hashable, sketch: Sketch, state: State, total: Value, leaves: bool, one_pass: Pass
    ) -> Exits | None:
        most = state.facts.span(total)[1]
        if most < 2 or sketch.end is None or (leaves and not self.session.holds(state.facts, gt(total, 0))):
            return None
        try:
            return summarise(self.session, state, sketch.guesses(state), total, leaves, one_pass)
        except NoSummary as failure:
            if not self.session.possible(state.facts):
                return None
            self.code.unsummarised.add((loop, len(self.session.counters)))
            if failure.args and most > MOST_PASSES and not self.session.counters:
                suspicion: Suspicion = failure.args[0]
                self.session.report(suspicion._replace(hint=True))  # unrolling may never get that far
            return None

    def _unroll(
        self,
        state: State,
        one_pass: Callable[[State, int], tuple[list[State], Exits]],
        location: Location | None,
        nested: bool = False,
    ) -> Exits:
        exits: Exits = {}
        ragged = 0 if nested else _RAGGED_PASSES
        searches = False  # whether it stores nothing and has few ways through, whose results are then plain numbers
        states, number, open_passes, first = [state], 0, 0, len(state.writes)
        while states:
            most_open, most = (8, 64) if self.session.counters else (MOST_PASSES, _MOST_SURE_PASSES)
            if open_passes == most_open or number == most or len(states[0].writes) > first + _MOST_WRITES:
                message = f"this loop has no summary, and may run more than the {number} passes that were unrolled"
                for state in states:
                    self.session.give_up(state.facts, message, location)
                break
            if number == _SUSPICIOUS_PASSES and not self.session.counters:  # it may never end, or run off its buffer
                self.session.report(Suspicion(states[0].facts.conditions, "", location, hint=True))
            before = states
            again: list[State] = []
            for state in before:
                splits, self.context.splits_low_bits = (
                    self.context.splits_low_bits,
                    self.context.splits_low_bits and number < 2,
                )
                try:
                    going, leaving = one_pass(state, number)
                finally:
                    self.context.splits_low_bits = splits
                rewritten = iter(joined(self.session, [*going, *chain(*leaving.values())], len(state.writes)))
                again += islice(rewritten, len(going))
                _join(exits, {target: list(islice(rewritten, len(each))) for target, each in leaving.items()})
            every = [*again, *chain(*exits.values())]
            searches = number < ragged and len(every) <= _FEW_PATHS and all(len(s.writes) == first for s in every)
            states = again if searches else self._merged(again, number < ragged, every)
            forked = [state for state in states if all(state.facts is not old.facts for old in before)]
            patient = nested and number > 0  # since each further pass is costly
            states = [state for state in states if state not in forked or self.session.possible(state.facts, patient)]
            number, open_passes = number + 1, open_passes + bool(forked)
        every = list(chain(*exits.values()))
        return (
            exits
            if number == 1 or searches
            else {k: self._merged(s, number <= ragged, every) for k, s in exits.items()}
        )


def _last_passes(sketch: Sketch | None, state: State) -> list[tuple[State, Value | None]]:
    """The pass that a loop ends in. Where that is `max(x, 0)`, as two paths, which have far simpler terms."""
    last = sketch.last_pass(state) if sketch else None
    if isinstance(last, Term) and last.op == ITE and 0 in last.args:
        some = not_(last.args[0]) if last.args[1] == 0 else last.args[0]
        return [(side, side.facts.simplify(last)) for side in _split(state, some)]
    return [(state, last)]


def _split(state: State, condition: Value) -> list[State]:
    """The state where a condition holds, and where it does not."""
    sides = zip((condition, not_(condition)), state.facts.shares(2), strict=True)
    return [state.updated(state.facts.choose(side, share)) for side, share in sides]


def _join(pending: Exits, more: Exits) -> None:
    for target, states in more.items():
        pending.setdefault(target, []).extend(states)
