"""Looking at a run never changes it. These set-ups are chaotic, so one wrong last digit would soon show."""

import csv
import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from gatelab import RECURRENT, Experiment, Race, Settings, Sweep, load, save
from gatelab.experiments.sweeps import workers
from gatelab.files.exports.epochs_csv import history

END = 150  # well past the change of player
LAYERED = Settings()
SPIRAL = {"dataset": "spiral", "nnum": (8, 8), "activation": "tanh"}
SHAPES = {"dataset": "shapes", "split": 0.1, "noise": 0.3, "lr": 0.5}
WORDS = {"corpus": ["ab", "abba", "cab", "b", "c"], "lr": 0.3}
SETUPS = {
    "a gate": (LAYERED, {"lr": 30}),
    "a gate with long sums": (LAYERED, {"gate": "0110100110010110", "nnum": 5, "lr": 20}),
    "a gate, shuffled": (LAYERED, {"lr": 3, "batch": 1, "shuffle": True, "optimizer": "momentum"}),
    "dense": (LAYERED, SPIRAL | {"lr": 4}),
    "batches": (LAYERED, SPIRAL | {"lr": 0.1, "batch": 32, "shuffle": True, "optimizer": "adam"}),
    "large products": (LAYERED, SPIRAL | {"lr": 3, "size": 600, "nnum": (32, 32)}),
    "in pieces": (LAYERED, SPIRAL | {"size": 14_002, "nnum": (60, 4), "activation": "relu", "lr": 1}),
    "recurrent": (RECURRENT, {"length": 6, "lr": 2, "optimizer": "momentum", "fresh": False}),
    "one recurrent unit": (RECURRENT, {"cell": "gru", "length": 9, "nnum": 1, "lr": 0.3, "sequences": 9}),
    "fresh sequences": (RECURRENT, {"cell": "gru", "length": 4, "nnum": 3, "lr": 0.3, "fresh": True}),
    "images": (LAYERED, SHAPES | {"network": "maxpool(relu(batchnorm(conv(x, 2, 3, 2))))", "batch": 6}),
    "dropout": (LAYERED, {"network": "dropout(tanh(batchnorm(dense(x, 4))), 0.3)", "lr": 10}),
    "a corpus": (LAYERED, WORDS | {"network": "attention(dropout(embed(x, 2), 0.2))", "batch": 2}),
    "lookup": (LAYERED, {"dataset": "lookup", "network": "context(embed(x, 1), 2)", "lr": 1}),
}


def start(name, seed=5):
    defaults, settings = SETUPS[name]
    return Experiment(defaults, seed=seed, maxit=END, conv=0, **settings)


def bits(now):
    return now.epoch, now.loss, [array.tobytes() for array in (now.params, *now.state.memory)]


@cache
def undisturbed(name, seed=5):
    lab = start(name, seed)
    lab.run()
    return lab.snapshot


def rewind(lab, epoch, folder):
    lab.seek(epoch + 3)
    lab.seek(epoch)


def step_singly(lab, epoch, folder):
    while lab.epoch < epoch:
        lab.step()


def pause(lab, epoch, folder):
    while lab.epoch < epoch:
        lab.run(epoch - lab.epoch, seconds=0)


def stop_at_a_breakpoint(lab, epoch, folder):
    lab.run(until=f"epoch >= {epoch}")


def run_back(lab, epoch, folder):
    lab.seek(epoch + 2)
    lab.run_back(f"epoch = {epoch}")


def watch(lab, epoch, folder):
    lab.seek(epoch)
    lab.watch("loss")


def reopen(lab, epoch, folder):
    lab.seek(epoch)
    save(lab, folder / "run.json", overwrite=True)
    return load(folder / "run.json")


def race(lab, epoch, folder):
    both = Race(lab, lab.fork())
    both.sides[1].configure(lr=0.01)
    both.run(epoch - lab.epoch)


def edit_and_undo(lab, epoch, folder):
    lab.seek(epoch)
    lab.edit(0, 1)
    lab.step(2)
    lab.undo()


def edit_to_the_same_value(lab, epoch, folder):
    lab.edit(0, lab.seek(epoch).params[0])


INTERRUPTIONS = [
    *(rewind, step_singly, pause, stop_at_a_breakpoint, run_back, watch),
    *(reopen, race, edit_and_undo, edit_to_the_same_value),
]


