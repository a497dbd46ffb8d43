"""Run a codelet on one input, on the plain interpreter, and show its outputs beside the spec's. This proves nothing.

An input is a parameter of the spec or one of its bounds. Those left out get small values that meet the contract.

examples:
  verif run fill_int value=7 size=5
  verif run fill_half value=1.5 out=0,0,0 out.address=0x50002 worker=3
  verif run scaled_add_2d_int a=[[1,2],[3]] b=[[10,20],[30]] k=-2
  verif run fill_float value=0x7fc00001        for a float, hexadecimal gives its bits; also inf and nan

exit status: 0 they agree, 1 they differ or the code fails, 2 bad input or usage, 3 the run did not end
"""

from __future__ import annotations

import json
import re
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from verif.cli import options
from verif.errors import InputError

_SHOWN = 64  # elements of a row, and rows


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a spec's name")
    parser.add_argument("inputs", nargs="*", metavar="INPUT=VALUE", help="a number, a list 1,2,3 or rows [[1,2],[3]]")
    for add in (options.sources, options.specs, options.running):
        add(parser)
    options.reports(parser, ["json"])


def main(args: Namespace) -> int:
    from verif.cli.output import Output
    from verif.prove.batch import perform
    from verif.prove.plan import plan
    from verif.prove.run import run

    inputs = {
        name: _value(name, text) for name, text in options.assignments(args.inputs, "input", "NAME=VALUE").items()
    }
    settings = options.settings(args)
    output = Output(args, settings)
    [result] = perform(lambda spec, chosen: run(spec, chosen, inputs), [plan(settings, [args.name]).only()], settings)
    output.show(replace(result, extra={} if result.counterexample else _readable(result.extra)))
    output.results[:] = [result]
    return output.finish()


def _value(name: str, text: str) -> Any:
    """Lists of words. What a word means depends on the type of its parameter."""
    quoted = re.sub(r"[^\s,\[\]]+", lambda word: json.dumps(word[0]), text)
    try:
        items = json.loads(f"[{quoted}]")
    except (ValueError, RecursionError):
        raise InputError(f"{name}: expected a number, a list such as 1,2,3, or rows such as [[1,2],[3]]") from None
    return items[0] if len(items) == 1 else items


def _readable(extra: dict[str, Any]) -> dict[str, Any]:
    if "outputs" not in extra:
        return extra
    sides = {
        label: [f"{name} = {_text(both[side])}" for name, both in extra["outputs"].items()] or None
        for label, side in (("spec", "expected"), ("code", "actual"))
    }
    given = [f"{name} = {text}".replace("\n", "\n" + " " * (len(name) + 3)) for name, text in extra["input"].items()]
    return {"input": given or None, **sides, "issued": extra["issued"]}


def _text(value: Any) -> str:
    if not isinstance(value, list):
        return "?" if value is None else str(value)
    return "[" + ", ".join([*map(_text, value[:_SHOWN]), *[f"... {len(value)} in all"] * (len(value) > _SHOWN)]) + "]"
