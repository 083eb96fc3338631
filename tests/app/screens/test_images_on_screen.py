"""Pictures, filters and maps in the app, against convolutions worked out here with loops."""

import re

import numpy as np
import pytest
from textual import events

from driving import using
from gatelab import Experiment, Race, findings, save, why
from gatelab.analysis.pictures import images
from gatelab.analysis.pictures.images import Box, Drawing
from gatelab.files.session_reader import load_session
from gatelab.graph.arithmetic import evaluate
from gatelab_tui.app import GatelabApp
from gatelab_tui.drawing.image import fitting_side, image_lines
from gatelab_tui.drawing.palette import BASIC, RICH
from gatelab_tui.panels.images import phase


def photos(tmp_path, image, rows=12):
    random = np.random.default_rng(0)
    pixels = np.prod([int(size) for size in image.split("x")])
    np.savez(tmp_path / "photos.npz", X=random.random((rows, pixels)), y=np.arange(rows) % 3)
    return {"data": tmp_path / "photos.npz", "image": image}


def shown_sum(user):
    """The place, what a calculator makes of the numbers, and the result on the screen."""
    down, across, numbers, result = re.search(r"Z\[(\d+),(\d+)\] = (.*?)= (\S+)", user.prose).groups()
    plain = str.maketrans("−×", "-*")
    return int(down) - 1, int(across) - 1, eval(numbers.translate(plain)), float(result.translate(plain))


def test_pixels_are_square_and_a_lone_one_survives_shrinking():
    assert ["".join(part.text for part in line) for line in image_lines(np.eye(2), 2, BASIC)] == [
        "██· ",
        "· ██",
    ]
    assert [line[0].text for line in image_lines(np.array([[-1.0], [1.0]]), 2, BASIC, True)] == ["≡", "█"]
    for spot in np.ndindex(9, 9):
        lone = np.zeros((9, 9))
        lone[spot] = 1
        lines = image_lines(lone, fitting_side(9, 9, 4, 2), BASIC)
        assert len(lines) == 2 and sum(part.text in "▀▄" for line in lines for part in line) == 1
    red = image_lines(np.array([1.0, 0, 0]).reshape(3, 1, 1), 2, RICH)[0][0]
    assert red.style.bgcolor.get_truecolor() == (255, 0, 0)


@pytest.mark.parametrize("stride, pad", [(1, 0), (2, 1), (3, 2)])
def test_the_window_and_its_sum_follow_stride_and_padding(tmp_path, stride, pad):
    now = Experiment(**photos(tmp_path, "2x7x6"), network=f"conv(x, 2, 3, {stride}, {pad})", seed=1).step(1)
    trace = Drawing().trace(now)
    padded = np.pad(now.table.inputs[0].reshape(2, 7, 6), ((0, 0), (pad, pad), (pad, pad)))
    W, b = (np.array(now.layers[0][key]) for key in "Wb")
    for u, v in np.ndindex(trace.layers[0].Z.shape[:2]):
        top, left = u * stride, v * stride
        wanted = (W[1] * padded[:, top : top + 3, left : left + 3]).sum() + b[1]
        assert evaluate(images.window_sum(trace, 0, (u, v, 1, 0), 6).expression) == pytest.approx(wanted)
        box = Box(max(top - pad, 0), max(left - pad, 0), min(top - pad + 2, 6), min(left - pad + 2, 5))
        assert images.window_at(trace, 0, (u, v), 1)[1] == box


async def test_the_sum_follows_the_window_and_works_out(opened):
    async with opened(dataset="shapes") as user:
        assert "Picture: plus" in user.text
        await user.press("n", "pagedown", *["up", "left"] * 6, "down", "down")
        W, b = (np.array(user.now.layers[0][key])[1] for key in "Wb")
        picture = user.now.table.inputs[0].reshape(8, 8)
        for step in range(1, 4):
            await user.press("right")
            u, v, calculated, result = shown_sum(user)
            assert (u, v) == (2, step)
            assert result == pytest.approx((W * picture[u : u + 3, v : v + 3]).sum() + b, rel=1e-3)
            assert calculated == pytest.approx(result, rel=1e-3)


async def test_drawing_changes_the_answer_and_never_the_run(opened):
    async with opened(dataset="shapes") as user:
        await user.press("e", *"200", "enter")
        await user.until("epoch 200 +paused")
        before = user.now
        await user.press("v", *"draw", "enter", "backspace", "enter")
        for key in ("right", "right", "down", "down", "left", "left", "up", "up"):
            await user.press(key, "enter")
        assert "Your drawing" in user.text and "Output: ring" in user.text
        await user.press("escape", *["left"] * 12, *["right"] * 6)
        assert "Output: ring" in user.text
        await user.press("backspace", "backspace")
        assert "Output: plus ✓" in user.text
        assert user.now is before and not before.table.inputs[0].reshape(8, 8)[5:].any()


