"""Flags made from the engine's settings, and refusals that name them."""

import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import click

from gatelab import Experiment, InputError, Settings
from gatelab.data.gates import GATES
from gatelab.lab.settings import DEFAULTS, blaming, flag
from gatelab.nn.starts import STARTS
from gatelab.text.values import Choice, Number, Switch, Whole
from gatelab_tui.cli.progress import waiting

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(path_type=Path, readable=False)  # the engine says what is wrong with a file

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


class SettingOption(click.Option):
    """The flag for a setting. It passes its text on untouched: the engine reads and checks it."""


def setting_options(
    defaults: Settings = DEFAULTS, repeatable: bool = False, idle: Collection[str] = ()
) -> Callable[[Command], Command]:
    """A flag for each setting. If `repeatable`, each passes all the texts that it was given.

    Flags that are `idle` in this command are taken, so that a set-up can be pasted in, but are not listed.
    """

    def decorate(command: Command) -> Command:
        own = [word for option in getattr(command, "__click_params__", ()) for word in option.opts]
        command = click.option(
            "--freeze",
            cls=SettingOption,
            multiple=True,
            metavar="WHAT",
            hidden="freeze" in idle,
            help="Keep some parameters fixed: biases, layer1, h1.x2 or 'h1.*'.",
        )(command)
        for name in reversed(defaults.names):
            words, details = _declared(defaults, name, repeatable)
            if "--epoch" in own and "--epochs" in words:
                words.remove("--epochs")  # it would be a slip for the command's own flag
            command = click.option(*words, cls=SettingOption, hidden=name in idle, **details)(command)
        return command

    return decorate


def with_defaults(command: click.Command, defaults: Settings, repeatable: bool = False) -> click.Command:
    """The same command, with the flags and the defaults of another kind of rows."""
    other = copy(command)
    settings = click.command()(setting_options(defaults, repeatable)(lambda: None)).params
    other.params = settings + [option for option in command.params if not isinstance(option, SettingOption)]
    other.context_settings = {"obj": defaults}
    return other


def usual_settings() -> Settings:
    """The defaults of the command that is running."""
    return click.get_current_context().find_object(Settings) or DEFAULTS


def _declared(defaults: Settings, name: str, repeatable: bool) -> tuple[list[str], dict[str, Any]]:
    """A setting's flags, and all else that click must know about it."""
    about = defaults.about(name)
    if isinstance(about.read, Switch):
        switch = f"{flag(name)}/{flag('no_' + name)}"
        return [switch], {"default": None, "multiple": repeatable, "help": about.help}
    choices = about.read.options if isinstance(about.read, Choice) else ()
    sentences = [about.help]
    if name == "init":
        sentences = [f"{start}: {formula}." for start, formula in STARTS.items()]
    elif choices:
        sentences.append(f"[{' | '.join(choices)}]")
    if default := defaults.text(name):
        sentences.append(f" [default: {default}]")
    is_columns = about.metavar.startswith("COLUMN")  # `--drop a --drop b` is `--drop a,b`
    return [name, *filter(None, [about.short, *map(flag, about.also)]), flag(name)], {
        "multiple": repeatable or is_columns,
        "callback": partial(_joined, repeatable) if is_columns else _tolerance if name == "conv" else None,
        "nargs": len(about.metavar.split()),
        "metavar": "NAME" if choices else about.metavar,
        "help": " ".join(sentences),
        "shell_complete": completing(lambda: GATES if name == "gate" else choices, about.metavar == "FILE"),
    }


def _tolerance(context: click.Context, option: click.Parameter, given: Any) -> Any:
    if not context.resilient_parsing:
        check_tolerances(given if isinstance(given, tuple) else [given])
    return given


def check_tolerances(texts: Iterable[str | None]) -> None:
    """Refuse a tolerance of 1 or more. Whoever types `--conv 8` probably wants a convolution."""
    for text in texts:
        with suppress(InputError):  # the engine says what else is wrong
            if text and Number()(text) >= 1:
                raise Refusal(
                    "--conv, or --tol, is the change in the loss at which training stops, and must be "
                    "below 1. For a convolution, use --network, as in --network 'relu(conv(x, 4, 3))'"
                )


def _joined(
    repeatable: bool, context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> object:
    if not texts:
        return None
    return (",".join(texts),) if repeatable else ",".join(texts)


def completing(words: Callable[[], Iterable[str]], files: bool = False) -> Callable[..., Any]:
    """What Tab offers for a value: the words that it could be, or else the names of files."""

    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> Any:
        fitting = [word for word in words() if word.lower().startswith(typed.lower())]
        return FILE.shell_complete(context, parameter, typed) if files and not fitting else fitting

    return complete


def checked(read: Callable[[str], object]) -> Callable[[click.Context, click.Parameter, str | None], object]:
    """The callback for an option that is not a setting."""

    def callback(context: click.Context, option: click.Parameter, text: str | None) -> object:
        try:
            return None if text is None else read(text)
        except InputError as error:
            raise Refusal(f"{option.opts[-1]}: {error.reason}") from None

    return callback


digits_option = click.option(
    "--digits",
    metavar="N",
    default="6",
    callback=checked(Whole(1, 15)),
    help="Significant digits.  [default: 6]",
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


def experiment(
    options: dict[str, Any], defaults: Settings | None = None, is_reported: bool = False
) -> Experiment:
    """The experiment that the flags ask for. It prints what was read, unless that `is_reported` later."""
    defaults = defaults or usual_settings()
    settings = given(options)
    frozen = settings.pop("freeze", ())
    with waiting("reading the rows…"):
        lab = Experiment(defaults, **settings)
    if "momentum" in settings and "optimizer" in settings and lab.settings.optimizer != "momentum":
        raise InputError(f"it is for --optimizer momentum, not {lab.settings.optimizer}", "momentum")
    with blaming("freeze"):
        for which in frozen:
            lab.set_rate(which, 0)
    if not (is_reported and sys.stdout and sys.stdout.isatty()):
        for note in lab.snapshot.table.notes:
            click.echo(note, err=True)
    if conflict := lab.snapshot.table.conflict:
        click.echo(f"Note: in {lab.snapshot.table.name}, {conflict}.", err=True)
    return lab


def print_json(result: object) -> None:
    """Print strict JSON, at full precision. A number that overflowed is null."""
    import msgspec

    click.echo(msgspec.json.encode(result))


class Refusal(click.ClickException):
    exit_code = 2
