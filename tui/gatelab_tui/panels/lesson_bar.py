"""The lesson's present step, in place of the tabs."""

from textual import events

from gatelab_tui.drawing.canvas import Canvas, Line, clipped, span
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, GOOD, PLAIN
from gatelab_tui.panels.status_bars import wrapped
from gatelab_tui.state.tutor import Tutor

_KEYS = "A Again  L Leave  "


class LessonBar(Canvas):
    _tutor: Tutor | None = None
    rows = 1  # that it, or else the tabs, take

    def show(self, tutor: Tutor) -> None:
        self._tutor, self.rows = tutor, 1
        if tutor.lesson:
            # As high as the step's longer text, so that finishing it moves nothing.
            width = max(10, self.app.size.width - 2)
            needed = max(
                len(wrapped(self.app.console, text, width, 6)) for text in (tutor.step.do, tutor.step.then)
            )
            self.styles.height = self.rows = 1 + max(2, needed)
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        if not (self._tutor and (lesson := self._tutor.lesson)):
            return []
        step, done = self._tutor.step, self._tutor.done
        progress = f" {self._tutor.number + 1}/{len(lesson.steps)} {'✓ done' if done and step.until else ''}"
        title = f" {clipped(lesson.title, max(1, width - 42))} "
        onward = " N Next " if done else " N Skip "
        keys = _KEYS.rjust(width - len(title + progress + onward))
        head = [
            span(title, CURSOR),
            span(progress, GOOD if done else BOLD),
            span(keys, DIM),
            span(onward, CURSOR if done else DIM),
        ]
        text = step.then if done and step.then else step.do
        return [head, *([span(line, PLAIN)] for line in wrapped(self.app.console, text, width, height - 1))]

    async def on_click(self, event: events.Click) -> None:
        from_right = self.size.width - event.x
        if event.y == 0 and from_right < 26:
            await self.app.run_action(
                "lesson_step(1)"
                if from_right < 8
                else "leave_lesson"
                if from_right < 17
                else "lesson_step(0)"
            )
