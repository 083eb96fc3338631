"""The Graph screen: backpropagation on any expression, one gate at a time, and descent on it."""

from functools import lru_cache, partial
from math import isfinite
from time import monotonic

from textual.geometry import Region

from gatelab import InputError
from gatelab.analysis.circuit.circuit import LR, Circuit
from gatelab.analysis.circuit.examples import EXAMPLES, FIRST_EXAMPLE
from gatelab.analysis.circuit.quantities import Quantity
from gatelab.analysis.circuit.side_by_side import MOST_ON_SHOW, Descents
from gatelab.analysis.circuit.steps import Steps
from gatelab.analysis.circuit.wiring import MissingValuesError
from gatelab.text.numerals import exact
from gatelab.text.values import Whole
from gatelab.text.wording import listed
from gatelab_tui.base_screen import BaseScreen
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.drawing.canvas import nearest
from gatelab_tui.drawing.circuit import value_text
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys import files, looking
from gatelab_tui.keys.editing import NUDGE, nudged
from gatelab_tui.panels.bars import VerdictLine
from gatelab_tui.panels.circuit import CircuitMap, CircuitView, GateWorking, Inputs
from gatelab_tui.panels.descent import Contours, DescentView, Places
from gatelab_tui.panels.panel import Placement, columns, rows

_OWN = "your own"  # among the examples
_STEPS_A_SECOND = 10
_descents = lru_cache(maxsize=1)(Descents)


VIEWS = {
    "circuit": "Values forward and gradients back, gate by gate",
    "descent": "Plain descent, momentum and Adam on the contours",
}


