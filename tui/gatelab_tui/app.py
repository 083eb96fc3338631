"""The app: its screens, the few things that they share, the help and the palette."""

import asyncio
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding

from gatelab import InputError
from gatelab.course.lessons import Lesson
from gatelab.experiments.session import Session
from gatelab.files.disk import same_file
from gatelab.lab.settings.about import Rows
from gatelab_tui.autosave import Autosave
from gatelab_tui.base_screen import HOME_TAB, BaseScreen, Standing
from gatelab_tui.dialogs.dialog import TextDialog, help_table
from gatelab_tui.dialogs.lists import Command, CommandSearch
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.drawing.palette import BASIC, RICH, THEME
from gatelab_tui.figures import Figures
from gatelab_tui.key_table import Action, Key, binding
from gatelab_tui.keys.files import ask_to_open
from gatelab_tui.keys.looking import ask_for_answer
from gatelab_tui.lecturer import SLOT_SHOWN, Lecturer
from gatelab_tui.panels.bars import MAIN_KEYS
from gatelab_tui.screens.explain import ExplainScreen, RnnExplainScreen
from gatelab_tui.screens.graph import GraphScreen
from gatelab_tui.screens.lessons import LessonsScreen
from gatelab_tui.screens.sweep import SweepScreen
from gatelab_tui.screens.train import CompareScreen, RnnCompareScreen, RnnScreen, TrainScreen
from gatelab_tui.state.player import Runner
from gatelab_tui.state.tutor import Tutor
from gatelab_tui.terminal.link import Link
from gatelab_tui.terminal.paced_app import PacedApp

# In the order of their number keys. Those without a number come last.
SCREEN_ORDER: tuple[type[BaseScreen], ...] = (
    TrainScreen,
    ExplainScreen,
    CompareScreen,
    SweepScreen,
    RnnScreen,
    LessonsScreen,
    GraphScreen,
    RnnCompareScreen,
    RnnExplainScreen,
)


