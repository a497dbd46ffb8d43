"""The C preprocessor's macros.

Most lines use only names that stand for text, such as `#define count m3`, and those are replaced here. A line that
calls a function-like macro goes to pcpp, as does a condition with arithmetic. pcpp takes longer to load than a
typical file takes to assemble, so it is loaded for the first such line.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from verif.asm.limits import NESTING, TEXT_CHARACTERS, Budget, check_line_length, too_deep
from verif.errors import InputError, Location

if TYPE_CHECKING:
    from verif.asm.pcpp_bridge import Pcpp

# A string or a number such as `1f` is one word, so that no name is found inside it.
_WORD = re.compile(r'([A-Za-z_]\w*|\d(?:[eEpP][+-]|[\w.])*|"(?:[^"\\]|\\.)*+"?)', re.ASCII)
_DEFINITION = re.compile(r"([A-Za-z_]\w*)(\([^()]*\))?(.*)", re.ASCII)
_DEFINED = r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))"
_TRUTH = {"1": True, "0": False, "!0": True, "!1": False}
_EXPANSION_COST = 8  # characters that each expansion counts for, beyond its own
_UNSUPPORTED = ("__LINE__", "__FILE__", "__COUNTER__", "__DATE__", "__TIME__", "_Pragma")


class Define(NamedTuple):
    parameters: str | None  # with their parentheses
    body: str
    location: Location | None


class _FunctionLike(Exception):
    """The text reaches a function-like macro."""


class Defines:
    def __init__(self) -> None:
        self.table: dict[str, Define] = {}
        self._expansions: dict[str, str] = {}
        self._calls: dict[str, str] = {}  # whole lines
        self._budget = Budget(TEXT_CHARACTERS, "characters")
        self._pcpp: Pcpp | None = None

    def define(self, text: str, location: Location | None) -> None:
        """Take what follows `#define`."""
        match = _DEFINITION.fullmatch(text)
        if not match or match[1] == "defined" or (match[2] is None and match[3].startswith("(")):
            raise InputError(f"bad macro definition: {text}")
        name, parameters, body = match[1], match[2], match[3].strip()
        if "##" in body:
            if body.startswith("##") or body.endswith("##"):
                raise InputError(f"## needs something on both sides, in the definition of {name}")
            if parameters is None:
                body = re.sub(r'("(?:[^"\\]|\\.)*+"?)|(?<!\s)\s*+##\s*', lambda found: found[1] or "", body)
        self.table[name] = Define(parameters, body, location)
        self._forget()

    def undefine(self, name: str) -> None:
        self.table.pop(name, None)
        self._forget()

    def expand(self, text: str) -> str | None:
        """`text` with its macros expanded, or None if it ends inside the arguments of one."""
        check_line_length(len(text))
        try:
            return self._substitute(text, ())
        except _FunctionLike:
            if text.count("(") > text.count(")"):
                return None
        if text not in self._calls:
            self._calls[text] = self._library().expand(text)
        check_line_length(len(self._calls[text]))
        self._budget.spend(len(self._calls[text]))
        return self._calls[text]

    def holds(self, condition: str) -> bool:
        """The value of what follows `#if`."""
        text = self.expand(re.sub(_DEFINED, lambda found: str(int((found[1] or found[2]) in self.table)), condition))
        if not text or re.search(r"\bdefined\b", text):
            raise InputError(f"cannot evaluate the condition: {condition}")
        terms = [_TRUTH.get(term.strip()) for term in text.split("&&")]
        return all(terms) if None not in terms else self._library().holds(text)

    def _forget(self) -> None:
        self._expansions.clear()
        self._calls.clear()

    def _substitute(self, text: str, active: tuple[str, ...]) -> str:
        self._budget.spend(len(text) + _EXPANSION_COST)
        parts = _WORD.split(text)
        for index in range(1, len(parts), 2):
            name = parts[index]
            if name in self.table and name not in active:
                parts[index] = self._expansion(name, active)
            elif name in _UNSUPPORTED:
                raise InputError(f"{name} is not supported")
        length = sum(map(len, parts))
        check_line_length(length)
        self._budget.spend(length)
        return "".join(parts)

    def _expansion(self, name: str, active: tuple[str, ...]) -> str:
        if not active and name in self._expansions:
            return self._expansions[name]
        define = self.table[name]
        if define.parameters is not None:
            raise _FunctionLike
        if len(active) >= NESTING:
            raise too_deep("macros are")
        expansion = self._substitute(define.body, (*active, name))
        if not active:  # Inside another macro it may differ, since that macro's name is then left alone.
            self._expansions[name] = expansion
        return expansion

    def _library(self) -> "Pcpp":
        if self._pcpp is None:
            from verif.asm.pcpp_bridge import Pcpp

            self._pcpp = Pcpp(self.table)
        return self._pcpp
