"""Settings: the defaults, under `verif.toml`, under what the command line or a caller gives."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from verif.errors import InputError, Location
from verif.models.target import TARGETS

if TYPE_CHECKING:
    from verif.result import Bounds

FILE = "verif.toml"
MAX_FILE_BYTES = 1 << 20
POPLIBS_MARK = os.path.join("lib", "popops", "codelets")  # a folder that every PopLibs checkout has


class Settings(NamedTuple):
    """Paths are absolute or relative to the working directory."""

    file: str | None = None  # the verif.toml in force
    root: str | None = None
    specs: tuple[str, ...] = ()
    select: tuple[str, ...] = ()  # what to prove when no name is given
    includes: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    target: str = "ipu2"
    spec_bounds: Mapping[str, Bounds] = {}  # by spec name or glob; later ones win
    bounds: Mapping[str, tuple[int, int]] = {}  # for every selected spec that has them; these win over all
    skip_missing: bool = False
    shard: tuple[int, int] = (1, 1)
    cross_check: bool = False
    smt2: str | None = None
    timeout: float = 300.0  # seconds for each spec
    memory: int = 8192  # MB for each spec
    jobs: int = 1
    scheduler: str | None = None
    cache: str | None = None  # None: no cache
    out: str | None = None  # None: `reports` in the project's folder
    baseline: str | None = None

    @property
    def project(self) -> str:
        """The folder of verif.toml, else the working directory."""
        return os.path.dirname(self.file or "") or os.curdir

    @property
    def tree(self) -> str:
        """The folder that the paths in the user's own specs are relative to."""
        return self.root or self.project

    @property
    def out_folder(self) -> str:
        return self.out or os.path.normpath(os.path.join(self.project, "reports"))

    def selection(self, names: Iterable[str] = ()) -> tuple[str, ...]:
        """These names and globs, else those of verif.toml. None at all stands for `--all`."""
        chosen = tuple(names) or self.select
        if self.file and not (chosen or self.specs or self.root):  # It would pass a gate on the bundled codelets.
            raise InputError(f"{self.file} has no `specs`, `select` or `root`, so it selects no spec")
        return chosen


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt `word`."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(choices), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _integer(value: Any) -> int:
    if isinstance(value, str) and (digits := re.fullmatch(r"\s*-?(?:(0x[0-9a-f]+)|[0-9]+)\s*", value, re.IGNORECASE)):
        return int(value, 16 if digits[1] else 10)
    if type(value) is not int:
        raise ValueError(f"{value!r} is not a whole number")
    return value


def _count(value: Any) -> int:
    if _integer(value) < 1:
        raise ValueError(f"expected 1 or more, not {value}")
    return _integer(value)


def _seconds(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not 0 < float(value) < float("inf"):
        raise ValueError(f"expected a number of seconds above 0, not {value!r}")
    return float(value)


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, not {value!r}")
    return value


def _text(value: Any) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text or "\0" in text:
        raise ValueError(f"expected a name or path, not {value!r}")
    return text


def texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list | tuple) else [value]))


def _defines(value: Any) -> tuple[str, ...]:
    for define in texts(value):
        if not re.fullmatch(r"[A-Za-z_]\w*(\(.*\))?(=.*)?", define):
            raise ValueError(f"expected NAME or NAME=VALUE, not {define!r}")
    return texts(value)


def _target(value: Any) -> str:
    if _text(value) not in TARGETS:
        raise ValueError(f"unknown target {value!r}; verif knows {', '.join(TARGETS)}")
    return _text(value)


def _shard(value: Any) -> tuple[int, int]:
    parts = value if isinstance(value, tuple) else _text(value).split("/")
    if len(parts) != 2 or not 1 <= _integer(parts[0]) <= _integer(parts[1]):
        raise ValueError(f"expected K/N with K from 1 to N, not {value!r}")
    return _integer(parts[0]), _integer(parts[1])


def _range(name: str, value: Any) -> tuple[int, int]:
    ends = value.split("..") if isinstance(value, str) else value if isinstance(value, list | tuple) else [value]
    if len(ends) not in (1, 2) or "" in ends:
        raise ValueError(f"expected LO..HI or one value for {name!r}, not {value!r}")
    low, high = _integer(ends[0]), _integer(ends[-1])
    if low > high:
        raise ValueError(f"{name}={low}..{high} is empty")
    return low, high


