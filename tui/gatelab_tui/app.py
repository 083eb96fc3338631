"""The app: its screens, and the few things that they share."""

import asyncio
from collections.abc import Iterable
from functools import partial
from time import monotonic

from textual import events
from textual.app import App, SystemCommand
from textual.binding import ActiveBinding, Binding
from textual.screen import Screen

from gatelab import InputError
from gatelab.course.lessons import Lesson
from gatelab.lab.session import Session
from gatelab_tui.autosave import Autosave
from gatelab_tui.base_screen import HOME_TAB, BaseScreen
from gatelab_tui.dialogs.text_box import TextDialog, key_table
from gatelab_tui.drawing.palette import BASIC, RICH, THEME
from gatelab_tui.screens.compare import CompareScreen
from gatelab_tui.screens.explain import ExplainScreen
from gatelab_tui.screens.lessons import LessonsScreen
from gatelab_tui.screens.rnn import RnnScreen
from gatelab_tui.screens.sweep import SweepScreen
from gatelab_tui.screens.train import TrainScreen
from gatelab_tui.state.player import Player
from gatelab_tui.state.tutor import Tutor
from gatelab_tui.terminal.link import Link
from gatelab_tui.terminal.pacer import Pacer
from gatelab_tui.terminal.shadow import Shadow
from gatelab_tui.terminal.typeahead import Typeahead

SCREEN_ORDER: tuple[type[BaseScreen], ...] = (
    TrainScreen,
    ExplainScreen,
    CompareScreen,
    SweepScreen,
    RnnScreen,
    LessonsScreen,
)


