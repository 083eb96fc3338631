"""The pictures' geometry, against Z worked out here from the weights."""

import random
from math import pi

import numpy as np
import pytest
from PIL import Image

from gatelab import Experiment, InputError, Race, Sweep, export
from gatelab.analysis.pictures.hidden_space import hidden_space
from gatelab.analysis.pictures.input_space import input_space
from gatelab.analysis.pictures.moving import Handle
from gatelab.analysis.surface import Plane


def points(picture, segments):
    """The ends of some segments, in the numbers that the network sees."""
    ends = segments.reshape(-1, 2)
    return np.column_stack([picture.across.at(ends[:, 0]), picture.up.at(ends[:, 1])])


def sums(layer, sources, inputs=None):
    Z = sources @ np.array(layer["W"]).T + layer["b"]
    return Z + inputs @ np.array(layer["W_skip"]).T if "W_skip" in layer else Z


def sigmoid(Z):
    return 1 / (1 + np.exp(-Z))


@pytest.mark.parametrize("seed", range(12))
def test_each_hidden_line_lies_where_z_is_0_at_any_size_of_weight(seed):
    size = 10.0 ** random.Random(seed).uniform(-6, 100)
    now = Experiment(seed=seed, nnum=5, lim=(-size, size), activation="tanh").snapshot
    picture = input_space(now, size=(21, 15))
    corners = np.array([[x, y] for x in (-0.35, 1.35) for y in (-0.35, 1.35)])
    for unit, line in enumerate(picture.lines):
        at_corners = sums(now.layers[0], corners)[:, unit]
        assert bool(len(line.segments)) == (at_corners.min() < 0 < at_corners.max())
        assert (
            np.abs(sums(now.layers[0], points(picture, line.segments))[:, unit]).max(initial=0) < 1e-12 * size
        )


@pytest.mark.parametrize("skip", [False, True])
def test_the_boundary_lies_where_the_output_is_a_half(skip):
    now = Experiment(seed=3, skip=skip).step(800)
    picture = input_space(now)
    inputs = points(picture, picture.boundary)
    Z = sums(now.layers[1], sigmoid(sums(now.layers[0], inputs)), inputs)
    assert len(Z) > 100 and np.abs(Z).max() < 0.01


def test_a_linear_output_has_its_boundary_at_the_midpoint_and_not_at_0():
    now = Experiment(gate="AND", output_activation="linear", weights=[{"W": [[1, 1]], "b": [-1]}]).snapshot
    picture = input_space(now)
    assert points(picture, picture.boundary).sum(axis=1) == pytest.approx(1.5)


def test_between_classes_the_two_largest_z_are_equal():
    now = Experiment(seed=1, dataset="blobs", nnum=0).step(50)
    picture = input_space(now)
    ranked = np.sort(sums(now.layers[0], points(picture, picture.boundary)))
    assert np.median(ranked[:, -1] - ranked[:, -2]) < 1e-9 and (ranked[:, -1] - ranked[:, -2]).max() < 0.2


def test_with_two_hidden_units_the_rows_are_at_their_outputs():
    now = Experiment(seed=1, nnum=2).step(900)
    picture = hidden_space(now)
    assert points(picture, picture.dots.places) == pytest.approx(
        sigmoid(sums(now.layers[0], now.table.inputs))
    )
    assert sums(now.layers[1], points(picture, picture.boundary)) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    "settings",
    [
        {"nnum": 5},
        {"nnum": 1, "skip": True},
        {"nnum": "3,2", "skip": True, "activation": "tanh,relu"},
        {"nnum": 0, "features": "x1*x2"},
        {"dataset": "moons", "activation": "relu", "lr": 0.1},
        {"dataset": "blobs"},
        {"dataset": "blobs", "nnum": 2},
    ],
)
def test_in_the_hidden_space_a_row_stands_on_the_class_that_it_is_given(settings):
    now = Experiment(seed=2, **settings).step(400)
    picture = hidden_space(now, size=(801, 801))
    trained = picture.dots.rows >= 0
    columns, rows = np.rint(picture.dots.places[trained] * 800).astype(int).T
    outputs = now.outputs
    given = outputs.argmax(axis=1) if outputs.shape[1] > 1 else outputs[:, 0] > 0.5
    clear = np.abs(outputs.max(axis=1) - 0.5) > 0.01
    assert clear.any() and (picture.shading.classes[rows, columns] == given)[clear].all()
    assert picture.dots.wrong[trained].tolist() == (~now.right).tolist()


