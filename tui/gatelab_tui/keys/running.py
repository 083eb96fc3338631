"""Time: running, stepping and going to an epoch."""

from gatelab.text.values import Whole
from gatelab_tui.base_screen import BaseScreen, Key
from gatelab_tui.dialogs.prompt import Question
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
    player = screen.services.player
    if player.running:
        player.pause()
    elif screen.lab.settings.maxit == 0:
        screen.notice = "Max epochs is set to 0, which only evaluates. Raise it with s, or step with n."
    else:
        run(screen)
    screen.changed()


def step(screen: BaseScreen, epochs: int) -> None:
    screen.services.player.pause()
    screen.lab.step(epochs)
    screen.changed()


def ask_epoch(screen: BaseScreen) -> None:
    hint = "enter goes there, training if need be · esc cancels"
    screen.prompt.ask(Question("Go to epoch:", "", hint, lambda text: go_to(screen, Whole()(text))))


def go_to(screen: BaseScreen, epoch: int) -> None:
    def approach(_: float, seconds: float) -> bool:
        now = screen.lab.seek(epoch, seconds)
        return now.epoch < epoch and not now.divergence

    screen.work_on(approach)


def change_speed(screen: BaseScreen, direction: int) -> None:
    screen.services.player.shift(direction)
    screen.changed()


KEYS = (
    Key("space", "Run", "Run or pause; continue a run that has stopped", run_or_pause),
    Key("n", "Step", "Train for one epoch", lambda screen: step(screen, 1)),
    Key("p", "Back", "Go back one epoch", lambda screen: step(screen, -1)),
    Key("e", "Go to", "Go to any epoch, past or future", ask_epoch),
    Key("left_square_bracket", "Slower", "Run at a lower speed", lambda screen: change_speed(screen, -1)),
    Key("right_square_bracket", "Faster", "Run at a higher speed", lambda screen: change_speed(screen, 1)),
)
