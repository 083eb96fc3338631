"""Breakpoints, watches, marks and what-if, with real keys."""

import math
import random
import re

import numpy as np
import pytest

from driving import command
from gatelab import RECURRENT, Experiment
from gatelab.experiments.session import Session
from gatelab.files.session_reader import load_session
from gatelab.files.session_writer import save
from gatelab.lab.timeline.loss_curve import Curve
from gatelab.text.numerals import numeral
from gatelab_tui.drawing.chart import Pen, Scale, bars, chart
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import PLAIN
from gatelab_tui.panels.results.loss_curve import LossCurve
from gatelab_tui.state.tracks import Gatherer

ROOMY = (120, 40)


def first_epoch(look, lab=None):
    lab = lab or Experiment(seed=7)
    while not look(lab.snapshot):
        lab.step()
    return lab.epoch


def panel_text(user):
    panel = user.app.main_screen.query_one(LossCurve)
    return ["".join(part.text for part in line) for line in panel.lines]


async def go(user, epoch):
    await user.press("e", *str(epoch), "enter")
    await user.until(f"epoch {epoch}  paused")


@pytest.mark.parametrize(("speed", "tab"), [(1000, "1"), (math.inf, "1"), (math.inf, "2"), (math.inf, "3")])
async def test_the_run_pauses_at_the_first_epoch_and_runs_back_to_it(opened, speed, tab):
    expected = first_epoch(lambda now: now.loss < 0.6)
    async with opened(speed=speed) as user:
        await user.press(tab)
        await user.press("b", *"B " * (tab == "3"), *"loss < 0.6", "enter", "space")
        await user.until("Breakpoint: .*loss < 0.6")
        assert user.now.epoch == expected
        await go(user, 900)
        await user.command("backwards")
        await user.until("Back at the breakpoint")
        assert user.now.epoch == expected
        await user.command("backwards")
        await user.until("No breakpoint holds before here")
        await user.press("b", *"epoch = 950", "enter", "space")
        await user.until("epoch 950  paused")


async def test_an_edit_during_the_run_can_trip_a_breakpoint(opened):
    async with opened(speed=30) as user:
        await user.press("b", *"h1.x1 > 20", "enter", "space")
        await user.until(r"epoch [1-9]\d* +running")
        await user.press("enter", *"21", "enter")
        await user.until("Breakpoint: h1.x1 > 20")
        assert user.now["h1.x1"] == 21


async def test_on_the_rnn_screen(opened):
    settings = {"length": 3, "nnum": 3, "sequences": 8}
    expected = first_epoch(lambda now: now.solved, Experiment(RECURRENT, seed=7, **settings))
    async with opened(ROOMY, speed=math.inf, rnn=settings) as user:
        await user.press("b", *"solved", "enter", "w", *"test_accuracy", "enter", "space")
        await user.until("Breakpoint: solved")
        assert user.now.epoch == expected
        assert "test_accuracy" in user.text
        await user.press("+", *command("what if"))
        await user.until("A is the run without")
        assert user.app.main_screen.TAB == "Compare RNNs"
        assert user.app.main_screen.lab.epoch == expected


async def test_the_prompt_completes_refuses_and_removes(opened):
    async with opened() as user:
        await user.press("b", *"h9.x1 > 2", "enter")
        assert "there is no unit 'h9'" in user.text
        await user.press("escape", "b", *"h2.")
        assert "h2.x1  h2.x2  h2.bias" in user.text
        await user.press("tab", "tab", *" > 5", "enter", "b", *"loss < 9", "enter")
        assert "holds already" in user.text
        assert user.app.session.breakpoints == ["h2.x2 > 5", "loss < 9"]
        await user.press("b", *"h2.x2>5", "enter")
        assert user.app.session.breakpoints == ["loss < 9"]
        await user.press("b", *"none", "enter", "w", *"stop", "enter")
        assert user.app.session.breakpoints == []
        assert "not a number" in user.text


