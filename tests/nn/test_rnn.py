import json
import math
from decimal import Decimal

import numpy as np
import pytest
from pytest import approx

from gatelab import RECURRENT, Experiment, InputError, Sweep, Unrolled, gradient_check
from gatelab.analysis.through_time.sentences import gradient_verdict


def one_unit(Whh, **settings):
    weights = {"Whh": [[Whh]], "Wxh": [[1]], "bh": [0], "Why": [[1]], "by": [0]}
    return Unrolled(Experiment(RECURRENT, weights=weights, **settings).snapshot)


def plain_loss(weights, table, f):
    """The equations as the note writes them, with no code from gatelab."""
    w, total = {name: np.array(value) for name, value in weights.items()}, 0
    for xs, (y,) in zip(table.inputs, table.targets):
        H = np.zeros(len(w["bh"]))
        for x in xs:
            H = f(w["Whh"] @ H + w["Wxh"][:, 0] * x + w["bh"])
        Y = 1 / (1 + math.exp(-(w["Why"] @ H + w["by"]).item()))
        total -= y * math.log(Y) + (1 - y) * math.log(1 - Y)
    return total / len(table)


@pytest.mark.parametrize("seed", range(12))
def test_gradients_agree_with_finite_differences(seed):
    activation, f = [("tanh", np.tanh), ("linear", np.positive)][seed % 2]
    lab = Experiment(
        RECURRENT,
        seed=seed,
        nnum=1 + seed % 4,
        length=1 + seed,
        sequences=3,
        task="parity",
        activation=activation,
        radius=0.9,
    )
    now = lab.step(2)
    assert now.loss == approx(plain_loss(now.weights, now.table, f))
    for index, value in enumerate(now.params):
        above, below = (plain_loss(lab.edit(index, value + h).weights, now.table, f) for h in (1e-6, -1e-6))
        lab.edit(index, value)
        assert now.gradient[index] == approx((above - below) / 2e-6, abs=1e-7)
    assert {result.outcome for result in gradient_check(now)} == {"agrees"}


@pytest.mark.parametrize("seed", range(6))
def test_the_steps_shares_add_up_to_the_trainers_gradient(seed):
    sequence = np.random.default_rng(seed).normal(size=9)
    now = Experiment(RECURRENT, seed=seed, nnum=1 + seed, sequence=sequence, target=seed % 2).step(3)
    chain, gradient = Unrolled(now).as_json(), now.layout.blocks[0].of(now.gradient)
    assert np.hstack([chain["dWhh"], chain["dWxh"]]) == approx(gradient[:, :-1])
    assert chain["loss"] == approx(now.loss)


def test_the_notes_examples():
    assert one_unit(0.5, sequence="1", length=10, activation="linear").left[0].as_json() == 1 / 1024
    assert one_unit(1.5, sequence="0", length=20).left[0].as_json() == approx(3325.256730079651)
    pulse = one_unit(1.5, sequence="1", length=20)
    assert pulse.left[0].as_json() == approx(2.0312496777383376e-08, rel=1e-12, abs=0)
    assert gradient_verdict(pulse).startswith(
        "Vanishing"
    ) and "prediction, 3325, is wrong" in gradient_verdict(pulse)


@pytest.mark.parametrize(("Whh", "length"), [(0.5, 2000), (3, 1000), (-3, 1001), (1e300, 50), (1e-300, 50)])
def test_sizes_stay_right_where_floats_give_out(Whh, length):
    chain = one_unit(Whh, sequence="1", length=length, activation="linear", target=0.5)
    result = json.loads(json.dumps(chain.as_json(), allow_nan=False))
    assert Decimal(result["jacobian_norm"][0]) / abs(Decimal(Whh)) ** length == approx(1)
    assert Decimal(result["H"][-1][0]) / Decimal(Whh) ** (length - 1) == approx(1)
    assert chain.trend.half_life == approx(1 / abs(math.log2(abs(Whh))))


def test_a_saturated_tanh_still_has_a_slope():
    chain = one_unit(1, sequence="500")
    assert Decimal(chain.left[0].as_json()) / (4 * Decimal(-1000).exp()) == approx(1)


def test_a_zero_whh_forgets_at_once():
    assert gradient_verdict(one_unit(0, sequence="1,1")) == "Vanishing: ×0 a step; 0 is left."


def test_starts():
    def Whh(**settings):
        return np.array(Experiment(RECURRENT, seed=2, **settings).snapshot.weights["Whh"])

    assert Whh(whh="orthogonal") @ Whh(whh="orthogonal").T == approx(np.eye(8))
    assert Whh(whh="identity", radius=0.5) == approx(np.eye(8) / 2)
    assert max(abs(np.linalg.eigvals(Whh(radius=1.7)))) == approx(1.7)


def test_clipping_keeps_the_direction():
    lab = Experiment(RECURRENT, seed=1, clip=0.001)
    gradient = lab.snapshot.gradient
    assert lab.step().change == approx(-0.1 * 0.001 * gradient / np.linalg.norm(gradient))


def test_the_tasks_targets():
    recall, parity = (Experiment(RECURRENT, task=task).snapshot.table for task in ("recall", "parity"))
    assert (2 * recall.targets[:, 0] - 1 == recall.inputs[:, 0]).all()
    assert (1 - 2 * parity.targets[:, 0] == (-parity.inputs).prod(axis=1)).all()


def test_a_new_length_keeps_the_weights_and_rewinds():
    lab = Experiment(RECURRENT, seed=1)
    before = lab.step(5)
    assert (lab.configure(length=30).params == before.params).all()
    assert (lab.step(5).table.inputs.shape, lab.seek(4).table.inputs.shape) == ((64, 30), (64, 10))


def test_a_sweeps_runs_are_those_of_their_seeds():
    sweep = Sweep(
        Experiment(RECURRENT, seed=3, maxit=80, lr=1),
        {"length": [4, 12]},
        3,
        {"whh": "orthogonal", "clip": 1},
    )
    sweep.run()
    for cell in sweep.cells:
        for run in cell.results:
            lab = cell.open(run.seed)
            lab.run()
            assert (run.loss, run.solved) == (approx(lab.snapshot.loss, rel=1e-12), lab.snapshot.solved)


@pytest.mark.parametrize(
    "settings",
    [
        {"nnum": 0},
        {"nnum": "2,2"},
        {"length": 10**6},
        {"sequence": "1,x"},
        {"activation": "relu"},
        {"gate": "AND"},
        {"weights": [{"W": [[1]], "b": [0]}]},
    ],
)
def test_bad_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Experiment(RECURRENT, **settings)


def test_the_commands(cli, tmp_path):
    trained = cli("rnn", "train", "--seed", 1, "--length", 5, "--json")
    assert trained.json["solved"]
    (tmp_path / "w.json").write_text(trained.stdout)
    assert (
        cli("rnn", "explain", "--weights", "w.json", "--sequence", "-1,1,1,1,1", "--json").json["output"]
        < 0.1
    )
    halving = ("-n", 1, "--whh", "identity", "--radius", 0.5, "--activation", "linear", "--sequence", 1)
    assert "8.71e-603 is left" in cli("rnn", "explain", *halving, "--length", 2000).stdout
