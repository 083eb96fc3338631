"""Written networks on Train and Compare, and the views that are chosen by name."""

import re

import numpy as np
import pytest

from driving import command
from gatelab import Experiment
from gatelab.analysis.pictures.depth import depth
from gatelab.analysis.pictures.input_space import input_space
from gatelab.course.viewpoint import Viewpoint, upgraded

RESIDUAL = "h = tanh(dense(x,3)); h + relu(batchnorm(dense(h,3)))"
DEEP = "h = x; " + "; ".join(["h = sigmoid(batchnorm(dense(h,4)))"] * 10)
WRITTEN = [
    {"network": RESIDUAL},
    {"network": "dropout(x, 0.5)"},
    {"dataset": "sine", "size": 20, "network": "a = layernorm(dense(x,2)); join(dropout(a,0.5), a*a, x)"},
    {"rnn": {"network": "layernorm(gru(tanh(dense(x,2)),2))", "length": 3}},
]


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
@pytest.mark.parametrize("settings", WRITTEN)
async def test_every_view_that_is_offered_comes_into_sight(opened, settings, size):
    async with opened(size, **settings) as user:
        train = user.app.main_screen
        for name in list(train.offered()):
            await user.press("v", *name, "enter", "down")
            assert train.panels_of(name)[0].display and "nan" not in user.text, name
        await user.press("c", "n")
        for name in list(user.app.main_screen.offered()):
            await user.press("v", *name, "enter", "x")
            assert user.app.main_screen.viewpoint.names[0] == name and "nan" not in user.text
        await user.press("4")
        assert user.app.main_screen.cells.cell.setup.model.text


async def test_a_network_is_written_in_setup_and_listed(opened):
    async with opened() as user:
        await user.press("s", "up", *"relu(dense(q,3))", "enter")
        assert "'q' is not defined" in user.prose
        assert all(word in user.text for word in ("Network", "Clip", "Cancel"))
        await user.press(*RESIDUAL, "enter", *"vnetwork", "enter")
        assert "31 parameters" in user.text  # 9 + 12 + 6 + 4
        assert re.search(r"relu\(batchnorm\(…\)\) +3 units +6", user.text)


async def test_the_setup_of_sequences_fits_too(opened):
    async with opened(rnn={}) as user:
        await user.press("s")
        assert all(word in user.text for word in ("Learning rate", "Cell", "Cancel"))
        await user.press("up")
        assert "rnn(x, 8)" in user.text


async def test_running_statistics_are_not_checked_and_a_variance_cannot_break_the_run(opened):
    async with opened(network="batchnorm(x)") as user:
        await user.press(*command("check"))
        assert "7 of 7 gradients agree" in user.text  # two scales, two biases and the output's three
        await user.press("right", "right", "enter", "-", "1", "enter")
        assert "nan" not in user.text and user.now["h1.variance"] == 1


async def test_a_node_is_shown_beside_its_gradient(opened):
    async with opened(weights=[{"W": [[0, 0]], "b": [0]}]) as user:
        await user.press(*"vnodes", "enter", "tab", "tab", "right")
        assert "Z(Y), row (0,0)" in user.text and re.search(r"Y +0 +0\.500", user.text)  # Y − y = ½ − 0


async def test_ten_layers_with_norms_are_all_in_sight_for_both_sides(opened):
    async with opened(network=DEEP) as user:
        await user.press(*"vdepth", "enter")
        assert all(re.search(rf"│ +{name} [·▁-█]{{8}}", user.text) for name in [*range(1, 11), "out"])
        await user.press("3", *"vdepth", "enter")
        assert len(re.findall(r"│ +(\d+|out) [·▁-█]{8}", user.text)) == 12


def test_a_layer_hands_on_its_residual_sum():
    now = Experiment(network="h = tanh(dense(x,2)); h + dense(h,2)", seed=1).snapshot
    first, second, _ = (block.of(now.params) for block in now.layout.blocks)
    h = np.tanh(first[:, :2] @ now.table.inputs.T + first[:, 2:])
    total = h + second[:, :2] @ h + second[:, 2:]
    level = depth(now)[1]
    assert level.outputs == pytest.approx(total)
    assert level.spread == pytest.approx(np.sqrt(total.var(axis=1).mean()))


def test_a_line_is_drawn_where_the_activation_turns():
    now = Experiment(network="relu(batchnorm(dense(x,2)))", seed=1).snapshot
    assert [line.name for line in input_space(now).lines] == ["h3", "h4"]


def test_an_older_viewpoint_gets_its_views_by_name():
    old = {"view": 7, "landscape": True, "other_picture": False, "row": 2}
    assert Viewpoint.read(upgraded(old, "Train")) == Viewpoint(row=2, show="landscape, deltas")
