"""How these files were made. It runs only under the code of commit 78b7fa7, in this folder.

Each experiment is saved, and `expected.json` notes what that code gave when it opened the file and went on.
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from gatelab.files.loading import load_session
from gatelab.session import Session

from gatelab import RECURRENT, Experiment, Race, save


def worked_on(**settings):
    lab = Experiment(**{"seed": 3} | settings)
    lab.step(6)
    lab.edit(0, 0.25)
    lab.set_rate(1, 0)
    lab.step(5)
    lab.configure(lr=lab.settings.lr / 2)
    lab.step(4)
    lab.edit(2, -1)
    lab.undo()
    return lab


def autosaved():
    """The file that the app itself writes."""
    from gatelab_tui.autosave import Autosave

    session = Session(Experiment(seed=3, nnum=2), screen="Compare")
    with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
        autosave = Autosave(session)
        session.lab.step(5)
        session.lab.flip(0)
        session.race = Race.against(session.lab)
        session.race.step(4)
        session.race.active = 1
        session.race.edit(0, 2)
        session.recurrent.configure(nnum=1, length=3, sequences=4)
        session.recurrent.step(2)
        autosave.flush()
        shutil.copyfile(autosave.path, "autosave.json")


def going_on(lab):
    def noted(now):
        return {"epoch": now.epoch, "loss": now.loss, "params": now.params.tolist()}

    record = {"opened": noted(lab.snapshot), "rewound": noted(lab.fork().seek(lab.epoch // 2))}
    onward = lab.fork()
    record["stop"] = onward.run()
    record["stopped"] = noted(onward.snapshot)
    record["redo"] = [what for what, _ in lab.undone]
    record["undo"] = []
    while what := lab.undo():
        record["undo"].append({"what": what} | noted(lab.snapshot))
    return record


MEASURED = [[170, 65, 2], [180, 90, 3], [160, 50, 1], [175, 80, 3], [150, 45, 1], [165, 62, 2]]
START = [{"W": [[0.5, -0.4]], "b": [0.1], "b_rate": 2}]
CASES = {
    "edits": worked_on(nnum=2, maxit=300),
    "adam": worked_on(nnum=2, optimizer="adam", lr=0.05, batch=2, shuffle=True, l2=1e-3, maxit=60),
    "cloud": worked_on(dataset="moons", size=20, noise=0.3, nnum=2, activation="tanh", maxit=60),
    "measured": worked_on(data=MEASURED, nnum=0, lr=1e-5, optimizer="momentum", maxit=60),
    "weights": worked_on(weights=START, gate="AND", maxit=60),
    "rnn": worked_on(settings=RECURRENT, nnum=2, length=12, sequences=8, clip=1, maxit=40),
    "short-rnn": worked_on(settings=RECURRENT, nnum=2, task="parity", length=4, sequences=20, maxit=40),
    "plateau": Experiment(seed=3, nnum=2, lim=(-0.01, 0.01)),
}
for name, lab in CASES.items():
    save(lab, f"{name}.json", overwrite=True)
autosaved()

expected = {}
for name in (*CASES, "autosave", "edited-table"):
    session = load_session(Path(f"{name}.json"))
    expected[name] = {"current": session.current.snapshot.params.tolist()}
    if name == "autosave":
        labs = {"lab": session.lab, "rnn": session.rnn, "side": session.race.sides[1]}
    else:
        labs = {"rnn": session.rnn} if session.rnn else {"lab": session.lab}
    expected[name]["labs"] = {slot: going_on(lab) for slot, lab in labs.items()}
lines = (f"{json.dumps(name)}: {json.dumps(record)}" for name, record in expected.items())
Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
