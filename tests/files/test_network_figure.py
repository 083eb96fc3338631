from itertools import combinations
from pathlib import Path

import pytest

from gatelab import Experiment, export
from gatelab.text.numerals import numeral
from reference import MAZUR

pytest.importorskip("matplotlib")
from gatelab.files.exports.figures.network import network_figure


def test_mazurs_numbers_are_all_there():
    texts = [text.get_text() for text in network_figure(Experiment(**MAZUR).snapshot).axes[0].texts]
    for shown in (
        "0.150",
        "0.550",
        "bias 0.350",
        "0.593",
        "0.751",
        "δ 0.138",
        "target 0.0100",
        "target 0.990",
    ):
        assert shown in texts


@pytest.mark.parametrize("settings", [{}, {"nnum": 2, "skip": True}, {"dataset": "blobs", "nnum": "3,3"}])
def test_every_weight_is_written_and_no_two_labels_overlap(settings):
    now = Experiment(seed=1, **settings).step(20)
    sheet = network_figure(now)
    sheet.draw_without_rendering()
    texts = [text for text in sheet.axes[0].texts if text.get_text()]
    assert set(map(numeral, now.params)) <= {text.get_text().removeprefix("bias ") for text in texts}
    for one, other in combinations(texts, 2):
        assert not one.get_window_extent().overlaps(other.get_window_extent()), (one, other)


def test_a_large_or_overflowing_network_is_drawn():
    now = Experiment(nnum="200,200", activation="linear", lim=(-1e200, 1e200)).snapshot
    export("plot_network", now, "network.svg")
    assert Path("network.svg").read_bytes().startswith(b"<?xml")
