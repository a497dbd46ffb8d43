"""Small points and ranges within a spec's bounds."""

from verif.result import Bounds


def nearest(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


def point(bounds: Bounds, size: int) -> dict[str, int]:
    """Each bound as near `size` as it goes."""
    return {name: nearest(size, *ends) for name, ends in bounds.items()}


def narrowed(bounds: Bounds, reach: int) -> Bounds:
    """Each bound up to `reach` above its least value that is not zero."""
    return {name: (low, min(high, max(low, 1) + reach)) for name, (low, high) in bounds.items()}


def probes(bounds: Bounds) -> list[Bounds]:
    """Small bounds. Where there are many, the least of all, and then each by itself a little wider."""
    least, wider = narrowed(bounds, 0), narrowed(bounds, 2)
    each = [least, *[least | {name: wider[name]} for name in bounds if wider[name] != least[name]]]
    return [probe for probe in (each if len(bounds) > 2 else [least, wider, narrowed(bounds, 24)]) if probe != bounds]
