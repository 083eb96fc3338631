import math
import re

import pytest
from textual.keys import _character_to_key

from gatelab_tui.app import SCREEN_ORDER
from gatelab_tui.dialogs.lists import Choices
from gatelab_tui.follower import FollowerApp
from gatelab_tui.key_table import Key

ASIDE = {*"1234567", "tab", "shift+tab", "escape", "ctrl+c", "ctrl+q", "ctrl+l", "super+c"}
ASIDE |= {"left", "right", "up", "down", "pageup", "pagedown", "home", "end", "backspace", "delete"}


def test_there_are_few_keys_and_each_is_declared_once():
    names = [name for key in Key.__members__.values() for name in key.names.split(",")]
    assert len(names) == len(set(names))
    only_in_class = [key for key in Key if key.name.startswith("LESSON") or key is Key.REJOIN]
    assert len(Key) - len(only_in_class) <= 34 and len(only_in_class) <= 5
    assert all(_character_to_key(key.shown) in key.names for key in Key if len(key.shown) == 1)


async def test_no_screen_or_panel_binds_a_key_but_for_its_meaning_in_the_table(opened):
    meanings = {name: key.word for key in Key for name in key.names.split(",")}
    of_the_app = {action.key for action in FollowerApp.ACTIONS} - {None} | {Key.PALETTE}
    async with opened() as user:
        assert set(user.app._bindings.key_to_bindings) - ASIDE <= {key.names for key in of_the_app}
        for screen in SCREEN_ORDER:
            await user.app.action_show(screen.TAB)
            assert not of_the_app & {action.key for action in screen.actions}
            for node in [user.app.main_screen, *user.app.main_screen.panel_area.placed]:
                for name, bindings in node._bindings.key_to_bindings.items():
                    assert name in ASIDE or [one.description for one in bindings] == [meanings[name]], node


async def test_the_palette_leads_to_every_screens_commands(opened):
    async with opened(maxit=10) as user:
        await user.command("train for one")
        assert user.now.epoch == 1
        await user.command("zzz")
        assert "Nothing matches" in user.text
        await user.press("escape")
        await user.command("run the sweep")
        await user.until("600 of 600 runs")
        await user.press("ctrl+p", *"share")
        await user.click("Share this screen")
        assert "Share through:" in user.text


async def test_the_palette_finds_a_feature_by_its_usual_name(opened):
    wanted = {
        "watch": "Watch",
        "zoom": "Zoom",
        "predict": "Predict",
        "csv": "Open",
        "pytorch": "Export",
        "adam": "Set up",
        "relu": "Set up",
        "seed": "Set up",
        "moons": "Choose what to learn",
        "noise": "Points",
        "proof": "Prove",
        "what if": "What if",
        "hidden space": "Choose a view",
        "speed": "Run at",
        "precision": "Digits",
        "pin": "Pin",
    }
    async with opened() as user:
        for words, start in wanted.items():
            await user.press("ctrl+p", *words)
            assert user.app.screen.query_one(Choices).rows[0].does.startswith(start), words
            await user.press("escape")


@pytest.mark.parametrize("settings", [{}, *({"dataset": name} for name in ("sine", "blobs", "shapes"))])
async def test_the_help_is_one_page_about_what_is_in_sight(opened, settings):
    async with opened(**settings) as user:
        for number in "1234567":
            await user.press(number, "?")
            assert any(panel.legend() for panel in user.app.main_screen.panel_area.placed)
            assert user.app.screen.query_one("#box").max_scroll_y == 0 and "arrows tab" in user.text
            await user.press("escape")
        await user.press("1", "?")
        assert "histogram" not in user.text
        await user.press("escape", *"vdepth", "enter", "?")
        assert "histogram" in user.text


async def test_the_first_screen_leads_to_a_step_an_edit_and_a_single_layer_failing(opened):
    async with opened(speed=math.inf, lr=0.5, maxit=300) as user:
        assert all(hint in user.lines[-1] for hint in ("n Step", ". Explain", "enter Edit", "c One layer"))
        before = user.now
        await user.press("n")
        moved, gradient = re.search(r"h1.x1 moved by (\S+) = −η × its gradient, (\S+)\.", user.text).groups()
        assert float(moved.replace("−", "-")) == pytest.approx(-0.5 * float(gradient), rel=0.01)
        assert float(gradient) == pytest.approx(before.gradient[0], rel=0.01)
        await user.press("M")
        assert "Slide" in user.lines[-1] and "Step" not in user.lines[-1]
        await user.press("escape", "c", "space")
        await user.until("It has given up")
        await user.press("1", "s", *["up"] * 10, "right", "enter", "n")
        assert user.now.settings.optimizer == "momentum"
        await user.press("n")
        assert "Its gradient was" in user.text and "−η" not in user.text


async def test_g_chooses_gates_and_datasets_and_the_footer_follows(opened):
    async with opened() as user:
        await user.press("g", *"sine", "enter")
        assert user.now.settings.dataset == "sine" and "Gate" not in user.lines[-1]
        await user.press("g", *"xor points", "enter")
        assert user.now.table.is_cloud
        await user.press("g", *"xor", "enter")
        assert len(user.now.table) == 4 and "g Gate" in user.lines[-1]


async def test_explain_compare_and_sweep_follow_the_network_last_shown(opened):
    async with opened() as user:
        await user.press("4", "space")
        await user.until("600 of 600 runs")
        await user.press("5", "4")
        assert "recall" in user.lines[1]
        await user.press("3")
        assert user.app.current_mode == "Compare RNNs"
        await user.press("1", "4")
        assert "600 of 600 runs" in user.text
