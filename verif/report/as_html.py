"""Results as one page that needs no network. `page.html` lays it out; this gathers what it shows."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2

from verif.replay.races import context_name
from verif.report import sources, wording
from verif.report.failure import explain, fact_sentences, numbered_steps
from verif.result import Result

_COLUMNS = 28  # of a picture of memory


@dataclass
class _Source:
    path: str
    lines: list[str] | None  # None if the file is gone, or is not the one that was proved
    reached: dict[int, list[int]] = field(default_factory=dict)  # by line: the results whose inputs execute it
    faulty: set[int] = field(default_factory=set)


def render(results: list[Result], root: str | None = None) -> str:
    ordered = wording.failures_first(results)
    files: dict[Path, _Source] = {}
    entries = [_entry(number, result, root, files) for number, result in enumerate(ordered)]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
    )
    return environment.get_template("page.html").render(
        results=ordered,
        entries=entries,
        files=list(files.values()),
        slowest=max((result.seconds for result in results), default=0) or 1,
        facts=fact_sentences(tuple(sorted({fact for result in results for fact in result.facts}))),
        wording=wording,
        context_name=context_name,
    )


def _entry(number: int, result: Result, root: str | None, files: dict[Path, _Source]) -> dict[str, Any]:
    """What the page shows of one result. Adds the source files that it cites to `files`."""
    failure = explain(result.counterexample) if result.counterexample else None
    faulty = [site.location for site in failure.sites] if failure else [result.location] if result.location else []
    executed = [step.location for step in failure.run.steps] if failure else []
    reached = {(path, line) for path, lines in result.reached.items() for line in lines}
    reached |= {(location.path, location.line) for location in executed}

    cited: dict[str, _Source] = {}
    for path in dict.fromkeys([result.path, *sorted(path for path, _ in reached), *(place.path for place in faulty)]):
        file = sources.tree(result, root) / path
        if file not in files:
            digest = result.sha256 if path == result.path else result.files.get(path)
            files[file] = _Source(path, _lines(file, digest))
        cited[path] = files[file]
    for path, line in reached:
        cited[path].reached.setdefault(line, []).append(number)
    for place in faulty:
        cited[place.path].faulty.add(place.line)

    numbers = {id(source): index for index, source in enumerate(files.values())}
    grids = failure.grids(_COLUMNS, bytewise=True) if failure else []
    writers = [cell.writer for grid in grids for row in grid.rows.values() for cell in row if cell.writer]
    return {
        "result": result,
        "failure": failure,
        "grids": grids,
        "writers": list(dict.fromkeys(writers)),
        "steps": list(numbered_steps(failure.run)) if failure else [],
        "files": {path: numbers[id(source)] for path, source in cited.items()},
    }


def _lines(file: Path, digest: str | None) -> list[str] | None:
    """Only a file that the run itself read, and that has not changed since, goes on the page."""
    try:
        content = file.read_bytes()
    except OSError:
        return None
    if hashlib.sha256(content).hexdigest() != digest:
        return None
    return [line.decode("utf-8-sig", errors="replace") for line in content.splitlines()]
