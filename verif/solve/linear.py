"""The quick solver: linear arithmetic, on a stack that follows the path from one query to the next."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from verif.solve.integers import Integers
from verif.solve.libz3 import Z3
from verif.solve.script import close, has_law
from verif.terms import Term


class _Level(NamedTuple):
    condition: Term
    sizes: list[int]  # of the script's tables, before it
    has_laws: bool


class Linear:
    """Lemmas on products and laws of floats are slow and seldom needed, so each query is first asked without."""

    def __init__(self) -> None:
        self._plain = self._last = _Stack(lemmas=False)

    @cached_property
    def _full(self) -> _Stack:
        return _Stack(lemmas=True)

    def check(self, conditions: Sequence[Term], effort: int, lemmas: bool = True) -> bool | None:
        """After an exception this solver must not be used again."""
        answer = self._plain.check(conditions, effort)
        self._last = self._full if answer and lemmas and self._plain.left_out else self._plain
        return answer if self._last is self._plain else self._full.check(conditions, effort)

    @property
    def left_out(self) -> bool:
        return self._plain.left_out

    def values(self, terms: Sequence[Term]) -> list[int]:
        """Candidates for a model."""
        return self._last.values(terms)


class _Stack:
    def __init__(self, lemmas: bool) -> None:
        self._z3, self._lemmas = Z3(), lemmas
        self._script = Integers(linear=True, lemmas=lemmas)
        self._tables: list[dict[Any, Any]] = [self._script.names, self._script.functions, self._script.products]
        self._seen: set[Term] = set()
        self._stack: list[_Level] = []

    @property
    def left_out(self) -> bool:
        """Whether lemmas or laws would say more of what is on the stack."""
        return bool(self._script.products) or any(level.has_laws for level in self._stack)

    def check(self, conditions: Sequence[Term], effort: int) -> bool | None:
        return self._z3.check(self._follow(conditions), effort)

    def _follow(self, conditions: Sequence[Term]) -> str:
        """The commands that leave just these conditions on the stack."""
        kept = 0
        for level, condition in zip(self._stack, conditions, strict=False):
            if level.condition is not condition:
                break
            kept += 1
        commands = [self._pop(kept)] if kept < len(self._stack) else []
        for condition in conditions[kept:]:
            facts, terms = close([condition], self._seen, self._lemmas)
            self._stack.append(_Level(condition, [len(table) for table in self._tables], any(map(has_law, terms))))
            commands += "(push 1)", self._script.write(facts, terms)
        return "".join(commands)

    def values(self, terms: Sequence[Term]) -> list[int]:
        """A term that came with an axiom newer than the stack gets 0."""
        return self._z3.values([self._script.names.get(term, "0") for term in terms])

    def _pop(self, kept: int) -> str:
        for table, size in zip(self._tables, self._stack[kept].sizes, strict=True):
            while len(table) > size:
                self._seen.discard(table.popitem()[0])
        command = f"(pop {len(self._stack) - kept})"
        del self._stack[kept:]
        return command
