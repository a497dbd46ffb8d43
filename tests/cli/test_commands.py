import json
import os
import pty
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from verif import api
from verif.cli import COMMANDS
from verif.errors import InputError
from verif.report import FORMATS

VERIF = [sys.executable, "-m", "verif"]


def test_a_bundled_codelet_needs_no_set_up(verif):
    outcome = verif("prove", "fill_bool")
    assert outcome.status == 0
    assert outcome.out.split()[:2] == ["proved", "fill_bool"]
    assert "(bundled)" in outcome.out
    assert os.listdir() == []


def test_a_chosen_root_never_falls_back(prove):
    outcome = prove("fill_bool", "--root", ".")
    assert (outcome.status, outcome.verdicts) == (2, {"fill_bool": "error"})
    assert "Fill.S" in outcome.results["fill_bool"]["message"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "usage"),
        ("prove", "name a spec"),
        ("prove fill_bol", "did you mean 'fill_bool'"),
        ("prove fill_bool 'zz*'", "no spec matches 'zz*'"),
        ("prove fill_bool --all", "not both"),
        ("prove fill_bool --root absent", "the root absent is not a folder"),
        ("prove fill_bool --root . --skip-missing", "none of the 1 selected"),
        ("prove fill_bool --bound rows=1", "no selected spec has a bound named 'rows'"),
        ("prove fill_bool --bound size", "NAME=LO..HI"),
        ("prove fill_bool --bound size=1..x", "'x' is not a whole number"),
        ("prove fill_bool --timeout 0", "above 0"),
        ("prove fill_bool --shard 3/2", "K/N"),
        ("prove fill_bool --json .", "it is a folder"),
        ("prove fill_bool --json - --junit -", "the same place"),
        ("prove fill_bool --out /dev/null/x", "cannot write"),
        ("prove fill_bool --update-baseline", "needs --baseline"),
        ("prove fill_bool --baseline absent.json", "cannot read the baseline"),
        ("prove fill_bool --config absent.toml", "cannot read absent.toml"),
        ("replay absent.json", "cannot read absent.json"),
        ("check .", "no .S file"),
    ],
)
def test_bad_usage_is_refused_before_any_work(verif, words, complaint):
    outcome = verif(*shlex.split(words))
    assert (outcome.status, outcome.out) == (2, "")
    assert complaint in outcome.err


def test_statuses_have_a_precedence_and_every_spec_runs(project, prove):
    project.add("crash", "os.kill(os.getpid(), 9)", top="import os")
    assert prove().status == 3
    project.write("specs/broken.py", "print('noise')\n1 / 0")
    assert prove().status == 2
    project.spoil("one")
    outcome = prove()
    assert outcome.status == 1
    assert outcome.verdicts == {"specs/broken.py": "error", "crash": "unknown", "one": "refuted", "two": "proved"}


def test_missing_sources_are_errors_or_are_counted(project, prove):
    os.remove("src/one.S")
    assert prove().verdicts == {"one": "error", "two": "proved"}
    outcome = prove("--skip-missing")
    assert (outcome.status, outcome.verdicts) == (0, {"two": "proved"})
    assert "skipped 1 spec" in outcome.err


def test_select_and_defines_from_a_subfolder(project, prove, monkeypatch):
    project.configure('select = ["t*"]')
    monkeypatch.chdir("include")
    assert prove().verdicts == {"two": "proved"}
    assert prove("one", "-DSTEP=2", "two").verdicts == {"one": "refuted", "two": "refuted"}
    assert (project.folder / "reports" / "one.json").exists()


