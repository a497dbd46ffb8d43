"""How much of PopLibs is decided, by family, from the results of `verif prove --json`."""

from pathlib import Path
from typing import Any

from scripts.pages import table
from verif.prove.catalog import built_in

Entry = dict[str, Any]
_OUTCOMES = ("Proved", "Safety only", "Refuted", "Undecided")


def coverage(results: list[Entry]) -> str:
    """A family is a file of specs. Macros and layouts have specs, but are not entry symbols."""
    if any(result.get("cached") for result in results):
        raise SystemExit("cached proofs have no times: make the results with --no-cache")
    specs = {spec.name: spec for spec in built_in()}
    families: dict[str, list[Entry]] = {}
    for result in results:
        families.setdefault(Path(specs[result["name"]].body.__code__.co_filename).stem, []).append(result)

    def row(title: str, members: list[Entry]) -> list[object]:
        symbols = {each["symbol"] for each in members if specs[each["name"]].entry not in ("fragment", "layout")}
        outcomes = [_outcome(each) for each in members]
        seconds = sum(each["seconds"] for each in members)
        return [title, len(symbols), len(members), *map(outcomes.count, _OUTCOMES), f"{seconds:.1f} s"]

    rows = [row(f"[{name}](../specs/{name}.py)", members) for name, members in sorted(families.items())]
    return table(["Family", "Entry symbols", "Specs", *_OUTCOMES, "Time"], [*rows, row("**All**", results)])


def _outcome(result: Entry) -> str:
    if result["verdict"] == "proved":
        return "Safety only" if result["scope"] == "safety" else "Proved"
    return "Refuted" if result["verdict"] == "refuted" else "Undecided"
