"""Times whole processes."""

import os
import shlex
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

BIN = Path(sys.executable).parent
PROVED, REFUTED = 0, 1
_REPEATS, _REPEAT_SECONDS = 7, 1.5  # a command is run again until it has had this many runs, or this long


class Sample(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process
    problem: str = ""  # why this is not the time of the expected answer

    def __str__(self) -> str:
        return self.problem or f"{self.seconds:.{2 if self.seconds < 10 else 1}f} s"

    @property
    def memory(self) -> str:
        return "" if self.problem else f"{self.megabytes:.0f} MB"

    def over(self, other: "Sample") -> str:
        """How many times as long this took."""
        ratio = self.seconds / other.seconds
        return "" if self.problem or other.problem else f"{ratio:.{1 if ratio < 20 else 0}f}x"


class Bench:
    """Runs commands in a scratch folder, and remembers those that gave the wrong exit status."""

    def __init__(self, root: Path, peers: Path | None, docs: Path, scratch: Path, limit: float) -> None:
        self.root, self.peers, self.docs, self.scratch = root, peers, docs, scratch
        self.failures: list[str] = []
        self._limit = limit
        self._environment = os.environ | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "VERIF_CACHE": str(scratch / "cache"),
        }

    def verif(self, words: str, root: Path | None = None, status: int = PROVED, limit: float | None = None) -> Sample:
        """With no cache and one job, unless `words` ask for more, on the real sources unless `root` is given."""
        command, *rest = shlex.split(words)
        fixed = ["--root", str(root or self.root), "--no-cache", "--jobs", "1"]
        return self.median(["verif", command, *fixed, *rest], status, limit)

    def median(self, command: list[str | Path], status: int = PROVED, limit: float | None = None) -> Sample:
        samples = [self.once(command, status, limit)]
        while len(samples) < _REPEATS and sum(sample.seconds for sample in samples) < _REPEAT_SECONDS:
            samples.append(self.once(command, status, limit))
        return next((sample for sample in samples if sample.problem), sorted(samples)[len(samples) // 2])

    def once(self, command: list[str | Path], status: int = PROVED, limit: float | None = None) -> Sample:
        limit = min(limit or self._limit, self._limit)
        peak = self.scratch / "peak"
        # GNU time, since a child of this process would count this process's memory as its own.
        wrapped = [
            "time",
            "--quiet",
            "--format=%M",
            f"--output={peak}",
            "timeout",
            "--foreground",
            str(limit),
            *command,
        ]
        environment = self._environment | {"LIMIT": str(limit)}  # the baselines stop their own solvers
        started = perf_counter()
        process = subprocess.run(wrapped, cwd=self.scratch, env=environment, capture_output=True, check=False)
        seconds = perf_counter() - started
        sample = Sample(seconds, int(peak.read_text()) / 1024)
        if seconds >= limit:
            return sample._replace(problem=f"over {limit:g} s")
        if process.returncode != status:
            ending = (process.stdout + process.stderr).decode(errors="replace")[-600:]
            self.failures.append(f"{shlex.join(map(str, command))}: exit status {process.returncode}\n{ending}")
            return sample._replace(problem="failed")
        return sample
