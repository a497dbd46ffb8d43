"""Source files in, `Program` out: the assembler, given this tile's instructions and SDK headers.

Every function takes `target`, and as a C compiler does `includes` (folders) and `defines` (`NAME` or `NAME=VALUE`).
`root` is the top of the source tree. A result is kept until a file that it came from changes, so do not alter it.
"""

import os
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cache

from verif.asm.link import SymbolTable
from verif.asm.link import link as link_units
from verif.asm.macros import Expander
from verif.asm.preprocess import Preprocessor
from verif.asm.program import Program
from verif.asm.source import join, logical_lines, read_source, unchanged
from verif.asm.statements import locate
from verif.asm.syntax import Dialect
from verif.asm.unit import BUNDLE_BYTES, Unit
from verif.errors import InputError, Location
from verif.models.instructions import INSTRUCTIONS
from verif.models.pseudo import CSRS, PSEUDOS, REGISTERS
from verif.models.stand_ins import STEPS
from verif.models.target import Target
from verif.models.unmodelled import UNMODELLED

Path = str | os.PathLike[str]

ENTRY_PREFIX = "__runCodelet_"
SDK_FOLDER = os.path.join(os.path.dirname(__file__), "include")
RUNTIME_FOLDER = os.path.join(os.path.dirname(__file__), "runtime")  # stand-ins for closed routines, by symbol
_SDK_HEADERS = ("poplar/TileConstants.hpp", "poplar/AvailableVTypes.h", "poplar/StackSizeDefs.hpp")
_PROGRAMS_KEPT = 16

_programs: dict[Hashable, Program] = {}


def assemble(
    path: Path,
    *,
    target: Target,
    root: Path | None = None,
    includes: Sequence[Path] = (),
    defines: Sequence[str] = (),
    link: Sequence[Path] = (),
    closed: Collection[str] = (),
) -> Program:
    """Assemble a file, and link it with the files `link`. Each is assembled by itself, and only once.

    A routine of the closed runtime that none of them defines is linked from our stand-in for it, unless it is among
    `closed`, for which the caller has stand-ins of its own.
    """
    paths = {os.path.realpath(source): source for source in reversed((path, *link))}
    sources = dict.fromkeys(os.fspath(paths[os.path.realpath(source)]) for source in (path, *link))
    builds = [(source, include_folders(source, root, includes)) for source in sources]

    def build() -> Program:
        units = []
        files: dict[str, str] = {}

        def with_more(more: Iterable[tuple[str, Sequence[str]]], defines: Sequence[str]) -> Program:
            for source, folders in more:
                file = _File(target, folders, defines)
                file.read(source)
                units.append(file.unit)
                files.update(file.preprocessor.files)
            return link_units(units, target.memory_start, files)

        program = with_more(builds, defines)
        names = [name for name in program.undefined.values() if name.isidentifier() and name not in closed]
        wanted = [os.path.join(RUNTIME_FOLDER, f"{name}.S") for name in names]
        found = [(source, ()) for source in wanted if os.path.isfile(source)]
        return with_more(found, ()) if found else program

    return _remembered((target, tuple(defines), tuple(closed), *builds), build)


def assumptions(program: Program, executed: Collection[int]) -> tuple[str, ...]:
    """A sentence for each stand-in that has one of these addresses."""
    paths = sorted({program.code[address][0].location.path for address in executed})
    ours = [os.path.basename(path).removesuffix(".S") for path in paths if os.path.dirname(path) == RUNTIME_FOLDER]
    given = [symbol for symbol, start in program.stand_ins if start in executed]
    return (
        *[f"The runtime's closed `{name}` behaves as verif's stand-in for it does." for name in ours],
        *[f"The closed `{name}` behaves as the spec's stand-in for it does." for name in given],
    )


def check(
    path: Path, *, target: Target, root: Path | None = None, includes: Sequence[Path] = (), defines: Sequence[str] = ()
) -> Program:
    """Raise `InputError` unless the file assembles and keeps the ISA's static rules."""
    return assemble(path, target=target, root=root, includes=includes, defines=defines)


def assemble_fragment(
    path: Path,
    text: str,
    *,
    parameters: Sequence[str] = (),
    target: Target,
    root: Path | None = None,
    includes: Sequence[Path] = (),
    defines: Sequence[str] = (),
    prelude: Sequence[Path] = (),
) -> Program:
    """Assemble `text` as worker code, after the SDK headers, the headers `prelude` and the file `path`.

    The symbols `fragment` and `fragment.end` enclose it. The names `parameters` stay symbolic. Since `text` is in no
    file, its place is given as the first line of `path`.
    """
    source = os.fspath(path)
    folders = include_folders(source, root, includes)
    headers = tuple(os.fspath(header) for header in prelude)

    def build() -> Program:
        file = _File(target, folders, defines)
        file.read_header(source, headers)
        origin = Location(source, 1)
        try:
            file.add_fragment(text, parameters, origin)
            return link_units([file.unit], target.memory_start, file.preprocessor.files)
        except InputError as error:
            if error.location is origin or error.location is None:
                raise InputError(f"in the fragment `{text}`: {error.message}", origin) from None
            raise

    return _remembered((target, tuple(defines), source, folders, text, tuple(parameters), headers), build)


