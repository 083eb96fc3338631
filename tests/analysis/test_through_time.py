"""Every cell against PyTorch's own, and against exact values where floats give out."""

import json
import math
from decimal import Decimal

import numpy as np
import pytest
from pytest import approx

from gatelab import RECURRENT, Experiment, Unrolled
from gatelab.analysis.through_time import unrolled
from gatelab.analysis.through_time.time_step import TimeStep
from gatelab.graph.arithmetic import evaluate

CELLS = ("rnn", "gru", "lstm")


def near(value):
    return approx(np.array(value), rel=1e-9, abs=1e-13)


def example(cell, seed, **settings):
    """Each seed has another size and task, and weights away from the start's zeros."""
    task = ("parity", "count", "adding")[seed % 3]
    shape = {"nnum": 1 + seed % 4, "length": 1 + 2 * seed, "task": task, "sequences": 3}
    lab = Experiment(RECURRENT, cell=cell, seed=seed, **shape | settings)
    size = lab.snapshot.layout.size
    lab.edit(range(size), np.random.default_rng(seed).uniform(-1, 1, size))
    return lab


class InTorch:
    def __init__(self, now, rows=slice(None)):
        self.torch = torch = pytest.importorskip("torch")
        weights = now.weights
        n = now.model.hidden[0]
        make = {"rnn": torch.nn.RNNCell, "gru": torch.nn.GRUCell, "lstm": torch.nn.LSTMCell}[
            now.settings.cell
        ]
        self.cell = make(len(weights["Wxh"][0]), n, dtype=torch.float64)
        self.head = torch.nn.Linear(n, 1, dtype=torch.float64)
        self.parameters = {
            "Whh": self.cell.weight_hh,
            "Wxh": self.cell.weight_ih,
            "bh": self.cell.bias_ih,
            "Why": self.head.weight,
            "by": self.head.bias,
        }
        for name, parameter in self.parameters.items():
            parameter.data = torch.tensor(weights[name], dtype=torch.float64)
        self.cell.bias_hh.data.zero_()
        self.run(now, rows)

    def run(self, now, rows=slice(None)):
        torch = self.torch
        x = torch.tensor(now.table.inputs[rows]).unflatten(1, (now.settings.length, -1))
        y = torch.tensor(now.table.targets[rows])
        self.H = [torch.zeros(len(x), now.model.hidden[0], dtype=torch.float64, requires_grad=True)]
        self.C = [self.H[0].detach().requires_grad_()]
        for x_t in x.unbind(1):
            if now.settings.cell == "lstm":
                H, C = self.cell(x_t, (self.H[-1], self.C[-1]))
            else:
                H = C = self.cell(x_t, self.H[-1])
            self.H.append(H)
            self.C.append(C)
        self.memory = self.C if now.settings.cell == "lstm" else self.H
        z = self.head(self.H[-1])
        if now.settings.task in ("count", "adding"):
            self.loss = ((z - y) ** 2 / 2).mean()
        else:
            self.loss = torch.nn.functional.binary_cross_entropy_with_logits(z, y)

    def gradient(self, of):
        return self.torch.autograd.grad(self.loss, of, retain_graph=True)[0].numpy()

    def jacobian(self, later, earlier):
        rows = [
            self.torch.autograd.grad(one, self.memory[earlier], retain_graph=True)
            for one in self.memory[later][0]
        ]
        return np.array([row[0][0].numpy() for row in rows])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("cell", CELLS)
