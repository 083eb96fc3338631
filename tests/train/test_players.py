"""The compiled player against numpy, and long epochs done in pieces."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

pytest.importorskip("llvmlite")

from gatelab import RECURRENT, Experiment, Settings, Sweep
from gatelab.graph import compiled
from gatelab.graph import operations as op
from gatelab.graph.compiled import player
from gatelab.graph.compiled.player import CompiledPlayer
from gatelab.graph.compiled.primitives import ENTRY_BY_ENTRY
from gatelab.graph.tape import Call, Loop
from gatelab.train.players import Players
from gatelab.train.trainer import Trainer

EDGES = [0, 1e-310, 1e-17, 0.3465, 0.3466, 1, 19.5, 37, 700, 709.7, 709.9, 744, 746, 1e300, np.inf]


def test_every_primitive_can_be_compiled():
    with_notation = {
        value for value in vars(op).values() if isinstance(value, op.Operation) and value.notation
    }
    assert set(ENTRY_BY_ENTRY) == with_notation


@pytest.mark.parametrize("operation", ENTRY_BY_ENTRY, ids=lambda operation: operation.name)
def test_a_primitive_agrees_with_numpy(operation):
    rng = np.random.default_rng(1)
    a = np.concatenate([EDGES, np.negative(EDGES), rng.normal(size=999) * 10.0 ** rng.integers(-3, 3, 999)])
    count = operation.notation.text.count("{}") or 2
    inputs = [a, rng.permutation(np.nan_to_num(a))][:count]
    out = np.empty_like(a)
    CompiledPlayer(Loop(1, [Call(operation, [*inputs, out])])).play(0, 1)
    with np.errstate(all="ignore"):
        expected = operation.compute(*inputs)
    np.testing.assert_allclose(out, expected, rtol=2e-15, atol=3e-16 * (operation is op.LOG_ADD_EXP) + 1e-322)


def trainer_for(now, seeds, epochs, compiled_after, interleaved=False):
    training = replace(now.setup.training)
    vars(training.pace)["compiled_after"] = compiled_after
    seeds = np.array(seeds)
    trainer = Trainer(training, now.rates, seeds, epochs, interleaved)
    trainer.take_up(0, [np.stack([now.params] * len(seeds), -1) if seeds.ndim else now.params], 0)
    return trainer


def trained(now, seeds, compiled_after, interleaved=False):
    """The numbers of four epochs. Of several runs, they are the second's."""
    log = trainer_for(now, seeds, 4, compiled_after, interleaved).train(4)
    numbers = np.concatenate([*log.params, log.losses])
    return numbers[:, 1].tolist() if np.ndim(seeds) else numbers.tolist()


