import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import gatelab
from gatelab import Experiment, InputError

TREES = "kind,length,soil\n" + "".join(
    f"{kind},{100 * k + 7 * n},{'clay' if n % 2 else 'sand'}\n"
    for k, kind in enumerate(["ash", "elm", "oak"])
    for n in range(6)
)
AREAS = np.array([800, 1100, 1500, 1700, 2200, 2600, 1250, 1900])
ROOMS = np.array([1, 2, 2, 3, 3, 4, 4, 1])
PRICES = 150 * AREAS + 10_000 * ROOMS + np.array([9, -7, 3, 0, -4, 8, -9, 2]) * 1000
HOUSES = "area,rooms,price\n" + "".join(f"{a},{r},{p}\n" for a, r, p in zip(AREAS, ROOMS, PRICES))


@pytest.fixture(autouse=True)
def _files(_own_folders):
    Path("trees.csv").write_text(TREES)
    Path("houses.csv").write_text(HOUSES)


def trained(cli, *flags):
    result = cli("train", "--seed", 1, "--maxit", 600, *flags, "--json")
    Path("w.json").write_text(result.stdout)
    return result


def test_classes(cli):
    result = trained(cli, "--data", "trees.csv", "--target", "kind", "--split", 0.67)
    data = result.json["data"]
    assert (data["rows"], data["inputs"], data["classes"]) == (18, ["length", "soil"], ["ash", "elm", "oak"])
    assert result.json["confusion"] == (4 * np.eye(3)).tolist()
    assert result.json["test_confusion"] == (2 * np.eye(3)).tolist()
    assert "12 rows to train on and 6 to test on; the target is kind" in result.stderr


def test_one_linear_unit_finds_least_squares_in_the_files_own_units(cli):
    X = np.column_stack([AREAS, ROOMS, np.ones(8)])
    best = X @ np.linalg.lstsq(X, PRICES)[0]
    result = trained(cli, "--data", "houses.csv", "-n", 0, "--conv", 0).json
    assert np.ravel(result["outputs"]) == approx(best)
    assert result["r2"] == approx(1 - np.var(PRICES - best) / np.var(PRICES))
    assert np.ravel(
        cli("predict", "--weights", "w.json", "--data", "houses.csv", "--json").json["outputs"]
    ) == approx(best)


def test_the_report_speaks_the_files_words(cli):
    text = cli("train", "--data", "trees.csv", "--target", 1, "--seed", 1, "--maxit", 600).stdout
    assert "the target is kind" in text and ["elm", "0", "6", "0"] in map(str.split, text.splitlines())
    assert "(picked, as 1 might overshoot)" in cli("train", "--data", "houses.csv", "--maxit", 1).stdout


@pytest.mark.parametrize(
    "rows", ["SOIL;length;note\nclay;210;a\nsand;3,5;b\n", "210,clay\n3,sand\n", "?,210,clay\n?,3,sand\n"]
)
def test_predicting(cli, rows):
    trained(cli, "--data", "trees.csv", "--target", "kind")
    Path("new.csv").write_text(rows)
    assert cli("predict", "--weights", "w.json", "--data", "new.csv", "--json").json["classes"] == [
        "oak",
        "ash",
    ]
    assert "P(elm)" in cli("predict", "--weights", "w.json", "--data", "new.csv").stdout


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("length\n5\n", "no column soil"),
        ("length,soil\n5,peat\n", "line 2, column 2 (soil): 'peat' is not among clay and sand"),
        ("length,soil\n5,clay\n,clay\n", "line 3, column 1 (length): the value is missing"),
        ("length,soil\n5,clay\nlong,clay\n", "line 3, column 1 (length): 'long' is not a number"),
    ],
)
def test_rows_that_cannot_be_predicted(cli, rows, words):
    trained(cli, "--data", "trees.csv", "--target", "kind", "--maxit", 0)
    Path("new.csv").write_text(rows)
    result = cli("predict", "--weights", "w.json", "--data", "new.csv")
    assert result.exit_code == 2 and words in result.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ("--data", "trees.csv", "--target", "kind"),
        ("--data", "houses.csv", "--target", "area", "--scale", "minmax", "--features", "squares"),
        ("--data", "trees.csv", "--drop", "kind"),
    ],
)
def test_a_trained_file_goes_on_where_it_left_off(cli, flags):
    first = trained(cli, *flags, "--maxit", 20).json
    again = cli("train", "--weights", "w.json", *flags[:2], "--maxit", 0, "--json").json
    assert (again["outputs"], again["loss"]) == (first["outputs"], first["loss"])
    # New weights are still for the same columns.
    lab = Experiment(weights="w.json", data=flags[1])
    assert lab.snapshot.table.target_names == lab.reset(new=True).table.target_names
    assert lab.configure(gate="AND").table.name == "AND"