@pytest.mark.parametrize("terminal", [(80, 24), ROOMY])
async def test_a_watch_pinned_afterwards_and_the_selected_weight_show(opened, terminal):
    async with opened(terminal) as user:
        await go(user, 700)
        await user.press("right")
        assert (f"h1.x2 {numeral(user.now['h1.x2'])}" in user.text) == (terminal == ROOMY)
        await user.press("w", *"Y[11]", "enter")
        assert f"Y[11] {numeral(user.now.outputs[3, 0])}" in user.text
        assert (f"h1.x2 {numeral(user.now['h1.x2'])}" in user.text) == (terminal == ROOMY)


async def test_a_watch_says_so_once_it_passes_over_epochs(opened):
    async with opened() as user:
        await user.press("w", *"grad", "enter")
        await go(user, 100)
        await user.until_true(lambda: "some epochs" not in user.text)
        await go(user, 900)
        assert "some epochs" in user.text


@pytest.mark.parametrize("nnum", [0, 2])
async def test_a_strip_starts_and_ends_where_the_loss_above_it_does(opened, nnum):
    async with opened(nnum=nnum, gate="AND") as user:
        await go(user, 300)
        *_, above, strip = [line.rstrip() for line in panel_text(user) if line.strip()]
        spans = [re.search("[▁-█─✓][▁-█─✓0-9]*$|(?<=╰).*", line).span() for line in (above, strip)]
        assert spans[0] == spans[1]


async def test_in_a_race_only_the_side_that_solved_it_gets_the_mark(opened):
    async with opened((80, 20)) as user:
        await user.press("3")
        await go(user, 600)
        await user.until("✓ B solved")
        a, b = filter(str.strip, panel_text(user))
        assert "✓" not in a and "✓" in b


async def test_a_mark_is_not_drawn_until_its_place_is_known(opened):
    async with opened() as user:
        user.app.session.lab.step(900)
        panel = user.app.main_screen.query_one(LossCurve)
        assert panel._gathered(0).marks == []
        (mark,) = panel._gathered(math.inf).marks
        assert mark.earliest <= first_epoch(lambda now: now.solved) <= mark.epoch


@pytest.mark.parametrize("terminal", [(80, 24), ROOMY])
async def test_keys_and_clicks_go_to_marks(opened, terminal):
    solved = first_epoch(lambda now: now.solved)
    async with opened(terminal) as user:
        await go(user, 1500)
        await user.press("+")
        await go(user, 2000)
        visited = []
        for way in ["before"] * 3 + ["after"] * 3:
            await user.command(f"mark {way}")
            await user.until("paused")
            visited.append(user.now.epoch)
        assert visited == [1500, solved, 0, solved, 1500, 2000]
        panel = user.app.main_screen.query_one(LossCurve)
        for glyph, epoch in (("✓", solved), ("◆", 1500)):
            y, line = next((y, line) for y, line in enumerate(panel_text(user)) if glyph in line)
            await user.click_at(panel.content_region.x + line.index(glyph), panel.content_region.y + y)
            await user.until(f"epoch {epoch}  paused")


@pytest.mark.parametrize("terminal", [(80, 24), ROOMY])
async def test_the_ghost_and_its_race(opened, terminal):
    untouched = Experiment(seed=7).seek(3000).loss
    async with opened(terminal) as user:
        await go(user, 300)
        await user.press(*command("what if"))
        assert "there is no edit" in user.prose
        await user.press("enter", *"-9", "enter")
        await go(user, 3000)
        edited = user.now.loss
        await user.until(f"unedited {numeral(untouched)}")
        await user.press(*command("what if"))
        await user.until("(?s)epoch 300  paused.*A is the run without")
        await go(user, 3000)
        assert [now.loss for now in user.app.main_screen.lab.snapshots] == [untouched, edited]