class GatelabApp(PacedApp):
    TITLE = "gatelab"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False  # ours searches every screen, and takes keys that were typed ahead
    MODES = {screen.TAB: screen for screen in SCREEN_ORDER}
    ACTIONS: ClassVar[Sequence[Action]] = (
        Action(Key.LESSON_NEXT, "Go to the lesson's next step", "lesson_step(1)"),
        Action(Key.LESSON_AGAIN, "Set the lesson's step up again", "lesson_step(0)"),
        Action(Key.LESSON_ANSWER, "Give your answer to the lesson's question", "lesson_answer"),
        Action(Key.LESSON_LEAVE, "Leave the lesson", "leave_lesson"),
        Action(None, "Share this screen for a class to follow, or stop sharing", "share"),
        Action(Key.HELP, "Help: how to read this screen", "help"),
        Action(Key.QUIT, "Quit", "quit"),
    )
    BINDINGS = [
        *(
            Binding(str(number), f"turn_to({screen.TAB!r})")
            for number, screen in enumerate(SCREEN_ORDER, 1)
            if not screen.UNDER_TAB
        ),
        *(binding(action.key, str(action.does)) for action in ACTIONS if action.key),
        binding(Key.PALETTE, "search", priority=True),
        Binding("ctrl+l", "repaint", priority=True),
        Binding("ctrl+c,ctrl+q", "quit", priority=True),
    ]

    def __init__(
        self,
        session: Session,
        speed: float | None = None,
        lesson: Lesson | None = None,
        link: Link | None = None,
        notice: str = "",
    ) -> None:
        self.session = session
        self.tutor = Tutor(session)
        if lesson:
            self.tutor.begin(lesson)
        self.first_notice = f"{notice} {self.tutor.resume()}".strip()
        session.screen = self.tab_or_default(session.screen)
        self.DEFAULT_MODE = session.screen  # type: ignore[misc]
        super().__init__(link)
        self.player = Runner(speed, self.pacer.request)
        self.autosave = Autosave(session)
        self.lecturer = Lecturer(session, self.player)
        self.figures = Figures(self._announce)
        self._is_leaving = False
        self._shows_old_notice = False
        self.followed: Path | None = None
        self.warned_of_loss = False
        self.previews_table = False  # at the start, so that a guessed target is seen before it is trained on
        self.save_name = "experiment.json"
        self._share_name = ""
        self._rows: Rows = "table"  # of the network that was last on show
        has_colours = self.console.color_system in ("256", "truecolor") and not self.no_color
        self.palette = RICH if has_colours else BASIC
        self.register_theme(THEME)
        self.theme = THEME.name

    def on_mount(self) -> None:
        self.run_worker(self.player.serve())
        self.run_worker(self.autosave.serve(lambda: self.player.running, self.pacer.request))
        self.run_worker(self.lecturer.serve(self.pacer.request))
        self.main_screen.changed(self.first_notice)
        if self.previews_table:
            ask_to_open(self.main_screen)

    def draw(self) -> None:
        self._shows_old_notice = False
        self.main_screen.draw()
        self.lecturer.screen_drawn()

    async def deliver(self, event: events.Event) -> None:
        """A key clears the notice, so it needs a frame even if it does nothing else."""
        self._shows_old_notice |= bool(self.main_screen.notice)
        self.main_screen.notice = ""
        self.player.give_way()
        await super().deliver(event)
        if self._shows_old_notice:
            self.pacer.request()
        if await self.player.until_free() and self.is_running:
            self.main_screen.changed()  # so that the next key finds the panels of the new state

    def _announce(self, notice: str) -> None:
        if self.is_running and self.screen_stack:
            self.main_screen.changed(notice)

    # What the screens ask of the app

    @property
    def main_screen(self) -> BaseScreen:
        """The numbered screen on show, under any dialog."""
        screen = self.screen_stack[0]
        assert isinstance(screen, BaseScreen)
        return screen

    @property
    def standing(self) -> Standing:
        warning = (
            f"{self.autosave.problem} S saves elsewhere." if self.autosave.problem else self.lecturer.problem
        )
        return Standing(
            self.player.running, self.player.label, warning, "sharing" if self.lecturer.path else ""
        )

    def check_target(self, path: Path) -> None:
        """Refuse to write over a file that a class is following."""
        if any(shared and same_file(shared, path) for shared in (self.lecturer.path, self.followed)):
            raise InputError("that is the shared file; choose another name")

    # Screens and lessons

    def tab_or_default(self, tab: str) -> str:
        return tab if tab in self.MODES else HOME_TAB[self.session.focus]

    async def action_show(self, tab: str, notice: str | None = None) -> None:
        if not self.is_running:  # the key was still on its way when the app began to close
            return
        tab = self.tab_or_default(tab)
        self.session.screen = tab
        is_elsewhere = tab != self.current_mode
        if is_elsewhere:
            self.player.pause()
            await self.switch_mode(tab)  # which draws it
            self.lecturer.screen_drawn()
        if notice or self.main_screen.notice or not is_elsewhere:
            self.main_screen.changed(notice)

    async def action_turn_to(self, tab: str) -> None:
        """Show a numbered screen. Explain, Compare and Sweep are about the network that was last on show."""
        if self.current_mode in SLOT_SHOWN:
            self._rows = self.main_screen.ROWS
        twins = [
            screen.TAB for screen in SCREEN_ORDER if (tab, self._rows) == (screen.UNDER_TAB, screen.ROWS)
        ]
        is_new = tab != self.current_mode
        await self.action_show(twins[0] if twins else tab)
        if self.is_running and is_new and isinstance(self.main_screen, SweepScreen):
            self.main_screen.turn_to(self._rows)

    async def action_lesson_step(self, direction: int) -> None:
        self.player.pause()
        self.tutor.observe(self.main_screen.facts())  # keys can come faster than frames
        try:
            notice = self.tutor.move(direction)
        except InputError as error:
            notice = f"Not done: {error}."
        await self.action_show(self.session.screen, notice)

    def action_lesson_answer(self) -> None:
        ask_for_answer(self.main_screen)

    def action_leave_lesson(self) -> None:
        self.tutor.leave()
        self.main_screen.changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "lesson_answer":
            return bool(self.tutor.waiting_for)
        if action in ("lesson_step", "leave_lesson"):
            return self.tutor.lesson is not None
        return action != "share" or not self.followed

    # Sharing and leaving

    def action_share(self) -> None:
        def start(name: str) -> str:
            return self.lecturer.start(Path(name.strip()))

        if self.lecturer.path:
            self._share_name = str(self.lecturer.path)
            self.lecturer.stop()
            self.main_screen.changed("No longer sharing. The file keeps the last state.")
            return
        name = self._share_name or str(Path(tempfile.gettempdir(), f"gatelab-{os.urandom(2).hex()}"))
        hint = "enter lets every user of this machine see this screen"
        self.main_screen.prompt.ask(Question("Share through:", name, hint, start, always=True))

    def wind_up(self) -> str:
        """Save, and tell any followers. Returns what went wrong, if the work could not be saved."""
        problem = self.autosave.flush()
        self.lecturer.stop()
        return problem

    async def action_quit(self) -> None:
        self.player.pause()
        if self.autosave.flush() and not self.warned_of_loss:
            self.warned_of_loss = True
            self.main_screen.changed("Not saved: q again quits.")
        elif self.figures.unfinished and not self._is_leaving:
            self._is_leaving = True
            self.main_screen.changed("Leaving once the figure is drawn. q again gives it up.")
            self.run_worker(self._leave_after_figures())
        else:
            self.leave()

    async def _leave_after_figures(self) -> None:
        await asyncio.gather(*self.figures.unfinished)
        await self.action_quit()

    # Finding a key

    def action_help(self) -> None:
        page = help_table(help_page(self.main_screen))
        self.push_screen(TextDialog("How to read this screen · ctrl+p finds every other command", page))

    def action_search(self) -> None:
        if self.screen is not self.main_screen or self.main_screen.prompt.question:
            return
        offers = every_command(self.main_screen, SCREEN_ORDER)
        for action in self.ACTIONS:
            if self.check_action(str(action.does).partition("(")[0], ()):
                offers.append(Offer(action, ""))
        rows = [Command(offer.action.about, offer.keys, offer.action.also) for offer in offers]
        self.push_screen(CommandSearch(rows, lambda number: self.call_later(self._do, offers[number])))

    async def _do(self, offer: "Offer") -> None:
        if offer.tab:
            await self.action_show(offer.tab)
        await self.main_screen.do(offer.action)


