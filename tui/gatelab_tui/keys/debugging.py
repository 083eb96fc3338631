"""Keys for debugging: breakpoints, watches, marks on the time axis, what if, why, and the gradient check."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from math import inf
from time import perf_counter

import numpy as np

from gatelab import InputError
from gatelab.analysis.gradient_check import Checked, gradient_check, summary
from gatelab.experiments.debugging.conditions import Condition, tidied
from gatelab.experiments.debugging.conditions.completion import completions
from gatelab.experiments.debugging.watches import Watch
from gatelab.experiments.marks import Mark, marks, pinning_down
from gatelab.experiments.runnable import SLICE
from gatelab.experiments.session import slot_of
from gatelab.experiments.what_if import what_if
from gatelab.experiments.why.search import Why
from gatelab.experiments.why.trial import Trial
from gatelab.text.wording import plain
from gatelab_tui.base_screen import HOME_TAB, BaseScreen
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.dialogs.why import WhyDialog
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys.running import reaching
from gatelab_tui.state import debugging

# Breakpoints and watches


def ask_breakpoint(screen: BaseScreen) -> None:
    def add(text: str) -> str:
        condition = Condition(text)
        condition.check_for_a_run(screen.lab)
        if condition.holds(screen.lab):
            return f"{text} holds already. To find where it began to, ctrl+p runs backwards."
        return f"The run will pause where {text}. Space runs."

    examples = "such as loss < 0.1, solved or h1.x2 > 5 · tab completes"
    _ask(screen, "Break when:", examples, screen.services.session.breakpoints, add, numbers_only=False)


def ask_watch(screen: BaseScreen) -> None:
    def add(text: str) -> str:
        Watch(text).check_for_a_run(screen.lab)
        return f"Watching {text}, with the loss."

    examples = "such as h1.x2, accuracy, grad or δ(Y)[1] · tab completes"
    _ask(screen, "Watch:", examples, screen.services.session.watches, add, numbers_only=True)


def _ask(
    screen: BaseScreen,
    label: str,
    examples: str,
    kept: list[str],
    add: Callable[[str], str],
    numbers_only: bool,
) -> None:
    """Ask for an entry to add to a list. One that is there already is removed."""

    def answer(typed: str) -> str:
        text = tidied(typed)
        notice = ""
        same = [old for old in kept if old.replace(" ", "") == text.replace(" ", "")]
        if text.lower() == "none":
            notice = "Removed them all." if kept else "There were none."
            kept.clear()
        elif same:
            kept.remove(same[0])
            notice = f"Removed {text}."
        elif len(kept) >= debugging.MOST:
            raise InputError(f"{debugging.MOST} is the limit; type one again to remove it, or none for all")
        elif text:
            notice = add(text)
            kept.append(text)
        return notice

    def complete(typed: str) -> list[tuple[str, str]]:
        again = [(f"{old} (remove)", old) for old in shown if old.startswith(typed)]
        fresh = completions(typed, screen.lab, numbers_only)
        return [*(one for one in fresh if one.line not in shown), *again] if typed else [*again, *fresh]

    shown = [plain(old) for old in kept[-debugging.MOST :]]
    hint = f"type one again to remove it, or none for all: {' · '.join(shown)}" if kept else examples
    screen.prompt.ask(Question(label, "", hint, answer, complete=complete))


# Moving in time


def _work_through(screen: BaseScreen, steps: Iterator[object]) -> None:
    """Work on a job, and give it up if anything else moves or changes the experiment meanwhile."""

    def unless_disturbed() -> Iterator[None]:
        for _ in steps:
            left_at = screen.lab.moment
            yield
            if screen.lab.moment != left_at:
                return

    screen.work_on(unless_disturbed())


def run_back(screen: BaseScreen) -> None:
    lab = screen.lab
    breakpoints = debugging.breakpoints(screen.services.session, lab)

    def steps() -> Iterator[None]:
        here = lab.epoch
        for reached in lab.running_back(breakpoints):
            screen.notice = f"Looking back: {1 - reached / here:.0%}. Space gives up."
            yield
        found = lab.hit and lab.epoch < here and f"Back at the breakpoint {lab.hit.condition.text}."
        screen.notice = found or "No breakpoint holds before here."

    if breakpoints:
        _work_through(screen, steps())
    else:
        screen.notice = "There is no breakpoint to run back to. Set one with b."


def go_to_mark(screen: BaseScreen, direction: int) -> None:
    def steps() -> Iterator[None]:
        mark, epoch = yield from _next_mark(screen, direction)
        yield from reaching(screen, epoch)
        end = "The furthest that the run has been." if direction > 0 else "The start."
        screen.notice = _about(mark, screen) if mark else end

    _work_through(screen, steps())


def seek(screen: BaseScreen, goal: Mark | int) -> None:
    """Go to what was clicked on the time axis."""

    def to_mark(mark: Mark) -> Iterator[None]:
        epoch = yield from pinning_down(mark, screen.lab.snapshots[mark.side])
        yield from reaching(screen, epoch)
        screen.notice = _about(mark, screen)

    _work_through(screen, to_mark(goal) if isinstance(goal, Mark) else reaching(screen, goal))
    screen.changed()


def _next_mark(screen: BaseScreen, direction: int) -> Generator[None, None, tuple[Mark | None, int]]:
    """The next mark in a direction, and its exact epoch. If there is none, the run's end or its start."""
    lab = screen.lab
    breakpoints = debugging.breakpoints(screen.services.session, lab)
    while not (found := marks(lab, breakpoints, perf_counter() + SLICE)).is_complete:
        yield
    best: Mark | None = None
    nearest = inf  # epochs away
    for mark in found.marks[::direction]:
        distances = [(epoch - lab.epoch) * direction for epoch in (mark.earliest, mark.epoch)]
        if max(distances) > 0 and min(distances) < nearest:
            epoch = yield from pinning_down(mark, lab.snapshots[mark.side])
            if 0 < (epoch - lab.epoch) * direction < nearest:
                best = mark
                nearest = (epoch - lab.epoch) * direction
    if best:
        return best, lab.epoch + int(nearest) * direction
    return None, max(lab.epoch, *(now.timeline.end for now in lab.snapshots)) if direction > 0 else 0