def test_no_line_is_drawn_from_rounding_noise():
    picture = input_space(Experiment(seed=1, nnum=0).step(3000))
    assert len(picture.boundary) == 0 and "given up" in picture.headline and picture.dots.wrong.all()
    picture = input_space(Experiment(lim=(-1e-16, 1e-16), seed=1).snapshot)
    assert not len(picture.boundary) and not any(len(line.segments) for line in picture.lines)
    assert picture.note == "0.5 everywhere"


def test_the_proof_joins_the_diagonals_of_xor_and_separates_and():
    picture = input_space(Experiment(nnum=0, seed=1).snapshot, proof=True)
    chords = points(picture, picture.proof).round().reshape(2, 2, 2).tolist()
    assert sorted(chords) == [[[0, 0], [1, 1]], [[0, 1], [1, 0]]]
    picture = input_space(Experiment(gate="AND", nnum=0, seed=1).snapshot, proof=True)
    totals = points(picture, picture.proof).sum(axis=1)
    assert len(totals) and totals.min() > 1 and totals.max() < 2


def test_the_units_shares_add_up_to_the_fitted_curve():
    picture = input_space(Experiment(dataset="sine", seed=1, lim=(-0.3, 0.3)).snapshot)
    total = sum(line.segments[:, 0, 1] - 0.5 for line in picture.lines)
    curve = picture.curve[:, 0, 1]
    assert total - total[0] == pytest.approx(curve - curve[0])


def test_moving_a_line():
    now = Experiment(weights=[{"W": [[2, 2]], "b": [-1]}]).snapshot
    line = Handle.on_inputs(now, Plane(now.table), (0, 0))
    assert line.values == pytest.approx((2, 2, -1))
    assert line.slid(1 / 1.7, 0).values == pytest.approx((2, 2, -3))  # the picture is 1.7 wide
    assert line.turned(pi).values == pytest.approx((-2, -2, 1))
    assert line.turned(pi / 2).values == pytest.approx((-2, 2, 0))  # about (0.25, 0.25)
    assert line.steeper(3).values == pytest.approx((6, 6, -3))


def test_moving_a_line_in_a_slice_allows_for_the_inputs_that_are_held():
    now = Experiment(gate="a and b and c", weights=[{"W": [[1, 5, 1]], "b": [-6]}]).snapshot
    line = Handle.on_inputs(now, Plane(now.table, 0, 2, row=2), (0, 0))  # row 010
    assert line.indices == (0, 2, 3)
    assert line.turned(pi).values == pytest.approx((-1, -1, -4))


def test_a_curve_cannot_be_moved():
    now = Experiment(features="x1*x2", seed=1).snapshot
    with pytest.raises(InputError, match="is a curve"):
        Handle.on_inputs(now, Plane(now.table), (0, 0))


def test_a_races_figure_has_both_sides_and_a_sweeps_its_cells(tmp_path):
    race = Race.against(Experiment(seed=1, nnum=2))
    race.step(200)
    export("plot", race, tmp_path / "race.svg")
    text = (tmp_path / "race.svg").read_text()
    assert all(
        words in text for words in ("A: One line", "B: Lines h1 and h2", "B: As Y sees it", "given up")
    )

    sweep = Sweep(Experiment(seed=1, maxit=50), {"nnum": [2, 3]}, runs=3)
    with pytest.raises(InputError, match="no finished runs"):
        export("plot", sweep, tmp_path / "sweep.svg")
    sweep.run()
    export("plot", sweep, tmp_path / "sweep.svg")
    assert "hidden 3" in (tmp_path / "sweep.svg").read_text()


def test_a_gif_has_a_frame_for_each_of_a_few_epochs_and_leaves_the_run_alone(tmp_path):
    lab = Experiment(seed=1, gate="AND", nnum=0)
    now = lab.step(3)
    export("plot_lines", lab, tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as film:
        assert film.n_frames == 4
    assert lab.snapshot is now


@pytest.mark.parametrize("activation", ["relu", "linear", "silu", "leaky-relu"])
def test_the_hidden_space_of_two_unbounded_units_has_axes_that_fit_the_rows(activation):
    now = Experiment(seed=1, nnum=2, activation=activation).snapshot
    picture = hidden_space(now)
    assert max(abs(end) for axis in (picture.across, picture.up) for end in (axis.low, axis.high)) < 5
    assert picture.across.at(picture.dots.places[:, 0]) == pytest.approx(now.trace.layers[0].Y[0])
