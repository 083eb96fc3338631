import errno
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gatelab import RECURRENT, Experiment, InputError, Race, load, save
from gatelab.files.session_reader import load_session
from gatelab.lab.session import Session

SETUPS = [
    {},
    {"dataset": "moons", "size": 30, "noise": 0.3, "optimizer": "adam", "lr": 0.02, "l2": 1e-3, "batch": 8},
    {"gate": "a or b and c", "features": "products", "lim": (-2, 2), "batch": 3, "shuffle": True},
    {"data": [[0.1, 1, "x"], [0.7, 0, 1]], "outputs": 2, "nnum": "3,2", "activation": "tanh"},
    {"weights": [{"W": [[0.5, -0.4]], "b": [0.1], "b_rate": 2}], "output_activation": "linear", "lr": 50},
    {"settings": RECURRENT, "length": 4, "whh": "orthogonal", "clip": 1},
]


def worked_on(**settings):
    lab = Experiment(**{"seed": 1} | settings)
    lab.step(40)
    lab.edit(0, 0.25)
    lab.set_rate(1, 0)
    lab.step(1500)
    lab.configure(lr=0.3)
    lab.step(30)
    return lab


def same(a, b):
    curves = [[part.tolist() for part in now.curve] for now in (a, b)]
    return (a.epoch, a.params.tobytes(), a.rates.tobytes(), a.stop, a.settings.lr, curves[0]) == (
        b.epoch,
        b.params.tobytes(),
        b.rates.tobytes(),
        b.stop,
        b.settings.lr,
        curves[1],
    )


@pytest.mark.parametrize("settings", SETUPS)
def test_a_reopened_run_goes_on_rewinds_and_undoes_as_the_original(settings):
    lab = worked_on(**settings)
    lab.step(-10)
    save(lab, "e.json")
    again = load("e.json")
    assert same(again.snapshot, lab.snapshot) and same(again.step(200), lab.step(200))
    for epoch in (0, 39, 40, 777):
        assert same(again.seek(epoch), lab.seek(epoch))
    assert again.undo() == lab.undo() and same(again.snapshot, lab.snapshot)


def test_a_whole_session_comes_back():
    session = Session(worked_on(), screen="Compare")
    session.race = Race.against(session.lab)
    session.race.step(9)
    session.race.edit(0, 3)
    session.recurrent.step(2)
    save(session, "e.json")
    again = load_session(Path("e.json"))
    assert (again.screen, again.race.epoch, again.rnn.epoch, again.race.snapshot["Y.x1"]) == (
        "Compare",
        9,
        2,
        3,
    )
    assert json.loads(Path("e.json").read_text(), parse_constant=pytest.fail)["version"] == 1


def test_a_file_of_format_version_1_opens():
    lab = load(Path(__file__).with_name("version-1.json"))
    assert (lab.epoch, lab.seek(3)["h1.p"], lab.snapshot.table.input_names) == (8, 2.5, ("p", "q"))
    assert lab.undo() == "the change of learning rate"


def test_nothing_is_overwritten_unasked():
    Path("e.json").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        save(Experiment(), "e.json")
    assert Path("e.json").read_text() == "mine"


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_failed_save_leaves_the_old_file_and_no_other(monkeypatch, code):
    save(Experiment(seed=1), "e.json")
    before = Path("e.json").read_bytes()

    def fail(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(InputError, match=os.strerror(code)):
        save(Experiment(seed=2), "e.json", overwrite=True)
    assert Path("e.json").read_bytes() == before and os.listdir() == ["e.json"]  # noqa: PTH208


def test_being_killed_while_saving_leaves_a_whole_file():
    script = "import gatelab\nlab = gatelab.Experiment(nnum=300)\n"
    script += "while lab.step(): gatelab.save(lab, 'e.json', True)"
    for attempt in range(3):
        Path("e.json").unlink(missing_ok=True)
        with subprocess.Popen([sys.executable, "-c", script]) as process:
            while process.poll() is None and not Path("e.json").exists():
                time.sleep(0.01)
            time.sleep(0.013 * attempt)
            process.send_signal(signal.SIGKILL)
        assert load("e.json").epoch > 0


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text.replace('"version": 1', '"version": 9'), "newer gatelab"),
        (lambda text: '{"layers": []}', "not a saved experiment"),
        (
            lambda text: text.replace('"nnum": [4]', '"nnum": [5]').replace('"nnum":[4]', '"nnum":[5]'),
            "damaged",
        ),
    ],
)
def test_a_bad_file_is_named_and_left_alone(spoil, words):
    save(worked_on(), "e.json")
    Path("e.json").write_text(text := spoil(Path("e.json").read_text()))
    with pytest.raises(InputError, match=words):
        load("e.json")
    assert Path("e.json").read_text() == text


def test_random_damage_is_refused_or_harmless():
    lab = Experiment(seed=1, nnum=1, data=[[0, 1], [1, 0]])
    lab.step(3)
    lab.edit(0, 1)
    save(lab, "e.json")
    rng, text, refused = random.Random(1), Path("e.json").read_text(), 0
    for _ in range(400):
        content = node = json.loads(text)
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not isinstance(node[key], dict | list) or not node[key] or rng.random() < 0.15:
                break
            node = node[key]
        node[key] = rng.choice([None, -1, 7, "x", [], {}, 1e300])
        Path("e.json").write_text(json.dumps(content))
        try:
            again = load("e.json")
        except InputError:
            refused += 1
        else:
            assert len(again.step(2).curve.epochs) and again.seek(0).epoch == 0
    assert refused > 200
