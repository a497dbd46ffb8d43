"""What a `Formula` means on a machine. Formulas are plain data, so a saved counterexample can hold them."""

import math
from collections.abc import Callable
from functools import cache, partial

from verif.asm.program import Formula, Node, Reg
from verif.errors import InputError
from verif.models import floats
from verif.models.machine import Machine
from verif.models.registers import SLOTS
from verif.terms import Function, Value, and_, bitwise, core, divide, eq, ge, ite, le, modulo, not_, or_, weighted

CLOBBERED = "clobbered"  # the undocumented fact that all junk goes by
PRECONDITION = "precondition"  # the kind of fault of a call that a stand-in does not allow
_JUNK = 0xDEADBEEF
_MOST_BITS = 1024

# The operators of terms, but for sums, each with its number of arguments if that is fixed.
_OPERATORS: dict[str, tuple[Callable[..., Value], int | None]] = {
    core.MUL: (lambda *factors: math.prod(factors), None),
    core.DIV: (divide, 2),
    core.MOD: (modulo, 2),
    core.ITE: (ite, 3),
    core.GE: (lambda x: ge(x, 0), 1),
    core.EQ: (lambda x: eq(x, 0), 1),
    core.NOT: (not_, 1),
    core.AND: (and_, None),
    core.OR: (or_, None),
    **{op: (partial(bitwise.combine, op), 2) for op in (core.BIT_AND, core.BIT_OR, core.BIT_XOR)},
}


def junk(m: Machine, bits: int = 32) -> Value:
    return m.unknown(CLOBBERED, bits, {"junk": _JUNK})


def evaluate(m: Machine, formula: Formula) -> Value:
    values: list[Value] = []
    for node in formula.nodes:
        value = _value(m, node, [values[place] for place in node.args])
        if isinstance(value, int) and value.bit_length() > _MOST_BITS:
            raise InputError(f"a stand-in computes a number of over {_MOST_BITS} bits")
        values.append(value)
    return values[-1]


def _value(m: Machine, node: Node, args: list[Value]) -> Value:
    match node.op:
        case core.SUM:
            return weighted(zip(args, node.numbers[1:], strict=True), node.numbers[0])
        case "register":
            return m[Reg(node.numbers[0])]
        case "junk":
            return junk(m, node.numbers[0])
        case "load":  # a spec also mentions elements that do not exist, on the side of a choice that it does not take
            address, exists = args
            return m.load(address % (1 << 32), node.numbers[0]) if m.decide(exists) else 0
        case "bool":
            m.require(le(args[0], 1), PRECONDITION, "a routine is given a bool that is neither 0 nor 1")
            return args[0] % 2
        case "stack under":
            return m.stack_under(args[0])
        case "float":
            try:
                return m.apply(float_functions()[node.name, len(args)], *args)
            except OverflowError:
                raise InputError(f"a stand-in gives {node.name} an operand that is too wide") from None
    return _OPERATORS[node.op][0](*args)


def is_well_formed(formula: Formula) -> bool:
    return bool(formula.nodes) and all(
        all(0 <= earlier < place for earlier in node.args) and _has_its_shape(node)
        for place, node in enumerate(formula.nodes)
    )


def _has_its_shape(node: Node) -> bool:
    count = len(node.args)
    match node.op, count, node.numbers:
        case core.SUM, _, numbers:
            return len(numbers) == count + 1
        case "register", 0, (slot,):
            return slot in range(SLOTS)
        case "junk", 0, (bits,):
            return bits in range(33)
        case "load", 2, (size,):
            return size in (1, 2, 4)
        case "bool" | "stack under", 1, ():
            return True
        case "float", _, ():
            return (node.name, count) in float_functions()
    return node.op in _OPERATORS and _OPERATORS[node.op][1] in (None, count)


@cache
def float_functions() -> dict[tuple[str, int], Function]:
    """The functions that the operations of `floats` apply, by name and number of operands."""
    found: dict[tuple[str, int], Function] = {}

    def note(function: Function, *operands: Value) -> Value:
        found[function.name, len(operands)] = function
        return 0

    f = floats
    unary = (f.sqrt, f.reciprocal, f.reciprocal_sqrt, f.exp, f.exp2, f.ln, f.log2, f.tanh, f.sigmoid, f.classify)
    binary = (f.add, f.sub, f.mul, f.div, f.minimum, f.maximum, f.equal)
    for form in (f.F16, f.F32):
        found.update({(function.name, 2): function for function in f.comparisons(form)})
        for count, operations in enumerate((unary, binary, (f.clamp,)), 1):
            for operation in operations:
                operation(note, form, *[0] * count)
    mixed = ((f.to_half, f.to_float), (f.accumulate, f.accumulate_square, f.pair_sum), (f.axpy, f.mac), (f.mix,))
    for count, conversions in enumerate((*mixed, (f.cmac,)), 1):
        for conversion in conversions:
            conversion(note, *[0] * count)
    for rounding in range(len(f.ROUNDINGS)):
        f.to_integral(note, 0, rounding)
    for is_signed in (False, True):
        f.from_integer(note, 0, is_signed)
        f.to_integer(note, 0, is_signed)
    return found
