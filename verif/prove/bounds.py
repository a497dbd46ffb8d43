"""Small points and ranges within a spec's bounds."""

from collections.abc import Callable, Iterator

from verif.result import Bounds


def nearest(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


def point(bounds: Bounds, size: int) -> dict[str, int]:
    """Each bound as near `size` as it goes."""
    return {name: nearest(size, *ends) for name, ends in bounds.items()}


def narrowed(bounds: Bounds, reach: int) -> Bounds:
    """Each bound up to `reach` above its least value that is not zero."""
    return {name: (low, min(high, max(low, 1) + reach)) for name, (low, high) in bounds.items()}


def probes(bounds: Bounds, steps: Callable[[Bounds], int]) -> Iterator[Bounds]:
    """Small bounds. Where there are many, those that add to the spec's `steps` are widened one at a time."""
    least, wider = narrowed(bounds, 0), narrowed(bounds, 2)
    each = [least, wider, narrowed(bounds, 24)]
    if len(bounds) > 2:
        costly = [name for name in bounds if steps(least | {name: wider[name]}) > steps(least)]
        base = wider | {name: least[name] for name in costly}
        each = [least, base, *[base | {name: bounds[name]} for name in costly]]
        each += [far | {name: least[name] for name in costly} for far in (narrowed(bounds, 24), bounds)]
    yield from (probe for number, probe in enumerate(each) if probe != bounds and probe not in each[:number])