def constants(
    path: Path,
    names: Iterable[str],
    *,
    target: Target,
    root: Path | None = None,
    includes: Sequence[Path] = (),
    defines: Sequence[str] = (),
    prelude: Sequence[Path] = (),
) -> tuple[dict[str, tuple[int, Location]], dict[str, str]]:
    """The value and place of each `#define` or `.equ` name after the header `path`, and `files` as in a `Program`.

    A value is the one that an operand gets, so it follows the assembler's precedence and not C's.
    """
    source = os.fspath(path)
    file = _File(target, include_folders(source, root, includes), defines)
    file.read_header(source, prelude)
    return {name: file.constant(name, Location(source, 1)) for name in names}, file.preprocessor.files


def entry_symbols(program: Program) -> list[str]:
    """The vertex entry points of a program, sorted: its global `__runCodelet_` labels of code."""
    symbols = program.symbols
    names = symbols.exported if isinstance(symbols, SymbolTable) else symbols
    return sorted(name for name in names if name.startswith(ENTRY_PREFIX) and symbols.get(name) in program.code)


def top_level_sources(root: Path) -> list[str]:
    """The `.S` files under `root` that are no headers: no other includes them, and they are not named `*.h.S`."""
    sources = sorted(
        os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names if name.endswith(".S")
    )
    included = set()
    for source in sources:
        folders = (os.path.dirname(source), *include_folders(source, root, ()))
        try:
            text = read_source(source, {})
            names = [re.match(r'#\s*include\s*["<](.+\.S)[">]', line) for _, line in logical_lines(text, source)]
        except InputError:
            continue  # Whoever assembles the file is told.
        for name in filter(None, names):
            found = filter(os.path.isfile, (os.path.join(folder, name[1]) for folder in folders))
            included.add(os.path.realpath(next(found, root)))
    return [source for source in sources if os.path.realpath(source) not in included and not source.endswith(".h.S")]


def include_folders(path: str, root: Path | None, includes: Sequence[Path]) -> tuple[str, ...]:
    """Where headers are looked for: `includes`, the folders that the file's place implies, and the SDK stand-ins.

    A file under `TOP/lib/NAME/codelets` implies that folder, `TOP/lib/NAME` and `TOP/include`.
    """
    folders = [os.fspath(folder) for folder in includes]
    above = os.path.realpath(os.path.dirname(path)).split(os.sep)[::-1]
    if "codelets" in above:
        depth = above.index("codelets")
        codelets = join(os.path.dirname(path), os.path.join(os.curdir, *[os.pardir] * depth))
        folders += [join(codelets, os.pardir), codelets]
        if above[depth + 2 : depth + 3] == ["lib"]:
            folders.append(join(codelets, os.path.join(os.pardir, os.pardir, os.pardir, "include")))
    if root is not None:
        folders.append(join(os.fspath(root), "include"))
    return tuple(dict.fromkeys((*folders, SDK_FOLDER)))


@cache
def _dialect() -> Dialect:
    real = {name: definition for name, definition in INSTRUCTIONS.items() if name not in STEPS}
    return Dialect(UNMODELLED | real, PSEUDOS, REGISTERS, CSRS, padding="nop")


def _remembered(key: Hashable, build: Callable[[], Program]) -> Program:
    program = _programs.pop(key, None)
    if program is None or not unchanged(program.files):
        program = build()
    if len(_programs) >= _PROGRAMS_KEPT:
        del _programs[next(iter(_programs))]
    _programs[key] = program
    return program


class _File:
    """One run of the preprocessor and the assembler."""

    def __init__(self, target: Target, folders: Sequence[str], defines: Sequence[str]) -> None:
        predefined = (
            "__IPU__",
            "__ASSEMBLER__",
            "NDEBUG",
            f"__IPU_ARCH_VERSION__={target.version}",
            f"__VERIF_WORKERS={target.workers}",
            f"__VERIF_MEMORY_START={target.memory_start:#x}",
            f"__VERIF_REPEAT_LIMIT={target.repeat_limit:#x}",
        )
        self.preprocessor = Preprocessor(folders, (*predefined, *defines))
        self.unit = Unit(_dialect())
        self._expander = Expander(self.unit)

    def read(self, path: str) -> None:
        self.preprocessor.read(path)
        self._flush()

    def read_header(self, path: str, prelude: Sequence[Path]) -> None:
        for name in _SDK_HEADERS:
            self.read(self.preprocessor.find(name, beside=None))
        for header in prelude:
            self.read(self.preprocessor.find(os.fspath(header), beside=path))
        self.read(path)

    def add_fragment(self, text: str, parameters: Sequence[str], origin: Location) -> None:
        unit = self.unit
        for name in parameters:
            if name in self.preprocessor.defines.table:
                raise InputError(f"the parameter {name} is also a macro")
            unit.add_parameter(name)
        unit.mode = "worker"
        unit.enter("(fragment)", "ax", origin)
        unit.align(BUNDLE_BYTES, origin)
        unit.label("fragment", origin)
        section = unit.section
        self.preprocessor.feed([(line, origin) for _, line in logical_lines(text, origin.path)])
        self._flush()
        if unit.section is not section:
            raise InputError("it must end in the section that it starts in")
        unit.label("fragment.end", origin)

    def constant(self, name: str, fallback: Location) -> tuple[int, Location]:
        define = self.preprocessor.defines.table.get(name)
        place = (define.location or fallback) if define else self.unit.symbols.places.get(name)
        if place is None:
            raise InputError(f"{name} is not defined", fallback)
        try:
            value = self.unit.symbols.settle(self.unit.evaluate(self.preprocessor.defines.expand(name) or ""))
        except InputError as error:
            raise locate(error, place) from None
        if not isinstance(value, int):
            raise InputError(f"{name} is not a number", place)
        return value, place

    def _flush(self) -> None:
        self._expander.run(self.preprocessor.lines)
        self.preprocessor.lines.clear()
        self.unit.finish()
