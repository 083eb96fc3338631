"""Keys that set up: what is to be learned, the starting weights, and the other settings."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gatelab import course
from gatelab.data.clouds import DATASETS, USUAL_SPLIT
from gatelab.data.gates import GATES
from gatelab.lab.settings import ABOUT
from gatelab.lab.settings.rows import CLOUD
from gatelab.lab.settings.sequences import GATED_DEFAULTS
from gatelab.text.values import Choice
from gatelab_tui import labels
from gatelab_tui.base_screen import BaseScreen
from gatelab_tui.dialogs.forms import settings_form
from gatelab_tui.dialogs.lists import GatePicker
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.key_table import Action, Key


def configure(screen: BaseScreen, changes: dict[str, Any]) -> None:
    """Change some settings, and say so if that restarts the run or changes others."""
    before = screen.lab.snapshot
    now = screen.lab.configure(**changes)
    if now.epoch < before.epoch:
        screen.services.player.pause()
        screen.notice = "Restarted with the new settings. u takes it back."
    unasked = [name for name in GATED_DEFAULTS if name in now.settings.picked and now.settings.has_gates]
    if followed := [name for name in unasked if now.settings.text(name) != before.settings.text(name)]:
        values = ", ".join(f"{ABOUT[name].label.lower()} {now.settings.text(name)}" for name in followed)
        screen.notice = f"Gates come with {values}."
    screen.changed()


def open_form(heading: str, names: Sequence[str], screen: BaseScreen) -> None:
    """Open a form for some settings, leaving out those that do not apply to the experiment's rows."""
    now = screen.lab.snapshot
    names = [name for name in names if name in now.settings.names]
    if now.settings.rows == "table" and "cell" in names:
        names.remove("cell")
    if not now.settings.data and "image" in names:
        names.remove("image")
    if picks := [now.settings.about(name).label.lower() for name in now.settings.picks if name in names]:
        heading += f" (picked for you: {', '.join(picks)})"
    form = settings_form(heading, names, now.settings, partial(configure, screen), now.model.text)
    screen.app.push_screen(form)


def words_on_form(names: Sequence[str]) -> str:
    """Each setting's name, label and options, so that the palette finds a form by what it sets."""
    words = []
    for name in names:
        about = ABOUT[name]
        words += [name, about.label, *(about.read.options if isinstance(about.read, Choice) else ())]
    return " ".join(words)


def pick_gate(screen: BaseScreen) -> None:
    def apply(changes: dict[str, Any]) -> None:
        if "corpus" in changes:
            screen.app.call_later(pick_corpus, screen)
        else:
            configure(screen, changes)

    screen.app.push_screen(GatePicker(screen.lab.settings, apply))


def pick_corpus(screen: BaseScreen) -> None:
    def answer(name: str) -> str:
        own = Path(course.__file__).with_name("phrases.txt")
        configure(screen, {"corpus": name.strip() or own})
        return " ".join(screen.lab.snapshot.table.notes).replace(str(own), own.name)

    hint = "enter learns its lines · an empty box takes gatelab's own 300 phrases"
    screen.prompt.ask(Question("Text file:", "", hint, answer, always=True))


def pick_cloud(screen: BaseScreen) -> None:
    def apply(changes: dict[str, Any]) -> None:
        configure(screen, {"dataset": settings.dataset} | changes)

    settings = screen.lab.settings
    settings = settings.changed(dataset=settings.dataset or DATASETS[0])
    settings = settings.changed(split=settings.split or USUAL_SPLIT)
    screen.app.push_screen(settings_form("Points", CLOUD, settings, apply))


def flip_target(screen: BaseScreen) -> None:
    view = screen.view()
    screen.lab.flip(view.row, view.output)
    screen.notice = f"Flipped the target of row {labels.row(view.now.table, view.row)}. u takes it back."


TASK = ("length", "task", "sequence", "target", "sequences", "fresh")
SETUP = (
    *("lr", "cell", "nnum", "maxit", "conv", "features", "skip", "activation", "output_activation"),
    *("loss", "reduction", "batch", "shuffle", "optimizer", "momentum", "l1", "l2"),
    *("init", "lim", "whh", "radius", "forget_bias", "seed", "weights"),
    *("image", "clip", "network"),
)

ACTIONS = (
    Action(
        Key.SETUP,
        "Set up the network, its training and its start",
        partial(open_form, "Setup · ↑ goes round to the last lines", SETUP),
        also=f"settings {words_on_form(SETUP)}",
    ),
    Action(
        Key.PROBLEM,
        "Choose what to learn: a gate or a dataset",
        pick_gate,
        also=" ".join([*GATES, *DATASETS, "truth table text corpus"]),
        only_for="table",
    ),
    Action(
        Key.PROBLEM,
        "Choose what to learn: the task and its length",
        partial(open_form, "What to learn", TASK),
        also=words_on_form(TASK),
        only_for="sequences",
    ),
    Action(
        None,
        "Points: set a dataset's size, noise and test rows",
        pick_cloud,
        " ".join(CLOUD),
        only_for="table",
    ),
)
