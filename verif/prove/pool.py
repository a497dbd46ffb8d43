"""Runs tasks on workers, each under a limit of time and memory. A task that fails takes no other with it."""

from __future__ import annotations

import contextlib
import select
import signal
import time
from collections.abc import Callable, Generator, Iterator, Sequence

from verif.config import Settings
from verif.errors import Undecided
from verif.prove.worker import Task, Worker
from verif.result import Result

Progress = Callable[[int, list[str]], None]  # how many tasks remain, and the names of those that are running
_TICK = 0.1  # seconds between looks at the workers' memory


def outcomes(tasks: Sequence[Task], settings: Settings, progress: Progress | None) -> Generator[Result, None, None]:
    """The result of every task, in order."""
    with contextlib.closing(Pool(tasks, settings)) as pool:
        yield from pool.results(range(len(tasks)), progress)


class Pool:
    """Workers live until `close`, since each remembers what it has assembled and proved."""

    def __init__(self, tasks: Sequence[Task], settings: Settings) -> None:
        self._tasks = tasks
        self._settings = settings
        self._idle: list[Worker] = []
        self._busy: list[Worker] = []
        self._waiting: dict[str, list[int]] = {}  # by source file
        self._done: dict[int, Result] = {}
        self._provisional: dict[int, Result] = {}  # see `_finish`

    def results(self, indices: Sequence[int], progress: Progress | None = None) -> Iterator[Result]:
        """The results of these tasks, in this order."""
        for index in indices:
            self._waiting.setdefault(self._tasks[index].blank.path, []).append(index)
        for given, index in enumerate(indices):
            self._dispatch()
            while index not in self._done:
                if progress:
                    running = [self._tasks[worker.index].blank.name for worker in self._busy]
                    progress(len(indices) - given - len(self._done), running)
                self._collect()
                self._dispatch()
            yield self._done.pop(index)

    def close(self) -> None:
        for workers in (self._busy, self._idle):
            while workers:
                workers.pop().kill()

    def _dispatch(self) -> None:
        while self._waiting and len(self._busy) < self._settings.jobs:
            worker = self._idle.pop() if self._idle else Worker(self._tasks)
            index = self._take(worker)
            self._busy.append(worker)
            worker.start(index)

    def _source(self, worker: Worker) -> str | None:
        return self._tasks[worker.index].blank.path if worker.count else None

    def _take(self, worker: Worker) -> int:
        """More of the worker's own source file; else a file that nobody has; else help with the longest queue."""
        taken = {self._source(other) for other in self._busy}
        sources = (self._source(worker), *(source for source in self._waiting if source not in taken))
        longest = max(self._waiting, key=lambda source: len(self._waiting[source]))
        source = next((source for source in sources if source in self._waiting), longest)
        index = self._waiting[source].pop(0)
        if not self._waiting[source]:
            del self._waiting[source]
        return index

    def _collect(self) -> None:
        timeout, memory = self._settings.timeout, self._settings.memory
        poll = select.poll()
        for worker in self._busy:
            poll.register(worker.replies, select.POLLIN)
        first_deadline = min(worker.started for worker in self._busy) + timeout
        ready = dict(poll.poll(1000 * max(0, min(_TICK, first_deadline - time.monotonic()))))
        for worker in list(self._busy):
            if worker.replies in ready:
                try:
                    if result := worker.receive():
                        self._finish(worker, result)
                except EOFError:
                    self._abandon(worker)
            elif time.monotonic() - worker.started >= timeout:
                self._abandon(worker, f"timed out after {timeout:g} s; try a longer --timeout or narrower bounds")
            elif worker.megabytes() > memory:
                self._abandon(worker, f"ran out of memory at {memory} MB; try a larger --memory or narrower bounds")

    def _finish(self, worker: Worker, result: Result) -> None:
        """A solver's choice of model depends on all that its process has done, and so on the number of jobs.

        To be the same in every run, a counterexample must come from a fresh worker.
        """
        self._busy.remove(worker)
        result.seconds = result.seconds or time.monotonic() - worker.started
        if result.counterexample or worker.megabytes() > self._settings.memory // 4:
            worker.kill()
        else:
            self._idle.append(worker)
        if result.counterexample and worker.count > 1:
            self._provisional[worker.index] = result
            self._busy.append(Worker(self._tasks))
            self._busy[-1].start(worker.index)
        else:
            self._record(worker.index, result)

    def _abandon(self, worker: Worker, reason: str | None = None) -> None:
        self._busy.remove(worker)
        status = worker.kill()
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        reason = reason or f"the solver's process died ({how}); if memory ran out, try narrower bounds or fewer --jobs"
        result = self._tasks[worker.index].failed(Undecided(reason))
        result.seconds = time.monotonic() - worker.started
        self._record(worker.index, result)

    def _record(self, index: int, result: Result) -> None:
        earlier = self._provisional.pop(index, result)
        self._done[index] = result if result.counterexample else earlier
