"""The compiled player against numpy, and long epochs done in pieces."""

import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

from gatelab import RECURRENT, Experiment, Settings, Sweep
from gatelab.graph import compiled
from gatelab.graph import operations as op
from gatelab.graph.compiled import mixed
from gatelab.graph.compiled.player import CompiledPlayer
from gatelab.graph.compiled.primitives import ENTRY_BY_ENTRY
from gatelab.graph.tape import Call, Loop
from gatelab.train import many_runs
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
def test_the_two_players_agree_to_rounding_in_every_layout(seed):
    defaults, settings = random_settings(seed)
    now = Experiment(defaults, **settings).snapshot

    def trained(compiled_from, seeds=seed, interleaved=False):
        seeds = np.array(seeds)
        trainer = Trainer(now.setup.training, now.rates, seeds, 5, interleaved, compiled_from)
        trainer.take_up(0, [np.stack([now.params] * 3, -1) if seeds.ndim else now.params], 0)
        stretch = trainer.train(5)
        return np.concatenate([stretch.params[-1], stretch.losses])

    alone = trained(2)
    assert alone == approx(trained(np.inf), rel=1e-9, abs=1e-12)
    assert alone == approx(trained(2, [seed + 1, seed, 0])[:, 1], rel=1e-9, abs=1e-12)
    assert alone == approx(trained(2, [seed + 1, seed, 0], interleaved=True)[:, 1], rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("seed", range(8))
def test_stacked_runs_round_exactly_as_one_network(seed, runs):
    defaults, settings = random_settings(seed)
    now = Experiment(defaults, **settings).snapshot
    alone = Trainer(now.setup.training, now.rates, np.array(seed), 3)
    alone.take_up(0, [now.params], 0)
    together = Trainer(now.setup.training, now.rates, np.arange(seed, seed + runs), 3)
    together.take_up(0, [np.stack([now.params] * runs, -1)], 0)
    assert together.train(3).params[-1, :, 0].tolist() == alone.train(3).params[-1].tolist()


LARGE = {
    "full batch": (Settings(), {"dataset": "spiral", "size": 1000, "nnum": (32, 32), "activation": "tanh"}),
    "batches": (Settings(), {"dataset": "blobs", "nnum": (64, 64), "batch": 100, "optimizer": "adam"}),
    "through time": (RECURRENT, {"cell": "gru", "nnum": 64, "length": 5}),
    "in batches through time": (RECURRENT, {"nnum": 80, "length": 8, "sequences": 100, "batch": 40}),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_products_go_to_numpy_and_the_rest_to_machine_code(name, monkeypatch):
    defaults, settings = LARGE[name]
    now = Experiment(defaults, seed=1, lr=0.01, **settings).snapshot
    compiled_parts = []
    monkeypatch.setattr(
        mixed, "CompiledPlayer", lambda loop: compiled_parts.append(loop) or CompiledPlayer(loop)
    )

    def trained(compiled_from, seeds=1):
        seeds = np.array(seeds)
        trainer = Trainer(now.setup.training, now.rates, seeds, 4, False, compiled_from)
        trainer.take_up(0, [np.stack([now.params] * 2, -1) if seeds.ndim else now.params], 0)
        stretch = trainer.train(4)
        return np.concatenate([*stretch.params, stretch.losses])

    alone = trained(1)
    assert len(compiled_parts) > 2
    assert alone == approx(trained(np.inf), rel=1e-9, abs=1e-12)
    assert alone == approx(trained(1, [2, 1])[:, 1], rel=1e-12, abs=1e-14)


def test_a_large_network_that_overflows_after_the_change_of_player_only_diverges():
    now = Experiment(
        dataset="spiral", size=1000, nnum=(32, 32), activation="linear", lr=1e200, seed=1
    ).snapshot
    trainer = Trainer(now.setup.training, now.rates, np.array(1), 1, False, 0)
    trainer.take_up(0, [now.params], 0)
    pieces = trainer.train_in_pieces()  # on another thread, where a warning would be an error
    with pytest.raises(StopIteration) as end:
        while True:
            next(pieces)
    assert end.value.value.divergence().epoch == 1


def test_rewinding_a_large_network_is_exact_across_the_change_of_player():
    lab = Experiment(dataset="spiral", size=1000, nnum=(32, 32), activation="tanh", lr=3, seed=1)
    change = lab.snapshot.setup.training.pace.compiled_after
    marks = [change - 1, change + 1, change + 150]
    first = [lab.seek(epoch).params.tobytes() for epoch in marks]
    lab.step(100)
    assert [lab.seek(epoch).params.tobytes() for epoch in reversed(marks)] == first[::-1]
    sweep = Sweep(Experiment(lab.settings, maxit=marks[-1], conv=0), {}, runs=2)
    sweep.run()
    assert sweep.cells[0].results[0].loss == approx(lab.seek(marks[-1]).loss, rel=1e-12)


def test_rewinding_is_exact_across_the_change_of_player():
    lab = Experiment(seed=1, lr=20, conv=0)  # it overshoots, so any difference would grow
    change = lab.snapshot.setup.training.pace.compiled_after
    marks = [change - 1, change, change + 1, change + 7000, 3 * change]
    first = [lab.seek(epoch).params.tobytes() for epoch in marks]
    assert [lab.seek(epoch).params.tobytes() for epoch in reversed(marks)] == first[::-1]
    other = Experiment(seed=1, lr=20, conv=0)
    while other.seek(marks[-1], seconds=0.001).epoch < marks[-1]:
        pass
    assert other.snapshot.params.tobytes() == first[-1]


def test_a_chaotic_sweep_ends_as_its_runs_do_alone_across_the_change_of_player():
    sweep = Sweep(Experiment(seed=1, lr=30, maxit=11_000), {}, runs=3)
    sweep.run()
    for result in sweep.cells[0].results:
        lab = sweep.cells[0].open(result.seed)
        lab.run()
        assert (result.epochs, result.loss) == (lab.epoch, approx(lab.snapshot.loss, rel=1e-12))


@pytest.mark.parametrize(
    "settings",
    [
        {"dataset": "circle", "lr": 1},
        {"dataset": "blobs", "activation": "relu", "lr": 0.3},
        {"dataset": "spiral", "nnum": 8, "activation": "tanh", "lr": 6},
    ],
    ids=["smooth", "with corners", "overshooting"],
)
def test_a_sweep_that_compiles_at_once_ends_as_its_runs_do_alone(settings):
    lab = Experiment(seed=1, maxit=2500, **settings)
    assert many_runs._short_cuts(lab.snapshot.setup, 8, 2500) == (False, True)
    sweep = Sweep(lab, {}, runs=8)
    sweep.cores = 1
    sweep.run()
    for result in sweep.cells[0].results:
        alone = sweep.cells[0].open(result.seed)
        assert (alone.run(), alone.epoch, alone.snapshot.solved) == (
            result.stop,
            result.epochs,
            result.solved,
        )
        assert alone.snapshot.loss == approx(result.loss, rel=1e-9)


def test_everything_works_without_the_extra(monkeypatch):
    with_it = Experiment(seed=1).step(12_000).loss
    monkeypatch.setattr(compiled, "is_available", lambda: False)
    now = Experiment(seed=1).step(12_000)
    assert now.setup.training.pace.compiled_after == np.inf
    assert now.loss == approx(with_it, rel=1e-10)


def test_a_short_run_does_not_load_the_compiler():
    code = "import gatelab, sys; gatelab.Experiment(seed=1).run(); print('llvmlite.binding' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize("maxit", [6000, 12])
def test_stepping_starts_the_compiler_ahead_of_time_if_the_run_will_get_that_far(maxit, monkeypatch):
    started = []
    monkeypatch.setattr(Players, "_compiled", lambda players: started.append(lab.epoch))
    lab = Experiment(dataset="spiral", size=10_000, nnum=(64, 64), seed=1, lr=0.1, maxit=maxit)
    change = lab.snapshot.setup.training.pace.compiled_after
    assert change > 12
    for _ in range(12):
        lab.step()
    assert started[:1] == ([change - 6] if maxit > change else [])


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
    assert not compiled.is_available.__wrapped__()
