"""Plain-text layout: colours, aligned columns and labelled rows."""

from collections.abc import Iterable, Sequence

from verif.report.wording import Row, printable

_CODES = {
    "bold": "1",
    "dim": "2",
    "proved": "1;32",
    "ok": "1;32",
    "refuted": "1;31",
    "tested": "1;33",
    "unknown": "1;33",
    "error": "1;35",
}
_LABEL_WIDTH = 7

Styled = tuple[str, str]  # text, and the name of its style or ""


def paint(text: str, style: str, color: bool) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if color and style and text.strip() else text


def table(rows: Sequence[Sequence[Styled]], color: bool, numeric: bool = False) -> list[str]:
    """Lines with the cells in columns. If `numeric`, all columns but the first are flush right."""
    cells = [[(printable(text), style) for text, style in row] for row in rows]
    widths: dict[int, int] = {}
    for row in cells:
        for column, (text, _) in enumerate(row):
            widths[column] = max(widths.get(column, 0), len(text))

    def padded(column: int, text: str, style: str) -> str:
        gap = " " * (widths[column] - len(text))
        return gap + paint(text, style, color) if numeric and column else paint(text, style, color) + gap

    return ["  ".join(padded(column, *cell) for column, cell in enumerate(row)).rstrip() for row in cells]


def labelled(rows: Iterable[Row], color: bool) -> list[str]:
    """Lines with each label beside the first line of its text."""
    lines = [
        [("" if number else label.ljust(_LABEL_WIDTH), "dim"), (line, "")]
        for label, text in rows
        for number, line in enumerate(text.split("\n"))
    ]
    return table(lines, color)
