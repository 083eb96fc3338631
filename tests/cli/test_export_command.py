import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

from gatelab import RECURRENT, Experiment, export, load
from terminal import GATELAB


def test_train_writes_every_file_and_asks_before_overwriting(cli):
    flags = ("--history", "h.csv", "--save-weights", "w.json", "--save", "e.json", "--plot", "p.png")
    trained = cli("train", "--seed", 1, "--maxit", 50, *flags, "--json").json
    assert (
        json.loads(Path("w.json").read_text())["layers"]
        == trained["layers"]
        == load("e.json").snapshot.layers
    )
    assert (
        Path("p.png").read_bytes().startswith(b"\x89PNG")
        and len(Path("h.csv").read_text().splitlines()) == 52
    )
    refused = cli("train", "--history", "h.csv")
    assert (refused.exit_code, refused.stdout) == (2, "") and "--force" in refused.stderr
    assert cli("export", "e.json", "--history", "h.csv", "--force", "--screenshot", "s.svg").exit_code == 0
    assert "epoch&#160;50" in Path("s.svg").read_text() and "https://cdn" not in Path("s.svg").read_text()


def test_the_history_has_every_epoch_with_its_edits():
    lab = Experiment(seed=1, batch=2, shuffle=True)
    lab.step(1200)
    lab.edit("Y.bias", 3)
    export("history", lab.step(900), "h.csv")
    rows = list(csv.DictReader(Path("h.csv").read_text().splitlines()))
    assert [int(row["epoch"]) for row in rows] == list(range(2101))
    for epoch in (0, 1199, 1200, 2100):
        now = lab.seek(epoch)
        assert (float(rows[epoch]["loss"]), float(rows[epoch]["Y.bias"])) == (now.loss, now["Y.bias"])


@pytest.mark.parametrize(
    "settings",
    [
        {
            "gate": "a xor (b | c)",
            "lim": (-1e-3, 2),
            "shuffle": True,
            "batch": 2,
            "features": "a*b",
            "nnum": "3,2",
        },
        {"data": "it's $HOME.csv"},
        {"data": [[0.5, 1, "x"], [1, 0, 1]], "outputs": 2},
        {"settings": RECURRENT, "sequence": "-1,2", "target": 0, "whh": "orthogonal", "radius": 2},
    ],
)
@pytest.mark.parametrize("edited", [False, True])
def test_the_command_reproduces_the_run(settings, edited):
    Path("it's $HOME.csv").write_text("`a`,b,y\n0,1,1\n1,1,0\n")
    lab = Experiment(maxit=20, **settings)
    if edited:
        lab.edit(0, 0.75)
        lab.set_rate(1, 0)
    export("command", lab.snapshot, "setup.sh")
    script = Path("setup.sh").read_text().replace(" train ", " train --json ", 1)
    path = f"{Path(GATELAB).parent}{os.pathsep}{os.environ['PATH']}"
    result = json.loads(subprocess.check_output(["sh", "-c", script], env=os.environ | {"PATH": path}))
    lab.run()
    assert result["loss"] == lab.snapshot.loss


@pytest.mark.parametrize(("name", "start"), [("p.svg", b"<?xml"), ("p.PDF", b"%PDF")])
@pytest.mark.parametrize(
    "settings", [{"data": "t.csv"}, {"gate": "10"}, {"settings": RECURRENT}, {"lim": (-1e300, 1e300)}]
)
def test_plots(name, start, settings):
    Path("t.csv").write_text("$\\bad$,漢,c,y\n0,0,0,2\n0,3,1,5\n1,1,0,9\n")
    export("plot", Experiment(**settings).step(3), name)
    assert Path(name).read_bytes().startswith(start)


def test_a_plots_name_is_checked_before_training(cli):
    result = cli("train", "--plot", "p.bmp", "--maxit", "1e12", "--conv", 0)
    assert result.exit_code == 2 and "--plot" in result.stderr


def test_a_file_that_is_read_is_replaced_only_by_its_own_kind(cli):
    Path("rows.csv").write_text("a,y\n0,1\n1,0\n")
    train = ("train", "--data", "rows.csv", "--maxit", 1, "--force")
    assert cli(*train, "--save", "a.json", "--save-weights", "w.json").exit_code == 0
    before = [path.read_text() for path in sorted(Path().glob("*.*"))]
    for command in (
        (*train, "--history", "./rows.csv"),
        (*train, "--weights", "w.json", "--save", "w.json"),
        ("export", "a.json", "--save-weights", "a.json", "--force"),
    ):
        assert "is read by this command" in cli(*command).stderr
    assert [path.read_text() for path in sorted(Path().glob("*.*"))] == before
    assert cli(*train, "--weights", "w.json", "--save-weights", "w.json").exit_code == 0
    assert cli("export", "a.json", "--save", "a.json", "--force").exit_code == 0
