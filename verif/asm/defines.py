"""The C preprocessor's macros.

Most lines use only names that stand for text, such as `#define count m3`, and those are replaced here. A line that
calls a function-like macro goes to pcpp, as does a condition with arithmetic. pcpp takes longer to load than a
typical file takes to assemble, so it is loaded for the first such line.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from verif.asm.limits import NESTING, Budget, checked_line, too_deep
from verif.errors import InputError, Location

if TYPE_CHECKING:
    from verif.asm.pcpp_bridge import Pcpp

# A string or a number such as `1f` is one word, so that no name is found inside it.
_WORD = re.compile(r'([A-Za-z_]\w*|\d(?:[eEpP][+-]|[\w.])*|"(?:[^"\\]|\\.)*+"?)', re.ASCII)
_DEFINITION = re.compile(r"([A-Za-z_]\w*)(\([^()]*\))?(.*)", re.ASCII)
_DEFINED = r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))"
_TRUTH = {"1": True, "0": False, "!0": True, "!1": False}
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
        self._budget = Budget()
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
        self._expansions.clear()

    def undefine(self, name: str) -> None:
        self.table.pop(name, None)
        self._expansions.clear()

    def expand(self, text: str) -> str | None:
        """`text` with its macros expanded, or None if it ends inside the arguments of one."""
        try:
            return self._substitute(text, ())
        except _FunctionLike:
            if text.count("(") > text.count(")"):
                return None
        if text not in self._expansions:
            self._expansions[text] = checked_line(self._library().expand(text))
        return self._expansions[text]

    def holds(self, condition: str) -> bool:
        """The value of what follows `#if`."""
        text = self.expand(re.sub(_DEFINED, lambda found: str(int((found[1] or found[2]) in self.table)), condition))
        if not text or re.search(r"\bdefined\b", text):
            raise InputError(f"cannot evaluate the condition: {condition}")
        terms = [_TRUTH.get(term.strip()) for term in text.split("&&")]
        return all(terms) if None not in terms else self._library().holds(text)

    def _substitute(self, text: str, active: tuple[str, ...]) -> str:
        parts = _WORD.split(text)
        size = len(text)
        for index in range(1, len(parts), 2):
            name = parts[index]
            if name in self.table and name not in active:
                parts[index] = self._expansion(name, active)
                size += len(parts[index])
                if size > 1000:
                    self._budget.spend(size)
                    size = 0
            elif name in _UNSUPPORTED:
                raise InputError(f"{name} is not supported")
        self._budget.spend(size)
        return checked_line("".join(parts))

    def _expansion(self, name: str, active: tuple[str, ...]) -> str:
        if not active and name in self._expansions:
            return self._expansions[name]
        define = self.table[name]
        if define.parameters is not None:
            raise _FunctionLike
        if len(active) >= NESTING:
            raise too_deep("macros are")
        self._budget.spend(8)
        expansion = self._substitute(define.body, (*active, name))
        if not active:  # Inside another macro it may differ, since that macro's name is then left alone.
            self._expansions[name] = expansion
        return expansion

    def _library(self) -> "Pcpp":
        if self._pcpp is None:
            from verif.asm.pcpp_bridge import Pcpp

            self._pcpp = Pcpp(self.table)
        return self._pcpp
