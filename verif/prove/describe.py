"""A concrete input in the spec's own terms, as a person reads it."""

from __future__ import annotations

from verif.spec.fields import innermost
from verif.spec.matrices import Matrix
from verif.spec.scenario import Scenario
from verif.spec.storage import Rows, View
from verif.spec.types import Type

_ELEMENTS, _ROWS = 24, 6  # shown of each


def describe(scenario: Scenario) -> dict[str, str]:
    inputs = {}
    for name, argument in scenario.arguments.items():
        hidden = innermost(scenario.spec.parameters[name]).role == "output"
        if isinstance(argument, Rows):
            count = argument.count
            assert isinstance(count, int)
            rows = [f"[{row}] {_vector(argument.at(row), hidden)}" for row in range(min(count, _ROWS))]
            inputs[name] = "\n".join([*rows, *[f"... {count} rows"] * (count > _ROWS)]) or "no rows"
        elif scenario.is_scalar_input(name):
            inputs[name] = argument.type.brief(argument.at_entry(0))
        else:
            inputs[name] = _vector(argument, hidden) if isinstance(argument, View | Matrix) else repr(argument)
    return inputs | {name: _grid(cells) for name, cells in scenario.drawings.items()}


def _vector(view: View | Matrix, hidden: bool) -> str:
    if isinstance(view, Matrix):
        return f"{' x '.join(map(str, view.sizes))} {view.type}"
    kind, count = view.type, view.count
    assert isinstance(kind, Type) and isinstance(count, int)
    if hidden:
        return f"{count} x {kind}"
    values = [view.at_entry(index) for index in range(min(count, _ELEMENTS))]
    shown = [kind.brief(value) for value in values if isinstance(value, int)]
    return "[" + ", ".join(shown + [f"... {count} elements"] * (count > _ELEMENTS)) + "]"


def _grid(cells: dict[tuple[int, int], str]) -> str:
    """The rows that have an entry, with a dot where there is none."""
    columns = range(max(column for _, column in cells) + 1)
    if len(columns) > _ELEMENTS:
        return "\n".join(f"row {row}, column {column}: {text}" for (row, column), text in sorted(cells.items()))
    table = [["", *map(str, columns)]]
    table += [[f"row {row}", *[cells.get((row, c), ".") for c in columns]] for row in sorted({row for row, _ in cells})]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in table)
