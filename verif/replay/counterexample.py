"""A refutation as a self-contained file: the input, the code that it runs, and the fault that it shows."""

import json
import os
from dataclasses import dataclass, field
from typing import Any

from verif.asm.program import Program
from verif.errors import InputError
from verif.replay.case import Case, Fault
from verif.replay.codec import Decoder, encode
from verif.replay.outcome import Run

FORMAT = 1
MAX_FILE_BYTES = 16 << 20


@dataclass
class Counterexample:
    spec: str
    path: str  # of the source, relative to the root
    sha256: str | None
    symbol: str
    parameters: dict[str, int]  # the failing value of each bound
    fault: Fault
    case: Case | None = None  # None for a wrong header layout, which has no input
    program: Program | None = None  # see `trim`
    facts: tuple[str, ...] = ()  # the inferred hardware facts that it relies on, by id
    # How to assemble again: "includes", "defines", "link", and a fragment's "fragment", "parameters" and "prelude".
    build: dict[str, Any] = field(default_factory=dict)
    # For a "postcondition" fault, which bytes alone cannot judge: the outputs that broke it, by region name.
    wrong_outputs: dict[str, bytes] = field(default_factory=dict)
    wrong_registers: dict[int, int] = field(default_factory=dict)  # likewise a fragment's results, by slot
    file: str | None = field(default=None, compare=False)  # where it is saved; not part of the file

    def to_json(self) -> str:
        fields = encode(self)
        fields.pop("file", None)
        return json.dumps({"format": FORMAT, **fields}, indent=1) + "\n"

    @staticmethod
    def from_json(text: str | bytes, file: str | None = None) -> "Counterexample":
        try:
            fields = json.loads(text)
            if not isinstance(fields, dict) or fields.pop("format", None) != FORMAT:
                raise ValueError(f"this version of verif reads format {FORMAT}")
            found: Counterexample = Decoder().decode(Counterexample, fields, "counterexample")
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file or 'the text'} is not a usable counterexample: {error}") from error
        found.file = file
        return found

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Counterexample":
        try:
            with open(path, "rb") as stream:
                text = stream.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        if len(text) > MAX_FILE_BYTES:
            raise InputError(f"{path} is not a usable counterexample: it is over {MAX_FILE_BYTES >> 20} MiB")
        return Counterexample.from_json(text, os.fspath(path))


def replay(counterexample: Counterexample, program: Program | None = None, trace: bool = True) -> Run:
    """Run the saved input, on the saved code or on `program`."""
    from verif.replay import run

    program = program or counterexample.program
    if counterexample.case is None or program is None:
        return Run(fault=counterexample.fault)
    return run(program, counterexample.case, trace=trace)
