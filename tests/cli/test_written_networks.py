"""A written network works in every command, and nothing that is said of it is false."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from gatelab import RECURRENT, Experiment, findings, why
from gatelab.experiments.why import candidates
from gatelab.files.exports.figures.network import sources
from gatelab.nn.language import Part

DEEP = "h = tanh(dense(x, 4)); h = h + relu(batchnorm(dense(h, 4))); join(dropout(h, 0.1), x)"
NETWORKS = [DEEP, "join(x, x * x)", "layernorm(join(x, dense(x, 2)))", "gru(x, 2)"]
QUICK = ("--epochs", 5, "--seed", 1)


@pytest.mark.parametrize(
    ("text", "is_linear"),
    [
        ("x", True),
        ("h = dense(x, 3); join(2 * h - linear(dense(h, 3)) / 4, dropout(x, 0.5))", True),
        ("dense(x, 2) * dense(x, 2)", False),
        ("max(dense(x, 2), x)", False),
        ("layernorm(dense(x, 3))", False),
        ("1 / (x + 3)", False),
        ("relu(x - 0.5)", False),
    ],
)
def test_linearity_is_read_from_the_graph(text, is_linear):
    lab = Experiment(network=text, seed=1, maxit=0)
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 9, 2))
    Z = [lab.snapshot.trace_of(points).output.Z for points in (a, b, (a + b) / 2)]
    assert np.allclose(Z[0] + Z[1], 2 * Z[2]) == is_linear == lab.snapshot.model.is_linear
    assert is_linear or "not-separable" not in dict(findings(lab.snapshot))


def test_a_norms_equal_scales_are_neither_identical_units_nor_an_odd_start():
    now = Experiment(network="batchnorm(x)", seed=1, maxit=0).snapshot
    assert not {"identical-units", "small-start", "large-start"} & dict(findings(now)).keys()


def test_the_report_lists_the_parts(cli):
    text = " ".join(cli("train", "--network", DEEP, *QUICK).stdout.split())
    assert "dense ×3, batchnorm, residual, dropout, join" in text
    assert "dense(h, 4) 4 units 20 relu(batchnorm(…)) 4 units 8" in text
    assert "in all 47" in text and "Hidden units" not in text


def test_a_large_network_does_not_print_its_weights(cli):
    text = cli("train", "--hidden", ",".join("8" * 30), *QUICK).stdout
    assert "2,121 numbers" in text and len(text.splitlines()) < 60


def test_an_output_goes_by_its_class(cli):
    assert "Y(2)" in cli("train", "--dataset", "blobs", "--size", 30, *QUICK).stdout


@pytest.mark.parametrize("network", NETWORKS)
def test_its_exports_give_the_run_again(cli, network):
    files = ("--command", "c.sh", "--save-weights", "w.json", "--history", "h.csv")
    run = cli("train", "--network", network, *QUICK, *files, "--json").json
    assert cli(*shlex.split(Path("c.sh").read_text())[1:], "--json").json == run
    assert float(Path("h.csv").read_text().splitlines()[-1].split(",")[1]) == approx(run["loss"])
    assert cli("train", "--weights", "w.json", "--maxit", 0, "--json").json["loss"] == approx(run["loss"])
    Path("new.csv").write_text("x1,x2\n0,0\n0,1\n1,0\n1,1\n")
    predicted = cli("predict", "--weights", "w.json", "--data", "new.csv", "--json").json
    assert np.allclose(predicted["outputs"], run["outputs"])


@pytest.mark.parametrize("network", NETWORKS)
def test_every_figure_is_drawn(cli, network):
    result = cli("train", "--network", network, *QUICK, "--plot", "a.svg", "--plot-network", "b.svg")
    assert result.exit_code == 0
    assert "Y = sigmoid(dense(…, 1))" in Path("b.svg").read_text()


def test_weights_for_sequences_are_not_used_on_a_table(cli):
    cli("rnn", "train", "--network", "rnn(rnn(x, 1), 1)", *QUICK, "--save-weights", "w.json")
    Path("new.csv").write_text("x1\n1\n")
    assert "recurrent network" in cli("predict", "--weights", "w.json", "--data", "new.csv").stderr


def test_a_picture_says_what_it_needs(cli):
    assert "needs rows that are not sequences" in cli("rnn", "train", *QUICK, "--plot-lines", "a.png").stderr


def test_the_diagrams_arrows_are_what_each_part_reads():
    sample = Experiment(network=DEEP).snapshot.model.sample
    parts = [Part("x", "x", sample.x, [], []), *sample.parts]
    assert [sources(parts, n) for n in range(1, 8)] == [[0], [1], [2], [1, 3], [4], [0, 5], [6]]


def test_a_sweep_of_networks_gives_each_ones_own_run(cli):
    flags = [word for network in NETWORKS[:2] for word in ("--network", network)]
    cells = cli("sweep", *flags, *QUICK, "--runs", 1, "--json").json["cells"]
    for cell, network in zip(cells, NETWORKS[:2], strict=True):
        assert (cell["network"], cell["nnum"]) == (network, None)
        assert cell["loss"] == approx(cli("train", "--network", network, *QUICK, "--json").json["loss"])


def test_flags_take_other_names(cli):
    usual = cli("train", "-n", 2, "--maxit", 9, "--conv", 0.001, "--seed", 1, "--json").json
    assert cli("train", "--hidden", 2, "--epochs", 9, "--tol", 0.001, "--seed", 1, "--json").json == usual
    assert "needs a terminal" in cli("compare", "--against", "hidden=2", "--against", "tol=0.1").stderr


def test_why_says_when_it_replaces_the_text():
    best = why(network="h = dense(x, 2); h + dense(h, 2)", seed=1, maxit=400, runs=2).best
    assert best.remedy.text.endswith("in place of the written network")
    assert "--network" not in best.args and best.remedy.tried(Experiment(network="x").snapshot)


@pytest.mark.parametrize("on_sequences", [False, True])
def test_every_remedy_can_be_applied_and_keeps_the_text_or_says_so(on_sequences):
    network = "h = rnn(x, 2); relu(dense(h, 2))"
    now = Experiment(*[RECURRENT] * on_sequences, network=network, seed=1).snapshot
    remedies = [*candidates.one_change(now), *candidates.recipes(now)]
    assert not any(remedy.by_hand for remedy in remedies)
    for remedy in remedies + [less for whole in remedies for less in candidates.trimmed(whole)]:
        assert (remedy.setup(now).settings.network == network) != ("in place of" in remedy.text)


def test_rnn_explain_gives_the_deltas_of_any_network(cli):
    flags = ("rnn", "explain", "--network", "rnn(rnn(x, 1), 1)", "--sequence", "1,0", "--seed", 1)
    deltas = json.loads(cli(*flags, "--json").stdout)["deltas"]
    now = Experiment(RECURRENT, network=flags[3], sequence="1,0", seed=1).snapshot
    last = abs((now.Y.item() - 1) * now["Y.h2"] * (1 - now.trace.layers[1].Y[-1].item() ** 2))
    assert deltas["h2"][-1] == approx(last) and len(deltas["h1"]) == 2
    assert "one cell" in cli(*flags, "--step", 1).stderr


def test_a_rival_cannot_be_given_a_tolerance_that_looks_like_a_convolution(cli):
    assert "For a convolution" in cli("compare", "--against", "conv=8").stderr


def test_predict_counts_the_inputs_of_a_file_with_no_columns(cli):
    layers = [{"W": [[1, 10, 100, 1000]], "b": [0], "activation": "linear"}]
    Path("w.json").write_text(json.dumps({"network": "join(x, x*x)", "layers": layers}))
    Path("rows.csv").write_text("2,3\n")
    assert cli("predict", "--weights", "w.json", "--data", "rows.csv", "--json").json["outputs"] == [[9432]]
