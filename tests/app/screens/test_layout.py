"""The one rule that lays out Train and Compare, and what their panels do when room is short."""

from itertools import combinations

import pytest
from textual.geometry import Region

from gatelab import Experiment
from gatelab_tui.drawing.canvas import Meter, aligned, span, upright_bars
from gatelab_tui.drawing.palette import PLAIN

ROOMS = [Region(0, 0, *size) for size in [(40, 10), (80, 16), (80, 19), (100, 25), (120, 35), (200, 55)]]
LINES = ["ab", "abba", "b", "baa"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"dataset": "blobs", "size": 30, "nnum": (9, 9)},
        {"dataset": "shapes"},
        {"dataset": "lookup"},
        {"corpus": LINES},
        {"rnn": {"cell": "lstm"}},
    ],
)
async def test_the_panels_fill_the_room_and_the_chosen_view_is_among_them(opened, settings):
    async with opened(**settings) as user:
        for keys in ([], ["c"], ["x"]):
            await user.press(*keys)
            screen = user.app.main_screen
            for name in ["", *screen.offered()]:
                screen.viewpoint.show = name
                for room in ROOMS:
                    plan = screen.plan(room)
                    where = (screen.TAB, name, room)
                    assert sum(region.area for region in plan.values()) == room.area, where
                    assert all(region.area and room.contains_region(region) for region in plan.values()), (
                        where
                    )
                    assert not any(a.overlaps(b) for a, b in combinations(plan.values(), 2)), where
                    if name and room.width >= 80:
                        assert set(screen.panels_of(name)) <= set(plan), where
            screen.viewpoint.show = ""


async def test_keys_wait_their_turn_behind_a_long_epoch(opened, monkeypatch):
    monkeypatch.setattr("gatelab_tui.base_screen.SLICE", 0)
    monkeypatch.setattr("gatelab.experiments.runnable.SLICE", 1e-4)
    lab = Experiment(seed=7, dataset="lookup")
    lab.step(2)
    lab.edit(0, 0.5)
    async with opened(dataset="lookup") as user:
        await user.press("tab", "tab", "n", "n", "n", "p", "enter", *"0.5", "enter", "n")
        assert user.now.params.tobytes() == lab.step().params.tobytes()
        await user.until("epoch 3 +paused")


async def test_a_narrow_list_of_the_network_keeps_its_shapes(opened):
    async with opened(dataset="shapes") as user:
        await user.press("v", *"network", "enter")
        assert "relu(conv(x, 8, 3)) → 6×6×8 80" in user.prose


async def test_a_time_step_is_put_in_words_once(opened):
    async with opened((120, 40), rnn={}) as user:
        assert "Back through time" in user.text and "State of unit 1" in user.text
        assert user.text.count("The error starts here") == 1


def test_columns_are_as_wide_as_their_widest_cell_and_a_meter_takes_the_rest():
    rows = [[span("猫"), Meter(0.5, PLAIN, "·"), span("1")], [span("abc"), Meter(1, PLAIN), span("10")]]
    lines = ["".join(part.text for part in line) for line in aligned(rows, "<*>", 11)]
    assert lines == ["猫  ▄▄··  1", "abc ▄▄▄▄ 10"]


def test_upright_bars_are_measured_in_eighths_of_a_line():
    assert upright_bars([0, 0.25, 0.5, 0.75, 1], 2) == ["   ▄█", " ▄███"]
