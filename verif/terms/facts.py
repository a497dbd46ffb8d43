"""What is known on one path, and what follows from it without a solver.

Everything here errs one way only: a condition may be left open although it follows, but is never settled wrongly.
"""

from __future__ import annotations

from math import gcd

from verif.errors import Undecided
from verif.terms.arithmetic import Parts, accumulate, linear
from verif.terms.core import AND, APP, CONDITIONS, DIV, EQ, GE, ITE, MOD, NOT, OR, SUM, Term, Value, memo
from verif.terms.division import reciprocal
from verif.terms.logic import and_, not_, or_, truth
from verif.terms.low_bits import LowBits, age, tracked
from verif.terms.rewriting import rebuild

Row = tuple[Parts, int]  # a sum that is not negative
_supports = memo()
_WHOLE = 1 << 8192
_WIDE = 1 << 16
_ELIMINATIONS = 24  # steps that one inequality may take


class Facts(LowBits):
    """An immutable set of conditions, made from its parent by adding one.

    A *choice* is a condition that picks this path out from its siblings; any other condition is already true of every
    execution that got here. `share` measures the part of all paths that this one stands for, so that a union can
    tell when it has every path of an ancestor back.
    """

    __slots__ = ("_changed", "_clauses", "_guard", "_ranges", "_rows", "choice", "conditions", "parent", "share")

    def __init__(self) -> None:
        super().__init__()
        self.parent: Facts | None = None
        self.conditions: tuple[Value, ...] = ()
        self.choice: Value = 1
        self.share = _WHOLE
        self._ranges: dict[Term, tuple[int, int]] = {}
        self._rows: dict[Term, tuple[Row, ...]] = {}  # each under its newest part
        self._clauses: tuple[Term, ...] = ()
        self._changed: set[Term] = set()  # since the clauses were last looked at
        self._guard: Value | None = 1

    # Making paths

    def given(self, condition: Value) -> Facts:
        """With a condition that holds of every execution here."""
        return self._child(condition, 1, self.share)

    def having_proved(self, condition: Value) -> Facts:
        """With a condition that follows from the others, and so would only burden a solver."""
        child = self.given(condition)
        child.conditions = (*self.conditions, 1)
        return child

    def choose(self, condition: Value, share: int | None = None) -> Facts:
        """The part of this path on which `condition` holds."""
        return self._child(condition, condition, share or self.share)

    def shares(self, count: int) -> list[int]:
        """This path's share, cut up for `count` choices that exclude one another and leave nothing out."""
        each = self.share // count
        if not each:
            raise Undecided("a path has too many branches")
        return [each] * (count - 1) + [self.share - each * (count - 1)]

    def _child(self, condition: Value, choice: Value, share: int) -> Facts:
        child = Facts()
        child.parent, child.choice, child.share, child._guard = self, choice, share, None
        child.conditions, child.impossible = (*self.conditions, condition), self.impossible
        child._ranges, child._rows, child._residues = self._ranges.copy(), self._rows.copy(), self._residues.copy()
        child._waiting, child._clauses, child._congruent = self._waiting, self._clauses, self._congruent
        child._learn(truth(condition), 1)
        child._propagate()
        return child

    @property
    def guard(self) -> Value:
        """The condition that an execution takes this path."""
        if self._guard is None:
            assert self.parent is not None
            self._guard = and_(self.parent.guard, self.choice)
        return self._guard

    def knows(self, condition: Value) -> bool:
        return condition in self.conditions or self.simplify(condition) == 1

    # Learning

    def _learn(self, condition: Value, holds: int) -> None:
        if isinstance(condition, int):
            self.impossible |= condition != holds
            return
        op, args = condition.op, condition.args
        if op == NOT:
            return self._learn(args[0], 1 - holds)
        self._narrow(condition, holds, holds)
        if op == GE:
            self._not_negative(args[0] if holds else -1 - args[0])
        elif op == EQ and holds:
            self._not_negative(args[0])
            self._not_negative(-args[0])
        elif op == EQ:
            for side in (args[0], -args[0]):
                if self._follows(side):
                    self._not_negative(side - 1)
        elif (op == AND) == holds:
            for arg in args:
                self._learn(arg, holds)
        elif isinstance(clause := or_(*[arg if holds else not_(arg) for arg in args]), Term) and clause.op == OR:
            self._clauses += (clause,)
            self._changed.add(clause)

    def _not_negative(self, value: Value) -> None:
        parts, constant = linear(value)
        if len(parts) > 1:
            newest = max(parts, key=age)
            self._rows[newest] = ((parts, constant), *self._rows.get(newest, ())[:5])
        slack = self._extent(parts, constant)[1]
        if slack < 0:
            self.impossible = True
            return
        for part, factor, (low, high) in [(part, factor, self.span(part)) for part, factor in parts.items()]:
            reach = slack // abs(factor)
            if reach < high - low:
                self._narrow(part, *((high - reach, high) if factor > 0 else (low, low + reach)))
        for part, factor in parts.items():
            if part.op == MOD and part.high >= _WIDE and (same := self._unwrapped(part)) is not None:
                self._not_negative(same)
                self._not_negative(self.span(part)[1] - same)
                self._not_negative(value + (same - part) * factor)
                break

    def _unwrapped(self, remainder: Term) -> Value | None:
        """What a remainder is, if its range shows how often its number wraps round. So `x - a < n` tests both ends."""
        x, m = remainder.args
        if not isinstance(m, int):
            return None
        (low, high), (least, most) = self.span(x), self.span(remainder)
        turns = (high - least) // m
        return x - turns * m if turns == -((most - low) // m) else None

    def _narrow(self, term: Term, low: int, high: int) -> None:
        known = self._ranges.get(term, (term.low, term.high))
        low, high = max(low, known[0]), min(high, known[1])
        if low > high:
            self.impossible = True
        elif (low, high) != known:
            self._ranges[term] = (low, high)
            self._changed.add(term)
            self._simple.clear()
            self._spans.clear()
            self.impossible |= self.span(term)[0] > self.span(term)[1]
            if low == high and term.op == MOD and tracked(term.args[1]):
                self._waiting += ((term.args[0], term.args[1], low),)

    def _propagate(self) -> None:
        """Use each remainder whose lower bits are now known, and each clause that has one way left to hold."""
        progress = True
        while progress and not self.impossible:
            waiting = tuple(entry for entry in self._waiting if not self._learn_residue(*entry))
            progress, self._waiting = len(waiting) < len(self._waiting), waiting
            changed, self._changed = self._changed, set()
            woken = [clause for clause in self._clauses if not changed.isdisjoint(_support(clause))]
            for clause in woken:
                settled = [self._settled(member) for member in clause.args]
                if 1 in settled or settled.count(None) < 2:
                    self._clauses = tuple([other for other in self._clauses if other is not clause])
                    if 1 not in settled:
                        self._learn(clause.args[settled.index(None)] if None in settled else 0, 1)
                        progress = True

    # Asking

    def span(self, value: Value) -> tuple[int, int]:
        """Bounds on a value here, both included."""
        if isinstance(value, int):
            return value, value
        found = self._spans.get(value)
        if found is None:
            low, high = self._derived_span(value)
            if known := self._ranges.get(value):
                low, high = max(low, known[0]), min(high, known[1])
            if residue := self._residues.get(value):
                low, high = low + (residue[1] - low) % residue[0], high - (high - residue[1]) % residue[0]
            found = self._spans[value] = (low, high)
        return found

    def _derived_span(self, term: Term) -> tuple[int, int]:
        op, args = term.op, term.args
        if op == SUM:
            return self._extent(dict(zip(args, term.factors, strict=False)), term.constant)
        if op == DIV and isinstance(args[1], int):
            low, high = self.span(args[0])
            return low // args[1], high // args[1]
        if op == ITE:
            test = self._settled(args[0])
            arms = [self.span(arm) for arm, taken in ((args[1], 1), (args[2], 0)) if test in (None, taken)]
            return max(min(arms)[0], term.low), min(max(arm[1] for arm in arms), term.high)
        if op not in CONDITIONS:
            return term.low, term.high
        if op in (AND, OR):
            ends = zip(*map(self.span, args), strict=True)
            low, high = map(min if op == AND else max, ends)
            return low, high
        low, high = self.span(args[0])
        if op == NOT:
            return 1 - high, 1 - low
        return (int(low >= 0), int(high >= 0)) if op == GE else (int(low == high == 0), int(low <= 0 <= high))

    def _extent(self, parts: Parts, constant: int) -> tuple[int, int]:
        low = high = constant
        for part, factor in parts.items():
            least, most = self.span(part)
            low += factor * (least if factor > 0 else most)
            high += factor * (most if factor > 0 else least)
        return low, high

    def _follows(self, value: Value) -> bool:
        """Whether `value >= 0`, by eliminating its parts, newest first, with what bounds each."""
        stack = [linear(value)]
        for _ in range(_ELIMINATIONS):
            if not stack:
                break
            parts, constant = stack.pop()
            low, high = self._extent(parts, constant)
            if low >= 0:
                return True
            linked = [part for part in parts if part.op == DIV or part in self._rows]
            if high < 0 or not linked:
                continue
            part = max(linked, key=age)
            factor = parts[part]
            rest = {other: its for other, its in parts.items() if other is not part}
            stack.append((rest, constant + factor * self.span(part)[factor < 0]))
            for row, offset in self._bounding(part, factor > 0):
                scale = abs(row[part])
                combined = {other: its * scale for other, its in parts.items()}
                for other, its in row.items():
                    combined[other] = combined.get(other, 0) - its * abs(factor)
                combined = {other: its for other, its in combined.items() if its}
                stack.append((combined, constant * scale + scale - 1 - offset * abs(factor)))
        return False

    def _bounding(self, part: Term, below: bool) -> list[Row]:
        rows = [row for row in self._rows.get(part, ()) if (row[0][part] > 0) == below]
        if part.op == DIV and isinstance(d := part.args[1], int):
            known, residue = self._low_bits(part.args[0])
            least = residue % (unit := gcd(known, d))  # of the remainder
            parts = {part: d if below else -d}
            rows.append(
                (parts, accumulate(parts, part.args[0], -1 if below else 1) + (d - unit + least if below else -least))
            )
        return rows

    def simplify(self, value: Value) -> Value:
        """A value that is equal here, and usually smaller."""
        if isinstance(value, int):
            return value
        result = self._simple.get(value)
        if result is None:
            result = self._simple[value] = self._simplify(value)
        return result

    def _simplify(self, term: Term) -> Value:
        known = self._ranges.get(term)
        if known is not None and known[0] == known[1] and not _stays(term):
            return known[0]
        if term.op == ITE and isinstance(test := self.simplify(term.args[0]), int):
            return self.simplify(term.args[1 if test else 2])
        args = tuple([self.simplify(arg) for arg in term.args])
        result = term if args == term.args else rebuild(term, args)
        if isinstance(result, int):
            return result
        if result.op == SUM and result is not term:  # its parts may be new
            result = rebuild(result, [self._refine(part) for part in result.args])
        elif result.op == NOT and result is not term:
            return not_(self._refine(result.args[0]))
        return result if isinstance(result, int) else self._refine(result)

    def _refine(self, term: Term) -> Value:
        """Simplify a term whose arguments are simple."""
        op, args = term.op, term.args
        if op == SUM:
            return self._unshifted(term) if self._has_low_bits else term
        low, high = self.span(term)
        if low == high and not _stays(term):
            return low
        if op == APP and term.function.transparent and term.function.definition is not None:
            return self.simplify(term.function.definition(*args))
        if op == GE:
            return 1 if self._follows(args[0]) else 0 if self._follows(-1 - args[0]) else term
        if op == EQ:
            x = args[0]
            return 0 if self._low_bits(x)[1] or self._follows(x - 1) or self._follows(-1 - x) else term
        if op == ITE and args[0].op == GE:  # as in a minimum, the arms may agree where the test changes
            gap, x, y = args[0].args[0], args[1], args[2]
            if x - y in (gap + 1, -1 - gap) and self._follows(gap + 1):
                return self.simplify(x)
            if x - y in (gap, -gap) and self._follows(-gap):
                return self.simplify(y)
        if op == MOD and isinstance(args[1], int):
            return self._remainder(term, *args)
        if op == DIV and isinstance(args[1], int) and args[0].op == SUM:
            return self._quotient(term, *args)
        return term

    def _quotient(self, term: Term, x: Term, d: int) -> Value:
        if (exact := reciprocal(x, d, self.span)) is not None:
            return self.simplify(exact)
        if self._has_low_bits and tracked(d) and x.constant:
            known, residue = self._low_bits(x - x.constant)
            if known >= d:
                return (x - x.constant) // d + (residue % d + x.constant) // d
        return term

    def _remainder(self, term: Term, x: Term, m: int) -> Value:
        low, high = self.span(x)
        if low // m == high // m:
            return x - low // m * m
        if not tracked(m):
            return x if self._follows(x) and self._follows(m - 1 - x) else term
        known, residue = self._low_bits(x)
        if known >= m or known == 1:
            return term if known == 1 else residue % m
        return self.simplify(x // known) % (m // known) * known + residue


def _support(term: Term) -> frozenset[Term]:
    """The terms whose ranges bear on this one's."""
    found: frozenset[Term] | None = _supports.get(term)
    if found is None:
        below = [_support(arg) for arg in term.args if isinstance(arg, Term) and term.op != APP]
        found = _supports[term] = frozenset([term]).union(*below)
    return found


def _stays(term: Term) -> bool:
    return term.op == APP and term.function.stays
