"""Results as a summary for a CI job's page: a table with failures first, then each failure in full."""

from verif.report import markup, terminal, wording
from verif.result import Result


def render(results: list[Result], root: str | None = None) -> str:
    ordered = wording.failures_first(results)
    rows = [
        [r.name, wording.verdict(r), wording.bounds(r.bounds), wording.source(r), wording.duration(r)] for r in ordered
    ]
    parts = [
        f"## verif: {wording.totals(results)}",
        markup.table(["Spec", "Verdict", "Bounds", "Source", "Time"], rows),
    ]
    for result in ordered:
        if result.counterexample or wording.notes(result):
            parts += [f"### {markup.text(result.name)}: {result.verdict}", markup.block(terminal.result(result))]
    return "\n\n".join(parts) + "\n"
