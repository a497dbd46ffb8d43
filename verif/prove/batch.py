"""Carries out jobs. Commands, the Python API and the pytest plugin all come through here."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING

from verif.config import Settings
from verif.prove.paths import rooted
from verif.prove.plan import Job
from verif.prove.pool import Pool, Progress, outcomes
from verif.prove.worker import Task
from verif.result import Options, Result

if TYPE_CHECKING:
    from verif.prove.cache import Cache
    from verif.spec import Spec

Action = Callable[["Spec", Options], Result]
Results = Generator[Result, None, None]
INPUTS = "inputs"  # in `Result.extra`, only on the way from a worker: the SHA-256 of each file that it depends on


def perform(action: Action, jobs: Sequence[Job], settings: Settings, progress: Progress | None = None) -> Results:
    """The result of `action` for each job, in order, within the limits of time and memory. Nothing is cached."""
    return outcomes([_task(action, job) for job in jobs], settings, progress)


def _task(action: Action, job: Job) -> Task:
    return Task(lambda: rooted(job.apply(action), job.root), job.blank())


def proof_task(job: Job) -> Task:
    def proof(spec: Spec, options: Options) -> Result:
        from verif.prove.prover import prove

        result = prove(spec, options)
        sources = {os.path.join(os.getcwd(), path): digest for path, digest in result.files.items()}
        result.extra[INPUTS] = sources | (job.origin.inputs() if job.origin else {})
        return result

    return _task(proof, job)


class Proofs:
    """Proves jobs: from the cache, else on a cluster or here. Workers live until `close`."""

    def __init__(self, jobs: Sequence[Job], settings: Settings) -> None:
        self._jobs = jobs
        self._settings = settings
        self._pool = Pool([proof_task(job) for job in jobs], settings)
        self._cache: Cache | None = None
        if settings.cache and not settings.smt2:  # A cached proof has no queries to save.
            from verif.prove import cache

            self._cache = cache.Cache(settings.cache)

    def results(self, indices: Sequence[int] | None = None, progress: Progress | None = None) -> Results:
        """The results of these jobs, or of all, in order."""
        indices = range(len(self._jobs)) if indices is None else indices
        cached = self._cache.get({index: self._jobs[index] for index in indices}) if self._cache else {}
        with contextlib.closing(self._fresh([index for index in indices if index not in cached], progress)) as fresh:
            for index in indices:
                result = cached.get(index) or next(fresh)
                if (inputs := result.extra.pop(INPUTS, None)) and self._cache:
                    self._cache.put(self._jobs[index], result, inputs)
                yield result

    def close(self) -> None:
        self._pool.close()

    def _fresh(self, indices: Sequence[int], progress: Progress | None) -> Results:
        if self._settings.scheduler:
            from verif.prove import cluster

            jobs = [self._jobs[index] for index in indices]
            with contextlib.closing(cluster.results(jobs, self._settings, progress)) as remote:
                for index, result in zip(indices, remote, strict=True):
                    yield result or next(self._pool.results([index]))
        else:
            import verif.prove.prover  # noqa: F401 (once for all workers, and outside the time limit)

            yield from self._pool.results(indices, progress)


def prove_all(jobs: Sequence[Job], settings: Settings, progress: Progress | None = None) -> Results:
    with contextlib.closing(Proofs(jobs, settings)) as proofs:
        yield from proofs.results(progress=progress)
