"""The parameters and arguments of assembler macros, split as LLVM splits them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from verif.asm.source import STRING
from verif.asm.statements import split_word
from verif.errors import InputError

_TOKEN = re.compile(rf"{STRING}|[\w.$]+|\s+|[=!<>]=|.")
_OPERATORS = frozenset(("+", "-", "~", "/", "*", ".", "=", "==", "|", "^", "&", "!", "!=", "<", "<=", ">", ">="))


class Parameter(NamedTuple):
    name: str
    default: str = ""
    qualifier: str = ""  # "req" or "vararg"


class _Tokens:
    """The rest of a statement. The next token is the last of `stack`, and "" is the end."""

    def __init__(self, text: str) -> None:
        self.stack = ["", *reversed(_TOKEN.findall(text))]

    def skip_space(self) -> bool:
        return self.stack[-1].isspace() and bool(self.stack.pop())

    def take(self, token: str) -> bool:
        """Drop `token` and the space around it, if it is next."""
        self.skip_space()
        if self.stack[-1] != token:
            return False
        self.stack.pop()
        self.skip_space()
        return True

    def keyword(self) -> str | None:
        """The NAME of a `NAME=` that is next."""
        ahead = [token for token in self.stack[-1:-4:-1] if not token.isspace()]
        if ahead[1:2] != ["="] or not split_word(ahead[0])[0]:
            return None
        name = self.stack.pop()
        self.take("=")
        return str(name)

    def argument(self) -> str | None:
        """The next argument without its quotes, or None if it is left out.

        It ends at a comma or a space outside parentheses, but not at a space beside an operator.
        """
        stack = self.stack
        taken: list[str] = []
        depth = 0
        while stack[-1]:
            if stack[-1] == "=":
                raise InputError("a macro argument with = in it must be in quotes")
            if depth == 0:
                spaced = self.skip_space()
                if stack[-1] in _OPERATORS:
                    taken.append(stack.pop())
                    self.skip_space()
                    continue
                if spaced or stack[-1] == ",":
                    break
            token = stack.pop()
            if token == '"':
                raise InputError("this string has no closing quote")
            depth += (token == "(") - (token == ")" and depth > 0)
            taken.append(token[1:-1] if token[0] == '"' else token)
        if depth:
            raise InputError("a macro argument has no closing parenthesis")
        return "".join(taken) if taken else None

    def rest(self) -> str:
        text = "".join(reversed(self.stack))
        self.stack = [""]
        return text


def parse_parameters(text: str) -> list[Parameter]:
    """What follows the name in `.macro NAME a, b=1, c:req`."""
    tokens = _Tokens(text)
    parameters: dict[str, Parameter] = {}
    qualifier = ""
    tokens.take(",")
    while tokens.stack[-1]:
        name = tokens.stack.pop()
        if split_word(name)[0] != name or name in parameters or qualifier == "vararg":
            raise InputError(f"bad macro parameter: {name}")
        qualifier = (tokens.stack.pop() or "?") if tokens.take(":") else ""
        if qualifier not in ("", "req", "vararg"):
            raise InputError(f"the parameter {name} may be marked only :req or :vararg")
        default = tokens.argument() if tokens.take("=") else None
        parameters[name] = Parameter(name, default or "", qualifier)
        tokens.take(",")
    return list(parameters.values())


def split_arguments(text: str) -> list[str]:
    tokens = _Tokens(text)
    arguments = []
    while tokens.stack[-1]:
        arguments.append(tokens.argument() or "")
        if tokens.take(",") and not tokens.stack[-1]:
            raise InputError("the list ends with a comma")
    return arguments


def bind_arguments(macro: str, parameters: Sequence[Parameter], text: str) -> dict[str, str]:
    """The text of each parameter, in a call whose arguments are `text`."""
    tokens = _Tokens(text)
    by_name = {parameter.name: parameter for parameter in parameters}
    given: dict[str, str] = {}
    position = 0
    named = False
    while tokens.stack[-1]:
        if position == len(parameters):
            raise InputError(f"too many arguments: {macro} takes {len(parameters)}")
        name = tokens.keyword()
        if name is None and named:
            raise InputError(f"an argument of {macro} without a name follows one with a name")
        if name is not None and name not in by_name:
            raise InputError(f"{macro} has no parameter {name}")
        named = name is not None
        parameter = parameters[position] if name is None else by_name[name]
        argument = tokens.rest() if parameter.qualifier == "vararg" else tokens.argument()
        if argument is not None:
            given[parameter.name] = argument
        position += 1
        tokens.take(",")
    for parameter in parameters:
        if parameter.name not in given and parameter.qualifier == "req":
            raise InputError(f"{macro} needs an argument for {parameter.name}")
        given.setdefault(parameter.name, parameter.default)
    return given
