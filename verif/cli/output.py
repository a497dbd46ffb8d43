"""Where results go: the terminal, report files and the exit status."""

from __future__ import annotations

import contextlib
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TextIO

from verif.cli import BAD_INPUT, REFUTED, UNKNOWN
from verif.config import Settings
from verif.errors import InputError
from verif.prove import files
from verif.report import FORMATS, bug_files, terminal, wording
from verif.result import Result

if TYPE_CHECKING:
    from verif.prove.batch import Action, Results
    from verif.prove.plan import Plan

STATUSES = {"refuted": REFUTED, "error": BAD_INPUT, "unknown": UNKNOWN}


def verdict_status(result: Result) -> int:
    """A known failure passes, and its proof fails, until the baseline is brought up to date."""
    return {"known": 0, "gone": REFUTED}.get(result.extra.get("baseline", ""), STATUSES.get(result.verdict, 0))


class Output:
    def __init__(self, args: Namespace, settings: Settings, root: str | None = None) -> None:
        """Refuses a report that could not be written, so make this before any work.

        Results' paths are relative to `root`, which by default is that of the specs.
        """
        self.results: list[Result] = []
        self._root = root or settings.tree
        self._out, self._specs = settings.out_folder, settings.specs
        self._reports = {name: path for name in FORMATS if (path := getattr(args, name, None)) is not None}
        self._failures: list[InputError] = []
        self._progress_shown = False
        self._stream = sys.stderr if "-" in self._reports.values() else sys.stdout
        self.color = _is_terminal(self._stream) and not os.environ.get("NO_COLOR")
        paths = [path for path in self._reports.values() if path != os.devnull]
        if len({os.path.abspath(path) for path in paths}) < len(paths):
            raise InputError("two reports cannot go to the same place")
        for name, path in self._reports.items():
            if not path:
                raise InputError(f"--{name} needs a file's name")
            if path != "-":
                files.check_writable(path)
        # The default `out` is not checked: a proof from a read-only folder needs none.
        for folder in filter(None, (settings.out, settings.smt2)):
            files.check_writable(os.path.join(folder, "*.json"))

    def say(self, text: str) -> None:
        self._clear_progress()
        encoding = self._stream.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=self._stream, flush=True)

    def warn(self, text: str) -> None:
        self._clear_progress()
        print(f"verif: {wording.printable(text)}", file=sys.stderr)

    def progress(self, remaining: int, running: list[str]) -> None:
        if _is_terminal(sys.stderr):
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            line = wording.printable(f"{remaining} to go: {', '.join(running)}")[: width - 1]
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
            self._progress_shown = True

    def _clear_progress(self) -> None:
        if self._progress_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._progress_shown = False

    def show(self, result: Result) -> None:
        """Print a result, and save its counterexample."""
        self.results.append(result)
        try:
            for path, text in bug_files(result, self._out, self._root, self._specs).items():
                files.write(path, text)
        except InputError as error:
            assert result.counterexample
            result.counterexample.file = None
            self._failures.append(error)
        self.say(terminal.result(result, self.color))

    def follow(
        self, results: Results, plan: Plan | None = None, mark: Callable[[Result], object] | None = None
    ) -> None:
        """Show results as they come, and then their totals."""
        try:
            for result in plan.broken() if plan else ():
                self.show(result)
            with contextlib.closing(results):
                for result in results:
                    if mark:
                        mark(result)
                    self.show(result)
        finally:
            self._clear_progress()
        if len(self.results) != 1:
            self.say("\n" * bool(self.results) + terminal.summary(self.results, self.color))
        self.count_skipped(plan)

    def count_skipped(self, plan: Plan | None) -> None:
        if plan and plan.skipped:
            self.say(f"skipped {wording.count(plan.skipped, 'spec')} whose source file is missing")

    def write(self, name: str, render: Callable[[], str]) -> None:
        """Write the report of the option `name`, if it was asked for."""
        if self._reports.get(name) == "-":
            sys.stdout.buffer.write(render().encode(errors="backslashreplace"))
        elif name in self._reports:
            files.write(self._reports[name], render())

    def finish(self, status: Callable[[Result], int] = verdict_status) -> int:
        """Write the reports, and give the exit status: of the results' own, the least that is not 0."""
        for name in self._reports:
            try:
                self.write(name, partial(FORMATS[name], self.results, self._root))
            except InputError as error:
                self._failures.append(error)
        if self._failures:
            raise InputError("; ".join(dict.fromkeys(map(str, self._failures))))
        return min(filter(None, map(status, self.results)), default=0)


def each(
    action: Action,
    args: Namespace,
    settings: Settings,
    names: Sequence[str],
    status: Callable[[Result], int] = verdict_status,
) -> int:
    """The whole of a command that applies `action` to each selected spec. Gives the exit status."""
    from verif.prove.batch import perform
    from verif.prove.plan import plan

    output = Output(args, settings)
    planned = plan(settings, names)
    output.follow(perform(action, planned.jobs, settings, output.progress), planned)
    return output.finish(status)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
