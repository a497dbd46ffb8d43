"""Queries saved as standard SMT-LIB files."""

from __future__ import annotations

from hashlib import sha256
from pathlib import Path

from verif.errors import InputError
from verif.solve.exact import INTEGERS, is_exact
from verif.solve.query import Query

_STATUS = {True: "sat", False: "unsat", None: "unknown"}


def save(folder: str, number: int, query: Query, satisfiable: bool | None) -> None:
    """Write an exact form of the query. Its name holds a digest, as several proofs may share the folder."""
    text = query.integers if query.has_products and is_exact(INTEGERS, query) else query.bit_vectors
    path = Path(folder, f"{number:05}-{sha256(text.assertions.encode()).hexdigest()[:12]}.smt2")
    script = f"(set-info :smt-lib-version 2.6)\n(set-info :status {_STATUS[satisfiable]})\n{text.assertions}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(script + "(check-sat)\n", encoding="ascii")
    except OSError as error:
        raise InputError(f"cannot save a query in {folder}: {error.strerror}") from error
