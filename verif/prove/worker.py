"""A forked process that runs tasks one after another, and that can be killed at any moment."""

from __future__ import annotations

import contextlib
import fcntl
import gc
import os
import pickle
import select
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from verif.errors import InputError, Undecided, VerifError
from verif.result import Result

_NUMBER = 8  # bytes in a task's index, and in a reply's length
_parent_ends: set[int] = set()  # of the pipes to every live worker; a new worker must not hold them open


class Task(NamedTuple):
    run: Callable[[], Result]
    blank: Result  # what is known before it runs; tasks of one `blank.path` share work

    def failed(self, error: VerifError) -> Result:
        blank = replace(self.blank, message=error.message, location=error.location, extra=dict(self.blank.extra))
        blank.verdict = "error" if isinstance(error, InputError) else "unknown"
        return blank


class Worker:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self.index = -1  # of its latest task
        self.started = 0.0  # when that began
        self.count = 0  # of the tasks that it has been given
        self._reply = bytearray()
        self._inherited = _resident("self")
        orders, self._orders = os.pipe()
        self.replies, replies = os.pipe()
        lifeline, self._lifeline = os.pipe()
        _parent_ends.update(self._ends())
        sys.stdout.flush()
        sys.stderr.flush()
        self.pid = os.fork()
        if self.pid == 0:
            try:
                _detach(lifeline)
                _serve(tasks, orders, replies)
            finally:
                os._exit(0)
        for end in (orders, replies, lifeline):
            os.close(end)

    def _ends(self) -> tuple[int, ...]:
        return self._orders, self.replies, self._lifeline

    def start(self, index: int) -> None:
        self.index, self.started, self.count = index, time.monotonic(), self.count + 1
        with contextlib.suppress(BrokenPipeError):  # `receive` will find it dead.
            os.write(self._orders, index.to_bytes(_NUMBER))

    def receive(self) -> Result | None:
        """Read what has come, once `replies` is readable. Raises EOFError if the worker has died."""
        chunk = os.read(self.replies, 1 << 16)
        if not chunk:
            raise EOFError
        self._reply += chunk
        if len(self._reply) < _NUMBER + int.from_bytes(self._reply[:_NUMBER]):
            return None
        result: Result = pickle.loads(self._reply[_NUMBER:])
        self._reply.clear()
        return result

    def megabytes(self) -> int:
        """The memory that it has added to what it inherited."""
        return (_resident(str(self.pid)) - self._inherited) >> 20

    def kill(self) -> int:
        """End it and whatever it has started. Gives its exit status, or minus the signal that ended it."""
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(self.pid, signal.SIGKILL)
        for end in self._ends():
            _parent_ends.discard(end)
            os.close(end)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def die_with_parent(lifeline: int) -> None:
    """Have the kernel kill this process and its children when the pipe `lifeline` is closed at its other end.

    Neither a thread nor a Python signal handler would do: they may not run while a solver does.
    """
    os.setpgid(0, 0)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    if hasattr(fcntl, "F_SETSIG"):
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    already = select.poll()
    already.register(lifeline, select.POLLIN)
    if already.poll(0):
        os._exit(1)


def _detach(lifeline: int) -> None:
    while _parent_ends:
        os.close(_parent_ends.pop())
    die_with_parent(lifeline)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.dup2(2, 1)  # Standard output may be carrying a report.
    sys.stdout = sys.stderr
    gc.freeze()  # Collecting the parent's objects would only copy their pages.


def _serve(tasks: Sequence[Task], orders: int, replies: int) -> None:
    with open(replies, "wb") as stream:
        while order := os.read(orders, _NUMBER):
            reply = _attempt(tasks[int.from_bytes(order)])
            sys.stderr.flush()
            stream.write(len(reply).to_bytes(_NUMBER) + reply)
            stream.flush()


def _attempt(task: Task) -> bytes:
    try:
        return pickle.dumps(task.run())
    except VerifError as error:
        failure = error
    except MemoryError:
        failure = Undecided("ran out of memory; try narrower bounds or fewer --jobs")
    except (Exception, SystemExit) as error:
        if os.environ.get("VERIF_DEBUG"):
            sys.excepthook(*sys.exc_info())
        failure = Undecided(f"internal error: {type(error).__name__}: {error} (VERIF_DEBUG=1 shows where)")
    return pickle.dumps(task.failed(failure))


def _resident(process: str) -> int:
    """Bytes in memory, or 0 where the system does not tell."""
    try:
        with open(f"/proc/{process}/statm", "rb") as stream:
            return int(stream.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0
