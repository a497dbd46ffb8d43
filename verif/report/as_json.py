"""Results as JSON. Fields may be added within a format; renaming or removing one needs a new format."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verif.errors import Location
    from verif.replay.counterexample import Counterexample
    from verif.result import Result

FORMAT = 1


def render(results: list[Result], root: str | None = None) -> str:
    return document([fields(result) for result in results])


def document(entries: list[dict[str, Any]]) -> str:
    return json.dumps({"format": FORMAT, "results": entries}, indent=1) + "\n"


def fields(result: Result) -> dict[str, Any]:
    return (
        _present(
            name=result.name,
            verdict=result.verdict,
            seconds=round(result.seconds, 3),
            symbol=result.symbol,
            scope=result.scope,
            source={"path": result.path, "sha256": result.sha256, "bundled": result.bundled},
            bounds=result.bounds,
            facts=result.facts,
            assumptions=result.assumptions,
            message=result.message,
            location=_location(result.location),
            counterexample=result.counterexample and _counterexample(result.counterexample),
        )
        | result.extra
    )


def _counterexample(found: Counterexample) -> dict[str, Any]:
    fault = found.fault
    return _present(
        kind=fault.kind,
        message=fault.message,
        file=found.file,
        parameters=found.parameters,
        location=_location(fault.location),
        context=fault.context,
        address=fault.address,
        other_location=_location(fault.other_location),
        other_context=fault.other_context,
        facts=fault.facts,
    )


def _location(location: Location | None) -> dict[str, Any] | None:
    if location is None:
        return None
    macros = [{"name": name, "path": path, "line": line} for name, path, line in location.macros]
    return _present(path=location.path, line=location.line, macros=macros or None)


def _present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