def test_the_trainers_loss_and_gradient_are_pytorchs(cell, seed):
    now = example(cell, seed).snapshot
    theirs = InTorch(now)
    ours = now.setup.weights_file(now.gradient, now.rates)
    assert now.loss == near(theirs.loss.item())
    for name, parameter in theirs.parameters.items():
        assert np.array(ours[name]) == near(theirs.gradient(parameter))


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_training_with_the_defaults_is_pytorchs(cell):
    lab = Experiment(RECURRENT, cell=cell, seed=5, length=12, task="count", nnum=3)
    theirs = InTorch(lab.snapshot)
    parameters = list(theirs.parameters.values())
    adam = theirs.torch.optim.Adam(parameters, lr=0.01)
    for _ in range(20):
        theirs.run(lab.snapshot)
        adam.zero_grad()
        theirs.loss.backward()
        assert theirs.torch.nn.utils.clip_grad_norm_(parameters, 1) > 1
        adam.step()
        lab.step()
    for name, parameter in theirs.parameters.items():
        assert np.array(lab.snapshot.weights[name]) == approx(parameter.detach().numpy(), abs=1e-6)


@pytest.mark.parametrize("at_once", [1, 50_000])
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("cell", CELLS)
def test_an_unrolled_sequence_is_pytorchs(cell, seed, at_once, monkeypatch):
    monkeypatch.setattr(unrolled, "_AT_ONCE", at_once)
    now = example(cell, seed).snapshot
    theirs = InTorch(now, slice(1, 2))
    chain = Unrolled(now, 1)
    ours = {name: np.array(value) for name, value in chain.as_json().items()}
    T = now.settings.length
    assert ours["loss"] == near(theirs.loss.item())
    assert ours["H"] == near([H[0].tolist() for H in theirs.H])
    assert ours["dH"] == near([theirs.gradient(H)[0] for H in theirs.H])
    assert ours["jacobian_norm"] == near([np.linalg.norm(theirs.jacobian(T, t), 2) for t in range(T + 1)])
    assert chain.factors(slice(0, T)).floats == near([theirs.jacobian(t + 1, t) for t in range(T)])
    for name in ("Whh", "Wxh"):
        assert ours[f"d{name}"] == near(theirs.gradient(theirs.parameters[name]))
        assert ours[f"d{name}_steps"].sum(axis=0) == near(ours[f"d{name}"])
    if cell == "lstm":
        assert ours["C"] == near([C[0].tolist() for C in theirs.C])
        assert ours["dC"] == near([theirs.gradient(C)[0] for C in theirs.C])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("cell", CELLS)
def test_each_worked_line_gives_its_result(cell, seed):
    now = example(cell, seed).snapshot
    chain = Unrolled(now)
    t = 1 + seed
    worked = TimeStep(chain, t, most_terms=4 if seed % 2 else math.inf)
    shares = np.concatenate([chain.dWhh_steps.floats, chain.dWxh_steps.floats], axis=2)[t - 1]
    for index in range(now.layout.blocks[-1].start):
        place = now.layout.place(index)
        lines = {line.parts(4)[0]: line for line in [*worked.forward(place.unit), *worked.back(place)]}
        for line in lines.values():
            assert evaluate(line.expression) == near(line.result.value)
        unit = place.unit
        assert lines[f"h{unit + 1}[{t}]"].result.value == near(chain.H.floats[t, unit, 0])
        assert lines[f"∂C/∂h{unit + 1}[{t - 1}]"].result.value == near(chain.dH.floats[t - 1, unit, 0])
        into, source = now.layout.name(index).split(".")
        if source != "bias":
            share = shares[place.block * now.model.hidden[0] + unit, place.column]
            assert lines[f"∂C/∂w({into},{source})[{t}]"].result.value == near(share)


def bridge(cell, bias, length, Whh=0):
    """One unit, whose gates see nothing but the keeping one's bias."""
    blocks = {"gru": 3, "lstm": 4}[cell]
    weights = {
        "Whh": [[0], [0], [Whh], [0]][:blocks],
        "Wxh": [[0], [0], [1], [0]][:blocks],
        "bh": [0, bias, 0, 0][:blocks],
        "Why": [[1]],
        "by": [0],
    }
    return Unrolled(Experiment(RECURRENT, cell=cell, weights=weights, sequence="1", length=length).snapshot)


