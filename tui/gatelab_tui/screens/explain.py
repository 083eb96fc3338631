"""The Explain screen: a cursor over the phases of the next epoch."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from math import prod

import numpy as np
from textual import on
from textual.geometry import Region

from gatelab import Experiment, WorkedEpoch
from gatelab.analysis.heads import has_attention
from gatelab.analysis.worked.epoch import Update
from gatelab.analysis.worked.terms import Phase, Term, terms_of
from gatelab.course.viewpoint import Viewpoint
from gatelab.experiments.session import slot_of
from gatelab.nn.layout import Layout, Place
from gatelab_tui.base_screen import HOME_TAB, BaseScreen
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys import debugging, editing, files, looking, running, setup
from gatelab_tui.keys.sequences import TYPE_A_TEXT
from gatelab_tui.panels.explain.arithmetic import Arithmetic
from gatelab_tui.panels.explain.phases import NewWeights, PhaseBar, PhaseNode, PhaseParts, UnitValues
from gatelab_tui.panels.images.convolution import place_in
from gatelab_tui.panels.images.phase import PhaseImages, map_of_term
from gatelab_tui.panels.network.diagram import Diagram
from gatelab_tui.panels.network.hidden_units import HiddenUnits
from gatelab_tui.panels.network.matrices import NUMBERS_WIDTH, GradientGrid, WeightGrid
from gatelab_tui.panels.panel import Placement, Select, columns, is_roomy, rows
from gatelab_tui.panels.results.loss_curve import LossCurve, Seek
from gatelab_tui.panels.text.attention import HeadMaps, PhaseLooks, head_of_phase, term_in_sequence
from gatelab_tui.state.debugging import watches
from gatelab_tui.state.view import View

VIEWS = {
    "working": "the phase's arithmetic, entry by entry",
    "matrices": "the same, as a formula of matrices",
}
STACK_VIEWS = {"gates": "each hidden unit's own surface and gate", "numbers": "all the numbers of the phase"}
IMAGE_VIEWS = {"images": "the phase as pictures and maps, above its arithmetic"}
TEXT_VIEWS = {"attention map": "every head's whole map of attention, with its mask"}
_WORKING = 10  # lines, with the frame: the path to the loss, and four of arithmetic
_ROOMY_WORKING = 16

_typed_update = lru_cache(maxsize=1)(Update.on_text)


class ExplainScreen(BaseScreen):
    TAB = "Explain"
    FOOTER = (Key.SMALL_STEP, Key.SMALL_STEP_BACK, Key.NEXT_ROW, Key.EDIT, Key.VIEWS, Key.NEXT, Key.ZOOM)
    TAKES_TABLES = True

    def __init__(self) -> None:
        super().__init__()
        self._worked: WorkedEpoch | None = None
        self._seen = Viewpoint()  # Train's, when this screen last looked
        self.bar = PhaseBar(self.view)
        self.diagram = Diagram(self.view)
        self.parts = PhaseParts(self.view)
        self.node = PhaseNode(self.view)
        self.looks = PhaseLooks(self.view)
        self.maps = HeadMaps(self.view)
        self.working = Arithmetic(self.view, lambda: BaseScreen.view(self).parameter)
        self.by_unit = UnitValues(self.view)
        self.by_weight = {"gradient": GradientGrid(self.view), "update": NewWeights(self.view)}
        self.by_weight["gradient"].shows_cursor = True
        self.weights = WeightGrid(self.view)
        self.units = HiddenUnits(self.view)
        self.losses = LossCurve(self.view, lambda: self.lab, self.services)
        self.images = PhaseImages(self.view)

    async def on_mount(self) -> None:
        """It opens on the row with the fewest zeros, since on row 00 every product is 0."""
        if self.TAB not in self.services.session.viewpoints:
            table = self.lab.snapshot.table
            self.viewpoint.row = 0 if table.image else int((table.inputs != 0).sum(axis=1).argmax())
        else:
            self._seen.parameter = self._on_train.parameter

    def on_screen_resume(self) -> None:
        """It opens on a weight that has been selected on Train since, or on a text that was typed there."""
        train = self._on_train
        if train.typed != self._seen.typed:
            self.viewpoint.typed = train.typed
        if train.parameter != self._seen.parameter:
            self.viewpoint.parameter = min(train.parameter, self.lab.snapshot.layout.size - 1)
            self._go_to_part_of(self.viewpoint.parameter)
        self._seen = train

    @property
    def _on_train(self) -> Viewpoint:
        return self.stored_viewpoint(HOME_TAB[slot_of(self.lab)])

    @property
    def lab(self) -> Experiment:
        return self.services.session.experiment(self.ROWS)

    @property
    def worked(self) -> WorkedEpoch:
        """The next epoch, worked out. After a step or an edit it starts at its first batch."""
        if self._worked is None or self._worked.now is not self.lab.snapshot:
            if self._worked is not None:
                self.viewpoint.batch = 0
            self._worked = WorkedEpoch(self.lab.snapshot)
        self.viewpoint.batch = min(self.viewpoint.batch, len(self._worked) - 1)
        self.viewpoint.phase = min(self.viewpoint.phase, len(self._worked.phases) - 1)
        return self._worked

    @property
    def phase(self) -> Phase:
        return self.worked.phases[self.viewpoint.phase]

    def view(self) -> View:
        """The view of the present batch and phase, with the entry whose arithmetic is to be shown."""
        update = self.worked[self.viewpoint.batch]
        view = super().view()
        terms = terms_of(update.trace.graph)
        kind, part = self.phase
        if kind == "loss":
            part = len(terms.calls) - 1
        elif part is None:
            part = terms.parts[view.place.block]
        layers = [layer for layer in range(len(terms.graph.layers)) if terms.parts[layer] == part]
        if layers and view.place.block not in layers:
            view = replace(view, parameter=_along_path(view.now.layout, view.place, layers[0]))
        row = view.row if view.row in update.rows else int(update.rows[0])
        if self.phase.kind in ("gradient", "update"):  # these are the run's own, so they are of its rows
            view = replace(view, typed="")
        elif view.typed:
            update = _typed_update(update, view.typed)
            row = int(update.rows[0])
            terms = terms_of(update.trace.graph)
        view = replace(view, row=row, update=update, phase=self.phase)

        key = terms.steps[Phase("forward", part)][-1]
        sizes = terms.quantities[key].node.shape[:-2]
        place = np.unravel_index(max(prod(sizes) - 1 - self.viewpoint.steps_back, 0), sizes)
        unit = view.place.unit if layers else self.viewpoint.unit
        term = Term(update.number, *key, unit, view.batch_row, tuple(map(int, place)))
        view = replace(view, term=terms.nearest(term))
        if view.now.model.image and (values := map_of_term(view)) is not None:
            term = term._replace(place=place_in(values, self.viewpoint.window))
        if view.now.model.places and sizes:
            term = term_in_sequence(view, term, self.viewpoint)
        return replace(view, term=terms.nearest(term))

    def facts(self) -> dict[str, object]:
        return {"phase": self.phase.kind}

    def plan(self, room: Region) -> Placement:
        bar, rest = rows(room, 1)
        values = self.by_weight.get(self.phase.kind, self.by_unit)
        shown = self.viewpoint.show
        plan: Placement = {self.bar: bar}
        watching: Placement = {}
        if watches(self.services.session, self.lab):
            height = self.losses.least_height if is_roomy(room) else 1
            rest, watching[self.losses] = rows(rest, rest.height - height)
        self.working.in_matrices = shown == "matrices"
        if shown in TEXT_VIEWS and shown in self.choices():
            return plan | {self.maps: rest} | watching
        if self.lab.snapshot.model.image and shown in ("", "images"):
            plan[self.images], bottom = rows(rest, rest.height - _ROOMY_WORKING if is_roomy(room) else 11)
        elif self.lab.snapshot.model.places and head_of_phase(self.view()):
            plan[self.looks], bottom = rows(rest, max(min(rest.height - _WORKING - 1, 13), 5))
            shown = "working"
        elif not self.lab.snapshot.model.is_stack:
            most = rest.height - _ROOMY_WORKING - 4 if is_roomy(room) else rest.height - _WORKING - 2
            top, bottom = rows(rest, max(min(most, max(len(self.worked.terms.graph.parts) + 3, 9)), 4))
            parts, beside = columns(top, top.width * 11 // 20)
            plan |= {self.parts: parts, (self.node if values is self.by_unit else values): beside}
            shown = "working"
        elif is_roomy(room):
            top, bottom = rows(rest, rest.height - _ROOMY_WORKING)
            diagram, side = columns(top, top.width - max(NUMBERS_WIDTH, top.width // 4))
            above, below = rows(side, side.height // 2)
            plan |= {self.diagram: diagram, self.weights: above, values: below}
        else:
            top, bottom = rows(rest, self._diagram_height(rest.height))
            if shown == "numbers":
                weights, beside = columns(top, top.width // 2)
                plan |= {self.weights: weights, values: beside}
            else:
                plan[self.diagram] = top
        return plan | {self.units if shown == "gates" else self.working: bottom} | watching

    def _diagram_height(self, room: int) -> int:
        """The diagram's lines. With no room for a line between its units, it takes only what it needs."""
        most = max(room - _WORKING, room // 3, 4)
        tallest = max(max(block.shape) for block in self.lab.snapshot.layout.blocks)
        return most if most > 2 * tallest else min(most, max(tallest, 5) + 2)

    @on(Select)
    def follow_selection(self, message: Select) -> None:
        """Selecting a unit of another layer moves to that layer's phase."""
        if message.parameter is not None:
            self._go_to_part_of(message.parameter)

    def on_seek(self, message: Seek) -> None:
        debugging.seek(self, message.goal)

    def _go_to_part_of(self, parameter: int) -> None:
        terms = self.worked.terms
        kind = self.phase.kind
        part = terms.parts[self.lab.snapshot.layout.place(parameter).block]
        if self.phase.part is not None or (kind == "loss" and part < len(terms.calls) - 1):
            self.viewpoint.phase = terms.phases.index(Phase("delta" if kind == "delta" else "forward", part))

    def action_pick_phase(self, number: int) -> None:
        self.viewpoint.phase = number
        self.changed()

    def step_phase(self, direction: int) -> None:
        """Past an epoch's last phase, or before its first, the run takes a step too."""
        worked = self.worked
        epoch = self.lab.epoch
        position = self.viewpoint.batch * len(worked.phases) + self.viewpoint.phase
        batch, phase = divmod(position + direction, len(worked.phases))

        def steps(batch: int) -> Iterator[None]:
            if not 0 <= batch < len(worked):
                yield from running.reaching(self, max(epoch + direction, 0))
                if self.lab.epoch == epoch:
                    return
                batch = 0 if direction > 0 else len(self.worked) - 1
            self.viewpoint.phase = min(phase, len(self.worked.phases) - 1)
            self.viewpoint.batch = batch

        self.work_on(steps(batch), holds_keys=True)

    def step_row(self, direction: int) -> None:
        view = self.view()
        batch = self.worked[self.viewpoint.batch].rows
        self.viewpoint.row = int(batch[((batch == view.row).argmax() + direction) % len(batch)])
        self.viewpoint.typed = ""

    def choices(self) -> dict[str, str]:
        model = self.lab.snapshot.model
        views = VIEWS | TEXT_VIEWS if has_attention(self.lab.snapshot) else VIEWS
        return (IMAGE_VIEWS if model.image else {}) | views | (STACK_VIEWS if model.is_stack else {})

    ACTIONS = (
        Action(Key.SMALL_STEP, "Go to the next phase of backprop", partial(step_phase, direction=1)),
        Action(Key.SMALL_STEP_BACK, "Go to the previous phase", partial(step_phase, direction=-1)),
        Action(Key.VIEWS, "Choose a view: gates, numbers or matrices", BaseScreen.ask_for_view),
        *running.ACTIONS,
        Action(Key.NEXT_ROW, "Select the next row", partial(step_row, direction=1)),
        Action(Key.PREVIOUS_ROW, "Select the previous row", partial(step_row, direction=-1)),
        TYPE_A_TEXT,
        *editing.ACTIONS,
        *setup.ACTIONS,
        *looking.ACTIONS,
        *debugging.ACTIONS,
        *files.ACTIONS,
    )


class RnnExplainScreen(ExplainScreen):
    """The same screen, for the session's experiment on sequences."""

    TAB = "Explain RNN"
    UNDER_TAB = "Explain"
    ROWS = "sequences"
    TAKES_TABLES = False


def _along_path(layout: Layout, selected: Place, layer: int) -> int:
    """The weight to show in a layer: the selected one, or one on a path through the selected one."""
    if layer == selected.block:
        return layout.nearest(*selected)
    if layer == selected.block + 1:
        return layout.nearest(layer, 0, selected.unit)
    if layer == selected.block - 1:
        return layout.nearest(layer, selected.column, 0)
    return layout.nearest(layer, 0, 0)
