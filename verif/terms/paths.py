"""Making one path of several."""

from __future__ import annotations

from collections.abc import Sequence

from verif.terms.core import Value
from verif.terms.facts import Facts
from verif.terms.logic import and_, or_


def union(paths: Sequence[Facts], every: Sequence[Facts] = ()) -> tuple[Facts, list[Value]]:
    """The path made of several that exclude one another, and the condition that picks out each within it.

    `every` may have all the paths that the executions of their common ancestor can be on, these among them.
    """
    ancestor = _common_ancestor(paths)
    selectors = [and_(*[step.choice for step in _steps(ancestor, path)]) for path in paths]
    share = sum(path.share for path in paths)
    if share == ancestor.share:
        return ancestor, selectors
    if every and len(paths) > 1:  # what they all chose is far shorter than a list of them, if no other did
        choices = [step.choice for path in (paths[0], paths[-1]) for step in _steps(ancestor, path)]
        common = and_(*[each for each in dict.fromkeys(choices) if all(path.knows(each) for path in paths)])
        there = and_(ancestor.guard, common)
        if all(path.simplify(there) == 0 for path in set(every).difference(paths)):
            return ancestor.choose(common, share), selectors
    return ancestor.choose(_covered(ancestor, paths), share), selectors


def _steps(ancestor: Facts, path: Facts) -> list[Facts]:
    """The way down from `ancestor`, without it, to `path`."""
    steps = []
    while path is not ancestor:
        steps.append(path)
        assert path.parent is not None
        path = path.parent
    return steps[::-1]


def _common_ancestor(paths: Sequence[Facts]) -> Facts:
    ancestor = paths[0]
    for path in paths[1:]:
        while path is not ancestor:
            if len(path.conditions) < len(ancestor.conditions):
                path, ancestor = ancestor, path
            assert path.parent is not None
            path = path.parent
    return ancestor


def _covered(ancestor: Facts, paths: Sequence[Facts]) -> Value:
    """The condition, within `ancestor`, of being on one of `paths`."""
    branches: dict[Facts, list[Facts]] = {}
    for path in paths:
        branches.setdefault(_steps(ancestor, path)[0], []).append(path)
    return or_(
        *[
            step.choice if sum(path.share for path in below) == step.share else and_(step.choice, _covered(step, below))
            for step, below in branches.items()
        ]
    )