@pytest.mark.parametrize(
    "flags", [("-g", "XOR"), ("--dataset", "blobs"), ("--dataset", "plane", "--features", "all")]
)
def test_gates_and_datasets_predict_too(cli, flags):
    result = trained(cli, *flags, "--maxit", 5).json
    table = Experiment(**{"gate" if flags[0] == "-g" else "dataset": flags[1]}).snapshot.table
    np.savetxt("new.csv", table.inputs, delimiter=",")
    answer = cli("predict", "--weights", "w.json", "--data", "new.csv", "--json").json
    assert np.array(answer["outputs"]) == approx(np.array(result["outputs"]))
    assert (answer["classes"] is None) == (flags[1] == "plane")


def test_python():
    lab = Experiment(data="trees.csv", target="kind", seed=1, maxit=600)
    lab.run()
    assert gatelab.predict(lab.snapshot, [[210, "clay"]]).classes == ["oak"]
    assert gatelab.predict(lab.snapshot, {"soil": ["sand"], "length": [3]}).classes == ["ash"]
    assert gatelab.predict(gatelab.trained(lab.snapshot.weights), "trees.csv").outputs == approx(
        lab.snapshot.outputs
    )
    with pytest.raises(InputError, match="needs 2: length and soil"):
        gatelab.predict(lab.snapshot, [[1]])


@pytest.mark.parametrize("more", [{}, {"nnum": 0}, {"nnum": 40}, {"reduction": "sum"}, {"loss": "mse"}])
def test_the_picked_rate_never_overshoots(more):
    def losses(**given):
        return Experiment(data="houses.csv", seed=3, **more | given).step(100).curve.high

    assert (np.diff(losses()) <= 1e-15).all()
    assert more in ({}, {"nnum": 0}) or (np.diff(losses(lr=1)) > 0).any()


def test_a_rate_is_picked_until_one_is_given():
    lab = Experiment(data="houses.csv", seed=1)
    small = lab.settings.lr
    assert lab.configure(nnum=100).settings.lr < small < 1
    assert lab.configure(gate="XOR").settings.lr == 1
    lab.configure(lr=0.7)
    assert lab.configure(data="houses.csv").settings.lr == 0.7
    assert Experiment(data="houses.csv", lr=1).settings.lr == 1


def test_it_all_survives_saving():
    Path("test.csv").write_text(HOUSES)
    lab = Experiment(data="houses.csv", test="test.csv", missing="mean", seed=1)
    lab.step(30)
    gatelab.save(lab, "e.json")
    Path("houses.csv").unlink()
    Path("test.csv").unlink()
    opened = gatelab.load("e.json")
    assert opened.snapshot.table.notes == lab.snapshot.table.notes
    assert (opened.step(10).outputs == lab.step(10).outputs).all()
    assert opened.snapshot.test_r2 == lab.snapshot.test_r2
    assert opened.configure(nnum=100).settings.lr < lab.settings.lr


def test_a_flip_keeps_the_test_rows_and_the_rate():
    lab = Experiment(data="trees.csv", target="kind", split=0.67, seed=1)
    before = lab.snapshot
    after = lab.flip(0)
    assert (before.table.true_classes[0], after.table.true_classes[0]) == (0, 1)
    assert (after.tested, after.settings.lr) == (before.tested, before.settings.lr)
    assert lab.configure(scale="minmax").table.input_names == before.table.input_names
    assert gatelab.predict(lab.step(600), [[235, "clay"]]).classes == ["oak"]


@pytest.mark.parametrize("is_kept", [True, False])
@pytest.mark.parametrize(
    "settings", [{"data": "houses.csv", "lr": 1}, {"data": "trees.csv", "target": "kind", "split": 0.67}]
)
def test_the_exported_command_repeats_the_run(settings, is_kept):
    lab = Experiment(seed=1, maxit=5, **settings)
    lab.edit("h1.bias", 0.25)
    lab.run()
    if not is_kept:
        Path(settings["data"]).unlink()
    gatelab.export("command", lab.snapshot, "run.sh")
    script = (
        Path("run.sh").read_text().replace("gatelab train", f"{sys.executable} -m gatelab_tui train --json")
    )
    result = json.loads(subprocess.run(["sh", "-c", script], capture_output=True).stdout)
    assert result["loss"] == approx(lab.snapshot.loss, rel=1e-12)
    assert result.get("test_loss") == (lab.snapshot.tested and approx(lab.snapshot.tested.loss))


