"""Runs a user's spec file, and learns which files its specs depend on.

Each spec file gets its own copy of the helper modules beside it, compiled from the very bytes that are hashed. So
neither stale bytecode nor an earlier import can change what a cached proof means.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

from verif.errors import InputError, Location, VerifError
from verif.prove.files import OWN_FOLDERS, digest
from verif.spec import registry

if TYPE_CHECKING:
    from verif.spec import Spec


@contextlib.contextmanager
def declarations() -> Iterator[list[Spec]]:
    """A list that ends up with the specs that the block declares. They are taken out of the registry."""
    start = len(registry.declared)
    specs: list[Spec] = []
    try:
        yield specs
    finally:
        specs += registry.declared[start:]
        del registry.declared[start:]


class SpecFile:
    def __init__(self, path: str, folders: Sequence[str]) -> None:
        """Run the file at `path`, which may import from `folders`."""
        self.declared: dict[str, list[Spec]] = {}  # by the real path of the file or helper that declared them
        self.files: dict[str, str] = {}  # the SHA-256 of all the code and data that it has read, by absolute path
        self._folders = [os.path.abspath(folder) for folder in folders]
        self._modules: dict[str, ModuleType | None] = {}
        _watch_data_files()
        name = "__verif_specs__"
        loader = _Loader(name, os.path.abspath(path), self)
        found = spec_from_file_location(name, loader.path, loader=loader)
        assert found is not None
        module = self._modules[name] = module_from_spec(found)
        try:
            with self.active():
                loader.exec_module(module)
        except (Exception, SystemExit) as error:
            raise _located(error, path) from None
        self.inputs()  # Hash those modules now, while they are as they were imported.

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """Make the helpers importable: a spec's body may import one too. What the user prints goes to stderr."""
        sys.meta_path.insert(0, self)
        sys.modules.update({name: module for name, module in self._modules.items() if module})
        try:
            with contextlib.redirect_stdout(sys.stderr):
                yield
        finally:
            sys.meta_path.remove(self)
            self._modules = {name: sys.modules.pop(name, None) for name in self._modules}

    def inputs(self) -> dict[str, str]:
        """`files`, and the modules that may be helpers from elsewhere."""
        return _other_local_modules() | self.files

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        """The import system's hook."""
        package = name.partition(".")[0]
        if package == "verif" or package in sys.stdlib_module_names or (path and package not in self._modules):
            return None
        for folder in path or self._folders:
            loaders: Any = (functools.partial(_Loader, owner=self), [".py"])
            found = FileFinder(folder, loaders).find_spec(name)
            # As in Python itself, a folder without __init__.py yields to an installed package of its name.
            if found and (found.loader or not getattr(PathFinder.find_spec(name, path), "loader", None)):
                self._modules[name] = None
                return found
        return None


class _Loader(SourceFileLoader):
    def __init__(self, fullname: str, path: str, owner: SpecFile) -> None:
        super().__init__(fullname, path)
        self.owner = owner

    def exec_module(self, module: ModuleType) -> None:
        content = self.get_data(self.path)
        self.owner.files[self.path] = hashlib.sha256(content).hexdigest()
        shown = self.path.removeprefix(os.getcwd() + os.sep)
        code = compile(content.decode("utf-8-sig", "replace"), shown, "exec", dont_inherit=True)
        with declarations() as specs:
            exec(code, vars(module))
        self.owner.declared[os.path.realpath(self.path)] = specs


def _owner(frame: FrameType) -> SpecFile | None:
    loader = frame.f_globals.get("__loader__")
    return loader.owner if isinstance(loader, _Loader) else None


def _located(error: BaseException, path: str) -> InputError:
    """`error` as one sentence, at the innermost of the user's own lines."""
    if isinstance(error, VerifError) and error.location:
        return InputError(error.message, error.location)
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        return InputError(f"{type(error).__name__}: {error.msg}", Location(error.filename, error.lineno or 1))
    location = Location(path, 1)
    entry = error.__traceback__
    while entry:
        if _owner(entry.tb_frame):
            location = Location(entry.tb_frame.f_code.co_filename, entry.tb_lineno)
        entry = entry.tb_next
    return InputError(error.message if isinstance(error, VerifError) else f"{type(error).__name__}: {error}", location)


def _is_installed(path: str) -> bool:
    """Python, its packages and verif itself, which the cache knows by other means."""
    folders = tuple(folder + os.sep for folder in (os.path.dirname(os.__file__), *OWN_FOLDERS))
    return path.startswith(folders) or "/site-packages/" in path or "/dist-packages/" in path


_digest_as_imported = functools.cache(digest)


def _other_local_modules() -> dict[str, str]:
    """Modules from elsewhere, such as PYTHONPATH. Any of them may be a helper."""
    paths = (vars(module).get("__file__") for module in list(sys.modules.values()) if isinstance(module, ModuleType))
    return {path: _digest_as_imported(path) for path in paths if isinstance(path, str) and not _is_installed(path)}


@functools.cache
def _watch_data_files() -> None:
    """From now on, a file that a user's spec opens, such as a table of constants, is one of its `files`."""

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
            return
        frame: FrameType | None = sys._getframe()
        while frame and not _owner(frame):
            frame = frame.f_back
        if frame and (owner := _owner(frame)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if path not in owner.files and not _is_installed(path) and not path.endswith(".pyc"):
                owner.files[path] = ""  # `digest` opens it again
                owner.files[path] = digest(path)

    sys.addaudithook(watch)
