"""A file that 0.2.0 saved opens whole, and goes on with the numbers that it gave."""

import json
from pathlib import Path

from pytest import approx

from gatelab.files.session_reader import load_session

FOLDER = Path(__file__).with_name("version-2")


def test_it_opens_whole_and_goes_on_as_it_did():
    session = load_session(FOLDER / "session.json")
    for slot, expected in json.loads((FOLDER / "expected.json").read_text()).items():
        lab = session.labs[slot]
        assert (lab.settings.lr, lab.snapshot.params.tolist()) == (expected["lr"], expected["params"])
        assert [lab.fork().seek(epoch).loss for epoch in (3, 10, 15)] == approx(expected["losses"], rel=1e-9)
        assert (len(lab.done), len(lab.undone)) == (1, 1)
    assert (session.breakpoints, session.watches, session.expression) == (["solved"], ["grad"], "x * y")
    assert (session.lesson.name, session.lesson.step, session.sweep.finished) == ("backprop", 1, 4)