class GraphScreen(BaseScreen):
    """The session holds the expression. In the viewpoint, `phase` is the step and `parameter` the entry."""

    TAB = "Graph"
    FOOTER = (Key.SMALL_STEP, Key.SMALL_STEP_BACK, Key.RUN, Key.EDIT, Key.PROBLEM, Key.VIEWS, Key.SETUP)
    HAS_STATUS_LINE = False

    def __init__(self) -> None:
        super().__init__()
        self._text: str | None = None  # the session's, when it was last read
        self._steps = Steps(Circuit(FIRST_EXAMPLE))
        self._unreadable = ""
        self.map = CircuitMap(self.circuit_view)
        self.inputs = Inputs(self.circuit_view)
        self.working = GateWorking(self.circuit_view)
        self.contours = Contours(self.descent_view)
        self.places = Places(self.descent_view)

    @property
    def steps(self) -> Steps:
        """The steps of the session's expression, which a lesson or a file may have changed."""
        text = self.services.session.expression
        if text != self._text:
            self._read(text)
        return self._steps

    def _read(self, text: str) -> None:
        self._text = text
        self._unreadable = ""
        try:
            self._steps = Steps(Circuit(text or FIRST_EXAMPLE))
        except InputError as error:
            self._steps = Steps(Circuit(FIRST_EXAMPLE))
            self._unreadable = f"The saved expression cannot be read: {error.reason}. g edits it."

    @property
    def is_descending(self) -> bool:
        """Is descent on show? It needs an input, and a gradient to start from."""
        circuit = self.steps.circuit
        return self.viewpoint.show == "descent" and bool(circuit.inputs) and not circuit.fault

    def circuit_view(self) -> CircuitView:
        steps = self.steps
        circuit = steps.circuit
        last = len(steps.all) - 1
        number = last if self.is_descending else min(self.viewpoint.phase, last)
        points = circuit.points if circuit.has_arrays and not self.is_descending else circuit.inputs
        count = sum(point.value.size for point in points.values())
        selected = min(self.viewpoint.parameter, max(count - 1, 0))
        return CircuitView(steps, number, selected, self.viewpoint.digits, list(points.values()))

    def descent_view(self) -> DescentView:
        circuit = self.steps.circuit
        first = min(self.viewpoint.parameter, len(circuit.input_entries) - 2)
        steps = min(self.viewpoint.updates, MOST_ON_SHOW)
        return DescentView(_descents(circuit, self.viewpoint.lr, first), steps)

    def choices(self) -> dict[str, str]:
        return VIEWS

    def choose(self, name: str) -> None:
        super().choose(name)
        if name == "descent" and self.steps.circuit.text == FIRST_EXAMPLE:
            notice = "(x + y)·z has no lowest point, so this is the example valley. u goes back."
            self._start(Circuit(EXAMPLES["valley"]), notice)

    def plan(self, room: Region) -> Placement:
        circuit = self.steps.circuit
        height = min(max(6, room.height // 4), 10)
        width = max(16 + 2 * self.viewpoint.digits, room.width // 4)
        if circuit.has_arrays:
            most = max((point.shape[-1] for point in circuit.points.values() if point.shape), default=1)
            width = max(width, 8 + 2 * most * (self.viewpoint.digits + 4))
            height = room.height // 2
        top, bottom = rows(room, room.height - (6 if self.is_descending else height))
        inputs, rest = columns(bottom, min(width, room.width // 2))
        if self.is_descending:
            return {self.inputs: inputs, self.contours: top, self.places: rest}
        return {self.inputs: inputs, self.working: rest, self.map: top}

    def verdicts(self) -> list[VerdictLine]:
        view = self.circuit_view()
        fault = view.steps.circuit.fault
        if self._unreadable:
            return [VerdictLine("bad", self._unreadable)]
        if fault:
            return [VerdictLine("bad", f"Stuck: {fault.text}.")]
        if self.is_descending and self.descent_view().descents.runs_away:
            text = "It falls ever faster, and may have no lowest point. g offers a valley."
            return [VerdictLine("open", text)]
        if self.is_descending:
            return [
                VerdictLine("open", "All three start from the inputs. enter moves the start, and s sets η.")
            ]
        return [VerdictLine("open", view.steps.caption(view.step))]

    def facts(self) -> dict[str, object]:
        view = self.circuit_view()
        circuit = view.steps.circuit
        if view.number == len(view.steps.all) - 1 and not circuit.fault:
            phase = "done"
        elif view.step.kind == "forward":
            phase = "value" if view.step.point is circuit.result else "forward"
        else:
            phase = "inputs" if view.step.kind == "inputs" else "backward"
        return {"phase": phase, "value": circuit.total, "time": self.viewpoint.updates}

    # Stepping

    def step(self, direction: int = 1) -> None:
        self.services.player.pause()
        if self.is_descending:
            self._descend(direction)
        else:
            self._go_to(self.circuit_view().number + direction)

    def run(self) -> None:
        view = self.circuit_view()
        player = self.services.player
        if not self.is_descending:
            last = len(view.steps.all) - 1
            ends = (min(len(view.steps.circuit.gates), last), last)
            self._go_to(next((end for end in ends if end > view.number), 0))
        elif player.running:
            player.pause()
        else:
            self.viewpoint.updates %= MOST_ON_SHOW
            self._run_descent()

    def _run_descent(self) -> None:
        """Descend at a pace that the eye can follow, whatever the speed of training."""
        start = self.viewpoint.updates
        began = monotonic()
        viewpoint = self.viewpoint

        def work(epochs: float, seconds: float) -> bool:
            if not (self.is_descending and self.viewpoint is viewpoint and self.is_current):
                return False
            self._descend(int(start + 1 + (monotonic() - began) * _STEPS_A_SECOND) - viewpoint.updates)
            return viewpoint.updates < MOST_ON_SHOW

        self.services.player.play(work)

    def _descend(self, steps: int) -> None:
        self.viewpoint.updates = nearest(self.viewpoint.updates + steps, MOST_ON_SHOW + 1)

    def _go_to(self, number: int) -> None:
        """Go to a step. With arrays, what the step works out is selected, so that its arithmetic shows."""
        view = self.circuit_view()
        self.viewpoint.phase = nearest(number, len(view.steps.all))
        kind, point = view.steps.all[self.viewpoint.phase]
        made = [wire.source for wire in point.wires if wire.source.varies] if kind == "back" else [point]
        if view.steps.circuit.has_arrays and view.entry and view.entry.point not in made:
            self.viewpoint.parameter = 0 if kind == "inputs" else view.number_of(made[0])

    def ask_for_step(self) -> None:
        def answer(text: str) -> None:
            if self.is_descending:
                self._descend(Whole(0, MOST_ON_SHOW)(text) - self.viewpoint.updates)
            else:
                self._go_to(Whole()(text))

        self.services.player.pause()
        self.prompt.ask(Question("Go to step:", "", "enter goes there", answer))

    def ask_for_lr(self) -> None:
        def answer(text: str) -> None:
            self.viewpoint.lr = LR(text)
            self.choose("descent")

        self.services.player.pause()
        hint = "the same for all three optimizers"
        self.prompt.ask(Question("Learning rate η =", exact(self.viewpoint.lr), hint, answer, always=True))

    # Editing

    def _selected_input(self) -> Quantity | None:
        entry = self.circuit_view().entry
        if entry and entry.point.gate:
            self.changed(f"{entry.point.name} is worked out from the inputs. ↑ selects one of those.")
            return None
        return entry

    def edit(self) -> None:
        view = self.circuit_view()
        count = len(view.steps.circuit.input_entries)

        def neighbour(direction: int) -> None:
            self.viewpoint.parameter = (view.selected + direction) % count
            self.changed()
            self.edit()

        if not count:
            self.ask_for_expression()
        elif entry := self._selected_input():
            hint = "tab sets it and moves on · [1, 2] replaces the whole input"
            self.prompt.ask(
                Question(f"{entry.name} =", exact(entry.value), hint, partial(self._set, entry), neighbour)
            )

    def nudge(self, direction: int) -> None:
        if entry := self._selected_input():
            self._set(entry, nudged(entry.value, direction))

    def _set(self, entry: Quantity, value: str) -> None:
        """Set an input. Once its gradient is on show, say how well that predicted the change."""
        view = self.circuit_view()
        before = view.steps.circuit
        after = before.with_entry(entry, value)
        self._show(after)
        if "[" in value or self.is_descending or not view.steps.has_gradient(entry.point, view.number):
            return
        moved = float(after.inputs[entry.point.name].value[entry.at]) - entry.value
        numbers = (moved, after.total - before.total, float(entry.point.gradient[entry.at]) * moved)
        if moved and all(map(isfinite, numbers)):
            by, real, foretold = (value_text(float(f"{number:.10g}"), view.digits) for number in numbers)
            result = "the sum of " * bool(after.result.shape) + after.result.name
            self.changed(
                f"{entry.name} moved by {by} and {result} by {real}. The gradient foretold {foretold}."
            )

    def ask_for_expression(self) -> None:
        circuit = self.steps.circuit
        text = self._text if self._unreadable else circuit.formula
        hint = "+ - * / ^ @ exp ln relu sum … · such as W @ x; W = [[1, 2]]; x = [[1], [0]]"
        self.prompt.ask(Question("Expression:", text or "", hint, self._take_expression))

    def _take_expression(self, text: str) -> None:
        """Start on a typed expression. An input keeps the value that it had, and a new one starts at 1."""
        old = self.steps.circuit.inputs
        notice = ""
        try:
            circuit = Circuit(text)
        except MissingValuesError as error:
            circuit = Circuit(text, **{name: old[name].value if name in old else 1 for name in error.names})
            if new := [name for name in error.names if name not in old]:
                notice = f"Gave {listed(new)} the value 1. enter changes the selected input."
        self._start(circuit, notice)

    def ask_for_example(self) -> None:
        def show(name: str) -> None:
            if name == _OWN:
                self.ask_for_expression()
                return
            self.viewpoint.show = "descent" if name == "valley" else "circuit"
            self._start(Circuit(EXAMPLES[name]), "u brings back what was here.")

        examples = {name: Circuit(text).formula for name, text in EXAMPLES.items()}
        self.ask_to_pick("Examples", {_OWN: "type an expression, or edit this one"} | examples, show)

    def _start(self, circuit: Circuit, notice: str) -> None:
        self._show(circuit)
        self.services.player.pause()
        self.viewpoint.phase = 0
        self.viewpoint.parameter = 0
        self.viewpoint.updates = 0
        self.changed(notice)

    def _show(self, circuit: Circuit) -> None:
        Circuit(circuit.text)  # with its values it may be past the limit, and then it could not be read back
        self.services.session.change_expression(circuit.text)

    def undo(self, is_redo: bool = False) -> str:
        session = self.services.session
        source, sink = session.earlier_expressions, session.later_expressions
        if is_redo:
            source, sink = sink, source
        if not source:
            return f"There is nothing to {'redo' if is_redo else 'undo'}."
        sink.append(session.expression)
        session.expression = source.pop()
        return "Redid it." if is_redo else "Undid a change to the circuit. U redoes it."

    ACTIONS = (
        Action(Key.SMALL_STEP, "Go through the next gate, or take a step of descent", step),
        Action(
            Key.SMALL_STEP_BACK, "Go back by one gate, or by one step of descent", partial(step, direction=-1)
        ),
        Action(Key.NEXT, "Take the circuit's next step", step),
        Action(Key.PREVIOUS, "Take back the circuit's last step", partial(step, direction=-1)),
        Action(Key.GO_TO, "Go to any step", ask_for_step),
        Action(Key.RUN, "Finish the forward or backward pass, or run the descent", run),
        Action(Key.EDIT, "Edit the selected input", edit),
        Action(Key.RAISE, f"Raise the selected input by {NUDGE}", partial(nudge, direction=1)),
        Action(Key.LOWER, f"Lower the selected input by {NUDGE}", partial(nudge, direction=-1)),
        Action(
            Key.PROBLEM, "Choose an example, or type your own expression", ask_for_example, "differentiate"
        ),
        Action(Key.VIEWS, "Choose between the circuit and descent on its contours", BaseScreen.ask_for_view),
        Action(Key.SETUP, "Set the descent's learning rate", ask_for_lr),
        Action(Key.UNDO, "Undo the last change to the circuit", undo),
        Action(Key.REDO, "Redo a change to the circuit", partial(undo, is_redo=True)),
        *looking.PANEL_ACTIONS,
        *files.ACTIONS,
    )