def test_a_gate_can_be_split_and_a_dataset_scaled():
    now = Experiment(gate="a^b^c^d", split=0.75).snapshot
    assert (len(now.table), now.setup.test.targets.sum()) == (12, 2)
    now = Experiment(dataset="blobs", scale="standard").snapshot
    assert now.table.inputs.std(axis=0) == approx(1) and now.setup.test.class_names == ("1", "2", "3")


@pytest.mark.parametrize(("dataset", "model"), [("blobs", "2-4-3"), ("encoder", "8-3-8"), ("sine", "1-4-1")])
def test_the_datasets_are_learned_with_no_other_flag(dataset, model):
    lab = Experiment(dataset=dataset, seed=1, maxit=3000)
    lab.run()
    now = lab.snapshot
    assert str(now.model).startswith(model) and (now.solved or now.test_r2 > 0.9)


@pytest.mark.parametrize("has_own_scaling", [False, True])
def test_the_rows_stay_as_they_were_when_given_weights_are_dropped(has_own_scaling):
    weights = Experiment(data="houses.csv", split=0.5, seed=1).snapshot.weights
    lab = Experiment(data="houses.csv", weights=weights if has_own_scaling else weights["layers"])
    inputs = lab.snapshot.table.inputs
    assert (gatelab.Race.against(lab).sides[0].snapshot.table.inputs == inputs).all()
    assert (lab.reset(new=True).table.inputs == inputs).all()
    table = lab.configure(scale="standard").table
    assert table.inputs.std(axis=0) == approx(1)
    assert table.encoding.outputs_in_units(table.targets)[:, 0] == approx(PRICES)


@pytest.mark.parametrize(
    "rows", ["length,soil\n210,clay\n,clay\n3,peat\n", "kind,length,soil\n?,210,clay\n?,,clay\n?,3,peat\n"]
)
def test_the_column_that_the_test_file_lacks_is_the_target_and_is_predicted(cli, rows):
    Path("new.csv").write_text(rows)
    result = trained(cli, "--data", "trees.csv", "--test", "new.csv").json
    assert result["data"]["targets"] == ["kind"] and "test_loss" not in result
    assert (result["predictions"]["lines"], result["predictions"]["classes"]) == ([2, 4], ["oak", "ash"])
    report = cli("train", "--data", "trees.csv", "--test", "new.csv", "--maxit", 1).stdout
    assert "Predictions for new.csv" in report and "1 row with gaps (line 3)" in report


def test_dates_are_learned_as_days_and_shown_as_dates(cli):
    Path("days.csv").write_text("day,y\n" + "".join(f"2024-01-{day:02},{3 * day}\n" for day in (1, 4, 9, 20)))
    assert "2024-01-09" in cli("train", "--data", "days.csv", "--maxit", 1).stdout
    trained(cli, "--data", "days.csv", "-n", 0, "--conv", 0)
    assert gatelab.predict(gatelab.trained("w.json"), {"day": ["1 Feb 2024"]}).outputs[0, 0] == approx(96)
    with pytest.raises(InputError, match="is not a date"):
        gatelab.predict(gatelab.trained("w.json"), [[2024]])


def test_the_target_outlasts_the_test_file_or_the_weights_that_chose_it():
    lab = Experiment(data="trees.csv", test={"length": [3], "soil": ["clay"]}, seed=1)
    assert lab.configure(split=0.67).table.class_names == ("ash", "elm", "oak")
    lab = Experiment(data=[[0.5, 1], [0.25, 1]], weights=[{"W": [[1]], "b": [0]}])
    assert lab.reset(new=True).table.targets.tolist() == [[1], [1]]


def test_the_surface_is_labelled_in_the_files_own_units(cli):
    # Standardised, each input is ±1, which is drawn from −1 to 1.
    Path("far.csv").write_text("year,cost,y\n2010,500,0\n2020,500,1\n2010,700,1\n2020,700,0\n")
    lines = cli(
        "train", "--data", "far.csv", "-n", "[3, 2]", "--activation", "leaky_relu", "--maxit", 1
    ).stdout.splitlines()
    assert lines[-1].split() == ["2010", "2020"]
    assert (lines[-2].split()[0], lines[-14].split()[0]) == ("500", "700")