@pytest.mark.parametrize("cell", ["gru", "lstm"])
@pytest.mark.parametrize(("bias", "length"), [(5, 100), (0, 3000), (-1000, 4)])
def test_a_gate_alone_leaves_its_own_power(cell, bias, length):
    chain = bridge(cell, bias, length)
    result = json.loads(json.dumps(chain.as_json(), allow_nan=False))
    gate = 1 / (1 + Decimal(-bias).exp())
    assert Decimal(result["jacobian_norm"][0]) / gate**length == approx(1)
    assert Decimal(result["linear_prediction"][0]) / gate**length == approx(1)
    assert Decimal(result["factor"]["direct"][0]) / gate == approx(1)
    assert set(result["factor"]["rest"]) == {0}


def test_the_rest_of_a_factor_goes_through_the_weights():
    """In the GRU's first step r = ½, z = σ(2) and n = tanh(1), so the rest is (1 − z)·(1 − n²)·r·Whh."""
    z = 1 / (1 + math.exp(-2))
    rest = (1 - z) * (1 - math.tanh(1) ** 2) * 0.5 * -0.8
    split = bridge("gru", 2, 3, Whh=-0.8).splits
    assert [part.floats[0] for part in split] == near([z + rest, z, rest])


def test_without_its_gates_a_cell_is_the_plain_one():
    weights = {"Whh": [[0.7]], "Wxh": [[1]], "bh": [0], "Why": [[1]], "by": [0]}
    plain = Unrolled(Experiment(RECURRENT, weights=weights, sequence="1", length=9).snapshot)
    for cell in ("gru", "lstm"):
        assert bridge(cell, 3, 9, Whh=0.7).ungated.as_json() == plain.as_json()


@pytest.mark.parametrize("Z", [40, 700, 5000])
@pytest.mark.parametrize("target", [0, 1])
def test_the_error_survives_when_the_output_rounds_to_its_target(Z, target):
    sign = 2 * target - 1
    weights = {"Whh": [[0.5]], "Wxh": [[sign * Z]], "bh": [0], "Why": [[1]], "by": [0]}
    now = Experiment(RECURRENT, weights=weights, sequence="1", activation="linear", target=target).snapshot
    error = -sign * Decimal(-Z).exp()
    chain = Unrolled(now)
    assert Decimal(chain.as_json()["dWxh"][0][0]) / error == approx(1)
    assert Decimal(chain.as_json()["loss"]) / abs(error) == approx(1)
    assert now.gradient[1] == approx(float(error), rel=1e-12, abs=0)


def test_one_saturated_unit_does_not_hide_another():
    weights = {"Whh": [[1, 0], [0, 0.5]], "Wxh": [[900], [0]], "bh": [0, 0], "Why": [[1, 1]], "by": [0]}
    chain = Unrolled(Experiment(RECURRENT, weights=weights, sequence="1,1").snapshot)
    assert chain.left[0].as_json() == 0.25
    assert Decimal(chain.slope(1)[0, 0].as_json()) / (4 * Decimal(-1800).exp()) == approx(1)


def test_a_step_is_worked_in_units_where_a_float_is_too_small():
    chain = bridge("gru", 0, 2000)
    worked = TimeStep(chain, 1)
    lines = {line.parts(4)[0]: line.result.value for line in worked.back(chain.model.layout.place(0))}
    assert Decimal(lines["∂C/∂h1[0]"]).scaleb(worked.power) / (-(Decimal("0.5") ** 2001)) == approx(1)


@pytest.mark.parametrize("bias", [40, 700])
def test_a_gru_whose_gate_rounds_to_one_still_lets_a_little_in(bias):
    weights = {"Whh": [[0]] * 3, "Wxh": [[0], [0], [1]], "bh": [0, bias, 0], "Why": [[1]], "by": [0]}
    chain = Unrolled(Experiment(RECURRENT, cell="gru", weights=weights, sequence=(1,), target=1).snapshot)
    assert chain.H[1].log10 == approx(math.log10(math.tanh(1)) - bias / math.log(10))
