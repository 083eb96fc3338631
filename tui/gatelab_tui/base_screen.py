"""What every numbered screen has: tabs, a status line, panels, a verdict, a prompt and a footer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from inspect import isawaitable
from pathlib import Path
from time import perf_counter
from typing import Any, ClassVar, NamedTuple, Protocol, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.widget import AwaitMount

from gatelab import Experiment, InputError, Race
from gatelab.analysis.pictures.text import readable
from gatelab.course.viewpoint import Viewpoint, upgraded
from gatelab.experiments.session import Session, Slot, slot_of
from gatelab.lab.settings.about import Rows
from gatelab_tui import labels
from gatelab_tui.dialogs.lists import Command, CommandSearch
from gatelab_tui.dialogs.prompt import Prompt
from gatelab_tui.drawing.canvas import Line
from gatelab_tui.figures import Figures
from gatelab_tui.key_table import Action, Key, binding
from gatelab_tui.panels import bars
from gatelab_tui.panels.bars import Bar, VerdictLine
from gatelab_tui.panels.panel import Framed, PanelArea, Placement, Select
from gatelab_tui.state.player import SLICE, Runner
from gatelab_tui.state.tutor import Tutor
from gatelab_tui.state.view import View
from gatelab_tui.terminal.link import Pacer
from gatelab_tui.terminal.paced_app import LeanScreen

# Where each experiment is shown, for work that names no screen, such as that of `gatelab train --save`.
HOME_TAB: dict[Slot, str] = {"lab": "Train", "race": "Compare", "rnn": "RNN", "rnn_race": "Compare RNNs"}


class Standing(NamedTuple):
    """What the app shows in every screen's bars."""

    running: bool
    speed: str
    warning: str = ""  # beside any notice, for as long as it is true
    badge: str = ""  # a word at the start of the footer, such as `sharing`
    keys: Sequence[Key] = ()  # that go with the badge


class Services(Protocol):
    """What the app offers to its screens and their keys."""

    session: Session
    player: Runner
    tutor: Tutor
    pacer: Pacer
    figures: Figures
    save_name: str

    @property
    def standing(self) -> Standing: ...

    def check_target(self, path: Path) -> None: ...

    @property
    def main_screen(self) -> "BaseScreen": ...

    async def action_show(self, tab: str, notice: str | None = None) -> None: ...


