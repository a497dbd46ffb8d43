"""Assemble files and check the ISA's static rules. This needs no spec, and proves nothing.

examples:
  verif check scale.S -I include -DUNROLL=4
  verif check ~/poplibs/lib                   every .S file there that is not a header

exit status: 0 all are fine, 2 one is not
"""

import os
from argparse import ArgumentParser, Namespace

from verif.cli import options
from verif.result import Result


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE.S", help="a source file, or a folder of them")
    options.sources(parser)
    options.running(parser)
    options.reports(parser, ["json", "junit", "sarif", "markdown"])


def main(args: Namespace) -> int:
    from verif.cli.output import Output
    from verif.prove.assembling import checked, located

    settings = options.settings(args)
    output = Output(args, settings, root=os.curdir)
    paths = dict.fromkeys(path for given in args.files for path in _sources(located(given, settings)))

    def count_entries(result: Result) -> None:
        if "entries" in result.extra:
            result.extra["entries"] = len(result.extra["entries"])

    output.follow(checked(list(paths), settings, output.progress), mark=count_entries)
    return output.finish()


def _sources(given: str) -> list[str]:
    from verif.errors import InputError
    from verif.models.toolchain import top_level_sources

    if found := top_level_sources(given) if os.path.isdir(given) else [given]:
        return found
    raise InputError(f"there is no .S file under {given}")
