"""Accesses that contexts make at the same time.

A worker runs to its exit as soon as it is launched, and counts as live until the next `sync`. So each access only has
to be compared with those of the live workers that ran before it.
"""

from typing import NamedTuple

from verif.replay.memory import SUPERVISOR, Memory, Violation
from verif.replay.outcome import Writer


class Load(NamedTuple):
    serial: int  # its place among the loads that were logged in this run
    address: int
    size: int
    reader: Writer


class RacyLoad(NamedTuple):
    """A load of a word that another context stores. It is a race if the value matters."""

    load: Load
    writer: Writer
    address: int
    shared: int  # the bits of the loaded value that the store covers
    reordered: int  # the bits that would differ if the two came in the other order


def context_name(context: int) -> str:
    return "the supervisor" if context == SUPERVISOR else f"worker {context}"


class RaceLog:
    def __init__(self, memory: Memory, flips: dict[int, int]) -> None:
        self.racy: list[RacyLoad] = []
        self._memory = memory
        self._flips = flips  # bits to invert in loaded values, by serial number
        self._serial = 0
        self._stores: dict[int, tuple[Writer, int]] = {}  # by word: the store, and what the word held before
        self._earlier_loads: dict[int, list[Load]] = {}  # by word
        self._running_loads: list[Load] = []

    def load(self, address: int, size: int, reader: Writer) -> int:
        value = self._memory.load(address, size)
        self._serial += 1
        load = Load(self._serial, address, size, reader)
        if reader.context != SUPERVISOR:
            self._running_loads.append(load)
        for word in _words(address, size):
            if (store := self._stores.get(word)) and store[0].context != reader.context:
                self._note(load, word, *store)
        return value ^ self._flips.get(self._serial, 0)

    def store(self, address: int, size: int, value: int, writer: Writer) -> None:
        before = [(word, self._word(word)) for word in _words(address, size)]
        self._memory.store(address, size, value, writer)
        for word, old in before:
            other, original = self._stores.get(word, (writer, old))
            if other.context != writer.context:
                message = (
                    f"{context_name(writer.context)} stores to the word at {self._memory.describe(word)}, "
                    f"and so does {context_name(other.context)} at {other.location}"
                )
                raise Violation("race", message, word, other)
            if writer.context != SUPERVISOR:  # a worker that starts later comes after the supervisor's store
                self._stores[word] = writer, original
            for load in self._earlier_loads.pop(word, ()):
                self._note(load, word, writer, old)

    def worker_exited(self) -> None:
        for load in self._running_loads:
            for word in _words(load.address, load.size):
                self._earlier_loads.setdefault(word, []).append(load)
        self._running_loads.clear()

    def synced(self) -> None:
        self._stores.clear()
        self._earlier_loads.clear()

    def _word(self, address: int) -> int:
        return int.from_bytes(self._memory.image[address : address + 4], "little")

    def _note(self, load: Load, word: int, writer: Writer, old: int) -> None:
        def as_loaded(bits: int) -> int:
            first = load.address & ~3
            return (bits << 8 * (word - first) >> 8 * (load.address - first)) % (1 << 8 * load.size)

        changed = old ^ self._word(word)
        shared = 0xFFFFFFFF if self._memory.is_output(load.address) else changed  # an input may end in an output's word
        self.racy.append(RacyLoad(load, writer, max(word, load.address), as_loaded(shared), as_loaded(changed)))


def _words(address: int, size: int) -> range:
    return range(address & ~3, address + size, 4)