class BaseScreen(LeanScreen):
    TAB: ClassVar[str]
    UNDER_TAB: ClassVar[str] = ""  # for a screen without a number, the numbered one that it belongs to
    ROWS: ClassVar[Rows] = "table"  # what its experiment learns from
    ACTIONS: ClassVar[Sequence[Action]] = ()  # a later one replaces an earlier one with the same key
    FOOTER: ClassVar[Sequence[Key]]  # the keys to show, the main ones first
    HAS_STATUS_LINE: ClassVar[bool] = True
    TAKES_TABLES: ClassVar[bool] = False  # does a table that is opened here stay here, or go to Train?
    AUTO_FOCUS = ""  # the plan's first panel gets it
    BINDINGS = [Binding("tab", "onward(1)"), Binding("shift+tab", "onward(-1)"), Binding("escape", "back")]

    actions: ClassVar[list[Action]]  # those that suit its rows
    _placed_in: Size | None = None  # None until it has been mounted

    def __init_subclass__(cls) -> None:
        """Turn the screen's actions into Textual's bindings."""
        suitable = [action for action in cls.ACTIONS if action.only_for in (None, cls.ROWS)]
        cls.actions = list({action.key or action.about: action for action in suitable}.values())
        keys = [action.key for action in cls.actions if action.key]
        cls.BINDINGS = [*BaseScreen.BINDINGS, *(binding(key, f"do({key.name!r})") for key in keys)]
        super().__init_subclass__(inherit_bindings=False)

    def __init__(self) -> None:
        super().__init__()
        self.viewpoint = Viewpoint()
        self._stored_viewpoint: dict[str, Any] | None = None
        self.notice = ""  # shown until the next key
        self.header = Bar("header", self._header_lines)
        self.panel_area = PanelArea(lambda: self.viewpoint, self._subject)
        self.prompt = Prompt(self.changed)
        self.key_bar = Bar("keys", self._key_lines)

    @property
    def services(self) -> Services:
        return cast(Services, self.app)

    # What a screen says about itself

    def plan(self, room: Region) -> Placement:
        """Where the panels go. Those that are left out are hidden."""
        raise NotImplementedError

    @property
    def lab(self) -> Experiment | Race:
        """The experiment that the panels draw and the keys act on."""
        return self.services.session.lab

    def view(self) -> View:
        """The experiment as it is now, seen from the screen's viewpoint."""
        now = self.lab.snapshot
        return View(
            now,
            parameter=min(self.viewpoint.parameter, now.layout.size - 1),
            row=min(self.viewpoint.row, len(now.table) - 1),
            digits=self.viewpoint.digits,
            pinned=self.viewpoint.pinned,
            steps_back=self.viewpoint.steps_back,
            typed=readable(now, self.viewpoint.typed),
            sides=self.lab.snapshots,
            active=self.lab.active,
        )

    def status(self) -> tuple[str, str]:
        """What is set up, and how far it has got."""
        return labels.setup(self.lab.snapshot), f"epoch {self.lab.epoch}"

    def verdicts(self) -> list[VerdictLine]:
        return [VerdictLine.of(self.lab.snapshot)]

    def facts(self) -> dict[str, object]:
        """What a lesson can wait for here, besides the experiment's state."""
        model = self.lab.snapshot.model
        if model.reads_tokens:
            return {"temperature": self.viewpoint.temperature, "typed": len(self.view().typed)}
        return {"time": max(0, model.steps - self.viewpoint.steps_back)} if model.places else {}

    def footer(self) -> dict[Key, str]:
        """The keys to show that apply now, each with its word."""
        keys = [action.key for action in self.actions_in_force()]
        return {key: key.word for key in (*self.FOOTER, Key.UNDO, Key.OPEN, Key.SAVE) if key in keys}

    def choices(self) -> dict[str, str]:
        """The names of the views that apply now, each with what it shows."""
        return {}

    # What keys call

    def changed(self, notice: str | None = None) -> None:
        """Ask for a frame. The panels are laid out at once, so that the next key reaches the right one."""
        if notice is not None:
            self.notice = notice
        self._store_viewpoint()
        if self._can_be_drawn:
            self._place()
        self.services.pacer.request()

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Turn the block's InputError into a notice."""
        try:
            yield
        except InputError as error:
            self.notice = f"Not done: {error.reason}."

    def ask_for_view(self) -> None:
        self.ask_to_pick("Views", self.choices(), self.choose)

    def ask_to_pick(self, heading: str, choices: dict[str, str], pick: Callable[[str], None]) -> None:
        """Open a list of names, each with what it is."""
        rows = [Command(f"{name:14} {about}") for name, about in choices.items()]
        self.app.push_screen(CommandSearch(rows, lambda number: pick(list(choices)[number]), heading))

    def choose(self, name: str) -> None:
        """Show a view. A zoom moves to the panel that comes into sight."""
        before = list(self.panel_area.zoomable)
        self.viewpoint.show = name
        self.changed()
        new = [n for n, panel in enumerate(self.panel_area.zoomable) if panel not in before]
        if new and self.viewpoint.zoom is not None:
            self.viewpoint.zoom = new[0]
            self.changed()

    def work_on(self, steps: Iterator[object], holds_keys: bool = False) -> None:
        """Do a job's steps at once if they are short, and otherwise in slices between frames.

        Space stops it, unless it `holds_keys` until it is done.
        """

        def work(_: float, seconds: float) -> bool:
            deadline = perf_counter() + seconds
            with self.refusing():
                return any(perf_counter() > deadline for _ in steps)
            return False

        self.services.player.pause()
        if work(0, SLICE if holds_keys else 8 * SLICE):
            self.services.player.play(work, flat_out=True, holds_keys=holds_keys)

    # Keys and clicks

    def actions_in_force(self) -> list[Action]:
        return [action for action in self.actions if action.when(self)]

    async def do(self, action: Action) -> None:
        """Do an action, and show what it changed and any notice that it returned."""
        notice = None
        with self.refusing():
            if not action.when(self):
                notice = "That does not apply here."
            elif isinstance(action.does, str):
                await self.app.run_action(action.does)
            else:
                result = action.does(self)
                notice = await result if isawaitable(result) else result
        if self.is_active:  # or else it has opened a dialog or another screen
            self.changed(notice)

    async def action_do(self, name: str) -> None:
        """Do the action with this key or description, if the screen has it. Clicks come here too."""
        for action in self.actions:
            if name == (action.key.name if action.key else action.about):
                await self.do(action)

    def action_onward(self, direction: int) -> None:
        area = self.panel_area
        if self.viewpoint.zoom is not None:
            self.zoom_to((self.viewpoint.zoom + direction) % len(area.zoomable))
        elif panels := [panel for panel in area.placed if panel.focusable]:
            at = panels.index(self.focused) + direction if self.focused in panels else 0
            self.set_focus(panels[at % len(panels)])

    def action_back(self) -> None:
        """Put away what has taken the panels' room: a zoom, or else a proof."""
        if self.viewpoint.zoom is None:
            self.viewpoint.proof = False
        self.zoom_to(None)

    def zoom_to(self, number: int | None) -> None:
        self.viewpoint.zoom = number
        self.changed()

    async def on_select(self, message: Select) -> None:
        if message.parameter is not None:
            self.viewpoint.parameter = message.parameter
        if message.row is not None:
            self.viewpoint.row = message.row
        if message.edit:
            await self.action_do(Key.EDIT.name)
        self.changed()

    # Drawing

    def compose(self) -> ComposeResult:
        yield self.header
        if self.HAS_STATUS_LINE:
            yield Bar("status", self._status_lines)
        yield self.panel_area
        yield Bar("verdict", self._verdict_lines)
        yield self.prompt
        yield self.key_bar

    def _header_lines(self, width: int) -> list[Line]:
        if self.services.tutor.lesson:
            return bars.lesson_lines(self.services.tutor, width)
        numbered = [tab for tab, screen in self.app.MODES.items() if not getattr(screen, "UNDER_TAB", "")]
        return [bars.tab_line(numbered, self.UNDER_TAB or self.TAB, width)]

    def _status_lines(self, width: int) -> list[Line]:
        return [bars.status_line(*self.status(), *self.services.standing[:2], width)]

    def _verdict_lines(self, width: int) -> list[Line]:
        notice = f"{self.notice} {self.services.standing.warning}".strip()
        return bars.verdict_lines(self.verdicts(), notice, self.services.tutor, width)

    def _key_lines(self, width: int) -> list[Line]:
        if self.prompt.question:
            hints = {"enter": "Apply", "esc": "Cancel"}
        elif isinstance(self.focused, Framed) and self.focused.own_keys():
            hints = dict(self.focused.own_keys())
        else:
            first = {key: key.word for key in self.services.standing.keys}
            last = {key: key.word for key in (Key.PALETTE, Key.HELP, Key.QUIT)}
            hints = {key.shown: word for key, word in (first | self.footer() | last).items()}
        return [bars.key_line(hints, self.services.standing.badge, width)]

    def _subject(self) -> object:
        return self.services.session.expression, [(now.model, now.table) for now in self.lab.snapshots]

    async def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self.key_bar.redraw())
        self._store_viewpoint()
        await self._place()

    def on_screen_resume(self) -> None:
        """The whole screen is about to be sent, so it had better be up to date."""
        self.draw()

    def on_resize(self) -> None:
        if self.app.size != self._placed_in:
            self.changed()

    @property
    def _can_be_drawn(self) -> bool:
        """A frame or a resize can fall due before a screen is mounted, or as it is being taken down."""
        return self._placed_in is not None and self.app.is_running and self.panel_area.is_attached

    def draw(self) -> None:
        if not self._can_be_drawn:
            return
        self._store_viewpoint()
        self.services.session.focus = slot_of(self.lab)
        self.services.tutor.observe(self.facts())
        self._store_viewpoint()  # the lesson may have moved it
        self._place()
        for bar in self.query_children(Bar):
            bar.redraw()
        for panel in self.panel_area.placed:
            if self.services.pacer.gives_way():
                break
            panel.redraw()

    def stored_viewpoint(self, tab: str) -> Viewpoint:
        """A screen's viewpoint as the session has it, or the default one if a file's is damaged."""
        try:
            return Viewpoint.read(upgraded(self.services.session.viewpoints.get(tab, {}), tab))
        except InputError:
            return Viewpoint()

    def _store_viewpoint(self) -> None:
        """Keep the session's copy up to date. If a file or a lesson has replaced that, theirs wins."""
        stored = self.services.session.viewpoints
        if stored.get(self.TAB) is not self._stored_viewpoint:
            self.viewpoint = self.stored_viewpoint(self.TAB)
        self._stored_viewpoint = stored[self.TAB] = asdict(self.viewpoint)

    def _place(self) -> AwaitMount:
        """Lay the panels out. If that hides the focus, the panel that takes its place gets it."""
        area = self.panel_area
        before = area.placed
        # The room is worked out, not measured, so that the very first layout is the right one.
        width, height = self._placed_in = self.app.size
        self.header.styles.height = above = len(self._header_lines(width))
        height -= above + self.HAS_STATUS_LINE + bars.VERDICT_HEIGHT + 1
        room = Region(0, 0, max(width, 40), max(height, 10))
        mounting = area.place(self.plan(room), room)
        heirs = [panel for panel in area.placed if panel.allow_focus()]
        if self.focused not in heirs and not self.prompt.question:
            self.set_focus(min(heirs, key=lambda panel: panel in before, default=None))
        return mounting
