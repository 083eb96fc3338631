"""Editing: the forms for the starting weights and the other settings."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from gatelab.lab.settings import ABOUT
from gatelab.text.values import Choice
from gatelab_tui.base_screen import BaseScreen, Key
from gatelab_tui.dialogs.forms import settings_form


def configure(screen: BaseScreen, changes: dict[str, Any]) -> None:
    before = screen.lab.snapshot
    now = screen.lab.configure(**changes)
    if now.epoch < before.epoch:
        screen.services.player.pause()
        screen.notice = "Restarted with the new settings. u takes it back."
    unasked = [name for name in now.settings.following_the_cell if name not in changes]
    if followed := [name for name in unasked if now.settings.text(name) != before.settings.text(name)]:
        values = ", ".join(f"{name} {now.settings.text(name)}" for name in followed)
        screen.notice = f"Gates come with {values}. s changes them."
    screen.changed()


def open_form(heading: str, names: Sequence[str], screen: BaseScreen) -> None:
    screen.app.push_screen(settings_form(heading, names, screen.lab.settings, partial(configure, screen)))


def words_on_form(names: Sequence[str]) -> str:
    """Each setting's name, label and options, so that the palette finds a form by what it sets."""
    words = []
    for name in names:
        about = ABOUT[name]
        words += [name, about.label, *(about.read.options if isinstance(about.read, Choice) else ())]
    return " ".join(words)


def _keys(network: str, start: Sequence[str], settings: Sequence[str]) -> tuple[Key, ...]:
    """The two keys, given the names of the settings on each one's form."""
    return (
        Key(
            "i",
            "Init",
            f"Choose how {network}'s weights start",
            partial(open_form, "Starting weights", start),
            also=words_on_form(start),
        ),
        Key(
            "s",
            "Setup",
            f"Change {network}'s size, learning rate and other settings",
            partial(open_form, "Setup", settings),
            also=words_on_form(settings),
        ),
    )


LAYERED_KEYS = _keys(
    "the network",
    start=("init", "lim", "seed", "weights"),
    settings=(
        "lr",
        "nnum",
        "maxit",
        "conv",
        "features",
        "skip",
        "activation",
        "output_activation",
        "loss",
        "reduction",
        "batch",
        "shuffle",
        "optimizer",
        "momentum",
        "l1",
        "l2",
    ),
)
RECURRENT_KEYS = _keys(
    "the RNN",
    start=("whh", "radius", "forget_bias", "seed", "weights"),
    settings=(
        "lr",
        "clip",
        "cell",
        "task",
        "length",
        "nnum",
        "activation",
        "sequences",
        "fresh",
        "sequence",
        "target",
        "maxit",
        "conv",
        "optimizer",
        "momentum",
    ),
)
