"""What `Facts` concludes, against every value of a few small variables.

For a longer campaign: python tests/terms/test_facts.py FIRST LAST.
"""

import sys
from itertools import product
from random import Random
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st
from random_terms import Program

from verif import terms as t
from verif.terms.periodic import holds_for_every_remainder

seeds = st.integers(0, 2**32)


class Addresses:
    """Terms as loops make them: sums of a few numbers, aligned down, split into low bits, and clamped."""

    def __init__(self, seed):
        t.forget()
        random = self.random = Random(seed)
        lengths = random.choice([[200], [40, 9], [17, 17], [12, 6, 4]])
        ranges = [range(low := random.choice([0, 0, 0, 1, 3, -5, 61]), low + length) for length in lengths]
        self.variables = [t.var("v", each[0], each[-1]) for each in ranges]
        self.points = list(product(*ranges))
        self.values = list(self.variables)
        for _ in range(random.randint(2, 9)):
            self.values.append(self._value())

    def model(self, index):
        return {v.function: {(): n} for v, n in zip(self.variables, self.points[index], strict=True)}

    def _value(self):
        choice, x, y = self.random.choice, self.random.choice(self.values), self.random.choice(self.values)
        d, constant = choice([2, 2, 4, 4, 8, 3, 6, 16]), choice([0, 0, 1, -1, 2, 3, 5, 7, -4])
        return choice(
            [
                lambda: x + choice([1, -1, 2, 4, -4, 6]) * y + constant,
                lambda: (choice([1, 1, -1, 2]) * x + constant) // d,
                lambda: (choice([1, 1, -1, 2]) * x + constant) % d,
                lambda: (x + constant) // d * d + choice([0, y]),
                lambda: t.bits(x, choice([1, 2]), choice([1, 2])),
                lambda: (x - y + constant) % choice([64, 100, 1 << 32]),
                lambda: choice([t.minimum, t.maximum])(x + constant, y),
                lambda: t.ite(self.question(), x, y + constant),
            ]
        )()

    def question(self):
        """A comparison that is close at some point."""
        random = self.random
        gap = random.choice(self.values) - random.choice([0, *self.values])
        near = t.evaluator(self.model(random.randrange(len(self.points))))(gap) + random.choice([0, 0, 0, 1, -1])
        test = random.choice([t.eq, t.eq, t.ne, t.lt, t.ge, t.le])(gap, near)
        return random.choice([t.and_, t.or_])(test, self.question()) if random.random() < 0.2 else test


class Lines(Addresses):
    """Terms as matrices make them: products whose low bits are tested, and differences that may wrap round."""

    def _value(self):
        choice, x, y = self.random.choice, self.random.choice(self.values), self.random.choice(self.values)
        a, b, c = (choice(self.variables) for _ in range(3))
        d, constant = choice([2, 2, 4, 4, 8]), choice([0, 0, 1, -1, 2, 3, -4])
        return choice(
            [
                lambda: choice([1, 1, 2, 3]) * a * b + choice([0, 1, 2, -1]) * c + constant,
                lambda: (choice([1, 1, 2, -1]) * a * b + choice([0, 1, 2]) * c + constant) % d,
                lambda: (x + choice([0, y]) + constant) % d,
                lambda: (x + constant) // d * choice([1, d]) * choice([1, a]),
                lambda: (x - y + constant) % choice([1 << 17, 1 << 32]),
                lambda: t.ite(self.question(), x, y + constant),
            ]
        )()


class Machine(Program):
    """Terms with every operator."""

    def __init__(self, seed):
        super().__init__(seed, 1 + seed % 9, small=True)
        self.values = [node.value for node in self.nodes]

    def question(self):
        return self.condition().value


class Path(NamedTuple):
    facts: t.Facts
    points: frozenset[int]  # that take it


