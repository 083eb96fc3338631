"""What all commands share: how they are found, how they print, and how they end when something goes wrong."""

import errno
import io
import os
import sys
from functools import partial
from importlib import import_module
from typing import Any

import click
from click.shell_completion import get_completion_class

from gatelab import InputError
from gatelab.lab.settings import flag
from gatelab.text.errors import quoted
from gatelab.text.wording import plain
from gatelab_tui.cli.help_page import write_options
from gatelab_tui.cli.options import Refusal
from gatelab_tui.cli.progress import INTERRUPTED

_HOW = """Add one of these lines to your shell's start-up file:

\b
~/.bashrc                     eval "$(gatelab completion bash)"
~/.zshrc, after compinit      eval "$(gatelab completion zsh)"
~/.config/fish/config.fish    gatelab completion fish | source
"""


class Commands(click.Group):
    def __init__(self, sections: dict[str, dict[str, str]], **options: Any) -> None:
        super().__init__(**options)
        self.sections = sections
        self._places = {name: place for section in sections.values() for name, place in section.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._places:
            return None
        module, _, function = self._places[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"{__package__}.{module}"), function)
        _group_its_help(command)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        word = args[0]
        if word in self._places or word.startswith("-") or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        from difflib import get_close_matches

        if os.path.isfile(word):  # noqa: PTH113 (unlike Path's, it never raises)
            advice = "Open saved work with `gatelab open FILE`, and a table with `gatelab --data FILE`."
        else:
            advice = "".join(f"Did you mean {name}?" for name in get_close_matches(word, self._places, 1))
        raise click.UsageError(f"No such command {quoted(word)}. {advice}".rstrip(), ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_options(self, ctx, formatter)

    def main(self, *args: Any, **options: Any) -> Any:
        # Reports hold δ and −, which the encoding that Windows gives a pipe lacks.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="replace")
        try:
            return super().main(*args, **options)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO) or error.filename:
                raise
            # What could not be printed is still in the buffer, and Python would try it again on leaving.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            Refusal(f"cannot print the output: {error.strerror}").show()
            sys.exit(Refusal.exit_code)

    def invoke(self, ctx: click.Context) -> Any:
        """Bad input, to any command, becomes one line on standard error and exit status 2."""
        try:
            return super().invoke(ctx)
        except InputError as error:
            message = f"{flag(error.setting)}: {error.reason}" if error.setting else error
            raise Refusal(plain(message)) from None
        except (KeyboardInterrupt, click.Abort):
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)


def _group_its_help(command: click.Command) -> None:
    """Make a command, and those under it, list their options in groups."""
    command.format_options = partial(write_options, command)  # type: ignore[method-assign]
    for inner in getattr(command, "commands", {}).values():
        _group_its_help(inner)


@click.command(epilog=_HOW)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for Tab completion in your shell."""
    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "gatelab", "_GATELAB_COMPLETE").source())
