"""Networks that are written as text, against PyTorch's own layers."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import gatelab
from explaining import check_explanation
from gatelab import RECURRENT, Experiment, InputError, Sweep
from gatelab.course.checking import check
from gatelab.course.marking.epochs import EpochExercise
from gatelab.graph.functions import exp
from gatelab.nn.language import LAYERS, LayerType
from gatelab.nn.layout import BIAS, Block

BLOBS = {"dataset": "blobs", "size": 42, "seed": 3, "lr": 0.1}
SEQUENCES = {"settings": RECURRENT, "length": 5, "sequences": 18, "seed": 3, "lr": 0.1}
SHAPES = {"dataset": "shapes", "split": 0.1, "noise": 0.3, "seed": 3, "lr": 0.01}
TEXT = {"corpus": ["ab", "abba", "cab", "b", "acca", "c"], "split": 1, "seed": 3, "lr": 0.01}
SHAPES |= {"optimizer": "momentum"}
TEXT |= {"optimizer": "momentum", "batch": 4, "shuffle": True}
NETWORKS = {
    "residual": BLOBS | {"network": "h = tanh(dense(x, 3)); g = h + relu(dense(h, units=3)); g / 2"},
    "gate": BLOBS | {"network": "join(tanh(dense(x, 2)) * (1 - sigmoid(dense(x, 2))), x)"},
    "layernorm": BLOBS | {"network": "leaky-relu(layernorm(dense(x, 4)))", "l2": 0.1},
    "batchnorm": BLOBS | {"network": "tanh(batchnorm(dense(x, 3)))", "optimizer": "momentum", "l2": 0.1},
    "batchnorm in batches": BLOBS | {"network": "silu(batchnorm(dense(x, 3)))", "batch": 8, "shuffle": True},
    "dropout": BLOBS | {"network": "dropout(tanh(dense(dropout(x, 0.1), 5)), 0.5)"},
    "dropout in batches": BLOBS | {"network": "dropout(tanh(dense(x, 5)), 0.5)", "batch": 8},
    "functions": BLOBS | {"network": "n = 1 + 1; h = dense(x, n); max(sin(h), -h^2) - 2^cos(h) * softmax(h)"},
    "a cell on a table": BLOBS | {"network": "gru(x, 3)"},
    "stacked cells": SEQUENCES | {"network": "h = lstm(tanh(dense(x, 2)), 3); h + gru(layernorm(h), 3)"},
    "norms over places": SEQUENCES
    | {"network": "rnn(dropout(batchnorm(dense(x, 2)), 0.2), 3)", "fresh": True},
    "convolution": SHAPES | {"network": "maxpool(tanh(conv(x, 2, 3)), 3)"},
    "deep convolution": SHAPES
    | {
        "network": "c = tanh(batchnorm(conv(x, 2, 3, 2, pad=1))); avgpool(conv(avgpool(c, 2), 2, 2))",
        "batch": 6,
    },
    "a cell on an image": SHAPES | {"network": "rnn(maxpool(x, 2), 2)"},
    "context": TEXT | {"network": "tanh(dense(context(embed(x, 2), 3), 3))"},
    "a cell on text": TEXT | {"network": "gru(embed(x, 2), 2)"},
    "transformer": TEXT | {"network": "transformer(positions(embed(x, 4)), 2)"},
    "lookup": {"dataset": "lookup", "seed": 3, "network": "attention(positions(embed(x, 2)))", "lr": 0.01},
}
each_network = pytest.mark.parametrize("settings", NETWORKS.values(), ids=NETWORKS)


def torch_model(layers):
    """The stacked cells, in PyTorch's own modules."""
    torch = pytest.importorskip("torch")
    nn = torch.nn
    modules = [nn.Linear(1, 2), nn.LSTM(2, 3), nn.LayerNorm(3), nn.GRU(3, 3), nn.Linear(3, 1)]
    names = {"W": "weight", "b": "bias", "Wxh": "weight_ih_l0", "Whh": "weight_hh_l0", "bh": "bias_ih_l0"}
    arrays = []
    for module, layer in zip(modules, layers):
        module.double()
        if hasattr(module, "bias_hh_l0"):
            module.bias_hh_l0.data.zero_()
        arrays.append({key: getattr(module, names[key]) for key in layer if key in names})
        for key, array in arrays[-1].items():
            array.data = torch.tensor(layer[key], dtype=torch.float64)
    return modules, arrays


