"""Traces, and expected against actual, drawn in text. Differences are marked with characters as well as colour."""

from verif.replay.outcome import Run
from verif.report.failure import Failure, Register, numbered_steps
from verif.report.layout import Styled, paint, table
from verif.report.memory import ANYTHING, Cell, Grid
from verif.report.wording import count, printable

_LINE_WIDTH = 110
_COLUMNS = (16, 12, 8, 4)  # the first that fits a line is used
_BLANK: Styled = ("", "")


def pictures(failure: Failure, color: bool) -> list[list[str]]:
    """The lines of a picture for each output worth showing, and for a fragment's registers."""
    for columns in _COLUMNS:
        grids = failure.grids(columns)
        if all(len(line) <= _LINE_WIDTH for grid in grids for line in _draw(grid, False)):
            break
    drawn = [[paint(printable(grid.title), "bold", color), *_draw(grid, color)] for grid in grids]
    if registers := failure.registers():
        drawn.append(_registers(registers, color))
    return drawn


def trace(run: Run, color: bool) -> list[str]:
    rows: list[list[Styled]] = []
    for number, context, step in numbered_steps(run):
        if step.skipped:
            rows.append([("...", "dim"), _BLANK, (f"{count(step.skipped, 'step')} folded", "dim")])
        place = [(text, "dim") for text in (str(number), context, str(step.location))]
        rows.append([*place, (step.text, ""), (step.changes, "bold")])
    lines = table(rows, color)
    return lines if run.finished else [*lines, f"stopped after {count(run.issued, 'step')}, before the code ended"]


def _draw(grid: Grid, color: bool) -> list[str]:
    cells = [cell for row in grid.rows.values() for cell in row]
    # Where the fault is an access and no value is wrong yet, there is nothing to compare.
    compared = any(cell.wrong for cell in cells) or not any(cell.accessed for cell in cells)
    lines = table(_matrix(grid, compared) if grid.matrix else _vector(grid.rows[0], compared), color, numeric=True)
    legend = {
        "* differs": grid.matrix and any(cell.wrong for cell in cells),
        "! the faulting access": any(cell.accessed for cell in cells),
        "(n) lies outside, and must not change": any(cell.outside for cell in cells),
        f"{ANYTHING} is not fixed by the spec": compared and any(cell.expected == ANYTHING for cell in cells),
    }
    if key := "; ".join(text for text, used in legend.items() if used):
        lines.append(paint(key, "dim", color))
    return lines


def _vector(cells: list[Cell], compared: bool) -> list[list[Styled]]:
    marks = [(("!" * c.accessed).rjust(len(c.actual) * c.wrong, "^"), "refuted") for c in cells]
    rows = [
        [("index", "dim"), *((f"({c.column})" if c.outside else str(c.column), "dim") for c in cells)],
        [("actual" if compared else "holds", ""), *((cell.actual, _style(cell, "refuted")) for cell in cells)],
    ]
    if compared:
        rows.insert(1, [("expected", ""), *((cell.expected, _style(cell, "proved")) for cell in cells)])
    return [*rows, [_BLANK, *marks]] if any(mark for mark, _ in marks) else rows


def _matrix(grid: Grid, compared: bool) -> list[list[Styled]]:
    """The two matrices side by side, or else only the actual one."""
    heading = [(str(cell.column), "dim") for cell in next(iter(grid.rows.values()))]
    rows: list[list[Styled]] = [
        [("expected", ""), *heading, ("| actual", ""), *heading] if compared else [_BLANK, *heading]
    ]
    for number, cells in grid.rows.items():
        expected = [(cell.expected, _style(cell, "proved")) for cell in cells]
        actual = [("!" * cell.accessed + "*" * cell.wrong + cell.actual, _style(cell, "refuted")) for cell in cells]
        left = [*expected, ("|".ljust(len("| actual")), "")] if compared else []
        rows.append([(f"row {number}", "dim"), *left, *actual])
    return rows


def _style(cell: Cell, if_wrong: str) -> str:
    return if_wrong if cell.wrong else "dim" if cell.outside else ""


def _registers(registers: list[Register], color: bool) -> list[str]:
    rows: list[list[Styled]] = [[("register", "dim"), ("expected", "dim"), ("actual", "dim")]]
    for register in registers:
        name, expected, actual = register.texts()
        style, mark = ("refuted", "<- differs") if register.wrong else _BLANK
        rows.append([(name, ""), (expected, ""), (actual, style), (mark, style)])
    return table(rows, color, numeric=True)