def _bounds(value: Any) -> Bounds:
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a table of ranges, not {value!r}")
    return {name: _range(name, ends) for name, ends in value.items()}


def _spec_bounds(value: Any) -> dict[str, Bounds]:
    if not isinstance(value, dict) or not all(isinstance(table, dict) for table in value.values()):
        raise ValueError('expected a table for each spec name or glob, such as [bounds."scale_*"]')
    return {pattern: _bounds(table) for pattern, table in value.items()}


def _cache(value: Any) -> str | None:
    if isinstance(value, bool):
        return _default_cache() if value else None
    return _text(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("root", "smt2", "scheduler", "out", "baseline"), _text),
    **dict.fromkeys(("specs", "select", "includes"), texts),
    **dict.fromkeys(("skip_missing", "cross_check"), _flag),
    **dict.fromkeys(("jobs", "memory"), _count),
    "defines": _defines,
    "target": _target,
    "bounds": _bounds,
    "shard": _shard,
    "timeout": _seconds,
    "cache": _cache,
}
_FILE_READERS = {name: reader for name, reader in _READERS.items() if name not in ("shard", "smt2")}
_FILE_READERS["bounds"] = _spec_bounds
_PATHS = ("root", "specs", "includes", "cache", "out", "baseline")  # in verif.toml, relative to its folder


def settings(config: str | os.PathLike[str] | None = None, **given: Any) -> Settings:
    """`config` names the verif.toml; by default it is the nearest one. A given value of None is not given."""
    file = os.fspath(config) if config else _nearest(FILE)
    found = {"jobs": _cores(), "cache": _default_cache(), **(_read_file(file) if file else {})}
    if found["cache"] and os.environ.get("VERIF_CACHE"):
        found["cache"] = _default_cache()
    saved = Settings(file=file, **found)
    values = {name: _read(_READERS, name, value) for name, value in given.items() if value is not None}
    values["specs"] = saved.specs + values.get("specs", ())
    values["includes"] = values.get("includes", ()) + saved.includes  # the first folder wins
    values["defines"] = saved.defines + values.get("defines", ())  # the last definition wins
    merged = saved._replace(**values)
    if merged.root is None and (mark := _nearest(POPLIBS_MARK)):
        return merged._replace(root=os.path.normpath(mark.removesuffix(POPLIBS_MARK)))
    if merged.root is not None and not os.path.isdir(merged.root):
        raise InputError(f"the root {merged.root} is not a folder" + ("" if "root" in values else f" (set in {file})"))
    return merged


def _read(readers: Mapping[str, Callable[[Any], Any]], name: str, value: Any) -> Any:
    if name not in readers:
        known = suggestion(name, readers) or f"; the keys are {', '.join(sorted(readers))}"
        raise InputError(f"unknown key {name!r}{known}")
    try:
        return readers[name](value)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{name}: {error}") from None


def _read_file(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise InputError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB")
        table = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        raise InputError(f"not valid TOML: {error}", Location(path, int(line[1]) if line else 1)) from None

    def anchored(relative: str) -> str:
        return os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(relative)))

    values = {}
    for key, written in table.items():
        try:
            value = _read(_FILE_READERS, key, written)
        except InputError as error:
            place = re.search(rf"^[ \t\[\"']*{re.escape(key)}\b", text, re.MULTILINE)
            raise InputError(
                error.message, Location(path, text.count("\n", 0, place.end() if place else 0) + 1)
            ) from None
        if key in _PATHS and value is not None:
            value = tuple(map(anchored, value)) if isinstance(value, tuple) else anchored(value)
        values["spec_bounds" if key == "bounds" else key] = value
    return values


def _nearest(name: str) -> str | None:
    """The relative path of `name` in the working directory, or in the closest folder above that has it."""
    folder = os.getcwd()
    while not os.path.exists(os.path.join(folder, name)):
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return os.path.normpath(os.path.join(os.path.relpath(folder), name))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _default_cache() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("VERIF_CACHE") or os.path.join(caches, "verif")
