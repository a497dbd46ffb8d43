"""Write a spec skeleton for a codelet. It runs at once, and marks what to fill in.

examples:
  verif new scale --source scale.S --symbol __runCodelet_Scale     writes specs/scale.py
  verif new scale --source src/scale.S --root src --specs proofs/scale.py
"""

import json
import keyword
import os
import shlex
from argparse import ArgumentParser, Namespace

from verif import config
from verif.cli import options
from verif.config import Settings
from verif.errors import InputError

_SKELETON = """\
from verif.spec import Field, Int, Output, Span, vertex


@vertex(
    {symbol},
    {source},
    entry="{entry}",  # "worker" (Vertex), "multi" (MultiVertex) or "supervisor"
    bounds={{"size": (0, 4096)}},  # TODO: the least and the greatest size that callers use
)
def {name}(
    # TODO: the fields of the vertex class, in order. These two are only an example.
    #   a number:           Field(Int), with Bool, Char, UShort, Half, Float, UInt, ...
    #   a vector:           Input(Int, Span), Output(...) or InOut(...)
    #   a bare pointer:     Input(Int, OnePtr, like="out")
    #   a vector of them:   Nested(Output(Int, Span)), with a bound "rows"
    value=Field(Int),
    out=Output(Int, Span),
):
    # TODO: what callers guarantee, such as require(value != 0); then what the codelet does, in NumPy's notation.
    out[:] = value
"""


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NEW_NAME", help="the spec's name")
    parser.add_argument("--source", metavar="FILE.S", required=True, help="the file that defines the codelet")
    parser.add_argument("--symbol", help="its entry point; not needed if the file has only one")
    parser.add_argument("--entry", choices=("worker", "multi", "supervisor"), default="worker", help="who calls it")
    parser.add_argument("--specs", dest="place", metavar="PATH", help="the file or folder to write (default specs/)")
    options.sources(parser)


def main(args: Namespace) -> int:
    from verif.cli.output import Output
    from verif.prove import files
    from verif.prove.assembling import located

    if not args.name.isidentifier() or keyword.iskeyword(args.name):
        raise InputError(f"{args.name!r} cannot name a Python function; use letters, digits and _")
    settings = options.settings(args)
    folders = [path for path in settings.specs if not path.endswith(".py")]
    place = args.place or next(iter(folders), os.path.normpath(os.path.join(settings.project, "specs")))
    path = place if place.endswith(".py") else os.path.join(place, _file_name(args.name))
    if os.path.lexists(path):
        raise InputError(f"{path} already exists")
    source = located(args.source, settings)
    texts = {"symbol": _symbol(args.symbol, source, settings), "source": os.path.relpath(source, settings.tree)}
    quoted = {key: json.dumps(text, ensure_ascii=False) for key, text in texts.items()}
    files.write(path, _SKELETON.format(name=args.name, entry=args.entry, **quoted))

    command = ["verif", "prove", args.name, *([] if place in settings.specs else ["--specs", place])]
    given = {"--config": [args.config], "--root": [args.root], "-I": args.includes, "-D": args.defines}
    command += [word for flag, values in given.items() for value in values or () if value for word in (flag, value)]
    Output(args, settings).say(f"wrote {path}\nFill in each TODO there, then run:\n  {shlex.join(command)}")
    return 0


def _file_name(name: str) -> str:
    from verif.prove.catalog import NOT_SPECS

    return f"spec_{name}.py" if f"{name}.py".startswith(NOT_SPECS) else f"{name}.py"


def _symbol(wanted: str | None, source: str, settings: Settings) -> str:
    from verif.models.toolchain import entry_symbols
    from verif.prove.assembling import assembled

    program = assembled(source, settings)
    entries = entry_symbols(program)
    listed = f"; its entry points are: {', '.join(entries) or 'none'}"
    if wanted is None and len(entries) != 1:
        raise InputError(f"say which --symbol of {source} is meant{listed}")
    if wanted is not None and wanted not in program.symbols:
        raise InputError(f"{source} does not define {wanted}{config.suggestion(wanted, program.symbols) or listed}")
    return wanted or entries[0]