class World:
    def __init__(self, seed):
        self.terms = (Machine, Addresses, Addresses, Lines, Lines)[seed % 5](seed)
        self.random, count = self.terms.random, len(self.terms.points)
        self.at = {i: t.evaluator(self.terms.model(i)) for i in self.random.sample(range(count), min(count, 400))}
        self.whole = Path(t.Facts(), frozenset(self.at))

    def split(self, path):
        """Both ways of a branch, as the engine takes them."""
        condition = self.terms.question()
        taken = frozenset(point for point in path.points if self.at[point](condition))
        if self.random.random() < 0.7:
            condition = path.facts.simplify(condition)
        shares = path.facts.shares(2)
        return [
            Path(path.facts.choose(condition, shares[0]), taken),
            Path(path.facts.choose(t.not_(condition), shares[1]), path.points - taken),
        ]

    def check(self, path):
        facts, points = path
        assert not (points and facts.impossible), facts.conditions
        if not points:
            return
        sample = self.random.sample(sorted(points), min(len(points), 40))
        for value in [*self.terms.values, *[self.terms.question() for _ in range(6)]]:
            simple, (low, high) = facts.simplify(value), facts.span(value)
            for point in sample:
                actual = self.at[point](value)
                assert self.at[point](simple) == actual, (facts.conditions, value, simple, self.terms.points[point])
                assert low <= actual <= high, (facts.conditions, value, low, high, self.terms.points[point])


def check_one_path(seed):
    world = World(seed)
    path = world.whole
    for _ in range(5):
        sides = world.split(path)
        for side in sides:
            world.check(side)
        path = world.random.choice([side for side in sides if side.points])


def check_unions(seed):
    """Fork, learn, drop what is impossible and merge, in any order."""
    world = World(seed)
    random, paths = world.random, [world.whole]
    for _ in range(10):
        random.shuffle(paths)
        if len(paths) < 2 or random.random() < 0.6:
            path = paths.pop()
            known = world.terms.question()
            if all(world.at[point](known) for point in path.points):
                path = Path(path.facts.given(known), path.points)
            paths += [side for side in world.split(path) if side.points or random.random() < 0.3]
            continue
        count = random.randint(2, len(paths))
        merged, paths = paths[:count], paths[count:]
        every = [path.facts for path in merged + paths] if random.random() < 0.7 else []
        facts, selectors = t.union([path.facts for path in merged], every)
        points = frozenset().union(*[path.points for path in merged])
        for point, value_of in world.at.items():
            assert bool(value_of(facts.guard)) == (point in points) == all(map(value_of, facts.conditions))
            if point in points:
                assert [bool(value_of(each)) for each in selectors] == [point in path.points for path in merged]
        paths.append(Path(facts, points))
        world.check(paths[-1])


