"""pcpp, for calls of function-like macros and for `#if` arithmetic."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from pcpp import Preprocessor  # type: ignore[import-untyped]

from verif.asm.limits import MACRO_TOKENS, NESTING, Budget, too_deep
from verif.errors import InputError

if TYPE_CHECKING:
    from verif.asm.defines import Define

_CHARACTERS_A_TOKEN = 32  # A longer token counts as several.
_NUMBERS = ("CPP_INTEGER", "CPP_FLOAT")
_C_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[0-7]{0,21}|[1-9][0-9]{0,18})([uU]?[lL]{0,2}|[lL]{1,2}[uU])")
_MALFORMED = (LookupError, SyntaxError, ArithmeticError, ValueError, TypeError, AttributeError, AssertionError)


class Pcpp(Preprocessor):  # type: ignore[misc]
    """Works on the macros in `table`, as they are at each call."""

    def __init__(self, table: Mapping[str, "Define"]) -> None:
        self._budget = Budget(MACRO_TOKENS, "tokens in function-like macros")
        super().__init__()
        self.macros.clear()
        self._table = table
        self._known: dict[str, Define | None] = {}
        self._active: list[list[str]] = [[]]  # at each level of expansion, the macros that are not expanded again

    def expand(self, text: str) -> str:
        try:
            tokens = self.expand_macros(self.tokenize(text))
        except _MALFORMED:
            raise InputError(f"cannot expand the macros in: {text}") from None
        words: list[str] = []
        for token in tokens:
            # pcpp puts a copy of a name, made a space, between it and a call. C does so only to keep two words apart.
            added = token.type == "CPP_WS" and token.is_name
            if not added or (words and re.search(r"\w$", words[-1])):
                words.append(token.value)
        return "".join(words)

    def holds(self, text: str) -> bool:
        """Evaluate a condition whose macros are expanded already."""
        tokens = self.tokenize(text)
        kinds = {token.type for token in tokens}
        # pcpp divides as Python does, which is as C does only for small numbers that are not negative.
        divides = kinds & {"CPP_FSLASH", "CPP_PERCENT"}
        if divides and (kinds & {"CPP_MINUS", "CPP_TILDE", "CPP_LSHIFT", "CPP_STAR"} or re.search(r"\d\w{14}", text)):
            raise InputError(f"in a condition, / and % may be mixed only with small positive numbers: {text}")
        if "CPP_LSHIFT" in kinds and re.search(r"<<(?!\s*(?:[1-5]?\d|6[0-3])\b\s*(?:[)<>=!&|^?:]|$))", text):
            raise InputError(f"in a condition, << must be followed by a number below 64: {text}")
        try:
            for token in tokens:
                if token.type == "CPP_ID":
                    token.type, token.value = "CPP_INTEGER", "0"
                elif token.type in (*_NUMBERS, "CPP_STRING") and not _C_INTEGER.fullmatch(token.value):
                    raise SyntaxError
            return bool(self.evaluator(tokens).value())
        except _MALFORMED:
            raise InputError(f"cannot evaluate the condition: {text}") from None

    def tokenize(self, text: str) -> list[Any]:
        """As pcpp does, except that `1f` stays one token, as in C."""
        tokens: list[Any] = []
        for token in super().tokenize(text):
            token.is_name = token.type == "CPP_ID"
            if token.is_name and tokens and tokens[-1].type in _NUMBERS:
                tokens[-1].value += token.value
            else:
                tokens.append(token)
        self._budget.spend(len(tokens))
        return tokens

    def expand_macros(self, tokens: list[Any], expanding_from: list[str] | None = None) -> Any:
        """As pcpp does, within the limits, after teaching it the macros that `tokens` name."""
        if len(self._active) > NESTING:
            raise too_deep("macros are")
        for token in tokens:
            if token.type == "CPP_ID":
                self._learn(token.value)
        self._active.append(expanding_from or self._active[-1])  # pcpp passes none for a call's arguments.
        expanded = super().expand_macros(tokens, self._active[-1])
        self._active.pop()
        self._budget.spend(1 + sum(1 + len(token.value) // _CHARACTERS_A_TOKEN for token in expanded))
        return expanded

    def macro_expand_args(self, macro: Any, args: list[list[Any]]) -> Any:
        used = [index for _, index, _ in macro.patch] + [index for index, _ in macro.str_patch]
        self._budget.spend(len(macro.value))
        for index in used:
            self._budget.spend(sum(1 + len(token.value) // _CHARACTERS_A_TOKEN for token in args[index]))
        return super().macro_expand_args(macro, args)

    def on_error(self, file: str, line: int, msg: str) -> NoReturn:
        raise InputError(msg[0].lower() + msg[1:])

    def _learn(self, name: str) -> None:
        define = self._table.get(name)
        if self._known.get(name) is not define:
            self._known[name] = define
            self.macros.pop(name, None)
            if define is not None:
                self.define(f"{name}{define.parameters or ''} {define.body}")
