import numpy as np
import pytest

import gatelab
from broken import BROKEN, STUCK, has_learned
from gatelab import Experiment, InputError, Race, Why
from gatelab.experiments.why.remedy import Remedy
from gatelab.lab.settings.rows import ROWS

TASK = [name for name in (*ROWS, "length", "sequence") if name not in ("scale", "split")]


# The first set-up for each cause. The benchmarks try them all.
ONE_OF_EACH = {case.cause: name for name, case in reversed(BROKEN.items())}


@pytest.mark.parametrize("name", ONE_OF_EACH.values())
def test_the_best_trial_mends_most_fresh_seeds_and_keeps_the_task(name):
    (lab,) = BROKEN[name].failures(1, first_seed=21)
    search = gatelab.why(lab)
    for trial in search.trials:
        settings = trial.cell.setup.settings
        assert [settings.text(name) for name in TASK] == [lab.settings.text(name) for name in TASK]
    mended = 0
    for seed in range(501, 511):
        fresh = search.best.cell.open(seed)
        fresh.run()
        mended += has_learned(fresh.snapshot)
    assert mended > 5


def test_the_counts_are_those_of_single_runs():
    search = gatelab.why(nnum=2, seed=1, maxit=1500)
    solved = 0
    for seed in range(1, 21):
        lab = Experiment(nnum=2, seed=seed, maxit=1500)
        lab.run()
        solved += lab.snapshot.solved
    assert 0 < solved < 18 and (search.unchanged.solved, search.unchanged.runs) == (solved, 20)
    counts = [trial.solved for trial in search.trials]
    assert counts == sorted(counts, reverse=True) and search.best.remedy.changes == {"nnum": (4,)}


def test_a_healthy_run_needs_nothing():
    search = gatelab.why(seed=1, maxit=1500)
    assert search.findings == [] and search.text == "Nothing is wrong: a new start solves 20 of 20."


def test_the_least_change_wins():
    assert gatelab.why(l2=0.1, seed=1).text == "The best remedy: no L2 penalty solves 20 of 20."


def test_two_faults_are_mended_together():
    search = gatelab.why(nnum=0, lr=1000, seed=1, maxit=1500)
    assert search.best.remedy.changes == {"lr": 1, "nnum": (4,)} and search.best.solved == 20


def test_a_fault_that_hides_behind_another_is_mended_with_nothing_to_spare():
    search = gatelab.why(nnum=2, init="zeros", seed=1, maxit=1500)
    assert search.findings[0].code == "identical-units"
    assert search.best.remedy.changes.keys() >= {"init", "nnum"} and search.best.is_reliable
    assert "activation" not in search.best.remedy.changes


def test_given_weights_start_every_run_alike_so_they_run_once():
    search = gatelab.why(weights=STUCK, maxit=2000, seed=1)
    runs = {bool(trial.cell.setup.settings.weights): trial.runs for trial in search.trials}
    assert runs == {True: 1, False: 20}


def test_it_says_when_nothing_helps(tmp_path):
    (tmp_path / "clash.csv").write_text("a,b,y\n0,0,0\n0,0.5,1\n0.5,0,1\n0.5,0.5,0\n0.5,0.5,1\n")
    search = gatelab.why(data="clash.csv", seed=1, maxit=2000)
    assert search.best is None and search.text == "Nothing that was tried helps; try correcting one."


def test_it_leaves_the_experiment_alone_and_can_be_stopped():
    lab = Experiment(l2=0.1, seed=1)
    before = lab.step(5)
    search = Why(lab)
    while not search.trials:
        assert not search.run(seconds=0)
    search.stop()
    assert not search.run() and len(search.trials) == 1
    assert search.text == "Stopped before anything had helped."
    assert lab.snapshot is before


@pytest.mark.parametrize("racing", [False, True])
def test_applying_a_trial_is_one_step_of_undo(racing):
    lab = Experiment(l2=0.1, lr=0.001, seed=1, maxit=1500)
    lab = Race.against(lab, nnum=3) if racing else lab
    lab.set_rate("biases", 0)
    before = lab.step(7)
    gatelab.why(lab, runs=4).best.apply(lab)
    assert lab.epoch == 0
    lab.run()
    assert lab.snapshot.solved
    assert lab.undo().startswith("the change to ")
    assert lab.settings == before.settings and (lab.snapshot.params == before.params).all()


