"""The code that a spec is about: where it is, and its assembled form."""

from __future__ import annotations

import os
from typing import Any

from verif.asm.program import Program
from verif.errors import InputError
from verif.models import toolchain
from verif.models.registers import GENERAL, NAMES
from verif.models.stand_ins import linked
from verif.models.target import TARGETS
from verif.prove.plan import Job
from verif.result import Options
from verif.spec import Spec


class Subject:
    def __init__(self, spec: Spec, options: Options) -> None:
        self.spec, self.options, self.target = spec, options, TARGETS[options.target]
        job = Job(spec, options)
        self.bundled, self.root, self.path, self.file = job.bundled, job.root, job.path, job.file
        self.bounds = job.bounds
        self.entry_symbol = "fragment" if spec.entry == "fragment" else spec.symbol
        self.program: Program
        self.reference: Program | None = None  # other code, whose outputs count in place of the spec's

    @property
    def settings(self) -> dict[str, Any]:
        """For the toolchain."""
        if not os.path.isfile(self.file):
            hint = "; it has no bundled codelet, so give --root" if self.options.root is None else ""
            raise InputError(f"there is no file {self.file}{hint}")
        options = self.options
        return {"target": self.target, "root": self.root, "includes": options.includes, "defines": options.defines}

    @property
    def build(self) -> dict[str, Any]:
        """How a saved counterexample can assemble the same code from another tree."""
        spec = self.spec
        parts = {"includes": self.options.includes, "defines": self.options.defines}
        if not self.bundled:
            parts |= {"link": spec.file.link, "prelude": spec.file.prelude}
        build: dict[str, Any] = {key: list(value) for key, value in parts.items() if value}
        if spec.entry == "fragment":
            immediates = [name for name, field in spec.parameters.items() if getattr(field, "role", "") == "immediate"]
            build |= {"fragment": spec.symbol, "parameters": immediates}
        return build

    def assemble(self) -> Subject:
        build = self.build
        if self.spec.entry == "fragment":
            self.program = toolchain.assemble_fragment(
                self.file, self.spec.symbol, parameters=build["parameters"], prelude=build.get("prelude", ()),
                **self.settings,
            )  # fmt: skip
            return self
        link = [os.path.join(self.root, other) for other in build.get("link", ())]
        routines = {each.spec.symbol: each for each in self.spec.file.stand_ins}
        self.program = toolchain.assemble(self.file, link=link, closed=routines.keys(), **self.settings)
        if self.program.symbols.get(self.spec.symbol) not in self.program.code:
            from difflib import get_close_matches

            near = get_close_matches(self.spec.symbol, self.program.symbols, 1, 0.8)
            hint = f"; did you mean {near[0]}?" if near else ""
            raise InputError(f"{self.file} has no code at a symbol {self.spec.symbol}{hint}")
        if called := [symbol for symbol in self.program.undefined.values() if symbol in routines]:
            from verif.prove.stand_ins import compiled

            self.program = linked(self.program, {symbol: compiled(routines[symbol], self.target) for symbol in called})
        return self

    @property
    def result_slots(self) -> list[int]:
        return [self.slot(name) for name in self.spec.results]

    def slot(self, register: str) -> int:
        name = register.removeprefix("$")
        if name not in NAMES or NAMES.index(name) not in GENERAL:
            raise InputError(f"{register!r} is not one of m0-m11 and a0-a7", self.spec.location)
        return NAMES.index(name)
