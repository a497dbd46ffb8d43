"""A plain interpreter over flat memory. It shares only the instruction definitions with the symbolic engine."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verif.replay.interpreter import run
    from verif.replay.outcome import Run

__all__ = ["Run", "run"]


def __getattr__(name: str) -> Any:
    """The interpreter loads on first use, since a proof that succeeds never needs it."""
    if name not in __all__:
        raise AttributeError(name)
    from verif.replay import interpreter

    return getattr(interpreter, name)