class GatelabApp(App[None]):
    TITLE = "gatelab"
    CSS_PATH = "app.tcss"
    MODES = {screen.TAB: screen for screen in SCREEN_ORDER}
    BINDINGS = [
        *(
            Binding(str(number), f"show({screen.TAB!r})", "Screens", tooltip=f"Show {screen.TAB}")
            for number, screen in enumerate(SCREEN_ORDER, 1)
        ),
        Binding("N", "lesson_step(1)", "Next", tooltip="Go to the lesson's next step"),
        Binding("A", "lesson_step(0)", "Again", tooltip="Set the lesson's step up again"),
        Binding("L", "leave_lesson", "Leave", tooltip="Leave the lesson"),
        Binding("question_mark", "help", "Help", tooltip="List the keys"),
        Binding("ctrl+p", "command_palette", "Palette", priority=True, tooltip="Search the commands"),
        Binding("ctrl+l", "repaint", "Repaint", priority=True, tooltip="Repaint the screen"),
        Binding("q", "quit", "Quit", tooltip="Quit"),
        Binding("ctrl+c,ctrl+q", "quit", "Quit", priority=True),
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
        self._notice = notice
        session.screen = self._tab_or_default(session.screen)
        self.DEFAULT_MODE = session.screen  # type: ignore[misc]
        super().__init__(ansi_color=True)
        self.link, self.shadow, self._warned = link or Link(), Shadow((0, 0)), False
        self.pacer = Pacer(self.link, self._draw, self._ask_again)
        self.player = Player(speed, partial(self.pacer.request, urgent=False))
        self.typeahead = Typeahead(self, self._deliver)
        self.autosave = Autosave(session)
        self.save_name = "experiment.json"
        self.palette = (
            RICH if self.console.color_system in ("256", "truecolor") and not self.no_color else BASIC
        )
        self.animation_level = "none"
        self.register_theme(THEME)
        self.theme = THEME.name

    @property
    def main_screen(self) -> BaseScreen:
        """The numbered screen on show, under any dialog."""
        screen = self.screen_stack[0]
        assert isinstance(screen, BaseScreen)
        return screen

    @property
    def warning(self) -> str:
        """Unlike a notice, it stays for as long as it is true."""
        return self.autosave.problem and f"{self.autosave.problem} S saves elsewhere."

    def _tab_or_default(self, tab: str) -> str:
        return tab if tab in self.MODES else HOME_TAB[self.session.focus]

    def on_load(self) -> None:
        # From Python 3.12 Textual starts tasks eagerly. A mode's text box then mounts before its screen is on
        # the stack, and crashes.
        asyncio.get_running_loop().set_task_factory(None)

    def on_mount(self) -> None:
        for service in (self.pacer, self.player, self.typeahead):
            self.run_worker(service.serve())
        self.run_worker(self.autosave.serve(lambda: self.player.running, self.pacer.request))
        self.main_screen.notice = self._notice

    def send_changes(self) -> None:
        if self.link.swamped:
            self.pacer.request()
        elif self._driver and (changes := self.shadow.changes()):
            self._driver.write(changes + self.link.sent(len(changes.encode(errors="replace"))))

    def _draw(self) -> None:
        self.send_changes()  # any that were held back
        self.main_screen.draw()

    def action_repaint(self, size: tuple[int, int] | None = None) -> None:
        """Forget what the terminal shows: it has been resized, or written on by something else."""
        self.shadow = Shadow(size or self.size)
        self.screen.refresh()

    def _ask_again(self) -> None:
        if self._driver:
            self._driver.write(self.link.sent(0))

    async def action_quit(self) -> None:
        """Replies that are still on their way would land in the shell, so they get a moment to arrive."""
        self.player.pause()
        if self.autosave.flush() and not self._warned:
            self._warned = True
            self.main_screen.changed("Not saved: q again quits.")
            return
        self.link.asking = False
        self.run_worker(self._leave())

    async def _leave(self) -> None:
        deadline = monotonic() + 1.5
        while self.link.expecting and monotonic() < deadline:
            await asyncio.sleep(0.01)
        self.exit()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.typeahead.queue.put_nowait(event)
        elif isinstance(event, events.CursorPosition):
            self.link.answered(event.x)
        else:
            if isinstance(event, events.Resize) and event.size != self.shadow.size and self.screen_stack:
                self.action_repaint(event.size)
            await super().on_event(event)

    async def _deliver(self, event: events.Event) -> None:
        if self.main_screen.notice:
            self.main_screen.changed("")
        await super().on_event(event)

    async def action_show(self, tab: str, notice: str | None = None) -> None:
        tab = self.session.screen = self._tab_or_default(tab)
        if tab != self.current_mode:
            self.player.pause()
            await self.switch_mode(tab)
        self.main_screen.changed(notice)

    async def action_sweep_lengths(self) -> None:
        await self.action_show(SweepScreen.TAB)
        if isinstance(self.main_screen, SweepScreen):
            self.main_screen.action_model(True)

    async def action_lesson_step(self, direction: int) -> None:
        self.player.pause()
        try:
            self.tutor.move(direction)
        except InputError as error:
            self.main_screen.changed(f"Not done: {error}.")
        await self.action_show(self.session.screen)

    def action_leave_lesson(self) -> None:
        self.tutor.leave()
        self.main_screen.changed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return self.tutor.lesson is not None if action in ("lesson_step", "leave_lesson") else True

    def delay_update(self, delay: float = 0.05) -> None:
        """Textual hides a change of screen behind a pause, but these are ready at once."""
        super().delay_update(0.005)

    def get_key_display(self, binding: Binding) -> str:
        return "enter" if binding.key == "enter" else super().get_key_display(binding)

    def _explained(self) -> list[ActiveBinding]:
        """The bindings in force on the screen that have a tooltip, the screen's own first."""
        bindings = [active for active in self.main_screen.active_bindings.values() if active.binding.tooltip]
        return sorted(bindings, key=lambda active: (active.node is self, active.node is not self.main_screen))

    def action_help(self) -> None:
        keys: dict[str, list[str]] = {}
        for active in self._explained():
            keys.setdefault(active.binding.tooltip, []).append(self.get_key_display(active.binding))
        self.push_screen(
            TextDialog("Keys", key_table((" ".join(names), does) for does, names in keys.items()))
        )

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        commands = {active.binding.tooltip: active for active in reversed(self._explained())}
        for does, (node, binding, *_) in commands.items():
            if node in (self, self.main_screen) and binding.action != "command_palette":
                run = partial(self.run_action, binding.action, node)
                yield SystemCommand(does, f"key: {self.get_key_display(binding)}", run)
