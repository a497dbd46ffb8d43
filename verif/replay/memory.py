"""Flat tile memory, and who may write which byte."""

from verif.asm.program import Data, Program
from verif.models.target import Target
from verif.replay.case import Case, Region
from verif.replay.outcome import Writer

SUPERVISOR = 6  # its context number

# What each byte is to a store. A context's stack is _STACK plus its number.
_FORBIDDEN, _WRITABLE, _FRINGE, _STACK = range(4)


class Violation(Exception):
    """The running instruction did something wrong. Its context adds the place."""

    def __init__(self, kind: str, message: str, address: int | None = None, other: Writer | None = None) -> None:
        self.kind = kind
        self.message = message
        self.address = address
        self.other = other


class Memory:
    def __init__(self, target: Target, program: Program, case: Case) -> None:
        self._case = case
        self._start, self._end = target.memory_start, target.memory_end
        self._sections = [range(data.address, data.address + len(data.content)) for data in program.data]
        size = max([self._end, *(section.stop for section in self._sections)]) + 16
        self.image = bytearray([case.background]) * size
        self.writers: dict[int, Writer] = {}  # by word address
        self._rights = bytearray(size)
        self._open_to = [frozenset({_WRITABLE, _STACK + own, _STACK + SUPERVISOR}) for own in range(SUPERVISOR + 1)]

        for address, byte in case.stray_bytes.items():
            self.image[address] = byte
        contents: list[Data | Region] = [*program.data, *case.regions]
        for item in contents:
            self.image[item.address : item.address + len(item.content)] = item.content

        writable = [(region.address, len(region.content)) for region in case.regions if region.role == "output"]
        writable += [(data.address, len(data.content)) for data in program.data if data.writable]
        for address, length in writable:
            self._mark(address & ~3, (address % 4 + length + 3) & ~3, _FRINGE)
        for region in case.regions:
            if region.role == "stack" and region.owner is not None:
                self._mark(region.address, len(region.content), _STACK + region.owner)
        for address, length in writable:
            self._mark(address, length, _WRITABLE)

    def _mark(self, address: int, length: int, right: int) -> None:
        self._rights[address : address + length] = bytes([right]) * length

    def is_output(self, address: int) -> bool:
        """Whether some context may change this byte."""
        return self._rights[address] not in (0, _FRINGE)

    def load(self, address: int, size: int) -> int:
        if address % size or not self._start <= address < self._end:
            self._check_address("load", address, size)
        return int.from_bytes(self.image[address : address + size], "little")

    def store(self, address: int, size: int, value: int, writer: Writer) -> None:
        if address % size or not self._start <= address < self._end:
            self._check_address("store", address, size)
        content, stop = value.to_bytes(size, "little"), address + size
        if not self._open_to[writer.context].issuperset(self._rights[address:stop]):
            self._check_rights(address, content, writer.context)
        self.image[address:stop] = content
        for word in range(address, stop, 4):
            self.writers[word] = writer

    def _check_address(self, access: str, address: int, size: int) -> None:
        what = f"a {access} of {size} byte{'s' * (size > 1)} at {self.describe(address)}"
        if address % size:
            raise Violation("misaligned", f"{what} is not aligned", address)
        if not any(address in section for section in self._sections):
            raise Violation("unmapped", f"{what} is outside tile memory", address)

    def _check_rights(self, start: int, content: bytes, context: int) -> None:
        for address, byte in enumerate(content, start):
            right, old = self._rights[address], self.image[address]
            if right == _FRINGE:
                if byte != old:
                    message = f"a store changes {self.describe(address)} from {old:#04x} to {byte:#04x}"
                    raise Violation("stray-write", message, address)
            elif right not in self._open_to[context]:
                message = f"a store writes {self.describe(address)}, which is neither an output nor its own stack"
                raise Violation("stray-write", message, address)

    def describe(self, address: int) -> str:
        """An address, in terms of the region that holds it or else the nearest one."""

        def distance(start: int, length: int) -> int:
            return max(start - address, address - (start + length - 1), 0)

        near = [region for region in self._case.regions if distance(region.address, len(region.content)) <= 64]
        if not near:
            return f"{address:#x}"
        region = min(near, key=lambda r: (distance(r.address, len(r.content)), r.role != "output"))
        offset, length = address - region.address, len(region.content)
        if offset < 0:
            return f"{address:#x} ({-offset} byte{'s' * (offset < -1)} before {region.name})"
        if offset >= length:
            how_far = f"{offset - length} byte{'s' * (offset > length + 1)}" if offset > length else "just"
            return f"{address:#x} ({how_far} past the end of {'the empty ' * (length == 0)}{region.name})"
        return f"{address:#x} (byte {offset} of {region.name})"
