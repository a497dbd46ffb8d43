"""Results as SARIF 2.1.0: one finding for each spec that is not proved."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from verif.errors import Location
from verif.report import sources, wording
from verif.result import Result

_RULES = {
    "refuted": "The code breaks its spec for some input.",
    "unknown": "The code could be neither proved nor refuted.",
    "error": "The source or the spec could not be read.",
}


def render(results: list[Result], root: str | None = None) -> str:
    rules = [
        {"id": verdict, "shortDescription": {"text": text}, "defaultConfiguration": {"level": "error"}}
        for verdict, text in _RULES.items()
    ]
    findings = [_finding(result, sources.tree(result, root)) for result in results if result.verdict in _RULES]
    run = {"tool": {"driver": {"name": "verif", "rules": rules}}, "results": findings}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1) + "\n"


def _finding(result: Result, tree: Path) -> dict[str, Any]:
    message, location = wording.problem(result)
    location = location or Location(result.path, 1)
    related = [(Location(path, line), f"macro {name} is called here") for name, path, line in location.macros]
    if result.counterexample and (other := result.counterexample.fault.other_location):
        related.insert(0, (other, "the other side of the race"))
    return {
        "ruleId": result.verdict,
        "level": "warning" if result.extra.get("baseline") == "known" else "error",
        "message": _message(f"{result.name}: {message}"),
        "locations": [_place(location, tree)],
        "relatedLocations": [
            {"id": number, "message": _message(text), **_place(place, tree)}
            for number, (place, text) in enumerate(related)
        ],
        "partialFingerprints": {"spec/v1": result.name},
    }


def _message(text: str) -> dict[str, str]:
    """SARIF reads brackets as links and braces as placeholders."""
    escapes = {ord(c): "\\" + c for c in "\\[]"} | {ord(c): 2 * c for c in "{}"}
    return {"text": wording.printable(text).translate(escapes)}


def _place(location: Location, tree: Path) -> dict[str, Any]:
    artifact = {"uri": _uri(location.path, tree)}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(location.line, 1)}}}


def _uri(path: str, tree: Path) -> str:
    """Relative to the repository that verif runs in, as a pull request needs; else to the source tree."""
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    file = (tree / path).resolve()
    relative = file.relative_to(top).as_posix() if file.is_relative_to(top) else path
    return quote(os.fsencode(relative))