@pytest.mark.parametrize("interrupt", INTERRUPTIONS)
@pytest.mark.parametrize("name", SETUPS)
def test_an_interrupted_run_ends_on_the_same_bits(name, interrupt, tmp_path):
    lab = start(name)
    change = min(lab.snapshot.setup.training.pace.compiled_after, END // 2)
    rng = np.random.default_rng([list(SETUPS).index(name), INTERRUPTIONS.index(interrupt)])
    for epoch in sorted({change - 1, change, change + 1, *rng.integers(1, END - 5, 3).tolist()}):
        lab = interrupt(lab, epoch, tmp_path) or lab
        assert lab.epoch == epoch
    assert bits(lab.seek(END)) == bits(undisturbed(name))


@pytest.mark.parametrize("name", SETUPS)
def test_a_long_epoch_in_pieces_ends_on_the_same_bits(name, monkeypatch):
    expected = bits(undisturbed(name))
    monkeypatch.setattr("gatelab.lab.timeline.advancing._LONG_EPOCH", 0)
    lab = start(name)
    pause(lab, 100, None)
    lab.seek(97, seconds=60)
    assert bits(lab.seek(END, seconds=60)) == expected


@pytest.mark.parametrize("name", SETUPS)
def test_the_history_is_of_the_run_itself(name):
    now = undisturbed(name)
    rows = list(csv.DictReader(b"".join(history(now)).decode().splitlines()))
    assert [int(row["epoch"]) for row in rows] == list(range(END + 1))
    lab = start(name)
    for epoch in (0, 31, 32, 33, 100, END):
        assert float(rows[epoch]["loss"]) == lab.seek(epoch).loss


@pytest.fixture(scope="module")
def two_workers():
    """They serve one sweep after another, since starting them takes longer than their work."""
    both = [workers.Worker(), workers.Worker()]
    closers = [worker.close for worker in both]
    for worker in both:
        worker.close = lambda: None
    yield both
    assert [worker.call(abs, -1).result() for worker in both] == [1, 1], "the sweep did their work itself"
    for close in closers:
        close()


@pytest.mark.parametrize(("runs", "cores"), [(1, 1), (11, 1), (11, 3)])
@pytest.mark.parametrize("name", SETUPS)
def test_each_run_of_a_sweep_ends_as_it_does_alone(name, runs, cores, two_workers, monkeypatch):
    monkeypatch.setattr(workers, "Worker", iter(two_workers).__next__)
    sweep = Sweep(start(name), {}, runs=runs)
    (cell,) = sweep.cells
    cell.ends = {}
    sweep._seconds_left = lambda: 1000
    for _ in sweep.run_on(cores):
        pass
    assert len(cell.results) == runs
    for result in cell.results[::2]:
        alone = undisturbed(name, result.seed)
        assert (result.epochs, result.loss, result.solved) == (alone.epoch, alone.loss, alone.solved)
        assert cell.ends[result.seed].tobytes() == alone.params.tobytes()


def test_runs_of_a_sweep_that_stop_early_stop_where_they_do_alone():
    sweep = Sweep(Experiment(seed=1, lr=12, conv=1e-5, maxit=900), {}, runs=40)
    sweep.run()
    (cell,) = sweep.cells
    assert len({result.epochs for result in cell.results}) > 10
    for result in cell.results:
        lab = cell.open(result.seed)
        assert (lab.run(), lab.epoch, lab.snapshot.loss) == (result.stop, result.epochs, result.loss)


def printed(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, text=True, timeout=90, env=os.environ | environment)


def test_the_number_of_cores_makes_no_difference_and_is_left_as_it_was():
    code = """if True:
        import gatelab, numpy, threadpoolctl
        before = threadpoolctl.threadpool_info()
        now = gatelab.Experiment(dataset="spiral", size=30_001, nnum=(32, 32), seed=1).step(2)
        print(now.loss, now.params.tolist(), threadpoolctl.threadpool_info() == before)
    """
    alone = printed(code, OPENBLAS_NUM_THREADS="1")
    assert printed(code, OPENBLAS_NUM_THREADS="4") == alone
    assert alone.endswith("True\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a program choose its cores")
def test_a_pass_in_pieces_ends_on_the_same_bits_on_one_core():
    assert undisturbed("in pieces").setup.training.scoring
    code = f"""if True:
        import gatelab, os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(gatelab.Experiment(seed=5, **{SETUPS["in pieces"][1]}).step({END}).params.tolist())
    """
    assert printed(code) == f"{undisturbed('in pieces').params.tolist()}\n"
