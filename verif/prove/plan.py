"""Turns names and settings into jobs: which specs, on which sources, within which bounds."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from verif.config import Settings, suggestion
from verif.errors import InputError
from verif.prove.catalog import Catalog, built_in
from verif.prove.paths import rooted
from verif.result import Bounds, Options, Result
from verif.specs import BUNDLED

if TYPE_CHECKING:
    from verif.prove.specfile import SpecFile
    from verif.spec import Spec

T = TypeVar("T")


class Job(NamedTuple):
    spec: Spec
    options: Options
    origin: SpecFile | None = None  # None for a built-in spec

    @property
    def bundled(self) -> bool:
        return self.options.root is None and self.spec.bundled is not None

    @property
    def root(self) -> str:
        return BUNDLED if self.bundled else self.options.root or os.curdir

    @property
    def path(self) -> str:
        """Of the source, relative to `root`."""
        return (self.bundled and self.spec.bundled) or self.spec.source

    @property
    def file(self) -> str:
        return os.path.join(self.root, self.path)

    @property
    def has_source(self) -> bool:
        return os.path.isfile(self.file)

    @property
    def bounds(self) -> Bounds:
        return {name: self.options.bounds.get(name, bound[:2]) for name, bound in self.spec.bounds.items()}

    def apply(self, action: Callable[[Spec, Options], T]) -> T:
        """Call `action` where the spec can import its helpers."""
        with self.origin.active() if self.origin else contextlib.nullcontext():
            return action(self.spec, self.options)

    def blank(self) -> Result:
        """All that can be said without running it."""
        return Result(self.spec.name, "unknown", self.spec.symbol, self.path, bundled=self.bundled, bounds=self.bounds)


class Plan(NamedTuple):
    jobs: list[Job]
    skipped: int  # specs left out for want of a source file
    catalog: Catalog
    tree: str

    def broken(self) -> list[Result]:
        """An error for each spec file that could not be run: it may have held a selected spec."""
        return [
            rooted(Result(path, "error", "", path, message=error.message, location=error.location), self.tree)
            for path, error in self.catalog.broken.items()
        ]

    def complete(self) -> list[Job]:
        """The jobs, for a command that cannot go on beside a broken spec file."""
        for error in self.catalog.broken.values():
            raise error
        return self.jobs

    def only(self) -> Job:
        if len(self.complete()) != 1:
            raise InputError(f"this needs exactly one spec, but {len(self.jobs)} match")
        return self.jobs[0]


def plan(settings: Settings, patterns: Sequence[str] = (), listing: bool = False) -> Plan:
    """The jobs for these names and globs, in their order.

    Without any, the jobs of `--all`; for a `listing`, these include the built-in specs that are about another tree.
    """
    catalog = Catalog(settings.specs)
    selected = [job for pattern in patterns for job in _matching(pattern, catalog, settings)]
    if not patterns:
        selected = [_job(spec, catalog, settings) for spec in _all(catalog, settings, listing)]
    jobs = list({job.spec.name: job for job in selected}.values())
    if not catalog.broken:
        _check_bounds(settings.bounds, [job.spec for job in jobs], "no selected spec")
        for pattern, bounds in settings.spec_bounds.items():
            if not (specs := catalog.matching(pattern)):
                raise InputError(f"{settings.file} gives bounds for {pattern!r}, but {_no_match(pattern, catalog)}")
            _check_bounds(bounds, specs, f"{settings.file}: no spec that matches {pattern!r}")
    present = [job for job in jobs if not settings.skip_missing or job.has_source]
    if not present and not catalog.broken:
        place = f"under {settings.root}" if settings.root else "here; give --root"
        raise InputError(f"none of the {len(jobs)} selected specs has its source file {place}")
    shard, shards = settings.shard
    return Plan(present[shard - 1 :: shards], len(jobs) - len(present), catalog, settings.tree)


def _all(catalog: Catalog, settings: Settings, listing: bool) -> list[Spec]:
    if settings.specs:
        return list(catalog.own.values())
    return [spec for spec in built_in() if listing or (spec.poplibs if settings.root else spec.bundled)]


def _matching(pattern: str, catalog: Catalog, settings: Settings) -> list[Job]:
    jobs = [_job(spec, catalog, settings) for spec in catalog.matching(pattern)]
    if not jobs and not catalog.broken:
        raise InputError(_no_match(pattern, catalog))
    if any(job.origin for job in jobs):  # A glob for one's own specs does not mean built-in ones for another tree.
        return [job for job in jobs if job.origin or (settings.root and job.has_source)]
    return jobs


def _no_match(pattern: str, catalog: Catalog) -> str:
    hint = suggestion(pattern, [spec.name for spec in catalog.matching("*")]) or "; `verif list` shows the names"
    return f"no spec matches {pattern!r}{hint}"


def _job(spec: Spec, catalog: Catalog, settings: Settings) -> Job:
    origin = catalog.origins.get(spec.name)
    tables = [table for pattern, table in settings.spec_bounds.items() if fnmatchcase(spec.name, pattern)]
    options = Options(
        root=settings.tree if origin and not spec.bundled else settings.root,
        bounds={
            name: ends for table in (*tables, settings.bounds) for name, ends in table.items() if name in spec.bounds
        },
        includes=settings.includes,
        defines=settings.defines,
        target=settings.target,
        cross_check=settings.cross_check,
        smt2=settings.smt2,
    )
    return Job(spec, options, origin)


def _check_bounds(names: Iterable[str], specs: Sequence[Spec], nobody: str) -> None:
    known = sorted({name for spec in specs for name in spec.bounds})
    for name in names:
        if name not in known:
            hint = suggestion(name, known) or f"; the bounds are: {', '.join(known) or 'none'}"
            raise InputError(f"{nobody} has a bound named {name!r}{hint}")
