"""Runs one bundle on symbolic values, once for each way that its decisions can go."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import gcd
from typing import NamedTuple

from verif.asm.program import Instruction, OpenImmediate, Operand, Reg
from verif.engine.session import Session
from verif.engine.state import Key, Later, State
from verif.errors import Location, Undecided
from verif.models.instructions import INSTRUCTIONS, may_run
from verif.models.registers import NAMES, READ_ONLY, SINKS, UNDEFINED, ZERO
from verif.terms import Facts, Function, Term, Value, concat, eq, lanes, linear, not_, substitute, within
from verif.terms.core import DIV, EQ, GE, ITE, MOD, NOT

WORD = 1 << 32
_MOST_CASES = 64  # that `enumerate` follows one by one


class Transfer(NamedTuple):
    """Where control goes after a bundle."""

    kind: str  # "next", "jump", "call", "repeat", "exit", "launch" or "sync"
    value: Value = 0  # the target, the count, the status or the workers' entry
    detail: Sequence[Value] = ()  # the length of an rpt's body; the workers' vertex bases


NEXT = Transfer("next")


class Processor:
    """The part of `Machine` that needs no memory. A bundle that decides something is run again for the other answer."""

    state: State
    facts: Facts
    location: Location
    next_address: int

    def __init__(self, session: Session, is_supervisor: bool = False) -> None:
        self.session, self.target, self.is_supervisor = session, session.target, is_supervisor
        self.immediates: Mapping[str, Value] = {}
        self.splits_low_bits = True  # pointless where paths are merged again at once
        self.written: dict[Key, Value | Later] = {}
        self._transfer = NEXT
        self._script: list[tuple[bool, Facts]] = []  # the answers of this run
        self._decided = 0
        self._other_runs: list[list[tuple[bool, Facts]]] = []
        self._unknowns: dict[Key, Value] = {}  # shared by the runs, so that their conditions speak of the same things
        self._drawn = 0

    def step(self, state: State, address: int) -> list[tuple[Transfer, State]]:
        bundle = self.session.program.code[address]
        self.next_address = address + 4 * len(bundle)
        self._other_runs, self._unknowns = [[]], {}
        return list(self._runs(state, bundle))

    def _runs(self, state: State, bundle: tuple[Instruction, ...]) -> Iterator[tuple[Transfer, State]]:
        while self._other_runs:
            self._script, self._decided, self._drawn = self._other_runs.pop(), 0, 0
            self.state, self.facts, self.written, self._transfer = state, state.facts, {}, NEXT
            self.begin()
            try:
                self.location = bundle[0].location
                if not may_run(bundle, self.is_supervisor):
                    raise Undecided("this context cannot run this instruction")
                for instruction in bundle:
                    self.location = instruction.location
                    definition = INSTRUCTIONS.get(instruction.mnemonic)
                    if definition is None or definition.execute is None:
                        raise Undecided(f"`{instruction.mnemonic}` is not modelled")
                    if definition.fact:
                        self.session.facts.add(definition.fact)
                    definition.execute(self, *instruction.operands)
            except Undecided as stuck:
                self.give_up(stuck.message)
                continue
            if not self.facts.impossible:
                yield self._transfer, self.commit()

    def begin(self) -> None:
        """Called before each run of a bundle."""

    def commit(self) -> State:
        return self.state.updated(self.facts, self.written)

    def give_up(self, message: str) -> None:
        self.session.give_up(self.facts, message, self.location)

    # Registers

    def _read(self, slot: int) -> Value:
        if slot in SINKS:
            return self.unknown("undefined-register", 32) if slot in UNDEFINED and slot not in ZERO else 0
        return self.facts.simplify(self.state[slot])

    def __getitem__(self, operand: Operand) -> Value:
        if isinstance(operand, Reg):
            if operand.width == 1:
                return self._read(operand.slot)
            return concat([self._read(operand.slot + word) for word in range(operand.width)], 32)
        if isinstance(operand, OpenImmediate):
            value: Value = operand.value(self.immediates)
            self.require(within(value, operand.low, operand.high + 1), "operand-range", "an immediate is out of range")
            return value
        return operand

    def __setitem__(self, register: Reg, value: Value) -> None:
        words = [value % WORD] if register.width == 1 else lanes(value, 32, register.width)
        for slot, word in enumerate(words, register.slot):
            if slot in READ_ONLY:
                raise Undecided(f"the effect of writing ${NAMES[slot]} is undocumented")
            if slot not in SINKS:
                self.written[slot] = word

    # Decisions

    def decide(self, condition: Value, split: bool = True) -> bool:
        condition = self.facts.simplify(condition)
        for _ in range(2 * (split and self.splits_low_bits)):
            if not isinstance(condition, int) and (below := _bits_below(condition)) is not None:
                self.enumerate(below)  # so that what is known of a size or an address is always its lowest bits
                condition = self.facts.simplify(condition)
        if isinstance(condition, int):
            return bool(condition)
        if self._decided == len(self._script):
            self.session.use(self.facts, condition)
            shares = self.facts.shares(2)
            self._other_runs.append([*self._script, (False, self.facts.choose(not_(condition), shares[1]))])
            self._script.append((True, self.facts.choose(condition, shares[0])))
        return self._follow()

    def holds(self, condition: Value, message: str | None = None) -> bool:
        """Whether the condition is sure to hold here. With a message, it is an obligation too."""
        if self.session.plainly(self.facts, condition):
            return True
        condition = self.facts.simplify(condition)
        if condition == 0 and message is None:
            return False
        if self._decided == len(self._script):
            if message is None:
                proved = self.session.holds(self.facts, condition, patient=False)
            else:
                proved = self.session.require(self.facts, condition, message, self.location)
            self._script.append((proved, self.facts.having_proved(condition) if proved else self.facts))
        return self._follow()

    def _follow(self) -> bool:
        answer, self.facts = self._script[self._decided]
        self._decided += 1
        return answer

    def require(self, condition: Value, kind: str, message: str, fact: str | None = None) -> None:
        self.session.use(self.facts, condition)
        self.holds(condition, message)

    def enumerate(self, value: Value) -> Value:
        """Follow each value of something that has few, such as a shift made from the low bits of an address."""
        value = self.facts.simplify(value)
        low, high = self.facts.span(value)
        if isinstance(value, int) or high - low > _MOST_CASES:
            return value
        for part in linear(value)[0]:
            if part.op == ITE:
                return self.enumerate(substitute(value, {part: part.args[1 if self.decide(part.args[0]) else 2]}))
        step = gcd(*linear(value)[0].values())
        for guess in range(low, high, step):
            if self.decide(eq(value, guess), split=False):
                return guess
        return high

    def fresh(self, name: str, width: int) -> Value:
        key = (self._drawn, name, width)
        self._drawn += 1
        if key not in self._unknowns:
            self._unknowns[key] = self.session.fresh(name, 0, (1 << width) - 1)
        return self._unknowns[key]

    def unknown(self, fact: str, bits: int, guesses: Mapping[str, Value] | None = None) -> Value:
        return self.fresh(fact, bits)

    def apply(self, function: Function, *arguments: Value) -> Value:
        return function(*arguments)

    def stack_under(self, address: Value) -> int:
        return 0

    # Control

    def jump(self, address: Value, call: bool = False) -> None:
        self._transfer = Transfer("call" if call else "jump", self.one_of(address))

    def one_of(self, address: Value) -> Value:
        """Follow each code address that a merged value may be."""
        return address

    def repeat(self, count: Value, bundles: int) -> None:
        self.session.use(self.facts, count)
        self._transfer = Transfer("repeat", count, (bundles,))

    def exit(self, status: Value) -> None:
        self._transfer = Transfer("exit", status)

    def launch(self, entry: Value, vertex_bases: Sequence[Value]) -> None:
        self._transfer = Transfer("launch", self.one_of(entry), vertex_bases)

    def sync(self) -> None:
        self._transfer = Transfer("sync")


def _bits_below(condition: Term) -> Value | None:
    """If a condition tests low bits of a number: the lower ones that it leaves out, or else the lowest two."""
    test = condition.args[0] if condition.op == NOT else condition
    for part in linear(test.args[0])[0] if test.op in (GE, EQ) else ():
        if part.op == MOD and isinstance(part.args[1], int):
            for inner in linear(part.args[0])[0]:
                if inner.op == DIV and isinstance(inner.args[1], int) and 16 % (inner.args[1] * part.args[1]) == 0:
                    below: Value = inner.args[0] % inner.args[1]
                    return below
            if part.args[1] == 4:
                return part
    return None
