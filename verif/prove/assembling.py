"""Work that needs the assembler, but no spec and no solver."""

from __future__ import annotations

import functools
import os
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from verif import config
from verif.config import Settings
from verif.errors import InputError
from verif.models import stand_ins, toolchain
from verif.models.target import TARGETS
from verif.prove.files import digest
from verif.prove.pool import Progress, outcomes
from verif.prove.worker import Task
from verif.result import Result

if TYPE_CHECKING:
    from verif.asm.program import Program
    from verif.replay.counterexample import Counterexample


def located(given: str, settings: Settings) -> str:
    """A path that the user typed: from the working directory, or else from the root."""
    under_root = os.path.join(settings.tree, given)
    return under_root if not os.path.exists(given) and os.path.exists(under_root) else given


def assembled(path: str, settings: Settings) -> Program:
    target = TARGETS[settings.target]
    return toolchain.check(
        path, target=target, root=settings.tree, includes=settings.includes, defines=settings.defines
    )


def checked(
    paths: Sequence[str], settings: Settings, progress: Progress | None = None
) -> Generator[Result, None, None]:
    """For each file, `error`, or `ok` with its entry points as `extra["entries"]`, and any `extra["undefined"]`."""

    def check(blank: Result) -> Result:
        program = assembled(blank.path, settings)
        undefined = {"undefined": sorted(program.undefined.values())} if program.undefined else {}
        return replace(blank, verdict="ok", extra={"entries": toolchain.entry_symbols(program), **undefined})

    blanks = [Result(path, "unknown", "", path, digest(path) or None) for path in paths]
    return outcomes([Task(functools.partial(check, blank), blank) for blank in blanks], settings, progress)


def rebuilt(found: Counterexample, **given: Any) -> Program:
    """The counterexample's code, assembled from the root that is `given`.

    The -I and -D that it was found with rank above those of verif.toml, and below those given. Its stand-ins are the
    saved ones.
    """
    if found.case is None:
        raise InputError(f"this failure has no input to run on other code; use `verif prove {found.spec}`")

    def saved(key: str) -> list[str]:
        words = found.build.get(key, [])
        if not isinstance(words, list | tuple) or not all(isinstance(word, str) and "\0" not in word for word in words):
            raise InputError(f"the counterexample's build.{key} is not a list of strings")
        return list(words)

    includes = [*config.texts(given.pop("includes", None) or ()), *saved("includes")]
    defines = [*saved("defines"), *config.texts(given.pop("defines", None) or ())]
    settings = config.settings(includes=includes, defines=defines, **given)
    root = settings.tree
    path = os.path.join(root, found.path)
    common: dict[str, Any] = {
        "target": TARGETS[found.case.target],
        "root": root,
        "includes": settings.includes,
        "defines": settings.defines,
    }
    if found.case.entry == "fragment":
        text = str(found.build.get("fragment"))
        return toolchain.assemble_fragment(
            path, text, parameters=saved("parameters"), prelude=saved("prelude"), **common
        )
    routines = stand_ins.routines(found.program) if found.program else {}
    link = [os.path.join(root, other) for other in saved("link")]
    program = stand_ins.linked(toolchain.assemble(path, link=link, closed=routines.keys(), **common), routines)
    if found.case.symbol not in program.symbols:
        raise InputError(f"{path} does not define {found.case.symbol}")
    return program