def test_stacked_cells_have_pytorchs_gradients():
    now = Experiment(**NETWORKS["stacked cells"]).step(3)
    (first, lstm, norm, gru, output), arrays = torch_model(now.layers)
    import torch

    h, _ = lstm(first(torch.tensor(now.table.inputs.T[..., None])).tanh())
    z = output((h + gru(norm(h))[0])[-1])
    loss = torch.nn.functional.binary_cross_entropy_with_logits(z, torch.tensor(now.table.targets))
    loss.backward()
    assert now.loss == approx(loss.item(), rel=1e-12)
    for mine, theirs in zip(gatelab.WorkedEpoch(now).as_json()["layers"], arrays):
        for key, array in theirs.items():
            assert mine["d" + key] == approx(array.grad.numpy(), abs=1e-13)


def test_batch_norm_keeps_pytorchs_running_statistics():
    torch = pytest.importorskip("torch")
    lab = Experiment(**BLOBS, network="batchnorm(x)", batch=8)
    norm = torch.nn.BatchNorm1d(2).double()
    for rows in 2 * torch.tensor(lab.snapshot.table.inputs).split(8):
        norm(rows)
    mine = lab.step(2).layers[0]
    assert mine["mean"] == approx(norm.running_mean.numpy())
    assert mine["variance"] == approx(norm.running_var.numpy())
    assert lab.snapshot.model.parameters == 4 + 9


def test_dropout_drops_its_share_and_makes_up_for_it_and_only_in_training():
    lab = Experiment(dataset="blobs", size=4000, seed=1, network="dropout(exp(x), 0.3)", lr=0)
    first, second = (now.trace.output.Y_prev[:-1] for now in (lab.snapshot, lab.step(1)))
    whole = np.exp(lab.snapshot.table.inputs.T)
    assert (first == 0).mean() == approx(0.3, abs=0.03)
    assert ((first == 0) & (second == 0)).mean() == approx(0.09, abs=0.02)
    assert first[first > 0] == approx(whole[first > 0] / 0.7)
    assert lab.snapshot.scoring.output.Y_prev[:-1] == approx(whole)


@each_network
def test_the_gradient_agrees_with_central_differences(settings):
    results = list(gatelab.gradient_check(Experiment(**settings).step(2)))
    assert results and {result.outcome for result in results} == {"agrees"}


@each_network
def test_it_replays_saves_and_sweeps_bit_for_bit(settings):
    straight = Experiment(**settings, maxit=100, conv=0)
    straight.run()
    lab = Experiment(**settings, maxit=100, conv=0)
    lab.step(71)
    lab.seek(67)
    gatelab.save(lab, "run.json")
    assert (gatelab.load("run.json").seek(100).params == straight.snapshot.params).all()
    sweep = Sweep(Experiment(**settings, maxit=100, conv=0), {}, runs=3)
    sweep.run()
    assert {result.seed: result.loss for result in sweep.cells[0].results}[3] == approx(
        straight.snapshot.loss, rel=1e-12
    )


@each_network
def test_explain_makes_the_trainers_own_update(settings):
    lab = Experiment(**settings)
    *_, last = gatelab.WorkedEpoch(lab.step(2))
    assert last.after == approx(lab.step(1).params, rel=1e-12, abs=1e-15)


@each_network
def test_its_weights_file_gives_the_same_network(settings):
    now = Experiment(**settings).step(5)
    Path("w.json").write_text(json.dumps(now.weights))
    again = Experiment(
        **{name: value for name, value in settings.items() if name != "network"}, weights="w.json"
    )
    assert again.snapshot.model == now.model
    assert (again.snapshot.params == now.params).all()


@each_network
def test_the_pytorch_script_repeats_the_run(settings, capsys):
    torch = pytest.importorskip("torch")
    lab = Experiment(**settings)
    lab.step(3)
    lab.set_rate(1, 0)
    gatelab.export("pytorch", lab.step(3), "run.py")
    try:
        runpy.run_path("run.py", run_name="__main__")
    finally:
        torch.set_default_dtype(torch.float32)
    assert float(capsys.readouterr().out.split()[-1]) == approx(lab.snapshot.loss, rel=1e-9)


@pytest.mark.parametrize(
    "short, text",
    [
        ({"nnum": "3,2", "activation": "tanh,relu"}, "relu(dense(tanh(dense(x, 3)), 2))"),
        ({"nnum": 2, "skip": True}, "join(sigmoid(dense(x, 2)), x)"),
        ({"nnum": 0}, "x"),
        ({"settings": RECURRENT, "cell": "lstm", "nnum": 3}, "lstm(x, 3)"),
    ],
)
def test_the_short_forms_are_ways_to_write_a_text(short, text):
    by_flags = Experiment(seed=1, **short).step(20)
    written = Experiment(short.get("settings", gatelab.Settings()), seed=1, network=text).step(20)
    assert (written.params == by_flags.params).all()
    assert str(written.model) == str(by_flags.model)


