"""The files that turn a refutation into a bug report."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Sequence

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


def files(
    result: Result, found: Counterexample, out_dir: str, root: str | None, specs: Sequence[str]
) -> dict[str, str]:
    stem = _stem(result.name)
    found.file = os.path.join(out_dir, f"{stem}.json")
    return {
        found.file: found.to_json(),
        os.path.join(out_dir, f"{stem}.md"): report(result, found, root, specs),
        os.path.join(out_dir, f"test_{stem}.py"): _regression_test(result, found, out_dir, root, specs),
    }


def report(result: Result, found: Counterexample, root: str | None = None, specs: Sequence[str] = ()) -> str:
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
    command = _prove_command(result, found, root, specs)
    parts += ["## To reproduce", "At the top of the source tree:", markup.block(command, "sh")]
    if failure.reproduce:
        parts += ["Or from the saved input, without sources or a solver:", markup.block(failure.reproduce, "sh")]
    if found.case:
        parts += ["## What this rests on", "The input was run on verif's model of the tile, not on hardware."]
    if facts := fact_sentences(found.facts):
        parts += ["The run relies on these facts, which Graphcore does not document:"]
        parts += ["\n".join(f"- {markup.text(name)}: {sentence}" for name, sentence in facts.items())]
    return "\n\n".join(parts) + "\n"


def _prove_command(result: Result, found: Counterexample, root: str | None, specs: Sequence[str]) -> str:
    top = os.curdir if result.bundled else root or os.curdir
    words = ["verif", *_prove_arguments(result, found)]
    for option, path in _paths(found, specs):
        words += [option, _relative(path, top)]
    return shlex.join(words if result.bundled else [*words, "--root", "."])


def _paths(found: Counterexample, specs: Sequence[str]) -> list[tuple[str, str]]:
    """The options that name a file or folder, apart from the root."""
    return [("-I", folder) for folder in found.build.get("includes", ())] + [("--specs", path) for path in specs]


def _relative(path: str | os.PathLike[str], start: str) -> str:
    return os.path.relpath(os.path.realpath(path), os.path.realpath(start))


def _prove_arguments(result: Result, found: Counterexample) -> list[str]:
    against = result.extra.get("against")
    arguments = ["equiv", result.name, "--against", against] if against else ["prove", result.name]
    for name, (low, high) in result.bounds.items():
        reach = max(high, found.parameters.get(name, high))  # the failure of a limit lies above its bounds
        arguments += ["--bound", f"{name}={wording.span(low, reach)}"]
    return arguments + [f"-D{define}" for define in found.build.get("defines", ())]


def _regression_test(
    result: Result, found: Counterexample, out_dir: str, root: str | None, specs: Sequence[str]
) -> str:
    """A fault with no input, such as a wrong layout, is tested by proving again."""
    stem = _stem(result.name)
    arguments = [f'"replay", HERE / "{stem}.json"'] if found.case else [*map(_literal, _prove_arguments(result, found))]
    for option, path in _paths(found, () if found.case else specs):
        arguments.append(f'"{option}", HERE / {_literal(_relative(path, out_dir))}')
    tree = _relative(sources.tree(result, root), out_dir)
    return _TEST.format(root=_literal(tree), name=stem, arguments=", ".join(arguments))


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _stem(name: str) -> str:
    """Fit for a file's name and a test's. Different names stay different."""
    stem = re.sub(r"\W", "_", name, flags=re.ASCII)
    return stem if stem == name else f"{stem}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"