async def test_the_mouse_draws_and_drags(opened):
    async with opened(dataset="shapes", nnum=4) as user:
        await user.click_at(2, 4)
        for kind, x in ((events.MouseDown, 4), (events.MouseMove, 8), (events.MouseUp, 8)):
            await user.app.on_event(kind(None, x, 6, 0, 0, 3, False, False, False, x, 6))
        await user.settle()
        wanted = np.roll(user.now.table.inputs[0].reshape(8, 8), 2, axis=1)
        wanted[0, 2] = 1
        assert (user.app.main_screen.viewpoint.drawing.pixels(user.now)[0] == wanted).all()


async def test_the_way_back_is_drawn_from_the_true_gradients(opened):
    async with opened(dataset="shapes", noise=0.1) as user:  # so that no two entries tie in the pool
        await user.press("2", *".....")
        _, (_, values, _, routed) = phase._of_pool(user.app.main_screen.view())
        assert np.flatnonzero(routed.shares).tolist() == [values.shares.argmax()]
        await user.press(".")
        now = user.now
        nudges = 1e-6 * np.random.default_rng(0).normal(size=(2, 64))
        targets = now.table.targets[[0, 0]]
        changes = np.subtract(
            *(now.trace_of(now.table.inputs[0] + s * nudges, targets).losses for s in (1, -1))
        )
        assert "∂C/∂pixel" in user.text
        along = nudges @ phase._at_each_pixel(user.app.main_screen.view()).shares.ravel()
        assert changes[0] / changes[1] == pytest.approx(along[0] / along[1], rel=1e-4)


@pytest.mark.parametrize(
    "image, network, terminal",
    [
        ("3x32x32", None, (80, 24)),
        ("2x9x7", "avgpool(conv(maxpool(batchnorm(relu(conv(x, 3, 2, pad=2))), 2), 2, 1))", (120, 40)),
        ("5x5", "dropout(relu(dense(maxpool(x, 2), 3)), 0.5)", (60, 18)),
        ("1x6", "x", (80, 24)),
    ],
)
async def test_every_view_and_phase_is_drawn(opened, tmp_path, image, network, terminal):
    settings = photos(tmp_path, image) | ({"network": network} if network else {})
    async with opened(terminal, **settings, split=0.75) as user:
        for tab in "13":
            await user.press(tab)
            screen = user.app.main_screen
            for view in [view for view in screen.offered().values() if view.area == "image"]:
                screen.choose(view.name)
                await user.press("right", "pagedown", "down", ">")
                assert any(screen.focused.lines), view.name
        await user.press("2")
        for _ in user.app.main_screen.worked.phases:
            await user.press("down", "pagedown")
            assert any(user.app.main_screen.images.lines)
            await user.press(".")


def test_the_dense_network_is_told_why_it_fails():
    race = Race.against(Experiment(dataset="shapes", seed=3))
    race.run()
    dense, convolution = race.snapshots
    assert (dense.model.parameters, convolution.model.parameters) == (1091, 107)
    assert dense.settings.lr == convolution.settings.lr
    assert findings(dense)[0].code == "tied-to-place" and not findings(convolution)
    assert images.mistakes(dense)[0].size == 54 - np.trace(dense.test_confusion)
    assert "conv" in why(race.sides[0]).best.remedy.changes["network"]


async def test_a_saved_session_keeps_the_drawing(opened, tmp_path):
    async with opened(dataset="shapes", nnum=4) as user:
        await user.press("right", "enter", "enter")
        drawn = user.app.main_screen.viewpoint.drawing
        save(user.app.session, tmp_path / "run.gatelab")
    async with using(GatelabApp(load_session(tmp_path / "run.gatelab"))) as user:
        assert "Your drawing" in user.text and user.app.main_screen.viewpoint.drawing == drawn


@pytest.mark.parametrize("screen", "123")
async def test_a_panel_that_no_longer_applies_is_not_drawn_when_it_gets_the_focus_back(opened, screen):
    async with opened(dataset="shapes") as user:
        await user.press(screen, "g", *"text", "enter")
        await user.press("enter")
        assert user.now.settings.corpus and "Picture" not in user.text


async def test_a_nudge_is_named_where_the_weights_are_out_of_sight(opened):
    async with opened(dataset="shapes") as user:
        await user.press("v", *"maps", "enter")
        before = user.now.params[0]
        await user.press("+")
        assert user.now.params[0] == pytest.approx(before + 0.1)
        assert f"is now {before + 0.1:.4g}" in user.prose.replace("−", "-")
