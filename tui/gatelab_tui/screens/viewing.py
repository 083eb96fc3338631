"""What Train and Compare share: views that are chosen by name, and the one rule that lays them out.

    ┌──────────── bands: images, sequences, or a race's pictures ────────────┐
    ├─ weights ─────────┬────────────────────────────────────────────────────┤
    ├─ numbers ─────────┤ pictures                                           │
    └─ loss ────────────┴────────────────────────────────────────────────────┘

A small screen has one band and one picture, and a large one has two of each.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.geometry import Region

from gatelab import Race
from gatelab.experiments.session import slot_of
from gatelab_tui.base_screen import HOME_TAB, BaseScreen
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys import debugging, editing, files, looking, moving, running, sequences, setup
from gatelab_tui.panels.images.convolution import picture_facts
from gatelab_tui.panels.images.galleries import GalleryPanel
from gatelab_tui.panels.network.matrices import NUMBERS_WIDTH, WeightGrid, grid_height
from gatelab_tui.panels.panel import (
    Framed,
    Panel,
    Placement,
    Select,
    columns,
    evenly,
    is_roomy,
    rows,
    stacked,
)
from gatelab_tui.panels.results.loss_curve import LossCurve, Seek
from gatelab_tui.panels.results.scores import UnseenBars
from gatelab_tui.panels.results.truth_table import Proof
from gatelab_tui.panels.spaces.pictures import Drag, PicturePanel
from gatelab_tui.screens.views import NAMED, Area, ViewType, has_image, has_plain_rows, has_tokens
from gatelab_tui.state.debugging import watches
from gatelab_tui.state.view import View


async def start_race(screen: BaseScreen) -> None:
    screen.services.player.pause()
    race = Race.against(screen.services.session.experiment(screen.ROWS))
    screen.services.session.adopt("the new race", race)
    await screen.services.action_show(HOME_TAB[slot_of(race)])


class ViewingScreen(BaseScreen):
    VIEWS: ClassVar[Sequence[ViewType]]
    TAKES_TABLES = True
    _hold: moving.Hold | None = None  # on a line, by the mouse

    def __init__(self) -> None:
        super().__init__()
        self.weights = WeightGrid(self.view)
        self.other_weights = WeightGrid(lambda: self.side_view(1 - self.lab.active))
        self.other_weights.can_focus = self.other_weights.shows_cursor = False
        self.loss = LossCurve(self.view, lambda: self.lab, self.services)
        self.scores = UnseenBars(self.view)
        self.proof = Proof(partial(self.side_view, 0))
        self._panels: dict[str, list[Framed]] = {"weights": [self.weights], "loss": [self.loss]}

    @property
    def is_race(self) -> bool:
        return isinstance(self.lab, Race)

    def side_view(self, side: int) -> View:
        """The proof is about the first side's inputs, so only that side's picture marks it."""
        view = replace(self.view(), proof=self.viewpoint.proof and side == 0)
        return view if side == view.active else replace(view, now=view.sides[side], parameter=0)

    def panels_of(self, name: str) -> list[Framed]:
        """A view's panel, or one for each side. They are made when first needed."""
        if name not in self._panels:
            view = next(view for view in self.VIEWS if view.name == name)
            assert view.panel
            if view.by_side or not self.is_race:
                sides = range(len(self.lab.snapshots))
                self._panels[name] = [view.panel(partial(self.side_view, side)) for side in sides]
            else:
                self._panels[name] = [view.panel(self.view)]
            for letter, panel in zip("AB" * view.by_side, self._panels[name]):
                panel.prefix = f"{letter}: "
        return self._panels[name]

    def facts(self) -> dict[str, object]:
        facts = super().facts()
        if self.services.tutor.lesson and has_image(self.lab.snapshot):
            facts |= picture_facts(self.view(), self.viewpoint)
        return facts

    # Which views

    def offered(self) -> dict[str, ViewType]:
        """The views that apply now."""
        sides = self.lab.snapshots
        return {view.name: view for view in self.VIEWS if all(map(view.needs, sides))}

    def choices(self) -> dict[str, str]:
        choices = {name: view.about for name, view in self.offered().items()}
        return choices | ({"proof": "whether one line can separate the rows"} if "lines" in choices else {})

    def chosen(self) -> list[ViewType]:
        """The views that were asked for and still apply, the latest first."""
        offered = self.offered()
        return [offered[name] for name in self.viewpoint.names if name in offered]

    def ranked(self, *areas: Area) -> list[ViewType]:
        """The views for some areas, the most wanted first. Images give way when another view is chosen."""
        sides = self.lab.snapshots
        chosen = self.chosen()
        if self.shows_proof:
            chosen = [self.offered()["lines"]]
        if chosen and chosen[0].area != "image":
            areas = tuple(area for area in areas if area != "image")
        others = [view for view in self.offered().values() if view.area in areas and view not in chosen]
        unasked = [view for view in others if any(map(view.unasked, sides))]
        unasked.sort(key=lambda view: not any(map(view.leads, sides)))
        return [view for view in chosen if view.area in areas] + unasked

    @property
    def shows_proof(self) -> bool:
        return self.viewpoint.proof and "lines" in self.offered()

    @property
    def shows_scores(self) -> bool:
        """A race on images or sequences has a panel that names its sides and scores them."""
        return self.is_race and not all(map(has_plain_rows, self.lab.snapshots))

    def choose(self, name: str) -> None:
        """Show a view in place of the last choice in its area. A band makes way for any other view."""
        if name == "proof":
            looking.prove(self)
            self.changed()
            return
        areas = ["band", *(view.area for view in self.VIEWS if view.name == name)]
        kept = [view.name for view in self.chosen() if view.area not in areas]
        self.viewpoint.proof = False
        super().choose(", ".join([name, *kept]))
        for view in self.ranked("image")[:1]:  # its arrows are what it is for
            self.set_focus(self.panel_area.zoomed_panel or self.panels_of(view.name)[0])

    # Where they go

    def plan(self, room: Region) -> Placement:
        if self.shows_proof and not is_roomy(room):
            return dict(zip([self.proof, self.panels_of("lines")[0]], columns(room, room.width * 4 // 7)))
        is_large = is_roomy(room)
        plan: Placement = {}
        if self.shows_scores:
            plan[self.scores], room = rows(room, 4)
        images = self.ranked("image")
        bands = images[:1] or (self.ranked("picture")[:1] if self.is_race else self.ranked("band"))
        for view in bands[: 1 + is_large]:
            if (height := self._band_height(view, room.height, is_large)) >= (4 if view is bands[0] else 7):
                band, room = rows(room, height)
                plan |= self._band(view, band, plan)

        if room.height < 4:
            plan |= {self.loss: room} if room.height else {}
        elif images:
            others = [panel for view in images[1:] for panel in self.panels_of(view.name)]
            galleries = [panel for panel in others if isinstance(panel, GalleryPanel) and room.height >= 7]
            plan |= evenly([*galleries[: 1 + (is_large or self.is_race)], self.loss], room)
        else:
            plan |= self._under_bands(room, plan, is_large) if bands else self._without_bands(room)
        # The first panel starts with the focus. For text that is the band, and otherwise the weights.
        if self.weights in plan and not has_tokens(self.lab.snapshot):
            plan = {self.weights: plan[self.weights]} | plan
        self._add_tips(plan)
        return plan

    def _band_height(self, view: ViewType, room: int, is_large: bool) -> int:
        """An image or a chosen view gets all that it wants. Any other leaves room for what is below it."""
        wanted = max(map(view.height, self.lab.snapshots)) + view.stretch * is_large
        if view.area == "picture" or (view.area == "image" and is_large):
            wanted = max(wanted, room * 5 // 8 if is_large else room - 6)
        chosen = self.chosen()
        if view.area == "image" or view in chosen:
            return wanted if wanted <= room else room - (view.area != "band")  # a line for the loss
        if self.is_race:
            below = 8 if "outputs" in self.viewpoint.names else 4
        else:
            below = min(room // 2 + 1, 10) if any(view.area != "band" for view in chosen) else 6
        return min(wanted, room - below)

    def _band(self, view: ViewType, room: Region, placed: Placement) -> Placement:
        """A view, and to its right those that go with it. In a race those show just one side."""
        own = self.panels_of(view.name)
        is_alone = self.is_race and (view in self.chosen() or self.shows_proof)
        widths = {}
        for other in self.offered().values():
            if other.name in view.beside and not is_alone:
                side = self.lab.active if other.unasked(self.lab.snapshot) else 1 - self.lab.active
                panel = self.panels_of(other.name)[side if self.is_race else 0]
                if panel not in placed:
                    widths[panel] = view.beside[other.name] * room.width // 80
        if room.width - sum(widths.values()) < view.width * len(own):
            widths = {}
        first, *others = columns(room, room.width - sum(widths.values()), *widths.values())
        return evenly(own, first) | dict(zip(widths, others))

    def _under_bands(self, room: Region, placed: Placement, is_large: bool) -> Placement:
        """The weights, and beside them the most wanted of the other views."""
        views = self.ranked("numbers") if self.is_race else self.ranked("picture", "numbers")
        views = [view for view in views if self.panels_of(view.name)[0] not in placed][: 1 + is_large]
        beside = [self.proof] if self.shows_proof else [self.panels_of(view.name)[0] for view in views]
        sides = {self.weights: self.lab.snapshot}
        if self.is_race and is_large:
            grids = [self.weights, self.other_weights]
            sides = dict(zip(grids[::-1] if self.lab.active else grids, self.lab.snapshots))
        column: dict[Framed, int] = {grid: grid_height(now.layout) for grid, now in sides.items()}
        last_line: Placement = {}
        if self.loss not in beside and room.height >= 14 and not self.is_race:
            column[self.loss] = 6
        elif self.loss not in beside:
            room, last_line[self.loss] = rows(room, room.height - 1)
        most = max(len(block.columns) for now in sides.values() for block in now.layout.blocks)
        left, right = _split(room, NUMBERS_WIDTH if most > 3 else 30, views)
        return stacked(column, left) | evenly(beside, right) | last_line

    def _without_bands(self, room: Region) -> Placement:
        """The weights and numbers on the left, and the pictures on the right."""
        now = self.lab.snapshot
        is_large = is_roomy(room)
        views = self.ranked("picture")[: 1 + (is_large and not self.shows_proof)]
        pictures = [self.panels_of(view.name)[0] for view in views]
        width = room.width * 3 // 10 if is_large else room.width - 3 * room.height - 8
        left, right = _split(room, max(NUMBERS_WIDTH, width), views)
        count = (room.height + 1) // 9 - 1 if is_large else 1  # each gets about nine lines, as the weights do
        numbers = self.ranked("numbers")[:count]
        column = {self.panels_of(view.name)[0]: view.height(now) for view in numbers}
        column = {self.weights: grid_height(now.layout)} | (
            {self.proof: room.height} if self.shows_proof else column
        )
        if is_large:
            upper, lower = rows(right, room.height * 4 // 7)
            (network,) = self.panels_of("diagram" if "diagram" in self.offered() else "network")
            below = [panel for panel in (self.loss, network) if panel not in pictures]
            share = 3 / 5 if watches(self.services.session, self.lab) else 4 / 9  # their names need room too
            regions = columns(lower, *[int(lower.width * share)] * (len(below) - 1))
            return evenly(pictures, upper) | stacked(column, left) | dict(zip(below, regions))
        if self.loss not in pictures:  # it gives up its frame, if that lets the numbers above it be whole
            spare = left.height - sum(column.values())
            least = self.loss.least_height if numbers else 7
            column[self.loss] = spare if 0 < spare < least == 3 else least
        return evenly(pictures, right) | stacked(column, left)

    def _add_tips(self, plan: Placement) -> None:
        """A race says how to reach the other side. Otherwise the first numbers tell of the views."""
        for panel in plan:
            panel.tip = ""
        if self.is_race:
            self.weights.tip = f"x: edit {'BA'[self.lab.active]}"
        else:
            hosts = [*(self.panels_of(view.name)[0] for view in self.ranked("numbers")), self.weights, *plan]
            next(panel for panel in hosts if panel in plan).tip = "v: views"

    # Pointing and moving lines

    def _turn_to(self, panel: Framed) -> None:
        """Make the side that a panel shows the one to edit."""
        if self.is_race and isinstance(panel, Panel) and not panel.view.is_edited:
            self.lab.active = 1 - self.lab.active

    @on(Select)
    def follow_selection(self, message: Select) -> None:
        if message.parameter is not None:
            self._turn_to(message.panel)

    def on_seek(self, message: Seek) -> None:
        debugging.seek(self, message.goal)

    def on_drag(self, message: Drag) -> None:
        self._turn_to(message.panel)
        with self.refusing():
            if message.is_first:
                self._hold = None  # in case this line cannot be held
                self._hold = moving.Hold(self, message.panel, message.unit)
                self.viewpoint.parameter = self._hold.line.indices[0]
            if self._hold and self._hold.is_current:
                self._hold.drag(message.start, message.end)
        self.changed()

    def hold_line(self) -> None:
        """Take hold of the selected unit's line, in the picture that has it."""
        view = self.view()
        is_fed_by_hidden_units = 0 < view.place.block == len(view.now.layout.blocks) - 1
        name = "hidden space" if is_fed_by_hidden_units else "lines"
        panel = self.panels_of(name)[view.active]
        if panel not in self.panel_area.placed:
            self.viewpoint.proof = False
            self.zoom_to(None)
        if panel not in self.panel_area.placed:
            self.choose(name)
        assert isinstance(panel, PicturePanel)
        moving.Hold(self, panel, view.place[:2]).take_keys()

    ACTIONS: ClassVar[Sequence[Action]] = (
        *running.ACTIONS,
        *editing.ACTIONS,
        Action(
            Key.MOVE_LINE,
            "Move the selected unit's line: slide it and turn it",
            hold_line,
            when=lambda screen: "lines" in screen.offered(),
        ),
        *setup.ACTIONS,
        Action(
            Key.VIEWS,
            "Choose a view: the deltas, the depth and more",
            BaseScreen.ask_for_view,
            " ".join(NAMED),
        ),
        Action(
            Key.RACE, "Race it against a simpler network, such as one layer", start_race, "compare", "table"
        ),
        Action(Key.RACE, "Race this cell against another", start_race, only_for="sequences"),
        *sequences.ACTIONS,
        *looking.ACTIONS,
        *debugging.ACTIONS,
        *files.ACTIONS,
    )


def _split(room: Region, width: int, beside: list[ViewType]) -> list[Region]:
    """A column of this width, or a narrower one if the views beside it need the room."""
    needed = min(sum(view.width for view in beside), room.width * 3 // 5)
    return columns(room, min(width, room.width * 3 // 5, room.width - needed))
