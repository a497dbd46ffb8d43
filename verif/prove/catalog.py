"""Finds specs by name: the user's own, and the built-in ones that they do not shadow."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING

from verif.errors import InputError
from verif.prove.files import walk
from verif.prove.specfile import SpecFile, declarations
from verif.specs import BUILT_IN

if TYPE_CHECKING:
    from verif.spec import Spec

NOT_SPECS = ("_", "test_", "conftest.py", "setup.py")  # how the names of the other files in a spec folder begin


class Catalog:
    def __init__(self, paths: Sequence[str] = ()) -> None:
        """`paths` are the user's spec files and folders."""
        self.own: dict[str, Spec] = {}
        self.origins: dict[str, SpecFile] = {}  # of `own`, by name
        self.broken: dict[str, InputError] = {}  # the files that could not be used, by path
        self._seen: set[str] = set()
        for given in paths:
            for path in _spec_files(given):
                try:
                    self._add(path, given if os.path.isdir(given) else os.path.dirname(path))
                except InputError as error:
                    self.broken[path] = error
        if paths and not self.own and not self.broken:
            raise InputError(f"no spec is declared in {', '.join(paths)}")

    def _add(self, path: str, top: str) -> None:
        if os.path.realpath(path) in self._seen:
            return
        origin = SpecFile(path, [os.path.dirname(path), top])
        specs = [spec for file, declared in origin.declared.items() if file not in self._seen for spec in declared]
        self._seen.update(origin.declared)
        specs = [spec for spec in specs if not _is_built_in(spec)]  # The file may have imported some.
        self.own = _by_name([*self.own.values(), *specs])
        self.origins |= {spec.name: origin for spec in specs}

    def matching(self, pattern: str) -> list[Spec]:
        """The user's specs that a name or glob matches, then the built-in ones."""
        own = [spec for name, spec in self.own.items() if fnmatchcase(name, pattern)]
        return own + [spec for spec in built_in(pattern) if spec.name not in self.own]


def built_in(pattern: str = "*") -> list[Spec]:
    """The built-in specs that match. A file whose `NAMES` rules the pattern out is not run."""
    modules = [module for module, names in promised_names().items() if any(_overlap(pattern, glob) for glob in names)]
    specs = _by_name(spec for module in modules for spec in _load(module))
    return [spec for name, spec in specs.items() if fnmatchcase(name, pattern)]


@functools.cache
def promised_names() -> dict[str, list[str]]:
    """For each built-in spec file, the globs of its line `NAMES = (...)`, which cover the names that it declares."""
    promises = {}
    for file in sorted(os.listdir(BUILT_IN)):
        if file.endswith(".py") and not file.startswith(("_", ".")):
            with open(os.path.join(BUILT_IN, file), encoding="utf-8") as stream:
                _, promised, rest = stream.read().partition("\nNAMES = (")
            promises[file.removesuffix(".py")] = rest.partition(")")[0].split('"')[1::2] if promised else ["*"]
    return promises


def declared_in(module: str) -> list[Spec]:
    """Run a built-in spec file. Importing it would declare nothing if it had been imported before."""
    found = find_spec(f"verif.specs.{module}")
    assert found is not None and found.loader is not None
    with declarations() as specs:
        found.loader.exec_module(module_from_spec(found))
    return specs


@functools.cache
def _load(module: str) -> list[Spec]:
    """A file's own specs, without those of the files that it imports."""
    names = promised_names()[module]
    return [spec for spec in declared_in(module) if any(fnmatchcase(spec.name, glob) for glob in names)]


def _overlap(pattern: str, glob: str) -> bool:
    """Whether some name might match both."""
    start, other = (re.split(r"[*?[]", text)[0] for text in (pattern, glob))
    if start == pattern:
        return pattern.startswith(other) and fnmatchcase(pattern, glob)
    return start.startswith(other) or other.startswith(start)


def _is_built_in(spec: Spec) -> bool:
    ours = os.path.dirname(spec.location.path) == BUILT_IN
    return ours and any(other.location == spec.location for other in built_in(spec.name))


def _by_name(specs: Iterable[Spec]) -> dict[str, Spec]:
    named: dict[str, Spec] = {}
    for spec in specs:
        if (first := named.setdefault(spec.name, spec)) is not spec:
            raise InputError(f"a spec named {spec.name!r} is already declared at {first.location}", spec.location)
    return named


def _spec_files(path: str) -> list[str]:
    if os.path.isfile(path):
        return [path]
    if not os.path.isdir(path):
        raise InputError(f"there is no spec file or folder {path}")
    return [file for file in walk(path) if file.endswith(".py") and not os.path.basename(file).startswith(NOT_SPECS)]
