import os
import signal
import time
from types import SimpleNamespace

import pytest

from verif.config import Settings
from verif.errors import InputError
from verif.prove.pool import outcomes
from verif.prove.worker import Task
from verif.result import Result


def task(name, body=lambda: None, source="a.S"):
    def run():
        return Result(name, "proved", "", source, extra={"value": body(), "pid": os.getpid()})

    return Task(run, Result(name, "unknown", "", source))


def run(tasks, **settings):
    return list(outcomes(tasks, Settings(**settings), None))


def fail(error):
    raise error


def hoard():
    return len(b"x" * (200 << 20)), time.sleep(60)


@pytest.mark.parametrize(
    ("body", "limits", "verdict", "message"),
    [
        (lambda: time.sleep(60), {"timeout": 0.5}, "unknown", "timed out after 0.5 s"),
        (lambda: os.kill(os.getpid(), signal.SIGSTOP), {"timeout": 0.5}, "unknown", "timed out"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), {}, "unknown", "died (Killed"),
        (lambda: os._exit(0), {}, "unknown", "died (exit status 0"),
        (hoard, {"memory": 50}, "unknown", "out of memory at 50 MB"),
        (lambda: fail(MemoryError()), {}, "unknown", "out of memory"),
        (lambda: 1 // 0, {}, "unknown", "internal error: ZeroDivisionError"),
        (lambda: fail(InputError("no good")), {}, "error", "no good"),
    ],
)
def test_one_failure_takes_no_other_task_with_it(body, limits, verdict, message):
    before, bad, after = run([task("before"), task("bad", body), task("after")], **limits)
    assert (before.verdict, bad.verdict, after.verdict) == ("proved", verdict, "proved")
    assert message in bad.message


def test_results_keep_their_order_and_may_be_large():
    tasks = [task("slow", lambda: time.sleep(0.1)), task("large", lambda: "x" * 3_000_000), task("quick")]
    results = run(tasks, jobs=3)
    assert [result.name for result in results] == ["slow", "large", "quick"]
    assert len(results[1].extra["value"]) == 3_000_000


def test_a_worker_keeps_to_its_source_file(tmp_path):
    def meet(mine, other):
        (tmp_path / mine).touch()
        while not (tmp_path / other).exists():
            time.sleep(0.005)

    pairs = [("a1", "b1"), ("a2", "b2"), ("b1", "a1"), ("b2", "a2")]
    tasks = [task(mine, lambda mine=mine, other=other: meet(mine, other), mine[0]) for mine, other in pairs]
    a1, a2, b1, b2 = (result.extra["pid"] for result in run(tasks, jobs=2, timeout=20))
    assert a1 == a2 != b1 == b2


def test_a_counterexample_does_not_depend_on_earlier_tasks():
    history = []

    def refute():
        return Result("bad", "refuted", "", "a.S", counterexample=SimpleNamespace(history=history))

    tasks = [task("first", lambda: history.append("first")), Task(refute, Result("bad", "unknown", "", "a.S"))]
    assert run(tasks)[1].counterexample.history == []


def test_abandoning_the_results_ends_the_workers():
    results = outcomes([task("quick"), task("slow", lambda: time.sleep(60))], Settings(), None)
    pid = next(results).extra["pid"]
    results.close()
    assert not os.path.exists(f"/proc/{pid}")