def _about(mark: Mark, screen: BaseScreen) -> str:
    side = f" of {'AB'[mark.side]}" if len(screen.lab.snapshots) > 1 else ""
    if mark.kind == "breakpoint" and mark.condition:
        return f"The breakpoint {mark.condition.text}."
    return f"An edit{side}." if mark.kind == "edit" else f"The epoch of solving{side}."


# What if


async def race_without_the_edit(screen: BaseScreen) -> None:
    session = screen.services.session
    race = what_if(screen.lab)
    slot = slot_of(race)
    screen.services.player.pause()
    session.adopt("the race against the unedited run", race)
    session.race_is_chosen |= slot == "race"
    getattr(session, slot).active = race.active
    notice = "A is the run without the last edit, and B the run with it. Space races them."
    await screen.services.action_show(HOME_TAB[slot], notice)


def ask_why(screen: BaseScreen) -> None:
    def apply(trial: Trial) -> None:
        trial.apply(screen.lab)
        screen.changed(f"Started again with {trial.change}. Space runs it, and u takes it back.")

    dialog = WhyDialog(Why(screen.lab), apply)
    screen.services.player.pause()
    screen.app.push_screen(dialog)


def check_gradients(screen: BaseScreen) -> None:
    now = screen.lab.snapshot
    learned = np.flatnonzero(~now.layout.is_statistic).tolist()

    def steps() -> Iterator[None]:
        results: list[Checked] = []
        for index in learned:
            results += gradient_check(now, [index])
            if len(results) % (1 + len(results) // 100) == 0:  # a long list is summed up less often
                screen.notice = f"{summary(results)} Checking more; space stops."
            yield
        screen.notice = summary(results)

    screen.work_on(steps())


ACTIONS = (
    Action(Key.WHY, "Find out why the run fails, and test what mends it", ask_why),
    Action(Key.BREAK, "Set or remove a breakpoint: a condition that pauses the run", ask_breakpoint),
    Action(Key.WATCH, "Watch a value: see its curve over the whole run", ask_watch),
    Action(None, "Run backwards to a breakpoint", run_back, also="reverse"),
    Action(None, "Go to the mark before", partial(go_to_mark, direction=-1), also="previous"),
    Action(None, "Go to the mark after", partial(go_to_mark, direction=1), also="next"),
    Action(None, "What if: race the run against itself without the last edit", race_without_the_edit),
    Action(None, "Check the gradients against central differences", check_gradients, also="numerical"),
)
