"""`train --until` and `--watch`."""

import csv
from pathlib import Path

import pytest

from gatelab import Experiment
from gatelab.files.session_reader import load_session


@pytest.mark.parametrize("command", [["train"], ["rnn", "train", "--length", "3"]])
def test_it_stops_at_the_first_epoch(cli, command):
    losses = cli(*command, "--seed", 7, "--maxit", 400, "--watch", "loss", "--json").json["watches"]["loss"]
    first = next(epoch for epoch, loss in enumerate(losses) if loss < 0.6)
    result = cli(*command, "--seed", 7, "--until", "loss < 0.6", "--json")
    assert (result.exit_code, result.json["stop"], result.json["epochs"]) == (0, "until", first)
    report = cli(*command, "--seed", 7, "--until", "epoch = 399", "--until", "loss < 0.6").stdout
    assert "(until)" in report
    assert f"Stopped at epoch {first}, the first where loss < 0.6." in report


def test_a_condition_that_holds_at_once_or_never(cli):
    assert cli("train", "--until", "loss < 9", "--json").json["epochs"] == 0
    assert cli("train", "--maxit", 5, "--until", "loss < 0", "--json").json["stop"] == "max-epochs"
    assert (
        "At no epoch up to 5 did this hold: loss < 0"
        in cli("train", "--maxit", 5, "--until", "loss < 0").stdout
    )


@pytest.mark.parametrize("flag", ["--until", "--watch"])
def test_a_slip_names_its_flag(cli, flag):
    result = cli("train", flag, "h9.x1")
    assert result.exit_code == 2
    assert flag in result.stderr and "no unit 'h9'" in result.stderr


def test_watches_reach_the_history_and_the_saved_file(cli):
    watches = ["--watch", "Y[11]", "--watch", "loss", "--watch", "accuracy"]
    cli("train", "--seed", 7, "--until", "epoch = 300", *watches, "--save", "run.json", "--history", "a.csv")
    session = load_session("run.json")
    assert (session.breakpoints, session.watches) == (["epoch = 300"], watches[1::2])
    cli("export", "run.json", "--history", "b.csv")
    lab = Experiment(seed=7)
    expected = [lab.seek(epoch).outputs[3, 0] for epoch in range(301)]
    for name in ("a.csv", "b.csv"):
        with Path(name).open() as file:
            heading, *rows = csv.reader(file)
        assert heading[-3:] == ["Y.bias", "Y[11]", "accuracy"]
        assert [float(row[-2]) for row in rows] == pytest.approx(expected)
