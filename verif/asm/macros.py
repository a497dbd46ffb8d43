"""The assembler's own macro language: `.macro`, `.if`, `.rept` and `.irp`."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from verif.asm.arguments import Parameter, bind_arguments, parse_parameters, split_arguments
from verif.asm.limits import NESTING, check_line_length, too_deep
from verif.asm.source import STRING
from verif.asm.statements import Conditions, Line, locate, split_word
from verif.asm.unit import Unit
from verif.errors import InputError, Location

_PUNCTUATION = re.compile(r"[;{}#]")
_STATEMENT = re.compile(rf'[{{}}]|(?:[^;{{}}#"]+|{STRING}|".*)+|#.*')
_REFERENCE = re.compile(r"\\(@|\(\)|[\w.$]+)", re.ASCII)
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    ".if": operator.ne,
    ".ifne": operator.ne,
    ".ifeq": operator.eq,
    ".ifgt": operator.gt,
    ".ifge": operator.ge,
    ".iflt": operator.lt,
    ".ifle": operator.le,
}
_OTHER_TESTS = (".ifc", ".ifnc", ".ifeqs", ".ifnes", ".ifb", ".ifnb", ".ifdef", ".ifndef", ".ifnotdef")
_TESTS = frozenset((*_COMPARISONS, *_OTHER_TESTS))
_BRANCHES = (".elseif", ".else", ".endif")
_REPEATS = (".rept", ".irp", ".irpc")
_MACRO_ENDS = (".endm", ".endmacro")
_STATEMENT_STEPS = 7
_EXPANSION_STEPS = 32
_CHARACTERS_A_STEP = 16  # of text that is only scanned

Calls = tuple[tuple[str, str, int], ...]


class _Body(NamedTuple):
    statements: list[Line]
    steps: int  # that it takes to go through them, even if all are skipped


class _Macro(NamedTuple):
    parameters: list[Parameter]
    body: _Body


def _split(text: str) -> list[str]:
    """The statements of a line. Each brace is one."""
    pieces = _STATEMENT.findall(text) if _PUNCTUATION.search(text) else (text,)
    return [statement for piece in pieces if (statement := piece.strip()) and statement[0] != "#"]


def _scanning_steps(statement: Line) -> int:
    return 1 + len(statement[0]) // (4 * _CHARACTERS_A_STEP)


class Expander:
    """Runs lines, and hands `unit` the labels, directives and instructions that result."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._macros: dict[str, _Macro] = {}
        self._expansions = 0
        self._depth = 0
        self._budget = unit.budget

    def run(self, lines: Iterable[Line]) -> None:
        self._run(((statement, location) for text, location in lines for statement in _split(text)), ())

    def _run(self, statements: Iterator[Line], calls: Calls) -> None:
        conditions = Conditions(".")
        unit = self._unit
        for text, location in statements:
            try:
                if text[0] != "." and not conditions.active:
                    continue
                self._budget.spend(_STATEMENT_STEPS if conditions.active else 1)
                if calls:
                    location = Location(location.path, location.line, calls)
                word, rest = split_word(text)
                while rest[:1] == ":" and conditions.active:
                    self._budget.spend(_STATEMENT_STEPS + len(rest) // _CHARACTERS_A_STEP)
                    unit.label(word, location)
                    text = rest[1:].lstrip()
                    word, rest = split_word(text)
                directive = word.lower() if word[:1] == "." else ""
                if directive in _TESTS or directive in _BRANCHES:
                    self._condition(directive, rest, location, conditions)
                elif not conditions.active or not text:
                    pass
                elif rest[:1] == "=" and rest[:2] != "==":
                    unit.assign(word, rest[1:], location)
                elif word in self._macros:
                    self._call(word, rest, location)
                elif not directive:
                    unit.instruction(word, rest, text, location)
                elif directive == ".exitm" and calls:
                    return
                else:
                    self._directive(directive, rest, location, statements)
            except InputError as error:
                raise locate(error, location) from None
        conditions.finish()

    def _directive(self, name: str, rest: str, location: Location, statements: Iterator[Line]) -> None:
        if name == ".macro":
            self._budget.spend(len(rest))
            macro, parameters = split_word(rest)
            if not macro or macro in self._macros:
                raise InputError(f"the macro {macro} is defined twice" if macro else "the macro needs a name")
            self._macros[macro] = _Macro(parse_parameters(parameters), self._body(statements, (name,), _MACRO_ENDS))
        elif name == ".purgem":
            if self._macros.pop(rest, None) is None:
                raise InputError(f"there is no macro {rest}")
        elif name in _REPEATS:
            self._repeat(name, rest, self._body(statements, _REPEATS, (".endr",)), location)
        elif name in (*_MACRO_ENDS, ".endr", ".exitm"):
            raise InputError(f"{name} is outside any macro or repeat")
        else:
            self._unit.directive(name, rest, location)

    def _body(self, statements: Iterator[Line], openers: tuple[str, ...], closers: tuple[str, ...]) -> _Body:
        body: list[Line] = []
        depth = 0
        for statement in statements:
            text = statement[0]
            self._budget.spend(1)
            if text[0] == ".":
                word = split_word(text)[0]
                depth += (word in openers) - (word in closers)
                if depth < 0:
                    return _Body(body, _EXPANSION_STEPS + sum(map(_scanning_steps, body)))
            body.append(statement)
        raise InputError(f"this has no {closers[0]}")

    def _call(self, name: str, arguments: str, location: Location) -> None:
        macro = self._macros[name]
        self._budget.spend(len(macro.parameters) + len(arguments))
        values = bind_arguments(name, macro.parameters, arguments)
        values["@"] = str(self._expansions)
        self._expansions += 1
        self._expand(macro.body, values, ((name, location.path, location.line), *location.macros))

    def _repeat(self, name: str, operands: str, body: _Body, location: Location) -> None:
        passes: Iterable[dict[str, str]]
        if name == ".rept":
            count = self._unit.constant(operands)
            if count < 0:
                raise InputError(f"cannot repeat {count} times")
            self._budget.spend(count)
            passes = ({} for _ in range(count))
        else:
            self._budget.spend(len(operands))
            parameter, rest = split_word(operands)
            values = split_arguments(rest[1:].strip())
            if not parameter or rest[:1] != "," or not values or (name == ".irpc" and not rest[1:].strip().isalnum()):
                raise InputError(f"expected {name} NAME, VALUES")
            passes = ({parameter: value} for value in (values if name == ".irp" else values[0]))
        if any(split_word(text)[0] == ".exitm" for text, _ in body.statements):
            raise InputError(f".exitm inside {name} is not supported")
        for arguments in passes:
            self._expand(body, arguments, location.macros)

    def _expand(self, body: _Body, values: Mapping[str, str], calls: Calls) -> None:
        if self._depth >= NESTING:
            raise too_deep("macros and repeats are")
        self._budget.spend(body.steps)
        self._depth += 1
        self._run(self._substituted(body.statements, {"()": "", **values}), calls)
        self._depth -= 1

    def _substituted(self, body: list[Line], values: Mapping[str, str]) -> Iterator[Line]:
        for statement in body:
            text, location = statement
            if "\\" not in text:
                yield statement
                continue
            parts = _REFERENCE.split(text)
            parts[1::2] = [values.get(name, "\\" + name) for name in parts[1::2]]
            try:
                length = sum(map(len, parts))
                check_line_length(length)
                pieces = _split("".join(parts))
                self._budget.spend(len(parts) // 2 + len(pieces) + length // (4 * _CHARACTERS_A_STEP))
            except InputError as error:
                raise locate(error, location) from None
            for piece in pieces:
                yield piece, location

    def _condition(self, name: str, rest: str, location: Location, conditions: Conditions) -> None:
        if name in _TESTS:
            conditions.begin(lambda: self._test(name, rest), location)
        elif name == ".elseif":
            conditions.otherwise(lambda: self._test(".if", rest))
        elif rest:
            raise InputError(f"{name} takes no operand")
        elif name == ".else":
            conditions.otherwise(None)
        else:
            conditions.end()

    def _test(self, name: str, operands: str) -> bool:
        if name in _COMPARISONS:
            return _COMPARISONS[name](self._unit.constant(operands), 0)
        if name in (".ifb", ".ifnb"):
            return (not operands) == (name == ".ifb")
        if name.endswith("def"):
            return self._unit.symbols.is_defined(operands) == (name == ".ifdef")
        self._budget.spend(len(operands) // _CHARACTERS_A_STEP)
        quoted = name.endswith("s")
        pair = re.fullmatch(rf"({STRING})\s*,\s*({STRING})" if quoted else rf'((?:[^,"]++|{STRING})*+),(.*)', operands)
        if not pair:
            raise InputError(f"{name} needs two {'strings' if quoted else 'texts'} with a comma between them")
        return (pair[1].strip() == pair[2].strip()) == (name in (".ifc", ".ifeqs"))
