"""verif proves IPU assembly equal to a spec written in Python, or finds an input on which they differ.

examples:
  verif list                                 the specs that verif knows
  verif prove fill_bool                      prove one, on a bundled codelet
  verif prove 'fill_*' --root ~/poplibs      prove Graphcore's own source
  verif new scale --source scale.S --symbol __runCodelet_Scale
  verif prove --help                         a command's options, with examples

exit status: 0 all proved, 1 something refuted, 2 bad input or usage, 3 unknown
"""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from verif.errors import InputError, Undecided

# A command is the module of its name here: a docstring for --help, `arguments(parser)` and `main(args) -> status`.
COMMANDS = {
    "prove": "prove specs, or refute them with a counterexample",
    "list": "show specs, or the entry symbols that have none",
    "limit": "find the largest value of a bound up to which a spec holds",
    "run": "run a codelet on inputs that you give, beside the spec's answer",
    "fuzz": "test a spec on random inputs, where a proof is out of reach",
    "equiv": "prove that code does what an earlier version of it did",
    "mutate": "inject bugs, and report which ones the proof catches",
    "replay": "run a saved counterexample and show its trace",
    "check": "assemble files and check the ISA's static rules",
    "new": "write a spec skeleton",
    "completion": "print a shell's completion script",
}
REFUTED, BAD_INPUT, UNKNOWN = 1, 2, 3
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports these signals


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv`, verif is the whole process."""
    if argv is None:  # Almost all that verif allocates stays alive, so looking for garbage is mostly wasted.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        status = _run(sys.argv[1:] if argv is None else [*argv])
        sys.stdout.flush()
    except (InputError, Undecided) as error:
        return _complain(str(error), BAD_INPUT if isinstance(error, InputError) else UNKNOWN)
    except KeyboardInterrupt:
        return _complain("interrupted", INTERRUPTED)
    except OSError as error:
        _drop_output()
        return PIPE_CLOSED if isinstance(error, BrokenPipeError) else _complain(str(error), BAD_INPUT)
    except Exception as error:  # Python's own status for this is 1, which would read as a refutation.
        if os.environ.get("VERIF_DEBUG"):
            sys.excepthook(*sys.exc_info())
        return _complain(f"internal error: {type(error).__name__}: {error} (VERIF_DEBUG=1 shows where)", UNKNOWN)
    return status


def _run(words: list[str]) -> int:
    if "_ARGCOMPLETE" in os.environ:
        import_module(f"{__name__}.completion").complete(overview(in_full=True))
    if not words or words[0] not in COMMANDS:
        parser = overview(in_full=False)
        if parser.parse_args(words).version:
            from importlib.metadata import version

            print("verif", version("verif"))
            return 0
        parser.print_help(sys.stderr)
        return BAD_INPUT
    command = import_module(f"{__name__}.{words[0]}")
    parser = _Parser(f"verif {words[0]}", command.__doc__)
    command.arguments(parser)
    status: int = command.main(parser.parse_intermixed_args(words[1:]))
    return status


def overview(in_full: bool) -> argparse.ArgumentParser:
    """The parser of all commands. Their options are there only `in_full`, which imports every one."""
    parser = _Parser("verif", __doc__)
    parser.add_argument("--version", action="store_true", help="show verif's version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if in_full:
            import_module(f"{__name__}.{name}").arguments(command)
    return parser


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, text: str | None = None, **_: object) -> None:
        """The first paragraph of `text` comes before the options, and the rest after them."""
        description, _blank, examples = (text or "").partition("\n\n")
        super().__init__(prog, description=description, epilog=examples, formatter_class=_layout, allow_abbrev=False)


def _layout(prog: str) -> argparse.HelpFormatter:
    """At a fixed width: to ask the terminal for its own would cost every run an import."""
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=28, width=100)


def _complain(message: str, status: int) -> int:
    from verif.report.wording import printable

    print(f"verif: {printable(message)}", file=sys.stderr)
    return status


def _drop_output() -> None:
    """If standard output is what failed, keep Python from trying it again at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
