"""Files that the first release saved open whole, and go on with the numbers that it gave."""

import json
from pathlib import Path

import pytest

from gatelab import load, save
from gatelab.files.session_reader import load_session, summary

FOLDER = Path(__file__).with_name("version-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def check(now, expected):
    assert now.epoch == expected["epoch"]
    assert now.loss == pytest.approx(expected["loss"], rel=1e-9)
    assert now.params.tolist() == pytest.approx(expected["params"], rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_whole_and_goes_on_as_it_did(name, saved_again):
    session = load_session(FOLDER / f"{name}.json")
    if saved_again:
        save(session, "again.json")
        session = load_session(Path("again.json"))
    assert session.current.snapshot.params.tolist() == EXPECTED[name]["current"]
    for slot, expected in EXPECTED[name]["labs"].items():
        lab = session.race.sides[1] if slot == "side" else session.labs[slot]
        check(lab.snapshot, expected["opened"])
        check(lab.fork().seek(lab.epoch // 2), expected["rewound"])
        onward = lab.fork()
        assert onward.run() == expected["stop"]
        check(onward.snapshot, expected["stopped"])
        assert [what for what, _ in lab.undone] == expected["redo"]
        for step in expected["undo"]:
            assert lab.undo() == step["what"]
            check(lab.snapshot, step)
        assert lab.undo() is None


def test_an_autosave_keeps_its_screen_and_its_race():
    session = load_session(FOLDER / "autosave.json")
    assert (session.screen, session.focus, session.race.active, session.race.epoch) == (
        "Compare",
        "race",
        1,
        4,
    )
    assert session.race.undo() == "the edit of h1.x1"
    assert summary(FOLDER / "autosave.json").startswith("Compare: ")


def test_settings_whose_defaults_have_changed_keep_their_numbers():
    assert load(FOLDER / "plateau.json").settings.conv == 1e-8
    assert load(FOLDER / "rnn.json").settings.data_seed == 1
