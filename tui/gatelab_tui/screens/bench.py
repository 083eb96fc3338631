"""A screen on which an experiment is run, stepped and edited."""

from decimal import Decimal
from time import perf_counter
from typing import Any

from gatelab import Experiment, Race
from gatelab.analysis.gradient_check import Checked, gradient_check, summary
from gatelab.analysis.verdict import Verdict, diagnosis
from gatelab.text.numerals import exact
from gatelab.text.values import Whole
from gatelab.text.wording import counted
from gatelab_tui import labels
from gatelab_tui.screens.board import BoardPage
from gatelab_tui.screens.forms import settings_form
from gatelab_tui.screens.page import key
from gatelab_tui.view import View
from gatelab_tui.widgets.panel import Select
from gatelab_tui.widgets.prompt import Question

NUDGE = Decimal("0.1")


class Bench(BoardPage):
    BINDINGS = [
        key("space", "toggle_run", "Run", "Run or pause; continue a run that has stopped"),
        key("n", "step(1)", "Step", "Train for one epoch"),
        key("p", "step(-1)", "Back", "Go back one epoch"),
        key("e", "go_to", "Go to", "Go to any epoch, past or future"),
        key("left_square_bracket", "speed(-1)", "Slower", "Run slower"),
        key("right_square_bracket", "speed(1)", "Faster", "Run faster"),
        key("r", "restart(False)", "Restart", "Restart from the same weights"),
        key("R", "restart(True)", "New start", "Restart from new random weights"),
        key("enter", "edit", "Edit", "Type a value for the selected weight"),
        key("plus,equals_sign", "nudge(1)", "Raise", f"Raise the selected weight by {NUDGE}"),
        key("minus", "nudge(-1)", "Lower", f"Lower the selected weight by {NUDGE}"),
        key("f", "freeze", "Freeze", "Freeze or release the selected weight"),
        key("F", "freeze_layer", "Freeze layer", "Freeze or release the selected layer"),
        key("B", "freeze_biases", "Freeze biases", "Freeze or release all the biases"),
        key("c", "check", "Check", "Check the gradients against central differences"),
        key("u", "undo", "Undo", "Undo the last edit, restart or change of setting"),
        key("U", "redo", "Redo", "Redo what was undone"),
        key("i", "init", "Init", "Choose how the weights start"),
        key("s", "settings", "Setup", "Change the layers, learning rate and stopping rule"),
    ]
    INIT: tuple[str, ...]
    SETTINGS: tuple[str, ...]

    def __init__(self) -> None:
        super().__init__()
        self.parameter, self.row, self.digits = 0, 0, View.digits

    @property
    def lab(self) -> Experiment | Race:
        return self.gatelab.session.lab

    def view(self) -> View:
        now = self.lab.snapshot
        return View(
            now, min(self.parameter, now.layout.size - 1), min(self.row, len(now.table) - 1), self.digits
        )

    def verdicts(self) -> list[Verdict]:
        return [diagnosis(self.lab.snapshot)]

    def status(self) -> tuple[str, str]:
        return labels.setup(self.lab.snapshot), f"epoch {self.lab.epoch}"

    def on_select(self, message: Select) -> None:
        self.parameter = self.parameter if message.parameter is None else message.parameter
        self.row = self.row if message.row is None else message.row
        if message.edit:
            self.action_edit()
        self.changed()

    # Time

    def action_toggle_run(self) -> None:
        player = self.gatelab.player
        if player.running:
            player.pause()
        elif self.lab.settings.maxit == 0:
            self.notice = "Max epochs is set to 0, which only evaluates. Raise it with s, or step with n."
        else:
            player.play(self.train)
        self.changed()

    def train(self, epochs: float, seconds: float) -> bool:
        return self.lab.run(epochs, seconds) is None

    def action_step(self, epochs: int) -> None:
        self.gatelab.player.pause()
        self.lab.step(epochs)
        self.changed()

    def action_go_to(self) -> None:
        hint = "enter goes there, training if need be · esc cancels"
        self.prompt.ask(Question("Go to epoch:", "", hint, lambda text: self.go_to(Whole()(text))))

    def go_to(self, epoch: int) -> None:
        def approach(_: float, seconds: float) -> bool:
            now = self.lab.seek(epoch, seconds)
            return now.epoch < epoch and not now.divergence

        self.work_on(approach)

    def action_speed(self, direction: int) -> None:
        self.gatelab.player.shift(direction)
        self.changed()

    def action_restart(self, new: bool) -> None:
        self.gatelab.player.pause()
        self.lab.reset(new)
        self.changed(f"Restarted from {'new' if new else 'the same'} weights. u takes it back.")

    # Changes

    def action_edit(self) -> None:
        view = self.view()

        def answer(text: str) -> None:
            self.lab.edit(view.parameter, text)
            self.changed()

        def neighbour(direction: int) -> None:
            self.parameter = (view.parameter + direction) % view.now.layout.size
            self.action_edit()
            self.changed()

        name, value = view.now.layout.name(view.parameter), exact(view.now.params[view.parameter])
        hint = "enter sets it · tab sets it and moves to the next · esc cancels"
        self.prompt.ask(Question(f"{name} =", value, hint, answer, neighbour))

    def action_nudge(self, direction: int) -> None:
        view = self.view()
        with self.changing():
            # In decimal, so that three nudges up from 0 make 0.3.
            self.lab.edit(
                view.parameter, str(Decimal(exact(view.now.params[view.parameter])) + direction * NUDGE)
            )

    def action_freeze(self) -> None:
        view = self.view()
        self.freeze([view.parameter], view.now.layout.name(view.parameter))

    def action_freeze_layer(self) -> None:
        view = self.view()
        self.freeze(view.now.layout.select(f"layer{view.place.block + 1}"), f"layer {view.place.block + 1}")

    def action_freeze_biases(self) -> None:
        self.freeze(self.lab.snapshot.layout.select("biases"), "all the biases")

    def freeze(self, indices: list[int], what: str) -> None:
        moving = self.lab.snapshot.rates[indices].any()
        self.lab.set_rate(indices, 0 if moving else 1)
        self.changed(f"{'Froze' if moving else 'Released'} {what}.")

    def action_check(self) -> None:
        now, results = self.lab.snapshot, list[Checked]()

        def check(_: float, seconds: float) -> bool:
            deadline = perf_counter() + seconds
            while len(results) < now.layout.size and perf_counter() < deadline:
                results.extend(gradient_check(now, [len(results)]))
            unfinished = len(results) < now.layout.size
            self.notice = summary(results) + (" Checking more; space stops." if unfinished else "")
            return unfinished

        self.work_on(check)

    def action_digits(self, more: int) -> None:
        self.digits = max(1, min(self.digits + more, 15))
        self.changed(f"Showing {counted(self.digits, 'significant digit')}: d for more, D for fewer.")

    def action_undo(self) -> None:
        self.gatelab.player.pause()
        what = self.lab.undo()
        self.changed(f"Undid {what}. U redoes it." if what else "There is nothing to undo.")

    def action_redo(self) -> None:
        self.gatelab.player.pause()
        what = self.lab.redo()
        self.changed(f"Redid {what}." if what else "There is nothing to redo.")

    def configure(self, changes: dict[str, Any]) -> None:
        before = self.lab.snapshot
        now = self.lab.configure(**changes)
        if now.epoch < before.epoch:
            self.gatelab.player.pause()
            self.notice = "Restarted with the new settings. u takes it back."
        self.changed()

    def action_init(self) -> None:
        self.app.push_screen(settings_form("Starting weights", self.INIT, self.lab.settings, self.configure))

    def action_settings(self) -> None:
        self.app.push_screen(settings_form("Setup", self.SETTINGS, self.lab.settings, self.configure))
