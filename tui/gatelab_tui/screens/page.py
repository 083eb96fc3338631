"""What every numbered screen has: tabs above, and a verdict, a prompt and a footer below."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from gatelab import InputError
from gatelab.analysis.verdict import Verdict
from gatelab_tui.player import SLICE, Work
from gatelab_tui.widgets.bars import VerdictBar
from gatelab_tui.widgets.keybar import KeyBar
from gatelab_tui.widgets.lesson import LessonBar
from gatelab_tui.widgets.prompt import Prompt
from gatelab_tui.widgets.tabs import Tabs

if TYPE_CHECKING:
    from gatelab_tui.app import GatelabApp


def key(keys: str, action: str, name: str, tooltip: str = "") -> Binding:
    """A binding with a tooltip appears in the help and in the command palette."""
    return Binding(keys, action, name, tooltip=tooltip)


class Page(Screen[None]):
    TAB: ClassVar[str]
    FOOTER: ClassVar[tuple[str, ...]]  # the keys to show, of the many that are bound
    BINDINGS = [key("tab", "app.focus_next", "Panel", "Move to the next panel")]

    def __init__(self) -> None:
        super().__init__()
        self.notice, self.key_bar = "", KeyBar(self.FOOTER)
        self.verdict_bar, self.prompt, self.lesson_bar = VerdictBar(), Prompt(), LessonBar()

    @property
    def gatelab(self) -> "GatelabApp":
        return cast("GatelabApp", self.app)

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def verdicts(self) -> list[Verdict]:
        raise NotImplementedError

    def facts(self) -> dict[str, object]:
        """What a lesson can wait for here, besides the experiment's state."""
        return {}

    def compose(self) -> ComposeResult:
        yield Tabs(list(self.gatelab.MODES), self.TAB)
        yield self.lesson_bar
        yield from self.body()
        yield self.verdict_bar
        yield self.prompt
        yield self.key_bar

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self.key_bar.redraw())
        self.draw()

    def on_screen_resume(self) -> None:
        """The whole screen is about to be sent, so it had better be up to date."""
        self.draw()

    def on_resize(self) -> None:
        self.changed()

    def work_on(self, job: Work) -> None:
        """Do a job at once if it is short, and otherwise in slices that space can stop."""
        self.gatelab.player.pause()
        if job(0, 8 * SLICE):
            self.gatelab.player.play(job, flat_out=True)
        self.changed()

    def changed(self, notice: str | None = None) -> None:
        """Ask for a frame. A notice stays until the next key."""
        self.notice = self.notice if notice is None else notice
        self.gatelab.pacer.request()

    def draw(self) -> None:
        tutor = self.gatelab.tutor
        tutor.observe(self.facts())
        self.set_class(tutor.lesson is not None, "teaching")
        self.lesson_bar.show(tutor)
        self.key_bar.redraw()
        self.verdict_bar.show(self.verdicts(), self.notice)

    @contextmanager
    def changing(self, urgent: bool = True) -> Iterator[None]:
        """Show what the block changes, or why it was refused."""
        try:
            yield
        except InputError as error:
            self.notice = f"Not done: {error.reason}."
        self.gatelab.pacer.request(urgent)
