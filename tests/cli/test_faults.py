"""What becomes of a run when the world round it fails."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

PROVE = [sys.executable, "-m", "verif", "prove"]
# Like a solver: it has a child of its own, and never comes back to the interpreter.
STUCK = """\
child = subprocess.Popen(["sleep", "60"])
    Path("pids.tmp").write_text(f"{os.getpid()} {child.pid}")
    os.rename("pids.tmp", "pids")
    sum(range(1 << 60))"""


@pytest.fixture
def stuck(project, watch):
    """A run whose spec `stuck` hangs, with the processes that hang."""
    project.add("stuck", STUCK, top="import os, subprocess\nfrom pathlib import Path")
    project.write("report.json", "earlier")
    command = [*PROVE, "stuck", "two", "--jobs", "1", "--json", "report.json"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as run:
        try:
            watch.until(Path("pids").exists)
            yield run, [int(pid) for pid in Path("pids").read_text().split()]
        finally:
            run.kill()


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -15), (signal.SIGKILL, -9)])
def test_no_process_outlives_verif(stuck, watch, sent, status):
    run, pids = stuck
    run.send_signal(sent)
    assert run.wait() == status
    watch.until(lambda: all(map(watch.ended, pids)))
    assert "Traceback" not in run.stderr.read()
    assert Path("report.json").read_text() == "earlier"


def test_a_killed_solver_makes_one_spec_unknown(stuck, watch):
    run, (worker, child) = stuck
    os.kill(worker, signal.SIGKILL)
    assert run.wait() == 3
    assert '"proved"' in Path("report.json").read_text()
    watch.until(lambda: watch.ended(child))


def test_a_full_disk_keeps_the_earlier_report(project):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    project.spoil("one")
    project.write("reports/all.json", "earlier")
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    command = [*PROVE, "--json", "reports/all.json"]
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=fill_up, env=environment)
    assert run.returncode == 2
    assert "cannot write reports/all.json" in run.stderr
    assert "1 proved, 1 refuted" in run.stdout
    assert {path.name: path.read_text() for path in Path("reports").iterdir()} == {"all.json": "earlier"}


def test_a_closed_pipe_is_not_a_crash(scratch):
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run([*PROVE[:-1], "list"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (141, b"")
