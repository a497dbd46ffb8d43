"""How work is shared between the workers."""

from verif.spec import Scalar, ensure

WORKERS = 6


def share(n: Scalar, worker: Scalar) -> Scalar:
    """How many of n items a worker gets, when they are dealt out in turn."""
    shares = [(n + WORKERS - 1 - other) // WORKERS for other in range(WORKERS)]
    ensure(sum(shares) == n, "the workers' shares do not add up")
    mine: Scalar = (n + WORKERS - 1 - worker) // WORKERS
    return mine
