"""One marker serves written networks, cells, Graph's expressions and other libraries' gradients."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from gatelab import RECURRENT, Circuit, Experiment, InputError, WorkedEpoch, check
from gatelab.course.marking.epochs import EpochExercise
from gatelab.course.marking.mistakes import MISTAKES
from gatelab.course.marking.rounding import Attempt
from gatelab.data.sequences import TASKS
from gatelab.data.table import Table


def table(inputs, rows=1):
    X = np.random.default_rng(inputs).uniform(-1, 1, (rows, inputs)).round(1)
    return Table("t", tuple(f"x{k + 1}" for k in range(inputs)), ("y",), X, np.arange(rows)[:, None] % 2.0)


def recurrent(**settings):
    return Experiment(RECURRENT, sequence=[1, -0.5, 0.8], target=0, length=3, nnum=2, seed=1, **settings)


NETWORKS = {
    "residual": lambda: {"data": table(2), "network": "h = tanh(dense(x, 2)); h + sigmoid(dense(h, 2))"},
    "layer norm": lambda: {"data": table(2), "network": "layernorm(tanh(dense(x, 3)))"},
    "batch norm": lambda: {"data": table(2, 3), "network": "tanh(batchnorm(dense(x, 2)))"},
    "convolution": lambda: {"data": table(9, 2), "image": "3x3", "network": "tanh(conv(x, 1, 2))"},
}


def epoch_of(kind):
    if kind in NETWORKS:
        return WorkedEpoch(Experiment(**NETWORKS[kind](), seed=3, lim=(-1, 1), lr=0.5).snapshot)
    if kind == "attention":
        return WorkedEpoch(recurrent_text("attention(dense(x, 2))").snapshot)
    return WorkedEpoch(recurrent(cell=kind, optimizer="sgd", lr=0.5, clip=0).snapshot)


def recurrent_text(network):
    return Experiment(RECURRENT, sequence=[1, -0.5], target=0, length=2, seed=1, network=network, lr=0.5)


def paper(exercise, *mistakes, decimals=4):
    """Each answer is rounded, and later ones go on from it."""
    known = {}
    for term in exercise.asked:
        known[term] = round(Attempt(exercise, mistakes, known).value(term), decimals)
    return "\n".join(f"{exercise.name(term)} = {value:.{decimals}f}" for term, value in known.items())


@pytest.mark.parametrize("kind", [*NETWORKS, "attention", "rnn", "gru", "lstm"])
def test_honest_rounding_passes_and_a_slip_costs_one_answer(kind):
    epoch = epoch_of(kind)
    exercise = EpochExercise(epoch)
    lines = paper(exercise).splitlines()
    result = check(epoch, "\n".join(lines))
    assert result.passes and result.checked == result.out_of
    name, _, value = lines[-1].partition(" = ")
    slipped = check(epoch, "\n".join([*lines[:-1], f"{name} = {float(value) + 0.0123:.4f}"]))
    assert (slipped.wrong.where, slipped.mistakes) == (name, ["unknown"])


@pytest.mark.parametrize("kind", ["residual", "convolution", "rnn"])
def test_each_mistake_that_can_be_made_is_named(kind):
    epoch = epoch_of(kind)
    exercise = EpochExercise(epoch)
    right = paper(exercise, decimals=7)
    for mistake in MISTAKES:
        if (wrong := paper(exercise, mistake, decimals=7)) != right:
            named = check(epoch, wrong).mistakes
            # ReLU's slope is 1 wherever Z is above 0.
            assert named == [mistake.code] or (mistake.code, named) == ("wrong-slope", ["no-slope"])


def σ(z):
    return 1 / (1 + math.exp(-z))


def test_the_new_mistakes_as_worked_by_hand():
    weights = [{"W": [[0.8]], "b": [0.1]}, {"W": [[0.7], [-1.2]], "b": [0.2, 0.4]}]
    rows = Table("t", ("x1",), ("y1", "y2"), np.array([[0.5]]), np.array([[1.0, 1.0]]))
    h = σ(0.5)
    Y1, Y2 = σ(0.7 * h + 0.2), σ(-1.2 * h + 0.4)
    back = 0.7 * (Y1 - 1) - 1.2 * (Y2 - 1)
    g = (Y1 - 1) * h
    for name, value, code in [
        ("δ(h1)", back * σ(h) * (1 - σ(h)), "slope-twice"),
        ("δ(h1)", back * (1 - h**2), "wrong-slope"),
        ("δ(Y1)", (Y1 - 1) * Y1 * (1 - Y1), "extra-slope"),
        ("δ(h1)", -1.2 * (Y2 - 1) * h * (1 - h), "one-path"),
        ("C", -math.log10(Y1) - math.log10(Y2), "log-base"),
        ("new w(Y1,h1)", 0.7 - 0.1 * (0.1 * g) / math.sqrt(0.001 * g**2), "no-correction"),
    ]:
        lab = Experiment(data=rows, weights=weights, optimizer="adam", lr=0.1)
        assert check(WorkedEpoch(lab.snapshot), f"{name} = {value:.5f}").mistakes == [code]


def test_gradients_that_pile_up_between_updates():
    epoch = WorkedEpoch(Experiment(seed=1, batch=2).snapshot)
    first, second = (update["layers"][1]["db"][0] for update in epoch.as_json()["updates"])
    assert check(epoch, f"dC/db(Y)[update 2] = {first + second:.5f}").mistakes == ["piled-up"]


def test_a_term_of_a_sequence_needs_its_step():
    with pytest.raises(InputError, match=r"as in h1\[1\]"):
        check(epoch_of("rnn"), "h1 = 0.5")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"df/dz = {3 / σ(0.6):.4f}", "no-slope"),
        (f"df/dz = {3 / σ(0.6) * σ(σ(0.6)) * (1 - σ(σ(0.6))):.4f}", "slope-twice"),
        (f"df/dx = {3 * (1 - σ(0.6)) * 0.2:.4f}", "one-path"),
        (f"f = {3 * math.log10(σ(0.6)):.4f}", "log-base"),
    ],
)
def test_mistakes_in_an_expression(text, code):
    circuit = Circuit("z = w * x; h = sigmoid(z); f = x * ln(h)", w=0.2, x=3)
    assert check(circuit, f"x = 3\n{text}").mistakes == [code]


@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
def test_what_rnn_explain_prints_is_a_right_paper(cli, cell):
    words = ("rnn", "explain", "--cell", cell, "-n", 2, "--length", 3, "--seed", 1)
    steps = cli(*words, "--step", 2).stdout.splitlines()
    Path("step.txt").write_text("\n".join(line for line in steps if line.startswith("  ")))
    assert cli(*words, "--step", 2, "--check", "step.txt").exit_code == 0
    whole = cli(*words, "--json").json
    Path("whole.json").write_text(json.dumps(whole))
    assert cli(*words, "--check", "whole.json").exit_code == 0
    Path("last.json").write_text(json.dumps({"dWhh": whole["dWhh_steps"][-1]}))
    assert cli(*words, "--check", "last.json", "--json").json["mistakes"] == ["one-path"]


def test_a_mistake_in_a_time_step_is_named_and_followed(cli):
    words = ("rnn", "explain", "-n", 1, "--length", 3, "--seed", 1)
    whole = cli(*words, "--json").json
    (arriving,), (before,) = whole["dH"][2], whole["H"][1]
    Path("mine.txt").write_text(f"delta(h1)[2] = {arriving:.5f}\ndL/dw(h1,h1) = {arriving * before:.5f}")
    result = cli(*words, "--step", 2, "--check", "mine.txt", "--json")
    assert (result.exit_code, result.json["mistakes"]) == (1, ["no-slope"])
    assert "1 later answer follows" in result.json["text"]


@pytest.mark.parametrize("task", TASKS)
def test_the_first_sequence_of_every_task_can_be_checked(cli, task):
    words = ("rnn", "explain", "--task", task, "-n", 2, "--length", 4, "--seed", 1, "--epoch", 2)
    whole = cli(*words, "--json").json
    Path("mine.txt").write_text(f"h2[4] = {whole['H'][4][1]:.5f}\ndC/dw(h1,h2) = {whole['dWhh'][0][1]:.6f}")
    assert cli(*words, "--check", "mine.txt").exit_code == 0


def test_gradients_under_the_names_of_pytorch_and_keras():
    epoch = WorkedEpoch(Experiment(seed=1, nnum=3).snapshot)
    (W1, b1), (W2, b2) = ((np.array(one["dW"]), np.array(one["db"])) for one in epoch.as_json()["layers"])
    for content in (
        {"0.weight": W1, "0.bias": b1, "2.weight": W2, "2.bias": b2},
        {"out.bias.grad": b2, "out.weight.grad": W2, "fc.weight.grad": W1, "fc.bias.grad": b1},
        {"dense/kernel:0": W1.T, "dense/bias:0": b1, "dense_1/kernel:0": W2.T, "dense_1/bias:0": b2},
        [W1.T, b1, W2.T, b2],
        [W1, b1, W2, b2],
    ):
        result = check(epoch, json.dumps(content, default=np.ndarray.tolist))
        assert result.passes and result.checked == 13
    result = check(epoch, {"sequential/dense_1/kernel": 4 * W2.T})
    assert (result.mistakes, result.wrong.where) == (["sum-not-mean"], "sequential/dense_1/kernel[0][0]")
    with pytest.raises(InputError, match="no layer of this network fits 'fc', which has weight 2×3"):
        check(epoch, {"fc.weight": W1.T})


@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
def test_the_gradients_of_a_pytorch_cell(cell):
    torch = pytest.importorskip("torch")
    now = recurrent(cell=cell).snapshot
    ours, output = now.layers
    model = torch.nn.ModuleDict({"rnn": getattr(torch.nn, cell.upper())(1, 2), "out": torch.nn.Linear(2, 1)})
    arrays = [ours["Wxh"], ours["Whh"], ours["bh"], [0.0] * len(ours["bh"]), output["W"], output["b"]]
    for parameter, array in zip(model.parameters(), arrays):
        parameter.data = torch.tensor(array)
    states, _ = model.rnn(torch.tensor([[1], [-0.5], [0.8]]))
    torch.nn.functional.binary_cross_entropy_with_logits(model.out(states[-1]), torch.zeros(1)).backward()
    gradients = {name: parameter.grad for name, parameter in model.named_parameters()}
    result = check(WorkedEpoch(now), gradients)
    assert result.passes and result.checked > now.layout.size
