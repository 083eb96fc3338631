"""How well the rows are learned: the share that is right or R², the confused classes, and a race's sides."""

import numpy as np
from rich.cells import cell_len

from gatelab import Snapshot
from gatelab.data.sequences import PASS_MARK
from gatelab.experiments.sweeps.pictures import contrast
from gatelab.text.numerals import MINUS
from gatelab.text.wording import percent
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, aligned, left, right, shortened, span
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, GOOD
from gatelab_tui.panels.panel import Panel, ScrollingText


def score_line(now: Snapshot) -> Line:
    """Such as `right  train 97.5%  test 95.0%`, or `R²  train 0.912`."""
    line = [span("right " if now.table.classes else "R² ", BOLD)]
    scores = {"train": (now.accuracy, now.r2)}
    if now.tested:
        scores["test"] = now.tested.accuracy, now.test_r2
    for name, (accuracy, r2) in scores.items():
        text = "none" if r2 is None else labels.r2(r2).replace("-", MINUS)
        text = f"{accuracy:.1%}" if now.table.classes else text
        line += [span(f" {name} ", DIM), span(text + " ", BOLD)]
    return line


class Confusion(ScrollingText):
    """A line for each true class, and a column for each answer. It counts the test rows, if there are any."""

    LEGEND = {"a count": "rows of that line's class, taken for that column's"}

    def content(self, width: int) -> tuple[str, list[Line]]:
        now = self.view.now
        test = now.setup.test
        counts = now.test_confusion if test else now.confusion
        assert counts is not None
        names = now.table.class_names
        digits = len(str(len(test or now.table)))
        label = max(6, min(max(map(cell_len, names)), 12, width - len(names) * (digits + 1)))
        column = max(2, digits, min((width - label) // len(names) - 1, max(5, *map(cell_len, names))))
        rows = [[span("target", DIM), *(span(right(name, column), DIM) for name in shortened(names, column))]]
        for true, name in enumerate(shortened(names, label)):
            rows.append([span(name, BOLD)])
            for answer, count in enumerate(counts[true].tolist()):
                style = DIM if count == 0 else GOOD if answer == true else BAD
                rows[-1].append(span(str(count or "·"), style))
        lines = [score_line(now), *aligned(rows, "<" + ">" * len(names), width)]
        return "Outputs by target" + ", on test rows" * bool(test), lines


class UnseenBars(Panel):
    """A line for each side of a race: how it differs, and how many unseen rows it gets right."""

    LEGEND = {"a bar": "the share right, of rows that were never trained on"}

    def draw(self, width: int, height: int) -> list[Line]:
        sides = self.view.sides
        test = sides[0].setup.test
        noun = "picture" if sides[0].table.image else "token" if sides[0].table.tokens else "sequence"
        has_mark = not sides[0].settings.corpus  # which is never solved
        if test:
            count = np.isfinite(test.targets).sum() if test.tokens else len(test)
            self.entitle(f"Right, of {count:,} unseen {noun}s", f"the mark is at {PASS_MARK:.0%}" * has_mark)
        else:
            self.entitle("Sides", f"no {noun} is unseen")
        names = [contrast(sides[0], sides[1]), contrast(sides[1], sides[0])]
        name_width = min(max(map(len, names)), width - 30) if test else width - 5
        room = width - name_width - 15
        lines = []
        for side, now in enumerate(sides):
            letter = span(f" {'AB'[side]} ", CURSOR if side == self.view.active else BOLD)
            line = [letter, span(f" {left(names[side], name_width)} ")]
            if now.tested and now.tested.accuracy is not None:
                is_passed = bool(now.solved) and now.tested.accuracy >= PASS_MARK
                filled = round(room * now.tested.accuracy)
                track = ("·" * round(room * PASS_MARK - 1) + "│" * has_mark).ljust(room, "·")
                line += [span("█" * filled, self.palette.side(side == 1)), span(track[filled:], DIM)]
                line += [span(f" {percent(now.tested.accuracy):>6}", BOLD), span(" ✓" * is_passed, GOOD)]
            lines.append(line)
        return lines
