import numpy as np
import pytest

from broken import BROKEN
from gatelab import Experiment, verdict
from gatelab.analysis.verdict import diagnosis


def ended(**settings):
    lab = Experiment(**{"seed": 1} | settings)
    lab.run()
    return lab.snapshot


@pytest.mark.parametrize(
    ("settings", "code", "mood", "text"),
    [
        ({}, "solved", "good", "Solved: all 4 rows are on the right side of 0.5."),
        (
            {"nnum": 0},
            "given-up",
            "bad",
            "Converged but not solved: it has given up and answers 0.5 everywhere.",
        ),
        ({"l2": 0.1}, "unsolved", "bad", "0 of 4 rows on the right side of 0.5."),
        ({"lr": 1000, "output_activation": "linear"}, "diverged", "bad", "Diverged: the numbers overflow."),
        ({"dataset": "plane", "nnum": 0, "lr": 0.03}, "fitted", "good", "Fitted: R² is 0.99"),
        ({"dataset": "bumps", "nnum": 0, "lr": 0.03, "maxit": 9}, "unfitted", "bad", "Not fitted: R² is"),
        (
            {"dataset": "gaussians", "noise": 2, "nnum": 0, "lr": 0.1},
            "overlapping",
            "open",
            "classes overlap",
        ),
    ],
)
def test_each_kind_of_end(settings, code, mood, text):
    found = verdict(ended(**settings))
    assert (found.code, found.mood) == (code, mood)
    assert text in found.text


def test_an_overfitted_run_is_not_headed_solved():
    now = ended(**BROKEN["few noisy points"].settings)
    assert now.accuracy == 1 and now.tested.accuracy < 0.9
    assert verdict(now).text == (
        f"Overfitted: 100% of its own rows are right, but {now.tested.accuracy:.0%} of the test rows."
    )
    assert verdict(now).mood == "bad" and diagnosis(now).short.startswith("Overfitted: ")


def test_a_single_layer_gives_up_only_once_its_weights_have_shrunk():
    lab = Experiment(nnum=0, seed=1)
    assert verdict(lab.step(3)).code == "unsolved"
    assert diagnosis(lab.snapshot).short == "Not solved: No line separates 00 and 11 from 01 and 10."
    assert diagnosis(lab.step(700)).short.endswith(": it has given up and answers 0.5 everywhere.")
    assert verdict(Experiment(nnum=0, init="zeros").snapshot).code == "unsolved"  # it has not yet tried


def test_being_slow_is_a_reason_only_once_the_run_has_stopped():
    lab = Experiment(seed=1, maxit=20)
    assert diagnosis(lab.step(10)).finding is None
    assert diagnosis(lab.step(10)).finding.code == "still-learning"


def test_classes_are_not_said_to_overlap_while_the_loss_is_falling_fast():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 12))  # no neighbour is near, but a plane separates them
    lab = Experiment(data=np.column_stack([X, X.sum(axis=1) > 0]), nnum=0, lr=0.05, maxit=150, seed=1)
    lab.run()
    assert 0.85 < lab.snapshot.accuracy < 0.98
    assert "overlap" not in verdict(lab.snapshot).text
    assert diagnosis(lab.snapshot).finding.code == "still-learning"


def test_an_output_with_a_small_range_must_be_fitted_too():
    x = np.linspace(-1, 1, 9)
    lab = Experiment(data=np.column_stack([x, 3 * x, 0.3 * x**2]), outputs=2, nnum=0, seed=1)
    now = lab.step(500)
    assert now.r2 == pytest.approx(0.5) and verdict(now).code == "unfitted"
