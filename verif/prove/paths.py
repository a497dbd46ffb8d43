"""The assembler names a file as it opened it. A result names it from the root, so that it reads the same anywhere."""

import functools
import os
from dataclasses import replace

from verif.errors import Location
from verif.result import Result


def rooted(result: Result, root: str) -> Result:
    """`result` with the paths under `root` relative to it, and all others absolute."""
    top = os.path.join(os.path.abspath(root), "")

    @functools.cache
    def path(opened: str) -> str:
        return os.path.abspath(opened).removeprefix(top)

    def place(at: Location) -> Location:
        return Location(path(at.path), at.line, tuple((name, path(file), line) for name, file, line in at.macros))

    if found := result.counterexample:
        fault, program = found.fault, found.program
        first, other = (at and place(at) for at in (fault.location, fault.other_location))
        if program:
            code = {
                address: tuple(part._replace(location=place(part.location)) for part in bundle)
                for address, bundle in program.code.items()
            }
            program = program._replace(code=code, files={})  # They tell of this machine, and replay needs none.
        found = replace(found, fault=replace(fault, location=first, other_location=other), program=program)
    return replace(
        result,
        counterexample=found,
        location=result.location and place(result.location),
        files={path(file): digest for file, digest in result.files.items()},
        reached={path(file): lines for file, lines in result.reached.items()},
    )
