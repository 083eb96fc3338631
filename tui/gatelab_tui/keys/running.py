"""Time: running, stepping and going to an epoch."""

from collections.abc import Iterator
from functools import partial

from gatelab.experiments.runnable import has_reached
from gatelab.text.values import Whole
from gatelab_tui import labels
from gatelab_tui.base_screen import BaseScreen
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.key_table import Action, Key
from gatelab_tui.state import debugging


def run(screen: BaseScreen) -> None:
    before = screen.lab.fork()  # as the last slice of work left it

    def work(epochs: float, seconds: float) -> bool:
        nonlocal before
        lab = screen.lab
        breakpoints = debugging.breakpoints(screen.services.session, lab)
        # An edit between two slices can make a condition come true too.
        edited = breakpoints if lab.moment != before.moment else []
        made_true = next((one for one in edited if one.holds(lab) and not one.holds(before)), None)
        stop = lab.run(epochs, seconds, until=made_true, breakpoints=breakpoints)
        before = lab.fork()
        if stop == "until" and lab.hit:
            screen.notice = f"Breakpoint: {lab.hit.condition.text}. Space goes on."
        return stop is None

    screen.services.player.play(work)


def run_or_pause(screen: BaseScreen) -> None:
    if screen.services.player.running:
        screen.services.player.pause()
    elif screen.lab.settings.maxit == 0:
        screen.notice = "Max epochs is set to 0, which only evaluates. Raise it with s, or step with n."
    else:
        run(screen)


def step(screen: BaseScreen, direction: int = 1, says_why: bool = False) -> None:
    """A long epoch shows as running, and the keys after it wait their turn."""
    before = screen.lab.snapshot

    def steps() -> Iterator[None]:
        yield from reaching(screen, max(screen.lab.epoch + direction, 0))
        now = screen.lab.snapshot
        if says_why and now.epoch > before.epoch and not now.divergence:
            screen.notice = labels.change(before, now, screen.view().parameter)

    screen.work_on(steps(), holds_keys=True)


def ask_epoch(screen: BaseScreen) -> None:
    hint = "enter goes there, training if need be"
    screen.prompt.ask(Question("Go to epoch:", "", hint, lambda text: go_to(screen, Whole()(text))))


def go_to(screen: BaseScreen, epoch: int) -> None:
    screen.work_on(reaching(screen, epoch))


def reaching(screen: BaseScreen, epoch: int) -> Iterator[None]:
    while not has_reached(screen.lab, epoch):
        yield


def next_row(screen: BaseScreen, direction: int) -> str:
    table = screen.lab.snapshot.table
    row = screen.viewpoint.row = (screen.view().row + direction) % len(table)
    return f"Selected row {labels.row(table, row)}, of {len(table):,}."


ACTIONS = (
    Action(Key.RUN, "Run or pause the training", run_or_pause, also="continue"),
    Action(Key.NEXT, "Train for one epoch", step, also="step"),
    Action(Key.PREVIOUS, "Go back one epoch", partial(step, direction=-1)),
    Action(Key.GO_TO, "Go to any epoch, past or future", ask_epoch),
    Action(Key.SLOWER, "Run at a lower speed", lambda screen: screen.services.player.shift(-1), "slower"),
    Action(Key.FASTER, "Run at a higher speed", lambda screen: screen.services.player.shift(1), "faster"),
    Action(Key.NEXT_ROW, "Select the next row", partial(next_row, direction=1), also="sequence image"),
    Action(Key.PREVIOUS_ROW, "Select the previous row", partial(next_row, direction=-1)),
)