Entry = tuple[str, str, str]  # a heading, a mark or a key, and what it means


def help_page(screen: BaseScreen) -> list[Entry]:
    """The marks of the panels in sight, each explained once, and then the screen's main keys."""
    marks: dict[str, Entry] = {}
    if screen.HAS_STATUS_LINE:
        is_stack = screen.lab.snapshot.model.is_stack
        sizes = ("2-4-1 η", "the units in each layer; the learning rate")
        marks["status"] = ("Top", *(sizes if is_stack else ("η", "the learning rate")))
    for panel in screen.panel_area.placed:
        for mark, meaning in panel.legend().items():
            marks.setdefault(meaning, (panel.name_in_help, mark, meaning))
    actions = {action.key: action for action in screen.actions_in_force()}
    main = [key for key in screen.footer() if key in actions][:MAIN_KEYS]
    keys = [("Keys", key.shown, actions[key].about) for key in main]
    return [*marks.values(), *keys, ("Keys", "arrows tab", "Select within a panel; go to the next panel")]


class Offer(NamedTuple):
    action: Action
    tab: str  # the screen that has it, or nothing for the one on show

    @property
    def keys(self) -> str:
        return " ".join(filter(None, [self.tab, self.action.key and self.action.key.shown]))


def every_command(here: BaseScreen, screens: Iterable[type[BaseScreen]]) -> list[Offer]:
    """The commands that apply on this screen, and then those that only other screens have."""
    offers = [Offer(action, "") for action in here.actions_in_force()]
    seen = {action.about for action in here.actions}
    for screen in screens:
        offers += [Offer(action, screen.TAB) for action in screen.actions if action.about not in seen]
        seen |= {action.about for action in screen.actions}
    return offers
