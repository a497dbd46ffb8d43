"""Proves on a Dask cluster. Sources and specs travel with the task, so workers need only verif itself.

A task unpacks the client's files under a temporary folder, at their full paths, and proves there in a process of its
own. Its result counts only if every file that it read or looked for is the same on the client.
"""

from __future__ import annotations

import contextlib
import functools
import glob
import io
import os
import pickle
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Generator, Sequence
from typing import Any

from verif.config import Settings
from verif.errors import InputError, Undecided
from verif.prove import files
from verif.prove.batch import INPUTS, proof_task
from verif.prove.cache import own_code
from verif.prove.plan import Job, plan
from verif.prove.pool import Progress, outcomes
from verif.prove.worker import die_with_parent
from verif.result import Result

SOURCES = (".S", ".s", ".asm", ".h", ".hpp", ".inc", ".def")
PATIENCE = 10.0  # seconds to wait for a scheduler
WORKER_PATIENCE = 120  # and for a cluster without workers to get one


def results(jobs: Sequence[Job], settings: Settings, progress: Progress | None) -> Generator[Result | None, None, None]:
    """Each job's result, in order. None means that it must be proved here: it needs files that did not travel."""
    if not jobs:
        return
    digest = functools.cache(files.digest)
    with _connect(settings.scheduler) as client:
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        archive = client.submit(bytes, _pack(jobs, settings), pure=False)
        futures = [
            client.submit(_prove_remotely, archive, own_code(), os.getcwd(), *_request(job, settings), pure=False)
            for job in jobs
        ]
        for job, future in zip(jobs, futures, strict=True):
            try:
                while not _wait(client, future):
                    if progress:
                        progress(sum(not other.done() for other in futures), [job.spec.name])
                result: Result = _Unpickler(io.BytesIO(future.result())).load()
            except InputError:
                raise
            except Exception as error:  # It has killed several workers, say, or the scheduler is gone.
                result = proof_task(job).failed(Undecided(f"the cluster failed: {type(error).__name__}: {error}"))
            same = all(digest(path) == theirs for path, theirs in result.extra.get(INPUTS, {}).items())
            yield result if same and result.verdict != "error" else None


def _connect(address: str | None) -> Any:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: install verif with its `cluster` extra") from None
    connect: Any = distributed.Client
    try:
        return connect(address, timeout=PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def _wait(client: Any, future: Any) -> bool:
    """Whether `future` has ended, or does within a second."""
    try:
        future.exception(timeout=1)
    except TimeoutError:
        client.wait_for_workers(1, timeout=WORKER_PATIENCE)
        return False
    return True


def _pack(jobs: Sequence[Job], settings: Settings) -> bytes:
    folders = {job.options.root for job in jobs if job.options.root} | set(settings.includes)
    paths = {path for folder in folders for path in files.walk(folder) if path.endswith(SOURCES)}
    paths |= {path for folder in settings.specs for path in files.walk(folder) if path.endswith(".py")}
    paths |= {os.path.join(job.root, job.path) for job in jobs if not job.bundled}
    paths |= {*settings.specs, *(path for job in jobs if job.origin for path in job.origin.inputs())}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
        for path in sorted({os.path.abspath(path) for path in (os.curdir, *folders, *paths)}):
            with contextlib.suppress(OSError, UnicodeError):  # If it matters, the job is proved here.
                packed.write(path)
    return archive.getvalue()


def _request(job: Job, settings: Settings) -> tuple[str, Settings]:
    if settings.smt2:
        raise InputError("--smt2 cannot be used with --scheduler: the queries would stay on the workers")
    exact = settings._replace(root=job.options.root, bounds=job.options.bounds, spec_bounds={})
    return job.spec.name, exact._replace(specs=settings.specs if job.origin else (), shard=(1, 1), skip_missing=False)


def _prove_remotely(archive: bytes, code: str, here: str, name: str, settings: Settings) -> bytes:
    """Runs in a Dask worker, whose threads make it unsafe to fork."""
    if code != own_code():
        raise InputError("a worker of the cluster has another version of verif")
    with tempfile.TemporaryDirectory(prefix="verif-") as temporary, zipfile.ZipFile(io.BytesIO(archive)) as packed:
        top = os.path.realpath(temporary)
        packed.extractall(top)
        command = [sys.executable, "-P", "-m", __name__]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=top + here) as process:
            assert process.stdin and process.stdout
            process.stdin.write(pickle.dumps((top, name, settings)))
            process.stdin.flush()  # It stays open, as the lifeline.
            reply = process.stdout.read()
            if status := process.wait():
                raise ChildProcessError(f"the prover ended with status {status}")
    return reply


def _main() -> None:
    top, name, settings = pickle.load(sys.stdin.buffer)
    die_with_parent(sys.stdin.fileno())

    def moved(path: str) -> str:
        return top + path if os.path.isabs(path) else path

    settings = settings._replace(
        root=settings.root and moved(settings.root),
        specs=tuple(map(moved, settings.specs)),
        includes=tuple(map(moved, settings.includes)),
    )
    try:
        tasks = [proof_task(job) for job in plan(settings, [glob.escape(name)]).jobs]
    except InputError:
        tasks = []
    result = next(outcomes(tasks, settings, None), Result(name, "error", "", ""))
    _Pickler(top).dump(result)


class _Pickler(pickle.Pickler):
    """Takes the temporary folder out of every path and message, which leaves the client's own."""

    def __init__(self, top: str) -> None:
        super().__init__(sys.stdout.buffer)
        self._top = top

    def persistent_id(self, obj: Any) -> str | None:
        return obj.replace(self._top, "") if isinstance(obj, str) and self._top in obj else None


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, pid: Any) -> Any:
        return pid


if __name__ == "__main__":
    _main()
