import json
import random

import numpy as np
import pytest

from broken import BROKEN, DEAD, HEALTHY, STUCK, has_learned
from gatelab import RECURRENT, Experiment, InputError, findings
from gatelab.analysis.findings.advice import usual_lr
from gatelab.analysis.findings.sentences import WORDING
from gatelab.analysis.verdict import diagnosis
from reference import ARTICLE

SEEDS = (11, 12, 13)


def ended(lab):
    lab.run()
    return lab.snapshot


def found(defaults=None, **settings):
    settings = {"seed": 1} | settings
    now = ended(Experiment(defaults, **settings) if defaults else Experiment(**settings))
    return {finding.code: finding for finding in findings(now)}


@pytest.mark.parametrize("name", BROKEN)
def test_the_true_cause_comes_first_and_its_advice_mends_the_run(name):
    """Training is a matter of chance, so each must hold for most seeds."""
    case = BROKEN[name]
    mended = 0
    for lab in case.failures(5, first_seed=11):
        now = lab.snapshot
        first = next(iter(findings(now)), None)
        if first and first.code == case.cause:
            mended += has_learned(ended(first.remedy.tried(now, now.settings.seed + 100)))
        if mended == 3:
            break
    assert mended == 3


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_run_gets_no_finding(name):
    for seed in SEEDS:
        now = ended(HEALTHY[name].lab(seed))
        assert findings(now) == [] and diagnosis(now).mood != "bad"


def test_the_collection_has_every_code():
    beside_another = {"cycling", "contradictory-rows", "large-start"}  # each is tested below
    assert {case.cause for case in BROKEN.values()} | beside_another == set(WORDING)


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        ({"init": "zeros"}, "identical-units", "h1, h2, h3 and h4"),
        ({"weights": DEAD, "activation": "relu", "lr": 0.5, "maxit": 20}, "dead-units", "h2 is off"),
        ({"lim": (20, 30)}, "saturated", "h1, h2, h3 and h4"),
        ({"lim": (20, 30)}, "large-start", "times the usual size"),
        ({"weights": STUCK}, "plateau", "rows 10 and 11"),
        ({"lr": 30, "maxit": 500}, "oscillating", "η = 30"),
        ({"lr": 0}, "frozen", "η is 0, so no weight ever moves; try η 1."),
        ({"nnum": 0, "activation": "step"}, "cycling", "back at these weights"),
        ({"nnum": (5,) * 9, "maxit": 1000}, "vanishing", "through 9 hidden layers; try tanh with η 0.1"),
        ({"lr": 1000, "output_activation": "linear"}, "diverged", "overflows at epoch"),
        (
            {"lr": 1e308, "reduction": "sum", "lim": (3, 4), "activation": "linear"},
            "diverged",
            "h1.x1 overflows at epoch 1",
        ),
    ],
)
def test_a_cause_is_named_with_its_evidence(settings, code, words):
    assert words in found(**settings)[code].text


def test_the_evidence_for_vanishing_is_the_ratio_of_the_deltas():
    now = Experiment(nnum=(5,) * 9, seed=1).step(10)
    (finding,) = findings(now)
    ratio = np.sqrt((now.deltas[0] ** 2).sum() / (now.deltas[-1] ** 2).sum())
    assert 10 ** finding.evidence["log10_left"] == pytest.approx(ratio)
    assert finding.remedy.changes == {"activation": "tanh", "lr": 0.1}


def test_a_huge_loss_is_put_down_to_the_steps_before_the_rows(tmp_path):
    assert list(found(nnum=0, lr=10_000)) == ["oscillating", "not-separable"]
    clash = tmp_path / "clash.csv"
    clash.write_text("a,b,y\n0,0,0\n0,0.5,1\n0.5,0,1\n0.5,0.5,0\n0.5,0.5,1\n")
    assert list(found(data=clash)) == ["contradictory-rows"]
    wild = list(found(data=clash, lr=10_000))
    assert wild[0] == "oscillating" and "contradictory-rows" in wild