def test_a_file_of_it_may_have_lines_and_comments():
    Path("net.txt").write_text("# A residual\nh = relu(dense(x,\n  3))  # first\n\nh + dense(h, 3)\n")
    assert Experiment(network="net.txt").settings.network == "h = relu(dense(x, 3)); h + dense(h, 3)"


@pytest.mark.parametrize(
    "text, message",
    [
        ("__import__('os').getcwd()", "is not one of the functions"),
        ("dense(x,3)+dense(x,4)", r"in 'dense\(x,3\)\+dense\(x,4\)', 3 units and 4 units do not fit"),
        ("relu(dense(x, 3)", r"\) should come after"),
        ("dense(x)", r"it is written dense\(a, units\)"),
        ("dense(x, 2.5)", "units must be a whole number from 1 to 1,024"),
        ("dense(3, x)", "its input must depend on x"),
        ("dense(x, 3, size=2)", "it is written"),
        ("dense(h, 3)", "'h' is not defined"),
        ("h = dense(x, 3); dense(x, 2)", r"'h = dense\(x, 3\)' is never used"),
        ("dropout(x, 1)", "p must be below 1"),
        ("3", "must depend on x"),
        ("x / (1 / 0)", "not a finite number"),
        ("", "empty"),
        ("missing.txt", "missing.txt"),
        ("h = dense(x, 1024);" + "h = join(h, h);" * 100, "units are more than the limit"),
        ("h = x;" + "h = dense(h, 1024);" * 3, "parameters are more than the limit"),
    ],
)
def test_a_mistake_is_pointed_at(text, message):
    with pytest.raises(InputError, match=message) as refusal:
        Experiment(network=text)
    assert refusal.value.setting == "network"


def test_what_cannot_go_with_a_written_network_is_refused():
    with pytest.raises(InputError, match=r"batch: .*at least 2 rows"):
        Experiment(network="batchnorm(x)", batch=3)
    lab = Experiment(network="tanh(dense(x, 3))")
    with pytest.raises(InputError, match="activation: the network is written out"):
        lab.configure(activation="relu")
    assert str(lab.configure(nnum=2).model) == "2-2-1 sigmoid"


@each_network
def test_it_explains_itself_with_true_arithmetic(settings):
    if settings.get("dataset") == "lookup":
        pytest.skip("its 32 rows are slow to write out, and the transformer has the same layers")
    few = {"sequences": 3, "length": 3, "size": 6, "batch": 4}
    few = {name: value for name, value in few.items() if name in settings}
    check_explanation(Experiment(**settings | few).step(2))


def bump(net, a):
    """A bell around each unit's own centre. It is not even linear in its weights."""
    units = net.new_units(a.shape[-2])
    W = net.weights(Block(units, ("centre", BIAS)))
    return net.layer(W, a, exp(-((a - W[:, :1]) ** 2)) + W[:, 1:])


def test_a_new_kind_of_layer_is_one_record(monkeypatch, capsys):
    monkeypatch.setitem(LAYERS, "bump", LayerType(bump))
    lab = Experiment(seed=1, network="bump(dense(x, 3))", maxit=600)
    early = lab.step(3)
    assert {result.outcome for result in gatelab.gradient_check(early)} == {"agrees"}
    check_explanation(early)
    assert lab.holds("|δ(h5)[01]| > 0")
    lab.run()
    assert lab.snapshot.solved

    gatelab.save(lab, "saved.json")
    assert gatelab.load("saved.json").snapshot.params.tobytes() == lab.snapshot.params.tobytes()
    pytest.importorskip("torch")
    gatelab.export("pytorch", lab.seek(20), "run.py")
    runpy.run_path("run.py", run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1]) == approx(lab.snapshot.loss, rel=1e-10)


def test_a_clipped_gradient_is_explained_for_weights_and_biases():
    check_explanation(Experiment(RECURRENT, seed=1, nnum=2, length=3, sequences=3, clip=0.001).snapshot)


@pytest.mark.parametrize("name", ["residual", "batchnorm", "a cell on a table"])
def test_its_own_json_checks_out_and_a_wrong_number_does_not(name):
    epoch = gatelab.WorkedEpoch(Experiment(**NETWORKS[name] | {"size": 4}).snapshot)
    answers = epoch.as_json()
    assert check(epoch, answers).passes
    first = answers["layers"][0]
    for key, values in first.items():
        wrong = check(epoch, {"layers": [{key: np.array(values) + 0.3}]}).wrong
        assert wrong.term and EpochExercise(epoch).true(wrong.term) == wrong.true


def test_attention_over_too_many_places_is_refused_before_its_mask_is_made():
    with pytest.raises(InputError, match="400,000,000 numbers for one row"):
        Experiment(RECURRENT, length=20_000, sequences=2, network="attention(x)")
