"""The tiles that verif knows."""

from typing import NamedTuple


class Target(NamedTuple):
    name: str
    version: int  # __IPU_ARCH_VERSION__
    memory_start: int
    interleaved_start: int
    memory_end: int  # exclusive
    repeat_limit: int  # the largest count of an `rpt`
    workers: int = 6
    # What a proof assumes of the runtime, in bytes. The true sizes are not public.
    scratch: int = 64  # of each worker, upward from $mworker_base
    stack: int = 256  # of each context, downward from $mworker_base or the supervisor's $sp
    over_read: int = 24  # mapped after every buffer


IPU2 = Target("ipu2", 2, memory_start=0x4C000, interleaved_start=0x80000, memory_end=0xE8000, repeat_limit=0xFFFF)
TARGETS = {IPU2.name: IPU2}
