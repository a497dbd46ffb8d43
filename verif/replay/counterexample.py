"""A refutation as a self-contained file: the input, the code that it runs, and the fault that it shows."""

import json
import os
from collections.abc import Iterable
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
            found._validate()
        except (ValueError, RecursionError) as error:
            raise InputError(f"{file or 'the text'} is not a usable counterexample: {error}") from error
        found.file = file
        return found

    def _validate(self) -> None:
        from verif.replay.validation import problems

        if self.case is not None:
            if self.program is None:
                raise ValueError("it has an input but no program")
            if problem := next(problems(self.case, self.program), None):
                raise ValueError(problem)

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
    """Run the saved input, on the saved code or on `program`. With no input there is only the recorded fault."""
    from verif.replay import run

    case, program = counterexample.case, program or counterexample.program
    if case is None or program is None:
        return Run(fault=counterexample.fault)
    outcome = run(program, case, trace=trace)
    if counterexample.fault.kind == "postcondition" and outcome.fault is None and outcome.finished:
        outputs = {region.name: outcome.memory(region) for region in case.regions}
        if (
            counterexample.wrong_outputs.items() <= outputs.items()
            and counterexample.wrong_registers.items() <= outcome.registers[case.worker].items()
        ):
            outcome.fault = counterexample.fault
    return outcome


def trim(program: Program, case: Case, executed: Iterable[int] = ()) -> Program:
    """Only the code that the case's entry can reach, following every immediate that is the address of code.

    Pass a run's `executed` as well, to be sure of the targets of computed jumps.
    """
    from verif.models.instructions import INSTRUCTIONS
    from verif.replay.tile import FRAGMENT_END

    symbols = {name: program.symbols[name] for name in (case.symbol, FRAGMENT_END) if name in program.symbols}
    reached: set[int] = set()
    pending = [*symbols.values(), *executed]
    while pending:
        address = pending.pop()
        if address in reached:
            continue
        reached.add(address)
        if bundle := program.code.get(address):
            pending += [operand for part in bundle for operand in part.operands if isinstance(operand, int)]
            definition = INSTRUCTIONS.get(bundle[0].mnemonic)
            if definition is None or definition.flow not in ("jump", "indirect", "exit"):
                pending.append(address + 4 * len(bundle))
    return program._replace(
        code={address: bundle for address, bundle in program.code.items() if address in reached},
        symbols=symbols,
    )
