"""Compiles a stand-in to steps: the spec is run once on unknowns, and its terms become formulas over the machine.

The steps check what the caller owes, store to each output in a loop, and set the registers last. So the arguments stay
in their registers throughout, and the accumulators, which any routine may clobber, serve as temporaries.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import combinations
from typing import Any

from verif.asm.program import Formula, Instruction, Node, Reg
from verif.errors import InputError, Location
from verif.models.formulas import float_functions
from verif.models.registers import ACCUMULATORS, LR, NAMES, SP, TAS
from verif.models.stand_ins import FLOAT_MODE, GOTO, REQUIRE, RETURN, SET, STEP_BYTES, STORE, UNLESS, USE_STACK, Steps
from verif.models.target import Target
from verif.solve import Solver
from verif.spec import Half, Scalar, View, unspecified
from verif.spec.fields import NumberField, VectorField
from verif.spec.registry import Routine
from verif.spec.running import Claim
from verif.spec.scenario import Scenario
from verif.spec.values import operand
from verif.terms import (
    Facts,
    Function,
    Term,
    Value,
    and_,
    concat,
    eq,
    evaluator,
    ge,
    le,
    lt,
    minimum,
    not_,
    or_,
    span,
    substitute,
    subterms,
    within,
)  # fmt: skip
from verif.terms.core import APP, SUM

_WORD = 1 << 32
_INDEX, _LENGTH, *_SAVED = ACCUMULATORS
_FEW = 4  # elements of an output, which are stored without a loop

Cells = Collection[Value] | None  # of outputs, which are sure to be still as they were; None if all are
Leaf = Callable[["_Encoder", Term], int]  # makes the node for an application of an unknown


def compiled(routine: Routine, target: Target) -> Steps:
    return _Compiler(routine, target).steps()


class _Encoder:
    """Builds one formula."""

    def __init__(self, leaves: dict[Function, Leaf], facts: Facts, own: Cells) -> None:
        self.leaves, self.facts, self.own = leaves, facts, own
        self.nodes: list[Node] = []
        self._places: dict[Value, int] = {}

    def add(self, op: str, args: Collection[Value] = (), *numbers: int, name: str = "") -> int:
        self.nodes.append(Node(op, tuple([self.place(each) for each in args]), numbers, name))
        return len(self.nodes) - 1

    def place(self, value: Value) -> int:
        if value not in self._places:
            self._places[value] = self._node(value)
        return self._places[value]

    def _node(self, value: Value) -> int:
        if isinstance(value, int):
            return self.add(SUM, (), value)
        if value.op == SUM:
            return self.add(SUM, value.args, value.constant, *value.factors)
        if value.op != APP:
            return self.add(value.op, value.args)
        if value.function in self.leaves:
            return self.leaves[value.function](self, value)
        if float_functions().get((value.function.name, len(value.args))) is not value.function:
            raise InputError(f"a stand-in cannot use `{value.function.name}`")
        return self.add("float", value.args, name=value.function.name)


class _Compiler:
    def __init__(self, routine: Routine, target: Target) -> None:
        self._routine, self._spec, self._target = routine, routine.spec, target
        self._scenario = Scenario(routine.spec, {}, target)
        self._views: dict[str, View] = {name: self._scenario.arguments[name] for name in self._scenario.storages}
        self._buffers = [storage.buffer for storage in self._scenario.storages.values()]
        self._leaves: dict[Function, Leaf] = {}
        self._steps: list[Instruction] = []
        self._facts = Facts()
        self._saved: list[Value] = []  # cells of outputs that are needed after a store may have changed them
        self._index = self._register(_INDEX)

    def steps(self) -> Steps:
        with self._scenario.running():
            results = self._run()
            self._check_indexings()
            start = self._reserve()
            self._check_arguments()
            self._check_memory()
            self._check_contract()
            saving = self._reserve()
            for storage in self._scenario.outputs:
                self._store(storage.buffer.name)
            self._check_overlaps()
            self._return(results)
            kept = dict(zip(_SAVED, self._saved, strict=False))
            self._steps[saving] = self._setting("keep what the outputs hold", kept, None)
        formulas = [each for step in self._steps for each in step.operands if isinstance(each, Formula)]
        if any(node.op == "float" for formula in formulas for node in formula.nodes):
            self._steps[start] = self._step(FLOAT_MODE, "check the floating-point mode")
        return self._steps

    # The spec

    def _run(self) -> list[Value]:
        """Returns the bits of each result."""
        scenario, wanted = self._scenario, len(self._routine.results)
        scalars = {name: view[0] for name, view in self._views.items() if scenario.is_scalar_input(name)}
        returned = self._spec.body(**scenario.arguments | scalars)
        results = list(returned) if type(returned) is tuple else [] if returned is None else [returned]
        if scenario.loops:
            raise InputError("a spec cannot leave a loop early: put the rest of its body in `with when(...)`")
        if len(results) != wanted:
            raise InputError(f"the stand-in returns {len(results)} values for {wanted} results")
        for claim in scenario.ensures:  # if no result could meet it, nothing after the call would be checked
            raise InputError("a stand-in cannot ensure(): give each result a value, or `unspecified`", claim.location)
        for storage in scenario.outputs:
            name = storage.buffer.name
            if not storage.assigned:
                raise InputError(f"the stand-in says nothing about `{name}`: assign to it, if only `unspecified`")
            if any(len(each.options) > 1 for each in storage.assigned):
                raise InputError(f"a stand-in cannot use any_of(): give `{name}` one value, or `unspecified`")
            final = scenario.unknowns[f"{name} afterwards"]
            for claim in (*scenario.contract, *scenario.universals):
                if any(term.function is final for term in _applications(claim.condition)):
                    raise InputError(f"a precondition cannot depend on what is left in `{name}`", claim.location)
        return [self._bits(each) for each in results]

    def _bits(self, result: Any) -> Value:
        if result is unspecified:
            return self._junk()
        found = operand(result) if isinstance(result, int) else result
        if not isinstance(found, Scalar) or (found.type is not None and found.type.size > 4):
            raise InputError("each result of a stand-in must be one number of up to 32 bits, or `unspecified`")
        value = found.value
        return concat([value, self._junk() % (1 << 16)], 16) if found.type == Half else value % _WORD

    def _check_indexings(self) -> None:
        scenario = self._scenario
        if (outside := not_(and_(*[claim.condition for claim in scenario.indexings]))) == 0:
            return
        model = Solver().model([*[claim.condition for claim in scenario.contract], outside])
        if model is not None:
            claims = scenario.indexings
            claim = next((each for each in claims if not evaluator(model)(each.condition)), claims[0])
            raise InputError(claim.message, claim.location)

    # Unknowns, and where the machine has them

    def _unknown(self, leaf: Leaf, name: str, high: int = _WORD - 1) -> Function:
        function = Function(name, 0, high)
        self._leaves[function] = leaf
        return function

    def _register(self, slot: int) -> Value:
        return self._unknown(lambda encoder, _: encoder.add("register", (), slot), NAMES[slot])()

    def _junk(self) -> Value:
        return self._unknown(_junk, "junk")()

    def _stands_for(self, name: str, value: Value) -> None:
        self._leaves[self._scenario.unknowns[name]] = lambda encoder, _: encoder.place(value)

    def _cell(self, name: str) -> Leaf:
        buffer = self._scenario.storages[name].buffer

        def load(encoder: _Encoder, cell: Term) -> int:
            if buffer.writable and encoder.own is not None and cell not in encoder.own:
                return encoder.add("register", (), self._kept(name, cell))
            [index] = cell.args
            exists = encoder.facts.simplify(within(index, 0, buffer.length(0)))
            place = encoder.add("load", (buffer.base(0) + buffer.unit * index, exists), buffer.unit)
            if cell.high > 1:
                return place
            encoder.nodes.append(Node("bool", (place,)))
            return place + 1

        return load

    def _kept(self, name: str, cell: Term) -> int:
        """The temporary that gets this cell of an output before anything is stored."""
        if any(term is self._index for term in _applications(cell)):
            raise InputError(f"in a stand-in, only the same element of `{name}` may depend on each that it held")
        if cell not in self._saved:
            self._saved.append(cell)
        if len(self._saved) > len(_SAVED):
            raise InputError(f"a stand-in may move at most {len(_SAVED)} elements of its outputs elsewhere")
        return _SAVED[self._saved.index(cell)]

    # Steps

    def _formula(self, value: Value, own: Cells = None, given: Value = 1) -> Formula:
        facts = self._facts.given(given)
        encoder = _Encoder(self._leaves, facts, own and [facts.simplify(cell) for cell in own])
        if (place := encoder.place(facts.simplify(value))) != len(encoder.nodes) - 1:
            encoder.nodes.append(Node(SUM, (place,), (0, 1)))
        return Formula(tuple(encoder.nodes))

    def _step(self, mnemonic: str, text: str, *operands: Any, at: Location | None = None) -> Instruction:
        return Instruction(mnemonic, operands, at or self._spec.location, f"{self._spec.name}: {text}")

    def _add(self, mnemonic: str, text: str, *operands: Any, at: Location | None = None) -> None:
        self._steps.append(self._step(mnemonic, text, *operands, at=at))

    def _reserve(self) -> int:
        """The place of a step that does nothing, until it is replaced."""
        self._add(SET, "start")
        return len(self._steps) - 1

    def _setting(self, text: str, values: dict[int, Value], own: Cells = ()) -> Instruction:
        return self._step(SET, text, *[x for slot, value in values.items() for x in (slot, self._formula(value, own))])

    def _require(
        self, condition: Value, what: str, at: Location | None = None, own: Cells = None, given: Value = 1
    ) -> None:
        if condition != 1:
            formula, message = self._formula(condition, own, given), f"in a call of {self._spec.symbol}, {what}"
            self._add(REQUIRE, "check the call", formula, message, at=at)

    def _if(self, condition: Value, body: Callable[[], None], step: int, repeats: bool = False) -> None:
        """If, or while, a condition holds: the body, and then a step of the index."""
        start = self._reserve()
        body()
        self._steps.append(self._setting("next element", {_INDEX: self._index + step}))
        if repeats:
            self._add(GOTO, "again", STEP_BYTES * start)
        self._steps[start] = self._step(UNLESS, "more?", self._formula(condition), STEP_BYTES * len(self._steps))

    def _start_loop(self, count: Value, own: Cells) -> Value:
        self._steps.append(self._setting("first element", {_INDEX: 0, _LENGTH: count}, own))
        return self._register(_LENGTH)

    # What the caller owes

    def _check_arguments(self) -> None:
        """Terms were simplified within the ranges of their unknowns, so each range is checked before it is used."""
        scenario, target = self._scenario, self._target
        derived = []
        for name, field in self._spec.parameters.items():
            held = self._register(self._routine.arguments[name])
            if isinstance(field, VectorField):
                self._stands_for(f"{name} address", held // field.align)
                self._leaves[scenario.unknowns[name]] = self._cell(name)
                self._leaves[scenario.unknowns[f"{name} afterwards"]] = _junk
                start = target.interleaved_start if field.interleaved else target.memory_start
                self._require(eq(held % field.align, 0), f"`{name}` must be {field.align}-byte aligned")
                inside = within(held, start, target.memory_end - (field.slack or 0) + 1)
                self._require(inside, f"`{name}` must point into {'interleaved ' * field.interleaved}memory")
                continue
            assert isinstance(field, NumberField)
            width = 1 << 16 if field.type == Half else _WORD
            value = scenario.arguments[name].value
            if field.value is not None:
                derived.append((eq(held % width, value % width), f"`{name}` must be what the stand-in says"))
                continue
            unknown = scenario.unknowns[name]
            pattern = held % (unknown.high + 1)
            self._stands_for(name, pattern)
            fits = eq(held % width, substitute(value, {unknown(): pattern}) % width)
            self._require(fits, f"`{name}` must be " + (f"a {field.type}" if field.type else f"at most {unknown.high}"))
        for condition, what in derived:
            self._require(condition, what)

    def _check_memory(self) -> None:
        if self._routine.stack:
            message = f"in a call of {self._spec.symbol}, $sp must be 8-byte aligned, with stack below it"
            self._add(USE_STACK, "use the stack", message)
        for buffer in self._buffers:
            end = buffer.base(0) + buffer.size(0) + buffer.slack
            self._require(le(end, self._target.memory_end), f"`{buffer.name}` must end within memory")

    def _check_overlaps(self) -> None:
        """This comes after the stores, so that a length that is too great shows as the stray store that it causes."""
        top = self._register(SP)
        free = self._unknown(lambda encoder, _: encoder.add("stack under", [top]), "free stack")()
        for buffer in self._buffers if self._routine.stack else ():
            safe = or_(not_(within(buffer.base(0), top - free, top)), eq(buffer.size(0), 0))
            self._require(safe, f"`{buffer.name}` must not lie in the stack below $sp", own=())
        for a, b in combinations(self._buffers, 2):
            if a.writable or b.writable:
                apart = _apart((a.base(0), a.size(0)), (b.base(0), b.size(0)))
                self._require(apart, f"`{a.name}` and `{b.name}` must not overlap", own=())

    def _check_contract(self) -> None:
        for claim in self._scenario.contract:
            self._require(claim.condition, "a precondition does not hold", claim.location)
        self._facts = Facts().given(and_(*[claim.condition for claim in self._scenario.contract]))
        for claim in self._scenario.universals:
            self._check_throughout(claim)

    def _check_throughout(self, claim: Claim) -> None:
        """Its unknown index picks an element of some vector directly, so that vector's length is far enough."""
        vectors = {self._scenario.unknowns[name]: view for name, view in self._views.items()}
        free = [term for term in _applications(claim.condition) if not term.args and term.function not in self._leaves]
        cell = next(t for t in _applications(claim.condition) if t.function in vectors and t.args == tuple(free))
        count = vectors[cell.function].count
        given = lt(self._index, count)
        condition = or_(ge(self._index, span(free[0])[1] + 1), substitute(claim.condition, {free[0]: self._index}))

        def check() -> None:
            self._require(condition, "a precondition does not hold", claim.location, given=given)

        self._if(lt(self._index, self._start_loop(count, None)), check, 1, repeats=True)

    # What the routine does

    def _store(self, name: str) -> None:
        """Every word of an output is stored to, even if it keeps its value, since the real routine may do that."""
        view, storage = self._views[name], self._scenario.storages[name]
        kind, read, count, address = storage.type, view.reader(), view.count, view.address.value
        content, lanes = self._scenario.unknowns[name], max(4 // kind.size, 1)

        def store(first: Value, elements: int) -> None:
            value = concat([kind.to_bits(read(first + lane)) for lane in range(elements)], 8 * kind.size)
            own = [content(first * storage.cells + cell) for cell in range(elements * storage.cells)]
            what = self._formula(value, own, le(first + elements, count))
            self._add(
                STORE, f"store to {name}", elements * kind.size, self._formula(address + first * kind.size, ()), what
            )

        if isinstance(count, int) and count <= _FEW:
            for element in range(count):
                store(element, 1)
            return
        index = self._index
        length = self._start_loop(count, ())
        left, ragged = length - index, range(1, lanes)
        to_boundary = -(address + index * kind.size) % 4 // kind.size
        for few in ragged if storage.buffer.align < 4 else ():
            self._if(eq(minimum(left, to_boundary), few), partial(store, index, few), few)
        self._if(ge(left, lanes), partial(store, index, lanes), lanes, repeats=True)
        for few in ragged:
            self._if(eq(left, few), partial(store, index, few), few)

    def _return(self, results: list[Value]) -> None:
        routine = self._routine
        left = {slot: self._junk() for slot in (*routine.scratch, TAS, *ACCUMULATORS)}
        self._steps.append(self._setting("results", left | dict(zip(routine.results, results, strict=True))))
        self._add(RETURN, "return", Reg(LR))


def _junk(encoder: _Encoder, term: Term) -> int:
    return encoder.add("junk", (), term.high.bit_length())


def _applications(value: Value) -> Iterator[Term]:
    return (term for term in subterms([value]) if term.op == APP)


def _apart(a: tuple[Value, Value], b: tuple[Value, Value]) -> Value:
    return or_(le(sum(a), b[0]), le(sum(b), a[0]), le(a[1], 0), le(b[1], 0))
