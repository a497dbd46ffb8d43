"""The groups of options that commands share. One whose `dest` is a field of `Settings` becomes that setting."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from verif import config
from verif.config import Settings
from verif.errors import InputError
from verif.report import FORMATS

_DEFAULTS = Settings()


def selection(parser: ArgumentParser) -> None:
    """Several specs; see `names`."""
    parser.add_argument("names", nargs="*", metavar="NAME", help="a spec's name, or a glob such as 'fill_*'")
    group = parser.add_argument_group("selection")
    group.add_argument("--all", action="store_true", help="your own specs if there are any, else the built-in ones")
    group.add_argument("--skip-missing", action="store_true", default=None, help="leave out specs with no source file")
    group.add_argument("--shard", metavar="K/N", help="only the K-th of N parts of the selection")


def sources(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("sources")
    group.add_argument("--root", metavar="DIR", help="the source tree that specs' paths are relative to")
    group.add_argument("-I", dest="includes", action="append", metavar="DIR", help="look here for included files")
    group.add_argument("-D", dest="defines", action="append", metavar="NAME[=V]", help="define a preprocessor macro")
    group.add_argument("--target", metavar="ARCH", help=f"the architecture (default {_DEFAULTS.target})")
    group.add_argument("--config", metavar="FILE", help="the settings file (default: the nearest verif.toml)")


def specs(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("specs")
    group.add_argument("--specs", action="append", metavar="PATH", help="a spec file or folder of yours; repeatable")
    group.add_argument(
        "--bound", dest="bounds", action="append", metavar="NAME=LO..HI", help="replace a default bound; or NAME=V"
    )


def running(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    group.add_argument("--jobs", "-j", metavar="N", help="how many to work on at once (default: all cores)")
    group.add_argument("--timeout", metavar="SECONDS", help=f"the time limit of each (default {_DEFAULTS.timeout:g})")
    group.add_argument("--memory", metavar="MB", help=f"the memory limit of each (default {_DEFAULTS.memory})")
    group.add_argument("--no-cache", dest="cache", action="store_false", default=None, help="use no saved proofs")


def solving(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("solvers")
    group.add_argument("--cross-check", action="store_true", default=None, help="a second solver must agree")
    group.add_argument("--smt2", metavar="DIR", help="save the solver's queries here, as SMT-LIB")


def reports(parser: ArgumentParser, formats: Iterable[str] = FORMATS) -> None:
    group = parser.add_argument_group("reports", "FILE may be - for standard output, which then carries nothing else.")
    for name in formats:
        group.add_argument(f"--{name}", metavar="FILE", help=FORMATS[name].description)
    group.add_argument("--out", metavar="DIR", help="where counterexamples go (default reports/)")


def proving(parser: ArgumentParser) -> None:
    """All that a command needs to run specs through the prover, but for their names."""
    for add in (sources, specs, running, solving, reports):
        add(parser)


def settings(args: Namespace) -> Settings:
    given = {name: value for name, value in vars(args).items() if name in Settings._fields}
    if given.get("bounds"):
        given["bounds"] = assignments(given["bounds"], "--bound", "NAME=LO..HI or NAME=V")
    return config.settings(getattr(args, "config", None), **given)


def assignments(words: Iterable[str], option: str, form: str) -> dict[str, str]:
    values = {}
    for word in words:
        name, _, value = word.partition("=")
        if not name or not value:
            raise InputError(f"{option} {word}: expected {form}")
        values[name.strip()] = value
    return values


def names(args: Namespace, settings: Settings) -> tuple[str, ...]:
    """The names and globs to select. None at all stands for `--all`."""
    if args.all and args.names:
        raise InputError("give names or --all, not both")
    if not (args.all or args.names or settings.specs or settings.file):
        raise InputError("name a spec, or give --all; `verif list` shows the names")
    return () if args.all else settings.selection(args.names)
