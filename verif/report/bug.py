"""The files that turn a refutation into a bug report."""

import hashlib
import json
import os
import re
import shlex

from verif.replay.counterexample import Counterexample
from verif.report import drawing, markup, sources, wording
from verif.report.failure import explain, fact_sentences
from verif.report.layout import labelled
from verif.result import Result

_TEST = '''\
"""Fails while the code still gets one input wrong. Written by verif; keep it beside its .json file."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = os.environ.get("VERIF_ROOT") or HERE / {root}


def test_{name}():
    command = [sys.executable, "-m", "verif", {arguments}, "--root", ROOT]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
'''


def files(result: Result, found: Counterexample, out_dir: str, root: str | None) -> dict[str, str]:
    stem = _stem(result.name)
    found.file = os.path.join(out_dir, f"{stem}.json")
    return {
        found.file: found.to_json(),
        os.path.join(out_dir, f"{stem}.md"): report(result, found),
        os.path.join(out_dir, f"test_{stem}.py"): _regression_test(result, found, out_dir, root),
    }


def report(result: Result, found: Counterexample) -> str:
    """Markdown to paste into a tracker. It cites the source by file and line, and quotes none of it."""
    failure = explain(found)
    about = [
        ["Symbol", result.symbol],
        ["Source", wording.source(result)],
        ["SHA-256", result.sha256 or ""],
        ["Proved for" if result.verdict == "proved" else "Bounds", wording.bounds(result.bounds)],
        *([label.capitalize(), text] for label, text in wording.notes(result) if label not in ("beyond", "baseline")),
    ]
    parts = [
        f"# {markup.text(f'{result.name} fails: {found.fault.kind}')}",
        markup.text(wording.problem(result)[0]),
        markup.table(["Spec", markup.text(result.name)], [row for row in about if row[1]]),
        "## What fails",
        markup.block("\n".join(labelled(failure.rows(quote=False), color=False))),
    ]
    if pictures := drawing.pictures(failure, color=False):
        parts += ["## Expected and actual", *(markup.block("\n".join(picture)) for picture in pictures)]
    parts += ["## To reproduce", "At the top of the source tree:", markup.block(_prove_command(result, found), "sh")]
    if failure.reproduce:
        parts += ["Or from the saved input, without sources or a solver:", markup.block(failure.reproduce, "sh")]
    if found.case:
        parts += ["## What this rests on", "The input was run on verif's model of the tile, not on hardware."]
    if facts := fact_sentences(found.facts):
        parts += ["The run relies on these facts, which Graphcore does not document:"]
        parts += ["\n".join(f"- {markup.text(name)}: {sentence}" for name, sentence in facts.items())]
    return "\n\n".join(parts) + "\n"


def _prove_command(result: Result, found: Counterexample) -> str:
    return shlex.join(["verif", *_prove_arguments(result, found), *([] if result.bundled else ["--root", "."])])


def _prove_arguments(result: Result, found: Counterexample) -> list[str]:
    against = result.extra.get("against")
    arguments = ["equiv", result.name, "--against", against] if against else ["prove", result.name]
    for name, (low, high) in result.bounds.items():
        reach = max(high, found.parameters.get(name, high))  # the failure of a limit lies above its bounds
        arguments += ["--bound", f"{name}={wording.span(low, reach)}"]
    return arguments + [f"-D{define}" for define in found.build.get("defines", ())]


def _regression_test(result: Result, found: Counterexample, out_dir: str, root: str | None) -> str:
    """A fault with no input, such as a wrong layout, is tested by proving again."""
    stem = _stem(result.name)
    proving = ", ".join(map(_literal, _prove_arguments(result, found)))
    return _TEST.format(
        root=_literal(os.path.relpath(sources.tree(result, root).resolve(), os.path.realpath(out_dir))),
        name=stem,
        arguments=f'"replay", HERE / "{stem}.json"' if found.case else proving,
    )


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _stem(name: str) -> str:
    """Fit for a file's name and a test's. Different names stay different."""
    stem = re.sub(r"\W", "_", name, flags=re.ASCII)
    return stem if stem == name else f"{stem}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"