def test_a_plane_is_too_little_for_bumps_however_its_training_goes():
    bumps = {"dataset": "bumps", "nnum": 0, "maxit": 200}
    assert set(found(**bumps, lr=50)) == {"oscillating", "underfitting"}
    assert list(found(**bumps, lr=1e-4)) == ["underfitting"]
    assert "underfitting" not in found(dataset="plane", nnum=0, maxit=200, lr=1e-4)


@pytest.mark.parametrize("task", ["count", "adding"])
def test_the_advice_for_a_number_to_work_out_mends_the_run(task):
    now = ended(Experiment(RECURRENT, task=task, seed=1))
    finding = findings(now)[0]
    assert "may not" not in finding.text
    assert sum(ended(finding.remedy.tried(now, seed)).solved for seed in SEEDS) >= 2


def test_the_advice_for_parity_says_that_it_may_not_be_enough():
    (finding,) = found(RECURRENT, task="parity", length=20).values()
    assert finding.text.endswith("though that may not be enough.")


@pytest.mark.parametrize(
    "settings",
    [
        {"lr": 100, "activation": "step", "gate": "01101001"},
        {"lr": 1000, "output_activation": "linear", "activation": "linear"},
        {"l2": 0.2, "nnum": 1},
        {"l2": 0.2, "lim": (-25, 25)},
        {"lr": 0, "nnum": (4,) * 6},
        {"maxit": 5, "init": "zeros", "output_activation": "relu"},
        {"dataset": "circle", "size": 100, "nnum": 0, "lr": 1000, "reduction": "sum"},
        {"defaults": RECURRENT, "lr": 50, "sequences": 3, "radius": 0.05, "length": 8},
    ],
    ids=str,
)
def test_the_first_advice_also_mends_the_faults_that_hide_behind_the_first(settings):
    settings = dict(settings)
    defaults = [settings.pop("defaults")] if "defaults" in settings else []
    now = ended(Experiment(*defaults, seed=1, **settings))
    remedy = findings(now)[0].remedy
    assert sum(has_learned(ended(remedy.tried(now, seed))) for seed in SEEDS) >= 2


def test_advice_leaves_alone_what_does_no_harm():
    assert found(lim=(-0.5, 0.5), maxit=20)["still-learning"].remedy.changes == {"maxit": 6000}
    lab = Experiment(lr=100, maxit=1500, seed=1)
    lab.set_rate("h1.x1", 0)
    assert findings(ended(lab))[0].remedy.text == "η 1"


def test_one_hidden_unit_is_one_line_however_short_the_run():
    assert "One hidden unit draws one line" in found(nnum=1, maxit=500)["underfitting"].text
    for able in ({"skip": True}, {"activation": "silu"}, {"gate": "AND"}, {"nnum": (1, 2)}):
        assert "underfitting" not in found(**{"nnum": 1, "maxit": 1} | able)


def test_a_frozen_perceptron_is_not_said_to_cycle():
    lab = Experiment(gate="OR", weights=[{"W": [[-1, -1]], "b": [0]}], activation="step")
    lab.set_rate("*.*", 0)
    assert [finding.text for finding in findings(ended(lab))] == [
        "Every weight is frozen, so none ever moves; try no frozen weights."
    ]


def test_a_penalty_is_not_said_to_zero_weights_that_merely_began_large():
    now = ended(Experiment(dataset="plane", optimizer="adam", l2=0.2, lim=(50, 90), maxit=5000, seed=1))
    assert np.abs(now.params).max() > 0.05
    assert not any("weights to 0" in finding.text for finding in findings(now))


def test_a_heavy_penalty_is_not_taken_for_too_few_units():
    rng = np.random.default_rng(0)
    classes = np.arange(120) % 3
    data = np.column_stack([rng.normal(size=(3, 13))[classes] + rng.normal(size=(120, 13)), classes])
    codes = {code for l2 in np.arange(0.14, 0.25, 0.01) for code in found(data=data, l2=l2, maxit=2000)}
    assert codes == {"penalty"}


