"""What a concrete run leaves behind."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from verif.errors import Location
from verif.replay.case import Fault, Region


class Writer(NamedTuple):
    location: Location
    context: int


class Writers(Mapping[int, Writer]):
    """The last store to each byte, by address. No store is narrower than a word, so they are kept by word."""

    def __init__(self, by_word: Mapping[int, Writer]) -> None:
        self._by_word = by_word

    def __getitem__(self, address: int) -> Writer:
        return self._by_word[address & ~3]

    def __iter__(self) -> Iterator[int]:
        return (word + byte for word in sorted(self._by_word) for byte in range(4))

    def __len__(self) -> int:
        return 4 * len(self._by_word)


class Step(NamedTuple):
    """One instruction or bundle of a trace."""

    location: Location
    text: str
    context: int
    registers: tuple[tuple[str, int], ...] = ()  # the name and new value of each register that changed
    stores: tuple[tuple[int, bytes], ...] = ()  # address and content
    skipped: int = 0  # how many steps were folded away just before this one

    @property
    def changes(self) -> str:
        registers = [f"{name} = {value:#x}" for name, value in self.registers]
        return ", ".join(registers + [f"[{address:#x}] = {content.hex(' ')}" for address, content in self.stores])


@dataclass
class Run:
    fault: Fault | None = None
    finished: bool = True  # False if the step limit came first; there is then no fault
    registers: dict[int, dict[int, int]] = field(default_factory=dict)  # at the end, by context and slot
    issued: int = 0  # instructions, over all contexts; a bundle counts once
    writers: Mapping[int, Writer] = field(default_factory=dict)  # by byte address; absent if nothing stored there
    consulted: dict[str, tuple[str, ...]] = field(default_factory=dict)  # undocumented facts met, with their guesses
    facts: tuple[str, ...] = ()  # the inferred hardware facts that the instructions relied on, by id
    steps: list[Step] = field(default_factory=list)  # empty unless a trace was asked for
    executed: frozenset[int] = frozenset()  # the addresses of the instructions that ran
    image: bytes = field(default=b"", repr=False)  # tile memory at the end, from address 0

    def memory(self, region: Region) -> bytes:
        """What `region` holds at the end."""
        return self.image[region.address : region.address + len(region.content)]
