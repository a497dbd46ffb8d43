"""Random straight-line programs shaped like machine code, run on terms and on plain integers side by side."""

import operator
from itertools import product
from random import Random
from typing import NamedTuple

from verif import terms as t


def _clamp(n):
    return min(max(n, 0), 64)


def _signed(x, width):
    x &= (1 << width) - 1
    return x - (1 << width) if x >> (width - 1) else x


def _both(function):
    return function, function


# name: (on terms, on integers)
BINARY = {
    "+": _both(operator.add),
    "-": _both(operator.sub),
    "*": _both(operator.mul),
    "&": _both(operator.and_),
    "|": _both(operator.or_),
    "^": _both(operator.xor),
    "//": (t.divide, lambda x, d: x // d if d else 0),
    "%": (t.modulo, lambda x, m: x % m if m else x),
    "min": (t.minimum, min),
    "max": (t.maximum, max),
}
TESTS = {
    "==": (t.eq, operator.eq),
    "!=": (t.ne, operator.ne),
    "<": (t.lt, operator.lt),
    "<=": (t.le, operator.le),
    ">": (t.gt, operator.gt),
    ">=": (t.ge, operator.ge),
}
LOGIC = {
    "and": (t.and_, lambda x, y: bool(x and y)),
    "or": (t.or_, lambda x, y: bool(x or y)),
    "implies": (t.implies, lambda x, y: bool(not x or y)),
}
OPERATORS = {
    **BINARY,
    **TESTS,
    **LOGIC,
    "<<": (operator.lshift, lambda x, n: x << _clamp(n)),
    ">>": (operator.rshift, lambda x, n: x >> _clamp(n)),
    "~": _both(operator.invert),
    "not": (t.not_, operator.not_),
    "ite": (t.ite, lambda c, x, y: x if c else y),
    "signed": (t.signed, _signed),
    "bits": (t.bits, lambda x, low, count: x >> low & (1 << count) - 1),
    "concat": (lambda x, y, w: t.concat([x, y], w), lambda x, y, w: x & (1 << w) - 1 | (y & (1 << w) - 1) << w),
}


class Node(NamedTuple):
    value: t.Value
    samples: list[int]  # what plain Python gives at each point
    text: str


class Program:
    """With `small`, the points are all the values that the variables can have."""

    def __init__(self, seed, steps, small):
        t.forget()
        self.random, self.small = Random(seed), small
        self.widths = [1, 2, 3, 4, 6] if small else [1, 2, 3, 8, 8, 16, 16, 20, 32, 32, 64]
        self.ranges = [self._range() for _ in range(self.random.randint(1, 3))]
        if small:
            self.points = list(product(*[range(low, high + 1) for low, high in self.ranges]))
        else:
            self.points = [tuple(self._within(*ends) for ends in self.ranges) for _ in range(16)]
        self.variables = [t.var("v", *ends) for ends in self.ranges]
        self.nodes = [
            Node(v, [point[i] for point in self.points], f"v{i}{list(self.ranges[i])}")
            for i, v in enumerate(self.variables)
        ]
        self.conditions = []
        for _ in range(steps):
            self.random.choice(self._SHAPES)(self)

    def model(self, index):
        return {v.function: {(): n} for v, n in zip(self.variables, self.points[index], strict=True)}

    def _range(self):
        if self.small:
            low = self.random.choice([0, 0, 0, 1, -1, -4, -9, 5, 13])
            return low, low + self.random.randint(1, 15 // self.random.choice([1, 2, 3]))
        size = self.random.choice([1 << self._width(), self.random.randint(2, 100_000)])
        low = self.random.choice([0, 0, 0, 0, 1, -size // 2, -size, 0x4C000])
        return low, low + size - 1

    def _within(self, low, high):
        near = self.random.choice([low, high, 0, 1 << self._width()]) + self.random.randint(-2, 2)
        return min(max(self.random.choice([near, self.random.randint(low, high)]), low), high)

    def _width(self):
        return self.random.choice(self.widths)

    def _constant(self):
        power = 1 << self._width()
        return self.random.choice(
            [self.random.randint(-4, 12), power, power - 1, -power, self.random.randrange(power), 3 * power]
        )

    def _node(self):
        return self.random.choice(self.nodes[-3:] if self.random.random() < 0.5 else self.nodes)

    def _operand(self):
        return self._constant() if self.random.random() < 0.4 else self._node()

    def apply(self, name, *operands):
        args = [x if isinstance(x, Node) else Node(x, [x] * len(self.points), str(x)) for x in operands]
        symbolic, plain = OPERATORS[name]
        node = Node(
            symbolic(*[arg.value for arg in args]),
            [int(plain(*values)) for values in zip(*[arg.samples for arg in args], strict=True)],
            f"{name}({', '.join(arg.text for arg in args)})"[:600],
        )
        low, high = t.span(node.value)
        if low < high and max(-low, high).bit_length() <= (20 if self.small else 140):
            self.nodes.append(node)
        return node

    def _binary(self):
        return self.apply(self.random.choice(list(BINARY)), *self.random.sample([self._node(), self._operand()], 2))

    def _affine(self):
        scaled = self.apply("*", self._node(), self._constant())
        return self.apply(self.random.choice("+-"), scaled, self._operand())

    def _wrapped(self):
        return self.apply("%", self.random.choice([self._binary, self._affine, self._node])(), 1 << self._width())

    def _divided(self):
        self.apply(self.random.choice(["//", "%"]), self._node(), self.random.choice([2, 3, 4, 6, 8, 12, 16]))

    def _shifted(self):
        amount = self._width() if self.random.random() < 0.85 else self.apply("-", self.apply("%", self._node(), 4), 0)
        self.apply(self.random.choice(["<<", ">>"]), self._node(), amount)

    def _field(self):
        self.apply("bits", self._node(), self._width() * self.random.randint(0, 2), self._width())

    def _packed(self):
        self.apply("concat", self._operand(), self._node(), self._width())

    def _negative(self):
        self.apply("~", self._node())
        self.apply("signed", self._node(), self._width())

    def _reciprocal(self):
        shift = self.random.randint(3, 8 if self.small else 20)
        multiplier = (1 << shift) // self.random.choice([3, 5, 6, 7, 12, 24]) + self.random.randint(-1, 2)
        self.apply(">>", self.apply("*", self._node(), multiplier), shift)

    def _rejoined(self):
        x, m = self._node(), self.random.choice([3, 6, 1 << self._width()])
        quotient, remainder = self.apply("//", x, m), self.apply("%", x, m)
        if self.random.random() < 0.4:
            quotient = self.apply("%", quotient, self.random.choice([3, 1 << self._width()]))
        whole = self.apply("*", quotient, m)
        self.apply(*self.random.choice([("+", whole, remainder), ("-", x, whole), ("-", x, remainder)]))

    def condition(self):
        x = self._node()
        other = self.random.choice(
            [self._operand(), self.random.choice(x.samples), self.random.choice(t.span(x.value))]
        )
        node = self.apply(self.random.choice(list(TESTS)), x, other)
        if self.conditions and self.random.random() < 0.4:
            earlier = self.random.choice([*self.conditions, self._node()])
            node = self.apply(self.random.choice(list(LOGIC)), node, earlier)
        self.conditions.append(self.apply("not", node) if self.random.random() < 0.2 else node)
        return self.conditions[-1]

    def _chosen(self):
        test = self.random.choice([self.condition(), self._node(), *self.conditions[-3:]])
        self.apply("ite", test, self._operand(), self._operand())

    def _selected(self):
        choice = self.apply("ite", self.condition(), self._constant(), self._constant())
        self.apply(self.random.choice("*&|^"), choice, self._node())

    _SHAPES = (
        *(_binary, _binary, _binary, _affine, _affine, _wrapped, _wrapped, _divided, _divided, _shifted, _field),
        *(_packed, _negative, _reciprocal, _rejoined, condition, _chosen, _selected),
    )