async def test_they_are_saved_and_nonsense_from_a_file_is_harmless(opened, tmp_path):
    async with opened() as user:
        await user.press("b", *"solved", "enter", "w", *"grad", "enter")
        session = user.app.session
        save(session, tmp_path / "work.json")
        reopened = load_session(tmp_path / "work.json")
        assert (reopened.breakpoints, reopened.watches) == (["solved"], ["grad"])
        session.breakpoints += ["\x1b[2J", "A solved", "phase = loss", "x" * 9999]
        session.watches += ["[red]", "h9.x1"]
        await user.press("b")
        assert "\x1b" not in user.text
        await user.press("escape", "]", "]", "]", "space")
        await user.until("Breakpoint: solved")


@pytest.mark.parametrize("settings", [{"lr": 1e6, "activation": "linear"}, {"dataset": "moons", "size": 30}])
async def test_the_panel_draws_at_any_size(opened, settings):
    async with opened(**settings) as user:
        for name in ("grad", "Z(h1)[2]", "epoch", "solved"):
            await user.press("w", *name, "enter")
        await user.press(*"nnn+nnnnnp")
        panel = user.app.main_screen.query_one(LossCurve)
        for width in (1, 8, 19, 41, 150):
            for height in (1, 2, 3, 4, 6, 9, 25, 60):
                lines = panel.draw(width, height)
                assert 0 < len(lines) <= height
                assert not re.search(
                    r"\bnan\b|\binf\b", "".join(part.text for line in lines for part in line)
                )


def test_any_values_can_be_drawn_and_lie_within_their_scale():
    chance = random.Random(1)
    extremes = [0, 1, -1, 1e-320, 1e308, -1e308, 5, 5 + 1e-15, math.nan, math.inf]
    for _ in range(300):
        values = np.array(chance.choices(extremes, k=chance.randint(1, 4)), float)
        curve = Curve(np.arange(len(values)), values, values)
        for is_log in (True, False):
            scale = Scale.of([curve], 4, is_log)
            chart([scale.series(curve, 10, 20, Pen(PLAIN))], 10, scale.ticks, Page(30, 6))
        ticks = Scale.of([curve], 4, False).ticks
        slack = (ticks[-1][0] - ticks[0][0]) * 1e-9
        assert all(
            ticks[0][0] - slack <= value <= ticks[-1][0] + slack for value in values[np.abs(values) < 1e300]
        )
        assert len(bars(curve, len(values) - 1, len(values))) == len(values)


@pytest.mark.parametrize("terminal", [(80, 24), ROOMY])
async def test_explain_shows_a_watch(opened, terminal):
    async with opened(terminal) as user:
        await user.press("2", "n", "w", *"h2.x1", "enter", ".")
        assert f"h2.x1 {numeral(user.now.params[3])}" in user.text


async def test_a_weight_that_has_shrunk_to_nothing_reads_the_same_beside_the_loss(opened):
    async with opened((120, 50)) as user:
        await user.press("3", "e", *"600", "enter")
        await user.until("A Y.x1 ≈0")


def test_after_many_edits_the_loss_on_show_is_still_the_whole_runs():
    lab = Experiment(seed=1)
    gatherer = Gatherer()
    losses = []
    for edit in range(200):
        lab.edit(0, edit / 200)
        losses.append(lab.snapshot.loss)
        lab.step()
    losses.append(lab.snapshot.loss)
    for epoch in (200, 199, 57, 0):
        lab.seek(epoch)
        tracks = gatherer.tracks(Session(lab), lab, 0, 4, math.inf)
        assert tracks.loss[0].curve.high == pytest.approx(losses)
        weight = tracks.others[0][0].curve
        assert weight.high[:-1] == pytest.approx(weight.epochs[:-1] / 200)


def test_a_watch_that_rose_early_is_not_drawn_flat_at_the_bottom():
    accuracy = np.array([0.5, *[1.0] * 99])
    assert bars(Curve(np.arange(100), accuracy, accuracy), 99, 4) == "████"


async def test_one_watch_leaves_the_truth_table_whole(opened):
    async with opened() as user:
        await user.press("w", *"grad", "enter", "n")
        assert re.search(r"│ +1 +1 +0 +0\.\d+", user.text) and re.search(r"grad 0\.\d+", user.text)
