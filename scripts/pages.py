"""Generated parts of the Markdown pages. A part lies between `<!-- NAME -->` and `<!-- /NAME -->`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]


def table(heading: Sequence[str], rows: Iterable[Sequence[object]], texts: int = 1) -> str:
    """The first `texts` columns are flush left, and the others, which hold figures, flush right."""
    rule = ["---" if column < texts else "--:" for column in range(len(heading))]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (heading, rule, *rows))


def replace(page: Path, name: str, text: str) -> None:
    before, opening, rest = page.read_text(encoding="utf-8").partition(f"<!-- {name} -->\n")
    _, closing, after = rest.partition(f"<!-- /{name} -->")
    if not closing:
        raise SystemExit(f"{page} needs the lines <!-- {name} --> and <!-- /{name} -->")
    page.write_text(f"{before}{opening}\n{text}\n\n{closing}{after}", encoding="utf-8")
