import random

import numpy as np
import pytest

import gatelab
from gatelab import Experiment, InputError
from reference import ONE_LAYER


def fingerprint(now):
    return (
        now.epoch,
        now.params.tobytes(),
        now.change.tobytes(),
        now.rates.tobytes(),
        now.loss,
        now.settings.lr,
    )


@pytest.mark.parametrize("seed", range(5))
def test_seeking_gives_each_epoch_back_bit_for_bit(seed):
    rng, lab, seen = random.Random(seed), Experiment(seed=seed), []
    for _ in range(700):
        if rng.random() < 0.01:
            lab.edit(rng.randrange(17), rng.uniform(-2, 2))
            lab.set_rate(rng.randrange(17), 0)
        if rng.random() < 0.005:
            lab.configure(lr=rng.uniform(0.1, 2))
        seen.append(fingerprint(lab.snapshot))
        lab.step()
    for epoch in rng.sample(range(700), 100):
        assert fingerprint(lab.seek(epoch)) == seen[epoch]


def test_running_in_slices_is_running():
    whole, sliced = Experiment(weights=ONE_LAYER), Experiment(weights=ONE_LAYER)
    while not sliced.run(epochs=7):
        sliced.snapshot.gradient.sum()  # looking changes nothing
    assert whole.run() == "converged"
    assert fingerprint(whole.snapshot) == fingerprint(sliced.snapshot)


def test_a_stopped_run_can_be_continued():
    lab = Experiment(weights=ONE_LAYER, maxit=200)
    assert [(lab.run(), lab.epoch) for _ in range(3)] == [
        ("converged", 94),
        ("max-epochs", 200),
        ("max-epochs", 400),
    ]


def test_a_new_learning_rate_applies_without_a_reset():
    lab = Experiment(seed=1)
    before = lab.step(10)
    lab.configure(lr=0.25)
    assert lab.step().params == pytest.approx(before.params - 0.25 * before.gradient, abs=1e-15)


def test_a_frozen_weight_stays_put():
    lab = Experiment(seed=1)
    before = lab.set_rate("*.bias", 0)
    assert ((lab.step(50).params == before.params) == before.layout.is_bias).all()


@pytest.mark.parametrize(
    "change",
    [
        lambda lab: lab.edit("Y.bias", 3),
        lambda lab: lab.set_rate("h1.*", 0),
        lambda lab: lab.reset(),
        lambda lab: lab.reset(new=True),
        lambda lab: lab.configure(gate="and"),
        lambda lab: lab.configure(nnum="3,2"),
        lambda lab: lab.configure(lr=2),
    ],
)
def test_every_change_can_be_undone_and_redone(change):
    lab = Experiment(seed=1)
    lab.step(5)
    lab.edit("h1.x1", 9)
    before = fingerprint(lab.step(5))
    change(lab)
    after = fingerprint(lab.step(3))
    lab.undo()
    assert fingerprint(lab.snapshot) == before
    assert lab.seek(5)["h1.x1"] == 9
    lab.redo()
    assert fingerprint(lab.snapshot) == after


def test_weights_wired_at_the_start_outlast_a_restart_and_a_new_gate():
    lab = Experiment(seed=1)
    lab.edit("h1.x1", 9)
    lab.step(20)
    assert lab.reset()["h1.x1"] == lab.configure(gate="OR")["h1.x1"] == 9


def test_the_curve_keeps_every_extreme_in_little_memory():
    lab = Experiment(seed=3, lr=25, conv=0)
    losses = np.array([lab.snapshot.loss] + [lab.step().loss for _ in range(5000)])
    curve = lab.snapshot.curve
    assert len(curve.epochs) < 2300
    for start, stop, low, high in list(zip(curve.epochs, curve.epochs[1:], curve.low, curve.high))[:-1]:
        assert (low, high) == pytest.approx((losses[start:stop].min(), losses[start:stop].max()), rel=1e-12)
    assert lab.seek(300).curve.low == pytest.approx(losses[:301], rel=1e-12)


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda lab: lab.edit("h9.x1", 1), "no parameter 'h9.x1'"),
        (lambda lab: lab.edit(17, 1), "no parameter"),
        (lambda lab: lab.edit(0, "1.2.3"), "not a number"),
        (lambda lab: lab.edit(0, "inf"), "not a finite number"),
        (lambda lab: lab.edit(0, "1,000"), "decimals or thousands"),
        (lambda lab: lab.edit("Y.*", 1.7e308), "overflows"),
        (lambda lab: lab.set_rate(0, -1), "at least 0"),
        (lambda lab: lab.seek(-1), "whole number"),
        (lambda lab: lab.configure(gate="XORR"), "XNOR"),
        (lambda lab: lab.configure(lr=0.5, lim=(1, -1)), "lim: the low limit"),
        (lambda lab: lab.configure(nnum="4,0"), "nnum"),
        (lambda lab: lab.configure(nnum="1024,1024,1024"), "limit of 2,000,000"),
        (lambda lab: lab.configure(loss="log", output_activation="tanh"), "needs a sigmoid"),
        (lambda lab: lab.configure(loss="log", data=[[0, 2], [1, 5]]), "targets from 0 to 1"),
        (lambda lab: lab.configure(speed=3), "no setting 'speed'"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(attempt, words):
    lab = Experiment(seed=1)
    before = lab.step(3)
    with pytest.raises(InputError, match=words):
        attempt(lab)
    assert lab.snapshot is before and lab.undo() is None


def test_a_newcomers_slips_are_named():
    lab = Experiment(seed=1)
    assert repr(lab) == "<Experiment XOR 2-4-1 sigmoid, epoch 0>"
    for look in (gatelab.findings, gatelab.verdict, gatelab.WorkedEpoch, gatelab.gradient_check):
        with pytest.raises(AttributeError, match=r"use lab\.snapshot"):
            list(look(lab))
    with pytest.raises(AttributeError, match="no attribute 'nonsense'"):
        _ = lab.nonsense
    with pytest.raises(TypeError, match="by name"):
        Experiment("XOR")


@pytest.mark.parametrize("epochs", [2.5, -1, "solved"])
def test_a_run_takes_a_whole_number_of_epochs(epochs):
    with pytest.raises(InputError, match="epochs"):
        Experiment().run(epochs)
