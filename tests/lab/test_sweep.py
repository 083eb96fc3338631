import pytest
from pytest import approx

from gatelab import Experiment, Sweep, predict


def swept(vary, runs, **settings):
    sweep = Sweep(Experiment(**{"seed": 1} | settings), vary, runs)
    sweep.run()
    return sweep.cells


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lr": 20},  # chaotic: any difference in rounding would change the outcome
        {"conv": 1e-5},
        {"nnum": 0},
        {"nnum": "3,2", "activation": "relu", "lr": 0.4},
        {"batch": 3, "shuffle": True, "lr": 8, "gate": "01-1"},
        {"output_activation": "linear", "lr": 1.5},
        {"nnum": 0, "activation": "step", "gate": "OR"},
        {"lim": (-1e308, 1e308)},
        {"maxit": 0},
        {"optimizer": "adam", "lr": 0.1, "l1": 1e-3, "conv": 1e-5},
        {"optimizer": "momentum", "l2": 1e-3, "conv": 1e-6},
    ],
)
def test_each_run_is_what_its_seed_gives_alone(settings):
    (cell,) = swept({}, 24, **{"maxit": 400} | settings)
    for run in cell.results:
        lab = Experiment(seed=run.seed, **{"maxit": 400} | settings)
        stop, now = lab.run(), lab.snapshot
        assert (run.epochs, run.stop, run.solved) == (now.epoch, stop, now.solved)
        assert run.loss == approx(now.loss, rel=1e-9, nan_ok=True)
        if run.solved:
            assert run.centre == (predict(now, [[0.5, 0.5]]).output.Y.item() > 0.5)
            assert lab.seek(run.solved_at).solved and (run.solved_at == 0 or not lab.step(-1).solved)


def test_the_articles_discussion():
    two, three, four = swept({"nnum": [2, 3, 4]}, 1000)
    assert [cell.solved / 1000 for cell in (two, three, four)] == approx([0.73, 0.97, 1], abs=0.05)
    assert four.centres(False) / four.solved == approx(0.65, abs=0.06)


def test_the_edge_of_the_learning_rate_is_soft():
    shares = [cell.solved / 200 for cell in swept({"lr": [9, 15, 20, 30]}, 200, maxit=3000)]
    assert shares == approx([1, 0.78, 0.34, 0.01], abs=0.07)


def test_wilsons_interval():
    (cell,) = swept({}, 10, gate="OR", maxit=200)
    assert (cell.solved, cell.interval) == (10, approx((0.7225, 1), abs=1e-4))


def test_the_command_matches_train(cli):
    cells = cli(
        "sweep",
        "--seed",
        5,
        "--runs",
        9,
        "--lr",
        1,
        "--lr",
        18,
        "-n",
        2,
        "-n",
        "3,2",
        "--maxit",
        300,
        "--json",
    ).json["cells"]
    assert [(cell["lr"], cell["nnum"], cell["runs"]) for cell in cells] == [
        (1, [2], 9),
        (1, [3, 2], 9),
        (18, [2], 9),
        (18, [3, 2], 9),
    ]
    alone = cli("train", "--seed", 12, "--lr", 18, "-n", 2, "--maxit", 300, "--json").json
    assert cells[2]["results"][7]["loss"] == approx(alone["loss"], rel=1e-12)


def test_a_run_with_no_r2_counts_as_the_worst_only_if_it_diverged():
    (cell,) = swept({}, 3, dataset="sine", size=20, maxit=5)
    first, second, third = cell.results
    cell.results = [first._replace(r2=None), second._replace(r2=0.2), third._replace(r2=0.4)]
    assert cell.r2 == approx(0.3)
    cell.results[0] = first._replace(r2=None, stop="diverged")
    assert cell.r2 == 0.2


def test_a_lone_value_is_one_cell():
    (cell,) = Sweep(Experiment(), {"lr": "12", "nnum": 3}, 1).cells
    assert (cell.setup.settings.lr, cell.setup.settings.nnum) == (12, (3,))
