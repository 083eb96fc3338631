"""Every shipped lesson is played at 80×24 with the keys in lesson_keys.toml, and must show what it cites."""

import math
import re
from decimal import Decimal
from pathlib import Path

import msgspec
import pytest

from gatelab.course.lessons import Lesson, shipped
from gatelab_tui.screens import sweep

KEYS = msgspec.toml.decode(Path(__file__).with_name("lesson_keys.toml").read_text("utf-8"))
NAMED = re.compile(r"enter|space|tab|escape|up|down|left|right|home|end|pageup|delete|backspace|ctrl\+p")
# A digit inside a name, an index or a shape, as in h1, W[2,1] or 3×2, is not a number.
NUMBER = re.compile(r"\[[\d,]+\]|\d+×\d+|(?<![\w.])(-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)")


def keys_in(line):
    keys = []
    for word in line.split():
        word, times = re.fullmatch(r"(.+?)(?:\*(\d+))?", word).groups()
        keys += ([word] if NAMED.fullmatch(word) else list(word)) * int(times or 1)
    return keys


def numbers(text):
    return {Decimal(found.replace(",", "")) for found in NUMBER.findall(text.replace("−", "-")) if found}


def out_of_sight(text, screen):
    """The numbers in a text that the screen does not show. One of two digits or more may be rounded."""

    def is_shown(cited):
        _, digits, exponent = cited.as_tuple()
        slack = Decimal(10) ** exponent / 2 if len(digits) > 1 else 0
        return any(abs(cited - shown) <= slack for shown in numbers(screen))

    return sorted(str(cited) for cited in numbers(text) - {0, 1} if not is_shown(cited))


def test_a_number_counts_as_shown_only_if_it_is():
    assert out_of_sight("h2 gives -0.43, 3e-20 and 1,024", "−0.433 3.0e−20 1024") == []
    assert out_of_sight("0.43, 0.4, 7 and 98%", "-0.43 0.44 h7 97%") == ["0.4", "0.43", "7", "98"]


async def played(user, lines):
    """For each step: the step, its keys, and the screen before and after them."""
    tutor = user.app.tutor
    for step, line in zip(tutor.lesson.steps, lines, strict=True):
        before = user.lines
        assert step.do in user.prose and tutor.done == (not line)
        await user.press(*keys_in(line))
        await user.until_true(lambda: not user.app.player.running, patience=120)
        await user.until("(?s)N Next(?!.* running )", patience=5)
        await user.settle()
        assert tutor.done and step.then in user.prose, user.text
        yield step, line, before, user.lines
        await user.press("N")


@pytest.mark.parametrize("name", shipped())
async def test_a_lesson_can_be_done_and_shows_each_number_that_it_cites(opened, monkeypatch, name):
    monkeypatch.setitem(sweep._CELLS, "length", "30")  # the benchmarks sweep the cells to 100 steps
    lesson = Lesson(name)
    lesson.try_out()
    async with opened(speed=math.inf, lesson=lesson) as user:
        async for step, line, before, after in played(user, KEYS[name]):
            bar = user.app.main_screen.header.size.height
            assert bar <= 4 and (step.by is not None or not step.waits), step.do
            before, after = "\n".join(before[bar:]), "\n".join(after[bar:])
            # What the student is told to type or to reach is in sight once they have.
            assert out_of_sight(step.do, f"{before} {line} {after}") == [], f"{step.do}\n{before}"
            assert out_of_sight(step.then, after) == [], f"{step.then}\n{after}"
        assert name in user.app.tutor.finished


def test_the_encoder_gives_each_input_its_own_three_bits():
    lesson = Lesson("softmax")
    lab = lesson.steps[-1].start(lesson.path.parent)
    lab.run()
    assert len({tuple(code) for code in lab.snapshot.trace.layers[0].Y.T.round()}) == 8


async def test_the_whole_sweep_of_the_cells_is_in_sight(opened):
    async with opened(lesson=Lesson("past-the-wall")) as user:
        await user.press("N", "N", "4")
        assert "lstm 100" in user.prose
