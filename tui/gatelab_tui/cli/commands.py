"""What all commands share: how they are found, how they print, and how they end when something goes wrong."""

import errno
import io
import os
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from gatelab import InputError
from gatelab.lab.settings import flag
from gatelab.text.wording import plain
from gatelab_tui.cli.help_page import write_options
from gatelab_tui.cli.options import FILE, Refusal

INTERRUPTED = 130  # the shell's status for Ctrl+C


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
        _give_common_manners(command)
        return command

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


def _give_common_manners(command: click.Command) -> None:
    """Help in groups, and file names that Tab completes, without each command having to ask."""
    command.format_options = partial(write_options, command)  # type: ignore[method-assign]
    for parameter in command.params:
        if getattr(parameter.type, "func", None) is Path:
            parameter.type = FILE
    for inner in getattr(command, "commands", {}).values():
        _give_common_manners(inner)