def test_trials_that_diverge_are_ranked_last():
    search = gatelab.why(dataset="plane", size=40, nnum=0, output_activation="linear", lr=1000, seed=1)
    assert search.best.is_reliable and search.unchanged.mended == 0
    assert search.unchanged.score < -1e100 and search.unchanged.typical == ""


@pytest.mark.parametrize("has_classes", [False, True])
def test_targets_drawn_by_chance_have_no_remedy(has_classes):
    rows = np.random.default_rng(0).normal(size=(120, 4))
    rows[:, -1] = rows[:, -1] > 0 if has_classes else rows[:, -1]
    search = gatelab.why(data=rows, seed=1, maxit=500, runs=3)
    assert search.best is None and search.findings[0].code == "no-signal"
    for trial in search.trials:
        assert (len(trial.cell.setup.table), len(trial.cell.setup.test)) == (90, 30)


def test_an_outlier_is_not_taken_for_a_lack_of_signal():
    X = np.random.default_rng(0).normal(size=(100, 2))
    rows = np.column_stack([X, X.sum(axis=1)])
    rows[7, 2] = 1e6
    search = gatelab.why(data=rows, seed=1, maxit=300, runs=2)
    assert list(dict(search.findings)) == ["outlier"] and search.text.endswith("try correcting that cell.")


def test_one_more_row_right_is_no_remedy():
    X = np.random.default_rng(777).normal(size=(24, 2))
    search = gatelab.why(data=np.column_stack([X, X[:, 0] > 0]), seed=2, maxit=1000, runs=4)
    assert "The best remedy" not in search.text


def test_an_exact_function_of_many_inputs_is_learned_on_held_back_rows():
    X = np.random.default_rng(0).normal(size=(400, 6))
    lab = Experiment(data=np.column_stack([X, X[:, 0] * X[:, 1]]), nnum=0, seed=1)
    search = gatelab.why(lab, runs=2)
    assert search.unchanged.score < 0.1 and search.best.score > 0.9
    search.best.apply(lab)
    lab.run()
    assert lab.snapshot.test_r2 > 0.9


def test_the_users_own_test_rows_are_kept():
    search = gatelab.why(dataset="circle", size=100, split=0.6, nnum=0, maxit=300, seed=1, runs=2)
    assert {len(trial.cell.setup.test) for trial in search.trials} == {40}


@pytest.mark.parametrize(
    "settings",
    [
        {"lr": 100, "activation": "step", "gate": "01101001"},
        {"lr": 1000, "output_activation": "linear", "activation": "linear"},
        {"l2": 0.2, "nnum": 1, "lim": (-25, 25)},
        {"lr": 0, "nnum": (4,) * 6},
        {"maxit": 5, "init": "zeros", "output_activation": "relu"},
    ],
    ids=str,
)
def test_several_faults_are_mended(settings):
    assert gatelab.why(**settings, seed=1, runs=5).best.is_reliable


def test_sequences_too_short_to_leave_any_unseen_are_not_split():
    lab = Experiment(gatelab.RECURRENT, length=3, lr=0, maxit=200, seed=1)
    search = gatelab.why(lab, runs=2)
    assert search.best.mended == 2 and "none is unseen" in gatelab.verdict(search.end).text


def test_bad_arguments():
    with pytest.raises(InputError, match="runs"):
        gatelab.why(runs=0)
    with pytest.raises(InputError, match="not both"):
        gatelab.why(Experiment(), lr=3)


def test_a_lucky_start_is_not_spoken_of_as_a_failure():
    search = gatelab.why(nnum=2, seed=1)
    assert search.end.solved and search.text.startswith("This start was lucky, as a new start solves 1")


def test_a_start_that_is_always_the_same_is_not_tried_again():
    assert "a new start" not in [trial.remedy.text for trial in gatelab.why(init="zeros", runs=4).trials]


def test_an_overfitted_network_is_offered_a_remedy_that_is_closer_on_unseen_rows():
    (lab,) = BROKEN["few noisy points"].failures(1, first_seed=7000)
    search = gatelab.why(lab)
    mended = search.best.cell.open(7100)
    mended.run()
    assert "closer to the unseen targets" in search.text and search.trials[0] is search.best
    assert mended.snapshot.tested.loss < lab.snapshot.tested.loss / 2


def test_a_remedy_names_its_batch():
    assert Remedy({"batch": 32, "shuffle": True}).text == "batches of 32 with shuffled rows"
    assert Remedy({"batch": None, "l2": 0}).text == "all rows in each batch with no L2 penalty"
