import numpy as np
import pytest

from gatelab import Experiment, Sweep

FLAT_OPENING = {
    "weights": [
        {"W": [[0.15, -0.18], [0.19, 0.17], [-0.16, 0.14]], "b": [0.02, -0.05, 0.08]},
        {"W": [[0.07, -0.09, 0.05]], "b": [0.03]},
    ],
    "maxit": 9000,
}


def ended(**settings):
    lab = Experiment(**{"seed": 1} | settings)
    assert lab.run() == lab.snapshot.stop
    return lab.snapshot


def test_a_flat_opening_ends_a_run_only_under_the_articles_rule():
    assert ended(**FLAT_OPENING).solved
    now = ended(**FLAT_OPENING, conv=1e-8)
    assert (now.epoch, now.stop, now.solved) == (280, "converged", False)


@pytest.mark.parametrize(
    ("settings", "solved"),
    [
        ({"gate": "AND", "lr": 10, "maxit": 50_000}, True),
        ({"nnum": 0}, False),  # convex
        ({"dataset": "bumps", "nnum": 0, "lr": 0.1, "output_activation": "linear"}, None),
        ({"init": "zeros"}, False),  # nothing moves
        ({"lr": 0}, False),
    ],
)
def test_what_may_converge_by_default(settings, solved):
    now = ended(**settings)
    assert (now.stop, now.solved) == ("converged", solved)
    lab = Experiment(**{"seed": 1} | settings)
    losses = [lab.seek(epoch).loss for epoch in range(max(now.epoch - 2, 0), now.epoch + 1)]
    assert (np.abs(np.diff(losses)) < 1e-8).tolist() in ([False, True], [True])


def test_one_layer_with_a_loss_that_is_not_convex_runs_on():
    assert ended(gate="AND", nnum=0, loss="squared", lim=(12, 13), maxit=300).stop == "max-epochs"


def test_small_starts_are_slow_and_not_hopeless():
    sweep = Sweep(Experiment(seed=1, lim=(-0.1, 0.1), maxit=30_000), {}, runs=20)
    sweep.run()
    assert sweep.cells[0].solved >= 16


@pytest.mark.parametrize("lr", [3, 25])
def test_a_sweeps_runs_stop_where_they_do_alone(lr):
    sweep = Sweep(Experiment(seed=1, gate="OR", lr=lr, nnum=2, maxit=12_000), {}, runs=20)
    sweep.run()
    for result in sweep.cells[0].results[:4]:
        now = ended(seed=result.seed, gate="OR", lr=lr, nnum=2, maxit=12_000)
        assert (result.epochs, result.stop) == (now.epoch, now.stop)