def check_remainders(seed):
    """A sum of quotients against a line, on a range where it may or may not keep to it. Returns both answers."""
    t.forget()
    random = Random(seed)
    low = random.choice([0, 1, 7, -20])
    numbers = range(low, low + random.choice([5, 30, 100]))
    d, scale = random.choice([3, 4, 6]), random.choice([1, 1, 2, -1])
    offsets = [offset + random.choice([0] * 8 + [1, -1]) for offset in range(d)]
    extra = random.choice([lambda n: 0, lambda n: t.eq(n, numbers[-1]), lambda n: t.eq(n, low), lambda n: n % 8 // 7])
    compare = random.choice([t.eq, t.eq, t.le, t.ge])

    def claim(n):
        return compare(sum((scale * n + offset) // d for offset in offsets) + extra(n), scale * n)

    return holds_for_every_remainder(claim(t.var("n", low, numbers[-1]))), all(map(claim, numbers))


@settings(max_examples=160)
@given(seeds)
def test_what_follows_on_a_path_holds_at_each_of_its_points(seed):
    check_one_path(seed)


@settings(max_examples=80)
@given(seeds)
def test_a_union_has_the_points_of_its_paths_and_tells_them_apart(seed):
    check_unions(seed)


def test_only_valid_conditions_hold_for_every_remainder():
    assert {check_remainders(seed) for seed in range(400)} == {(True, True), (False, True), (False, False)}


def test_facts_settle_what_a_loop_needs():
    address, size, i = t.var("address", 0, 1 << 20), t.var("size", 0, 9999), t.var("i", 0, 9999)
    facts = t.Facts().given(t.eq(address % 4, 1)).given(t.lt(4 * i + 3, size))
    assert facts.simplify((address + 3 + 4 * i) % 4) == 0
    assert facts.simplify(t.lt(4 * i, size)) == 1
    assert not isinstance(facts.simplify(t.lt(4 * i + 4, size)), int)
    assert facts.span(i) == (0, 2498)
    assert facts.given(t.lt(size, 4)).impossible


def test_the_low_bits_of_a_line_follow_from_those_of_its_factors_or_of_its_address():
    address, line, size = (t.var(name, 0, 9999) for name in ("address", "line", "size"))
    assert t.Facts().given(t.eq(size % 2, 0)).simplify((2 * line * size + 1) % 4) == 1
    start = address + line * size
    facts = t.Facts().given(t.eq(start % 4, 3))
    assert facts.simplify((start + 5) % 4) == 0
    assert not isinstance(facts.simplify((start + 5) % 8), int)


def test_a_factor_is_not_made_congruent_to_its_own_product():
    a, b, other = (t.var(name, 0, 99) for name in ("a", "b", "other"))
    facts = t.Facts().given(t.eq(other % 2, 1)).given(t.eq((2 * a * b + a) % 4, 1))
    assert [t.evaluate(facts.simplify((a + 1) % 4), {a: x, b: y}) for x, y in ((1, 0), (3, 1))] == [2, 0]


def test_one_unsigned_comparison_tests_both_ends_of_a_range():
    x, first, count = t.var("x", 0, 2**32 - 1), t.var("first", 0, 1000), t.var("count", 0, 1000)
    facts = t.Facts().given(t.lt((x - first) % 2**32, count))
    assert facts.simplify(t.within(x, first, first + count)) == 1
    assert not isinstance(facts.simplify(t.gt(x, first)), int)


def test_a_union_that_knows_every_path_is_named_by_what_its_paths_chose():
    x, y = t.var("x", 0, 9), t.var("y", 0, 9)
    tested = [t.Facts()]
    for condition in (t.lt(x, 5), t.lt(y, 5)):
        sides = (condition, t.not_(condition))
        tested = [path.choose(*each) for path in tested for each in zip(sides, path.shares(2), strict=True)]
    assert t.union(tested[::2], tested)[0].guard is t.lt(y, 5)


@settings(max_examples=200)
@given(st.integers(2, 4), st.integers(1, 4), st.integers(1, 16), st.integers(-2, 3), st.integers(-3, 20), st.data())
def test_a_repeated_lane_divides_exactly(width, copies, shift, spill, constant, data):
    x, y = t.var("x", min(spill, 0), (1 << width) - 1 + max(spill, 0)), t.var("y", 0, 2)
    factor, other = sum(1 << width * copy for copy in range(copies)), data.draw(st.sampled_from([0, 1, -1, 17, 256]))
    quotient = (factor * x + other * y + constant) >> shift
    for a, b in product(range(x.low, x.high + 1), range(3)):
        expected = (factor * a + other * b + constant) >> shift
        assert t.evaluate(quotient, {x: a, y: b}) == expected
        assert t.span(quotient)[0] <= expected <= t.span(quotient)[1]


@settings(max_examples=300)
@given(st.lists(st.tuples(*[st.integers(-2, 2)] * 2, st.integers(-6, 6)), min_size=3, max_size=3))
def test_a_choice_lies_within_the_range_that_its_test_gives_it(rows):
    def choice(x, y):
        gap, first, second = (a * x + b * y + c for a, b, c in rows)
        return t.ite(t.ge(gap, 0), first, second)

    low, high = t.span(choice(t.var("x", -3, 6), t.var("y", 0, 5)))
    assert all(low <= choice(x, y) <= high for x, y in product(range(-3, 7), range(6)))


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        print(seed, end="\r")
        check_one_path(seed)
        check_unions(seed)
        assert check_remainders(seed) != (True, False)
