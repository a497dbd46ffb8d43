"""Against a real Dask scheduler and workers, on the loopback interface."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

distributed = pytest.importorskip("distributed")

# The first process to run this names itself and hangs.
ONCE = """\
if not os.path.exists({mark!r}):
        os.symlink(f"{{os.environ['DASK_PID']}} {{os.getpid()}}", {mark!r} + ".pids")
        os.mkdir({mark!r})
        time.sleep(60)
    out[:] = value + 1"""


@pytest.fixture(scope="module")
def client():
    where = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **where) as cluster,
        distributed.Client(cluster) as connected,
    ):
        connected.run(lambda: os.environ.update(DASK_PID=str(os.getpid())))
        yield connected


def test_a_killed_worker_loses_nothing(client, project, prove, watch, tmp_path):
    mark = str(tmp_path / "mark")
    project.add("one", ONCE.format(mark=mark), top="import os, time")

    def kill_the_worker():
        watch.until(lambda: os.path.exists(mark))
        worker, prover = map(int, os.readlink(mark + ".pids").split())
        os.kill(worker, signal.SIGKILL)
        return watch.until(lambda: watch.ended(prover))

    with ThreadPoolExecutor() as threads:
        killed = threads.submit(kill_the_worker)
        assert prove("--scheduler", client.scheduler.address).verdicts == {"one": "proved", "two": "proved"}
        assert killed.result()


def test_results_are_as_they_are_here(client, project, prove):
    remote = "assert ('verif-' in os.getcwd()) == (_k.REMOTE); out[:] = value + 1"
    project.add("one", remote, top="import os, _k")
    project.spoil("two")
    project.add("odd")  # Its header does not travel, and hides one that does.
    project.write("src/odd.S", '#include "step.txt"\n' + Path("src/odd.S").read_text())
    project.write("src/step.txt", "#define STEP 3\n")
    project.add("lost")
    os.remove("src/lost.S")

    def everything(remote, *words):
        project.write("specs/_k.py", f"REMOTE = {remote}")
        results = prove("--root", project.folder / "src", *words).results
        return {name: each | {"seconds": 0} for name, each in results.items()}, Path("reports/two.json").read_text()

    there = everything(True, "--scheduler", client.scheduler.address)
    assert prove("one", "--root", project.folder / "src").cached == {"one"}
    assert there == everything(False)
    assert [each["verdict"] for each in there[0].values()] == ["error", "refuted", "proved", "refuted"]


def test_an_absent_scheduler_is_bad_input(project, prove, monkeypatch):
    monkeypatch.setattr("verif.prove.cluster.PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = prove("--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert outcome.status == 2
    assert "cannot reach a Dask scheduler" in outcome.err
