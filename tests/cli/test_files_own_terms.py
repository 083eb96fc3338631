"""A table goes through every command in the file's own lines, units and words."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gatelab import Experiment, InputError, Race, predict
from gatelab_tui.cli import gatelab

ROWS = [f"{100 + 7 * row},{row * row},{'abc'[row // 10] * 3}" for row in range(30)]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("\n".join(["size,mass,kind", *ROWS]))


def run(line):
    return CliRunner().invoke(gatelab, line.split())


def trained(flags):
    return json.loads(run(f"train --seed 1 --maxit 20 --json {flags}").stdout)


def test_a_column_flag_may_be_repeated():
    assert trained("--data t.csv --inputs mass --inputs size")["data"]["inputs"] == ["mass", "size"]


def test_the_rows_of_a_split_go_by_their_lines():
    report = run("train --data t.csv --split 0.7 --seed 1 --maxit 5").stdout
    listed = re.findall(r"^ +(\d+) +(\d+) +\d+ +(?:aaa|bbb|ccc) ", report, re.MULTILINE)
    assert len(listed) == 10 + 9
    assert all(ROWS[int(line) - 2].startswith(f"{size},") for line, size in listed)


@pytest.mark.parametrize("flag", ["--save", "--save-weights"])
def test_predict_takes_a_run_however_it_was_kept(flag):
    outputs = trained(f"--data t.csv --skip --activation tanh {flag} kept.json")["outputs"]
    predicted = json.loads(run("predict --weights kept.json --data t.csv --json").stdout)
    assert np.allclose(predicted["outputs"], outputs)


def test_a_file_of_the_wrong_kind_is_named_for_what_it_is():
    run("rnn train --maxit 1 --save rnn.json")
    assert "rnn.json is a recurrent network" in run("predict --weights rnn.json --data t.csv").stderr
    assert "it is a saved experiment" in run("train --weights rnn.json").stderr


def test_weights_leave_out_the_counter_that_their_run_did():
    Path("t.csv").write_text("\n".join(f"{number},{row}" for number, row in enumerate(ROWS, 1)))
    first = trained("--data t.csv --target 2 --save-weights w.json")
    assert trained("--data t.csv --target 2 --weights w.json --maxit 0")["outputs"] == first["outputs"]


def test_each_side_of_a_race_has_its_own_scaling():
    race = Race.against(Experiment(data="t.csv", seed=1), scale="none")
    assert race.snapshots[0].table.inputs[0, 0] == 100
    race.configure(scale="minmax")
    assert race.snapshots[0].table.inputs[:, 0].max() == 1
    assert race.snapshots[1].table.inputs[:, 0].std() == pytest.approx(1)


def test_no_side_of_a_race_changes_what_is_learned():
    race = Race.against(Experiment(data=[[x, 1 + x // 2] for x in range(6)], seed=1))
    with pytest.raises(InputError, match="classes and the other numbers"):
        race.configure(output_activation="linear")


@pytest.mark.parametrize("header", ["w,y\n", ""])
def test_cells_with_one_unit_are_numbers(header):
    Path("t.csv").write_text(header + "12 kg,0\n14.5 kg,0\n?,1\n30kg,1\n")
    assert Experiment(data="t.csv", scale="none").snapshot.table.inputs.ravel().tolist() == [12, 14.5, 30]


@pytest.mark.parametrize("cell", ["140 g", "14", "heavy"])
def test_a_cell_in_another_unit_is_refused(cell):
    Path("t.csv").write_text(f"w,y\n12 kg,0\n{cell},0\n30 kg,1\n40 kg,1\n")
    assert f"line 3, column 1 (w): '{cell}' is not a number of kg" in run("train --data t.csv").stderr


def test_amounts_in_an_unknown_unit_are_not_words_but_labels_are():
    lab = Experiment(data={"crop": [f"{3 * n} apples" for n in range(20)], "y": [0, 1] * 10}, scale="none")
    assert lab.snapshot.table.inputs[:3, 0].tolist() == [0, 3, 6]
    lab = Experiment(data={"term": ["6 months", "1 year"] * 2, "y": [0, 1] * 2})
    assert lab.snapshot.table.input_names == ("term=1 year", "term=6 months")


def test_a_slip_in_a_weights_file_is_named_by_its_line():
    Path("w.json").write_text('{"layers": [\n{"W": [[1 2]]}]}')
    assert "w.json: it is not JSON at line 2, column 11" in run("train --weights w.json").stderr


@pytest.mark.parametrize("flags", ["--drop mass --split 0.7", "--drop mass --target size --test t.csv"])
def test_the_command_keeps_units_and_classes_when_the_file_has_gone(flags):
    first = trained(f"--data t.csv {flags} --save run.json")
    Path("t.csv").unlink()
    run("export run.json --command run.sh")
    script = (
        Path("run.sh").read_text().replace("gatelab train", f"{sys.executable} -m gatelab_tui train --json")
    )
    again = json.loads(subprocess.check_output(["sh", "-c", script]))
    assert "mass" not in script
    assert again["outputs"] == first["outputs"]
    assert again["test_loss"] == first["test_loss"]
    assert again["data"]["classes"] == first["data"]["classes"]


@pytest.mark.parametrize("header", ["k,a,b,y\n", ""])
def test_numbered_rows_do_not_make_xor_separable(header):
    Path("t.csv").write_text(header + "1,0,0,0\n2,1,1,0\n3,1,0,1\n4,0,1,1\n")
    assert "no line separates" in run("prove --data t.csv").stdout


def test_a_test_file_may_not_have_a_third_value_of_a_two_valued_target():
    Path("t.csv").write_text("a,y\n10,0\n20,1\n")
    Path("test.csv").write_text("a,y\n12,2\n")
    assert "line 2, column 2 (y): '2' is neither 0 nor 1" in run("train --data t.csv --test test.csv").stderr


@pytest.mark.parametrize("rows", [[["rain", "calm"]], [["rain", "calm"], ["clear", "gusty"]]])
def test_rows_of_known_words_need_no_header(rows):
    days = {"sky": ["rain", "clear"] * 2, "wind": ["calm", "calm", "gusty", "gusty"], "go": ["no", "yes"] * 2}
    now = Experiment(data=days, seed=1).step(300)
    Path("new.csv").write_text("\n".join(map(",".join, rows)))
    assert predict(now, rows).classes == predict(now, "new.csv").classes == ["no", "yes"][: len(rows)]
