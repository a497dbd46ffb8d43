"""z3, spoken to in SMT-LIB. Its Python layer is slow to import and to call, so this calls the library itself."""

from __future__ import annotations

import ctypes
import os
import sys
from functools import cache
from importlib.util import find_spec
from typing import Any

from verif.errors import InputError, Undecided

_FILE = {"darwin": "libz3.dylib", "win32": "libz3.dll"}.get(sys.platform, "libz3.so")
_MOST_EFFORT = 2**32 - 1
_TO_PYTHON = str.maketrans("#", "0", "( )")  # for #x1f, #b11 and (- 5)


@cache
def _library() -> ctypes.CDLL:
    package = find_spec("z3")
    if package is None or package.origin is None:
        raise InputError("z3 is not installed: run `pip install z3-solver`")
    library = ctypes.CDLL(os.path.join(os.path.dirname(package.origin), "lib", _FILE))
    pointer, text = ctypes.c_void_p, ctypes.c_char_p
    signatures: list[tuple[Any, Any, list[Any]]] = [
        (library.Z3_global_param_set, None, [text, text]),
        (library.Z3_mk_context_rc, pointer, [pointer]),
        (library.Z3_del_context, None, [pointer]),
        (library.Z3_set_error_handler, None, [pointer, pointer]),
        (library.Z3_get_error_code, ctypes.c_int, [pointer]),
        (library.Z3_eval_smtlib2_string, text, [pointer, text]),
    ]
    for function, result, arguments in signatures:
        function.restype, function.argtypes = result, arguments
    library.Z3_global_param_set(b"ctrl_c", b"false")  # else z3 takes Ctrl-C for itself and answers "unknown"
    return library


class Z3:
    """One z3 context, which shares nothing with any other."""

    def __init__(self) -> None:
        self._library = _library()
        self._context = self._library.Z3_mk_context_rc(None)
        self._library.Z3_set_error_handler(self._context, None)  # the default one ends the process

    def __del__(self) -> None:
        if hasattr(self, "_context"):
            self._library.Z3_del_context(self._context)

    def run(self, commands: str) -> str:
        reply: str = self._library.Z3_eval_smtlib2_string(self._context, commands.encode()).decode()
        if self._library.Z3_get_error_code(self._context) or "(error" in reply:
            raise Undecided(f"z3 failed: {reply.strip()[:200]}")
        return reply.strip()

    def check(self, commands: str, effort: int, how: str = "(check-sat)") -> bool | None:
        """Run the commands, then say whether what is asserted can hold, or None after `effort` of z3's steps."""
        reply = self.run(f"{commands}(set-option :rlimit {min(effort, _MOST_EFFORT)}){how}(set-option :rlimit 0)")
        return {"sat": True, "unsat": False}.get(reply)

    def values(self, names: list[str]) -> list[int]:
        """What the last model gives these integers or bit-vectors."""
        if not names:
            return []
        lines = self.run("".join([f"(eval {name} :completion true)" for name in names])).splitlines()
        return [int(line.translate(_TO_PYTHON), 0) for line in lines]