def test_the_first_swings_of_momentum_are_not_overshooting():
    for seed in range(5):
        lab = Experiment(dataset="sine", nnum=16, activation="relu", optimizer="momentum", seed=seed)
        assert not any(diagnosis(lab.step(10)).finding for _ in range(9))


def test_each_of_two_faults_is_named():
    assert list(found(init="zeros", lr=0)) == ["identical-units", "frozen"]
    assert list(found(nnum=0, l2=0.1)) == ["not-separable", "penalty"]


@pytest.mark.parametrize("slow", [{"maxit": 1}, {"maxit": 60}, {"lr": 0.01}, {"lr": 1e-9}, {"conv": 1e-3}])
def test_a_slow_run_is_only_still_learning(slow):
    assert list(found(weights=ARTICLE, **slow)) == ["still-learning"]


@pytest.mark.parametrize("settings", [{"lr": 50}, {"lr": 0.001}, {"maxit": 5}, {"lr": 0}])
def test_an_rnn_does_not_blame_vanishing_for_its_learning_rate(settings):
    for seed in range(5):
        assert "vanishing" not in found(RECURRENT, seed=seed, **settings)


def test_swings_at_the_usual_rate_do_not_hide_a_vanished_gradient():
    """These runs are chaotic, so on some machines one of them is solved by luck."""
    codes = {code for seed in (5, 12, 16) for code in found(RECURRENT, length=40, seed=seed)}
    assert codes == {"vanishing"}


def test_the_jitter_of_fresh_sequences_is_not_overshooting():
    settings = {"length": 60, "optimizer": "adam", "lr": 0.01, "clip": 1, "fresh": True, "maxit": 60}
    assert list(found(RECURRENT, **settings)) == ["vanishing"]


def test_default_runs_raise_no_false_alarm_in_the_slow_start_or_at_the_end():
    for seed in range(25):
        lab = Experiment(seed=seed)
        while lab.step(100).loss > 0.6 and not lab.snapshot.solved:  # XOR starts flat, near ln 2
            assert [finding.code for finding in findings(lab.snapshot)] == ["still-learning"], seed
        lab.run()
        assert not (lab.snapshot.solved and findings(lab.snapshot))


def test_the_usual_rate_is_below_the_limit_that_least_squares_sets():
    """For a linear model and the squared loss, the curvature is the largest eigenvalue of XᵀX/N."""
    setup = Experiment(dataset="plane", nnum=0, output_activation="linear").snapshot.setup
    X = np.column_stack([setup.table.inputs, np.ones(len(setup.table))])
    limit = 2 / np.linalg.eigvalsh(X.T @ X / len(X)).max()
    assert limit / 5 < usual_lr(setup) < limit


CHOICES = {
    "gate": ["XOR", "AND", "0000", "01", "01101001", "0--1"],
    "nnum": [0, 1, 2, 5, (3, 3), (2, 2, 2, 2)],
    "activation": ["tanh", "relu", "linear", "step"],
    "output_activation": ["tanh", "relu", "linear", "step"],
    "lr": [0, 1e-300, 0.1, 50, 1e300],
    "lim": [(-1e-200, 1e-200), (-50, 50), (3, 3), (-1e200, 1e200)],
    "optimizer": ["momentum", "rmsprop", "adam"],
    "l1": [0.01, 1e10],
    "l2": [0.1, 1e300],
    "batch": [1],
    "conv": [0, 0.1],
}


def test_any_run_gets_sentences_json_and_advice_that_can_be_followed():
    rng = random.Random(0)
    for seed in range(250):
        settings = {name: rng.choice(CHOICES[name]) for name in rng.sample(list(CHOICES), 4)}
        try:
            now = ended(Experiment(seed=seed, maxit=rng.choice([0, 1, 30, 200]), **settings))
        except InputError:
            continue
        assert len(diagnosis(now).short) <= 74
        for finding in findings(now):
            assert "nan" not in finding.text.split() and not finding.text.endswith("try ."), settings
            assert json.loads(json.dumps(finding.as_json()))["text"] == finding.text
            assert finding.remedy.tried(now).epoch == 0
