"""`dsdlkit completion`."""

import argparse

EXAMPLE = """
dsdlkit completion bash > ~/.local/share/bash-completion/completions/dsdlkit
dsdlkit completion zsh > ~/.zfunc/_dsdlkit
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=["bash", "zsh", "tcsh"], help="the shell to write for")


def run(args: argparse.Namespace) -> int:
    import shtab

    from dsdlkit.cli.main import build_parser

    parser = build_parser()
    _complete_paths(parser, shtab.FILE)
    print(shtab.complete(parser, args.shell))
    return 0


def _complete_paths(parser: argparse.ArgumentParser, completion: object) -> None:
    """Most values that are not one of a few choices are paths."""
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                if isinstance(command, argparse.ArgumentParser):
                    _complete_paths(command, completion)
        elif action.choices is None and action.nargs != 0:
            vars(action)["complete"] = completion
