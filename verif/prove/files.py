"""Fingerprints of files, and writes that happen whole or not at all."""

import contextlib
import hashlib
import os
from collections.abc import Iterator

import verif.models
import verif.specs
from verif.errors import InputError

# Installed, the last two lie inside the first. In a checkout they lie beside it.
OWN_FOLDERS = tuple(os.path.abspath(package.__path__[0]) for package in (verif, verif.models, verif.specs))


def digest(path: str) -> str:
    """The SHA-256 of a file, or "" if there is none to read."""
    try:
        if os.path.isfile(path):
            with open(path, "rb") as stream:
                return hashlib.sha256(stream.read()).hexdigest()
    except OSError:
        pass
    return ""


def walk(folder: str) -> Iterator[str]:
    """The files under `folder` in a fixed order, without hidden ones, bytecode and virtual environments."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if "pyvenv.cfg" in names or os.path.realpath(parent) in seen:
            folders.clear()
            continue
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__pycache__")
        yield from (os.path.join(parent, name) for name in sorted(names) if not name.startswith("."))


def check_writable(path: str) -> None:
    """Refuse now what `write` would refuse later. Nothing is left behind."""
    if os.path.isdir(path) or path.endswith(os.sep):
        raise InputError(f"cannot write {path}: it is a folder")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    if not _is_stream(path):
        target = os.path.realpath(path)
        with _writing(path):
            while not _exists(os.path.dirname(target)):
                target = os.path.dirname(target)
            _exists(target)
            with open(probe := _temporary(target), "x"):
                os.remove(probe)


def write(path: str, text: str) -> None:
    """Replace `path`. Whatever goes wrong, it holds either all of `text` or what it held before."""
    content = text.encode(errors="backslashreplace")
    with _writing(path):
        if _is_stream(path):
            with open(path, "ab") as stream:
                stream.write(content)
            return
        target = os.path.realpath(path)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        temporary = _temporary(target)
        try:
            with open(temporary, "xb") as stream:
                stream.write(content)
            os.replace(temporary, target)
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.remove(temporary)


def _exists(path: str) -> bool:
    """Unlike `os.path.exists`, this raises for a path that never could exist."""
    try:
        os.stat(path)
    except FileNotFoundError:
        return False
    return True


def _is_stream(path: str) -> bool:
    """A pipe, device or open descriptor, which must be written and never replaced."""
    descriptor = path in ("/dev/stdout", "/dev/stderr") or path.startswith("/dev/fd/")
    return descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _temporary(beside: str) -> str:
    return os.path.join(os.path.dirname(beside), f".verif-{os.urandom(8).hex()}.tmp")


@contextlib.contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
