"""Print the script that makes a shell complete verif's commands, options and spec names.

examples:
  eval "$(verif completion bash)"       in ~/.bashrc
  eval "$(verif completion zsh)"        in ~/.zshrc, after compinit
  verif completion fish | source        in ~/.config/fish/config.fish
"""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def main(args: Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["verif"], shell=args.shell))
    return 0


def complete(parser: ArgumentParser) -> None:
    """Answer the shell's question and exit."""
    from argcomplete.completers import FilesCompleter
    from argcomplete.finders import CompletionFinder

    def choices(prefix: str, action: Action, **context: Any) -> Iterable[str]:
        if action.metavar == "NAME" and not action.option_strings:
            return _spec_names(prefix)
        paths: Any = FilesCompleter
        found: list[str] = paths()(prefix) if action.metavar in ("FILE", "FILE.S", "DIR", "PATH") else []
        return found

    completer: Any = choices
    CompletionFinder()(parser, always_complete_options=False, default_completer=completer)


def _spec_names(prefix: str) -> list[str]:
    """Built-in ones only: to learn the user's would run their spec files at the press of a key."""
    from verif.prove.catalog import built_in

    return [spec.name for spec in built_in(prefix + "*")]
