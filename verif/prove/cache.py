"""Remembers proofs, and nothing else.

An entry's name is a hash of what is known beforehand: verif's own files, the installed packages, the spec and the
options. The entry lists every file that the proof read or looked for, and holds only while all of them are unchanged.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from verif.errors import InputError
from verif.prove import files
from verif.result import Result

if TYPE_CHECKING:
    from verif.prove.plan import Job


class Cache:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._environment = [own_code(), sys.version, _installed_packages()]

    def get(self, jobs: Mapping[int, Job]) -> dict[int, Result]:
        """The proofs that still hold, under their jobs' numbers."""
        digest = functools.cache(files.digest)
        return {number: result for number, job in jobs.items() if (result := self._lookup(job, digest))}

    def _lookup(self, job: Job, digest: Callable[[str], str]) -> Result | None:
        key = self._key(job)
        try:
            with open(os.path.join(self._folder, key), encoding="ascii") as stream:
                checksum, _, body = stream.read().partition("\n")
        except (OSError, ValueError):
            return None
        if checksum != _hash(key + body):
            return None
        inputs, fields = json.loads(body)
        if any(digest(path) != saved for path, saved in inputs.items()):
            return None
        result = Result(**fields)
        bounds = {name: (low, high) for name, (low, high) in result.bounds.items()}
        result = replace(result, bounds=bounds, facts=tuple(result.facts), assumptions=tuple(result.assumptions))
        return replace(result, seconds=0.0, extra=result.extra | {"cached": True})

    def put(self, job: Job, result: Result, inputs: Mapping[str, str]) -> None:
        """`inputs` has the SHA-256 of every file that `result` depends on, by absolute path."""
        if result.verdict == "proved":
            key, body = self._key(job), json.dumps([inputs, vars(result)])
            with contextlib.suppress(InputError):  # A proof that cannot be saved is still a proof.
                files.write(os.path.join(self._folder, key), f"{_hash(key + body)}\n{body}")

    def _key(self, job: Job) -> str:
        folders = [os.path.realpath(folder) for folder in (job.root, *job.options.includes)]
        origin = job.origin and [os.getcwd(), *sorted(job.origin.declared)]  # A spec may open a relative path.
        spec = [job.spec.name, job.spec.symbol, job.spec.source, job.bounds, origin]
        spec += [[each.spec.symbol, each.spec.name] for each in job.spec.file.stand_ins]  # their files are inputs
        return _hash(json.dumps([self._environment, spec, folders, vars(job.options)]))


@functools.cache
def own_code() -> str:
    """A hash of verif's code, tile model, headers, built-in specs and codelets, however they are installed."""
    paths = {path for folder in files.OWN_FOLDERS for path in files.walk(folder)}
    return _hash("".join(sorted(os.path.basename(path) + files.digest(path) for path in paths)))


def _installed_packages() -> list[str]:
    """Names with versions: a solver, the preprocessor or a library that a spec imports may have changed."""
    folders = [folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder)]
    return sorted({name for folder in folders for name in os.listdir(folder) if name.endswith("-info")})


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