def test_every_report_is_written(project, verif):
    project.spoil("one")
    assert verif("prove", *(word for name in FORMATS for word in (f"--{name}", f"new/{name}"))).status == 1
    assert all("one" in Path("new", name).read_text() for name in FORMATS)
    [finding] = json.loads(Path("new/sarif").read_text())["runs"][0]["results"]
    assert finding["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/one.S"


def test_a_counterexample_does_not_depend_on_where_the_root_is(project, prove):
    project.spoil("one")
    relative = prove("one", "--out", "a").results["one"]
    prove("one", "--out", "b", "--root", project.folder / "src")
    assert relative["counterexample"]["location"]["path"] == relative["source"]["path"] == "one.S"
    assert Path("a/one.json").read_text() == Path("b/one.json").read_text()


def test_results_do_not_depend_on_the_number_of_jobs(project, verif):
    project.spoil("two")
    for jobs in (1, 2):
        verif("prove", "--jobs", jobs, "--no-cache", "--out", jobs)
    assert Path("1/two.json").read_text() == Path("2/two.json").read_text()


def test_replay_shows_the_fault_until_it_is_fixed(project, prove, verif):
    project.spoil("one")
    file = prove("one").results["one"]["counterexample"]["file"]
    shown = verif("replay", file)
    assert shown.status == 1
    assert "sub $m0" in shown.out
    assert verif("replay", file, "--root", "src").status == 1
    project.mend("one")
    assert verif("replay", file, "--root", "src").status == 0
    assert verif("replay", file, "--root", "include").status == 2
    shutil.rmtree("src")
    assert verif("replay", file).status == 1


def test_replay_assembles_as_the_proof_did(project, verif):
    project.configure('defines = ["STEP=1"]')
    assert verif("prove", "one", "-DSTEP=2").status == 1
    assert verif("replay", "reports/one.json", "--root", "src").status == 1
    assert verif("replay", "reports/one.json", "--root", "src", "-DSTEP=1").status == 0


def test_limit(project, verif):
    project.edit("src/one.S", "  bri .Lnext", "  and $m2, $m2, 255\n  bri .Lnext")
    outcome = verif("limit", "one", "size", "--json", "-")
    assert (outcome.status, outcome.results["one"]["limit"]) == (0, 255)
    assert api.limit("one", "size").extra["limit"] == 255
    assert verif("limit", "one", "rows").status == 2


def test_check(project, verif):
    assert verif("check", "src").status == 0
    project.edit("src/two.S", "add $m0", "add $m77")
    outcome = verif("check", "one.S", "src/two.S", "absent.S", "--json", "-")
    assert (outcome.status, outcome.verdicts) == (2, {"src/one.S": "ok", "src/two.S": "error", "absent.S": "error"})
    assert outcome.results["src/two.S"]["location"] == {"path": "src/two.S", "line": 9}


def test_a_skeleton_runs_at_once(project, verif):
    shutil.rmtree("specs")
    os.remove("verif.toml")
    made = verif("new", "test_one", "--source", "src/one.S", "-I", "include", "-DSTEP=0")
    assert verif(*shlex.split(made.out.splitlines()[-1])[1:]).status == 0
    assert verif("prove", "--specs", "specs", "-I", "include").status == 1
    assert "already exists" in verif("new", "test_one", "--source", "src/one.S").err
    misspelt = verif("new", "b", "--source", "src/one.S", "-Iinclude", "--symbol", "__runCodelet_on")
    assert "did you mean '__runCodelet_one'" in misspelt.err
    assert verif("new", "../c", "--source", "src/one.S").status == 2


def test_the_python_api(project):
    project.spoil("two")
    one, two = api.prove(bounds={"size": (3, 9)}, jobs=1)
    assert (one.verdict, one.bounds, two.counterexample.parameters) == ("proved", {"size": (3, 9)}, {"size": 3})
    assert api.replay(two.counterexample).fault == two.counterexample.fault
    project.mend("two")
    assert api.replay(two.counterexample, root=Path("src")).fault is None
    assert [spec.name for spec in api.specs()] == ["one", "two"]
    assert not os.path.exists("reports")
    with pytest.raises(InputError, match="did you mean 'timeout'"):
        api.prove(timeot=1)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples(verif, command):
    assert f"verif {command} " in verif(command, "--help").out.partition("examples:")[2]


@pytest.mark.parametrize(("line", "expected"), [("verif pr", "prove"), ("verif prove fill_b", "fill_bool")])
def test_completion(scratch, verif, line, expected):
    assert "_ARGCOMPLETE" in verif("completion", "bash").out
    shell = {
        "_ARGCOMPLETE": "1",
        "COMP_LINE": line,
        "COMP_POINT": str(len(line)),
        "_ARGCOMPLETE_STDOUT_FILENAME": "out",
    }
    subprocess.run(VERIF, env=os.environ | shell, check=True)
    assert Path("out").read_text().split() == [expected]


def test_a_terminal_gets_progress_and_colour(project):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    subprocess.run([*VERIF, "prove", "one"], stdout=terminal, stderr=terminal, env=environment, check=True)
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert "1 to go: one" in shown
    assert "mproved" in shown.rpartition("\x1b[K")[2]


@pytest.mark.parametrize("words", ["--help", "list", "prove"])
def test_quick_commands_import_nothing_heavy(project, prove, words):
    prove()
    run = subprocess.run([sys.executable, "-X", "importtime", *VERIF[1:], words], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0
    assert not imported & {"verif.engine", "verif.solve", "verif.models.toolchain", "numpy", "z3", "multiprocessing"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_example_is_valid():
    assert subprocess.run(["actionlint", Path(__file__).parents[2] / "examples" / "github-actions.yml"]).returncode == 0


def test_check_warns_of_a_symbol_that_nothing_defines(project, verif):
    project.edit("src/one.S", "bri .Lnext", "bri elsewhere")
    outcome = verif("check", "src/one.S")
    assert outcome.status == 0
    assert "does not define elsewhere" in outcome.out
    assert "warning" not in verif("check", "src/two.S").out


def test_a_bug_reports_command_works_without_the_settings_file(project, verif, monkeypatch):
    os.remove("verif.toml")
    project.spoil("one")
    assert verif("prove", "one", "--specs", "specs", "-I", "include", "--root", "src").status == 1
    [command] = [line for line in Path("reports/one.md").read_text().splitlines() if line.startswith("verif prove")]
    monkeypatch.chdir("src")
    assert verif(*shlex.split(command)[1:]).status == 1


def test_a_faulting_access_is_drawn_without_a_comparison(project, verif):
    project.edit("src/one.S", "add $m0, $m0, STEP", "add $m1, $m1, 2")
    shown = verif("prove", "one").out
    assert "(byte 2 of out) is not aligned" in shown
    assert "holds" in shown and "expected" not in shown


def test_replay_under_a_root_draws_a_stray_store(project, verif):
    project.edit("src/one.S", "add $m0, $m0, STEP", "add $m2, $m2, 1")
    assert "just past the end of the empty out" in verif("prove", "one").out
    assert "1 element changed outside it" in verif("replay", "reports/one.json", "--root", "src").out
