"""Prove that code leaves the same outputs as an earlier version of it, and count the instructions that each issues.

Only the spec's signature and contract are used, so its outputs may be `unspecified`.

examples:
  verif equiv scale --against HEAD              the working tree against the last commit
  verif equiv --all --against origin/main
  verif equiv 'fill*' --root new --against old  two folders

exit status: 0 all equivalent, 1 they differ or the new code fails, 2 bad input or usage,
             3 unknown, or the old code fails
"""

from argparse import ArgumentParser, Namespace

from verif.cli import options


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--against", metavar="DIR|REV", required=True, help="the old root, or a git revision")
    options.selection(parser)
    options.proving(parser)


def main(args: Namespace) -> int:
    from verif.cli.output import each
    from verif.prove.equiv import comparing

    settings = options.settings(args)
    names = options.names(args, settings)
    with comparing(args.against, settings.tree) as action:
        return each(action, args, settings, names)