def random_settings(seed):
    rng = np.random.default_rng(seed)
    choices = {"optimizer": ["sgd", "momentum", "rmsprop", "adam"], "batch": [1, 7, 99], "shuffle": [0, 1]}
    common = {name: options[rng.integers(len(options))] for name, options in choices.items()}
    common |= {"lr": 0.01, "l1": 0.001, "l2": 0.001, "seed": seed, "shuffle": bool(common["shuffle"])}
    if seed % 3 == 0:
        cell = ["rnn", "gru", "lstm"][seed // 3 % 3]
        own = {"cell": cell, "nnum": 3, "length": 8, "sequences": 19, "clip": 0.1, "fresh": bool(seed % 2)}
        return RECURRENT, common | own
    data = np.column_stack([rng.normal(size=(37, 2)), np.eye(3)[rng.integers(0, 3, 37)]])
    own = {"data": data, "outputs": 3, "nnum": "9,2", "skip": bool(seed % 2), "lim": (-1, 1)}
    own["activation"] = ",".join(rng.choice(["sigmoid", "tanh", "relu", "leaky-relu", "silu", "linear"], 2))
    own["output_activation"] = str(rng.choice(["softmax", "sigmoid"]))
    return Settings(), common | own | {"loss": str(rng.choice(["log", "squared", "mse"]))}


@pytest.mark.parametrize("seed", range(12))
def test_the_players_agree_to_rounding_and_the_layouts_to_the_bit(seed):
    defaults, settings = random_settings(seed)
    now = Experiment(defaults, **settings).snapshot
    seeds = [seed + 1, seed, 0]
    with_numpy = trained(now, seed, np.inf)
    assert trained(now, seeds, np.inf) == with_numpy
    as_machine_code = trained(now, seed, 0)
    assert as_machine_code == approx(with_numpy, rel=1e-9, abs=1e-12)
    assert trained(now, seeds, 0) == as_machine_code
    assert trained(now, seeds, 0, interleaved=True) == as_machine_code


LARGE = {
    "full batch": (Settings(), {"dataset": "spiral", "size": 1000, "nnum": (32, 32), "activation": "tanh"}),
    "in pieces": (Settings(), {"dataset": "spiral", "size": 14_002, "nnum": (33, 31), "loss": "mse"}),
    "batches": (Settings(), {"dataset": "blobs", "nnum": (64, 64), "batch": 100, "optimizer": "adam"}),
    "through time": (RECURRENT, {"cell": "gru", "nnum": 64, "length": 5}),
    "in batches through time": (RECURRENT, {"nnum": 80, "length": 8, "sequences": 100, "batch": 40}),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_networks_agree_too(name):
    defaults, settings = LARGE[name]
    now = Experiment(defaults, seed=1, lr=0.01, **settings).snapshot
    alone = trained(now, 1, 0)
    assert alone == approx(trained(now, 1, np.inf), rel=1e-9, abs=1e-12)
    assert alone == trained(now, [2, 1], 0)


@pytest.mark.parametrize("has_large_registers", [False, True])
def test_products_of_any_shape_agree_with_numpy_and_write_nowhere_else(has_large_registers, monkeypatch):
    assembly = player.assembly
    monkeypatch.setattr(player, "_compiled", player._compiled.__wrapped__)
    monkeypatch.setattr(
        player, "assembly", lambda loop, blocks, _: assembly(loop, blocks, has_large_registers)
    )
    rng = np.random.default_rng(1)

    def matrices(*shape):
        return rng.normal(size=shape) if rng.random() < 0.5 else rng.normal(size=shape[::-1]).T

    calls = []
    for _ in range(40):
        rows, terms, columns = rng.choice([1, 2, 5, 7, 8, 13, 16, 21, 32, 45], 3)
        B = matrices(terms, columns) if rng.random() < 0.7 else matrices(3, terms, columns)
        out = np.zeros((*B.shape[:-2], rows + 2, columns + 2))[..., 1:-1, 1:-1]
        calls.append(Call(op.DOT, [matrices(rows, terms), B, out]))
    CompiledPlayer(Loop(1, calls)).play(0, 1)
    for _, (A, B, out) in calls:
        np.testing.assert_allclose(out, A @ B, atol=1e-13)
        assert np.count_nonzero(out.base) == out.size


@pytest.mark.parametrize("changes", [{}, {"loss": "mse"}, {"reduction": "sum"}, {"dataset": "blobs"}])
@pytest.mark.parametrize("epoch", [0, 99])
def test_a_pass_in_pieces_gives_what_one_pass_does(changes, epoch):
    now = Experiment(**LARGE["in pieces"][1] | {"seed": 1, "loss": "log"} | changes).snapshot
    *_, outputs = now.setup.training.scoring.steps(now.params, epoch)
    assert outputs.loss == approx(now.loss, rel=1e-12)
    np.testing.assert_allclose(outputs.Y, now.Y, rtol=1e-12)
    np.testing.assert_allclose(outputs.gradient, now.gradient, rtol=1e-9, atol=1e-13)


def test_a_large_network_that_overflows_after_the_change_of_player_only_diverges():
    now = Experiment(
        dataset="spiral", size=1000, nnum=(32, 32), activation="linear", lr=1e200, seed=1
    ).snapshot
    trainer = trainer_for(now, 1, 1, 0)
    pieces = trainer.train_in_pieces()  # on another thread, where a warning would be an error
    with pytest.raises(StopIteration) as end:
        while True:
            next(pieces)
    assert end.value.value.divergence().epoch == 1


def test_everything_works_without_the_extra(monkeypatch):
    with_it = Experiment(seed=1).step(12_000).loss
    monkeypatch.setattr(compiled, "is_available", lambda: False)
    now = Experiment(seed=1).step(12_000)
    assert now.setup.training.pace.compiled_after == np.inf
    assert now.loss == approx(with_it, rel=1e-10)


def test_a_short_run_does_not_load_the_compiler():
    code = (
        "import gatelab, sys; gatelab.Experiment(seed=1).step(16); print('llvmlite.binding' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(("maxit", "seconds"), [(6000, 100), (12, 100), (6000, np.inf)])
def test_stepping_starts_the_compiler_early_if_a_key_may_need_it(maxit, seconds, monkeypatch):
    """The app gives each step a time limit. A script gives none, and may never take another step."""
    started = []
    monkeypatch.setattr(Players, "_compiled", lambda players: started.append(lab.epoch))
    lab = Experiment(dataset="spiral", size=10_000, nnum=(64, 64), seed=1, lr=0.1, maxit=maxit)
    change = lab.snapshot.setup.training.pace.compiled_after
    assert 12 < change < 24
    for epoch in range(1, 13):
        lab.seek(epoch, seconds)
    assert started[:1] == ([change // 2] if maxit > change and seconds < np.inf else [])


@pytest.mark.parametrize("epochs_first", [0, 8])
def test_a_long_epoch_can_be_interrupted_and_given_up(epochs_first):
    settings = {
        "dataset": "moons",
        "size": 60_000 if epochs_first else 3000,
        "batch": 1,
        "lr": 0.01,
        "seed": 1,
    }
    whole = Experiment(**settings)
    parts = Experiment(**settings)
    parts.step(epochs_first)
    pieces = 0
    while parts.epoch == epochs_first:
        parts.run(seconds=0)
        pieces += 1
    assert pieces > (0 if epochs_first else 50)
    parts.run(seconds=0)
    parts.seek(epochs_first)
    assert parts.step(2).params.tobytes() == whole.step(epochs_first + 2).params.tobytes()


def test_other_processes_give_a_sweeps_own_results():
    def results(cores):
        sweep = Sweep(Experiment(seed=1, maxit=600, batch=1, lr=0.5), {"nnum": [2, 3]}, runs=4)
        sweep._seconds_left = lambda: 1000
        for _ in sweep.run_on(cores):
            pass
        return [cell.results for cell in sweep.cells]

    assert results(2) == results(1)


def test_an_older_llvmlite_is_not_used(monkeypatch):
    monkeypatch.setattr("llvmlite.__version__", "0.43.0")
    assert not compiled.is_available()
