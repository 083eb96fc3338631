"""What autosave costs in time and memory: `python -m benchmarks.saving`, in tests/."""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import best, missed, peak_megabytes, report
from gatelab import Experiment, load, save
from terminal import Terminal

NEAR_THE_LIMIT = ("-n", "1024,1024,900", "--optimizer", "adam", "--lr", "0.001")


def long_history(folder):
    """Keys must not slow down as the undo history, and so each autosave, grows."""
    times = []
    for edits in (0, 2000):
        lab = Experiment(seed=1)
        for edit in range(edits):
            lab.step()
            lab.edit(0, edit / edits)
        path = folder / f"{edits}.json"
        saving, opening = best(partial(save, lab, path, True), partial(load, path), rounds=1)
        with Terminal("open", str(path)) as term:
            term.expect("paused")
            term.settle()
            times.append(median(1000 * term.answer_time("+") for _ in range(20)))
    sizes = f"{path.stat().st_size / 1e6:.1f} MB, saved in {saving:.2f} s and opened in {opening:.2f} s"
    report(
        "A key after 2,000 edits, against one after none",
        100 * times[1] / times[0],
        "%",
        most=200,
        detail=sizes,
    )


def huge_network(folder):
    with Terminal("--seed", "1", *NEAR_THE_LIMIT) as term:
        term.expect("paused")
        term.expect("epoch 3 ", "nnn")
        term.expect("epoch 0 ", "R+++")
        term.settle(5)
        peak = peak_megabytes(term.child.pid)
        start = time.perf_counter()
        term.send("+q")
        term.status()
        leaving = time.perf_counter() - start
    saved = max((folder / "gatelab").iterdir(), key=lambda path: path.stat().st_size)
    detail = f"the file has {saved.stat().st_size / 1e6:.0f} MB; quitting took {leaving:.1f} s"
    report("The app's peak at 2 million parameters, after nnnR+++", peak, "MB", detail=detail)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
        long_history(Path(os.environ["XDG_STATE_HOME"]))
        huge_network(Path(os.environ["XDG_STATE_HOME"]))
    sys.exit(bool(missed))
