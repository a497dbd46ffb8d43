"""The macros that share n items between the six workers, by multiplying with a reciprocal."""

from verif.spec import Bound, Register, Scalar, Source, ensure, fragment, minimum, template
from verif.specs._workers import WORKERS, share

NAMES = ("divide_by_worker_*", "get_worker_range", "split_between_workers_*")
HEADER = Source("lib/popops/codelets/asm/workDivision.h.S", bundled="work_division.h.S", poplibs=True)


def up_to(limit: int) -> dict[str, Bound]:
    return {"n": Bound(0, limit, "above this, the product with the reciprocal wraps")}


@template((0, 98298), (1, 196597), (2, 393195))
def divisions(shift: int, limit: int) -> None:
    call = f"DIVIDE_BY_WORKER $m0 $m1 $m2 $m3 {shift}"

    @fragment(call, HEADER, results=["m3"], scratch=["m2"], name=f"divide_by_worker_{shift}", bounds=up_to(limit))
    def divide_by_worker(n: Scalar = Register("m0", "n"), worker: Scalar = Register("m1", below=WORKERS)) -> Scalar:
        return share(n >> shift, worker)


@fragment("DIVIDE_BY_WORKER_PRE_SHIFTED $m0 $m1 $m2 $m3", HEADER, results=["m3"], scratch=["m2"], bounds=up_to(98298))
def divide_by_worker_pre_shifted(
    n: Scalar = Register("m0", "n"), worker: Scalar = Register("m1", below=WORKERS)
) -> Scalar:
    return share(n, worker)


@fragment("GET_WORKER_RANGE $m0 $m1 $m2 $m3", HEADER, results=["m2", "m3"], bounds=up_to(98298))
def get_worker_range(
    n: Scalar = Register("m0", "n"), worker: Scalar = Register("m1", below=WORKERS)
) -> tuple[Scalar, Scalar]:
    """Each worker takes a run of ceil(n / 6) items, until none are left."""

    def start(of: Scalar | int) -> Scalar:
        first: Scalar = minimum(of * ((n + WORKERS - 1) // WORKERS), n)
        return first

    lower, upper = start(worker), start(worker + 1)  # so each range starts where the one before it ends
    ensure((start(0) == 0) & (lower <= upper) & (start(WORKERS) == n), "the workers' ranges do not tile 0..n")
    return lower, upper


@template(12, 24)
def splits(divisor: int) -> None:
    call = f"SPLIT_BETWEEN_WORKERS $m0 $m1 $m2 {divisor}"

    @fragment(call, HEADER, results=["m1", "m2"], name=f"split_between_workers_{divisor}", bounds=up_to(98303))
    def split_between_workers(n: Scalar = Register("m0", "n")) -> tuple[Scalar, Scalar]:
        return n // divisor, n % divisor
