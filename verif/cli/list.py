"""Show specs with their source file, symbol and bounds. This needs no source file.

examples:
  verif list                                   your own specs if there are any, else every built-in one
  verif list 'fill*' --json -
  verif list --all --root ~/poplibs            what `verif prove` would prove with the same options
  verif list --uncovered --root ~/poplibs      the entry symbols there that have no spec
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from fnmatch import fnmatchcase

from verif.cli import options
from verif.cli.output import Output
from verif.config import Settings
from verif.prove.plan import plan
from verif.report import terminal, wording
from verif.result import Result
from verif.specs import BUNDLED

_FIELDS = ("name", "symbol", "source", "bounds")


def arguments(parser: ArgumentParser) -> None:
    options.selection(parser)
    parser.add_argument("--uncovered", action="store_true", help="show the entry symbols that have no spec instead")
    options.sources(parser)
    options.specs(parser)
    options.reports(parser, ["json"])


def main(args: Namespace) -> int:
    settings = options.settings(args)
    output = Output(args, settings)
    if args.uncovered:
        rows, total = _uncovered(args.names, settings, output)
        footer = f"{len(rows)} of {wording.count(total, 'entry symbol')} without a spec"
        output.say("\n".join([*(f"{row.path}  {row.symbol}" for row in rows), footer]))
    else:
        planned = plan(settings, options.names(args, settings) if args.all else args.names, listing=not args.all)
        rows = [job.blank() for job in planned.complete()]
        if args.json != "-":
            output.say(terminal.listing(rows, output.color))
        output.count_skipped(planned)
    output.write("json", lambda: _json(rows))
    return 0


def _json(rows: Sequence[Result]) -> str:
    from verif.report import as_json

    return as_json.document([{name: fields[name] for name in _FIELDS} for fields in map(as_json.fields, rows)])


def _uncovered(patterns: Sequence[str], settings: Settings, output: Output) -> tuple[Sequence[Result], int]:
    """The entry symbols that match and have no spec, and how many match in all."""
    from verif.models.toolchain import top_level_sources
    from verif.prove.assembling import checked

    planned = plan(settings, listing=True)
    planned.complete()
    covered = {spec.symbol for spec in planned.catalog.matching("*")}
    root = settings.tree if settings.root or settings.specs or settings.file else BUNDLED
    entries = []
    for file in checked(top_level_sources(root), settings, output.progress):
        if file.message:
            output.warn(f"{file.path} is left out: {f'{file.location}: ' if file.location else ''}{file.message}")
        path = os.path.relpath(file.path, root)
        for symbol in file.extra.get("entries", ()):
            if not patterns or any(fnmatchcase(symbol, pattern) for pattern in patterns):
                entries.append(Result(symbol, "unknown", symbol, path, file.sha256, bundled=root == BUNDLED))
    return [entry for entry in entries if entry.symbol not in covered], len(entries)
