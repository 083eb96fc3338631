"""The app in a pseudo-terminal: keys, long runs and slow links."""

import os
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.measuring import main, peak_megabytes, report
from terminal import FarTerminal, Terminal


def keys():
    """From a key to the end of the frame that it causes, at 120×40: the slowest key's median."""
    rows = np.random.default_rng(1).normal(size=(5000, 10))
    data = Path(os.environ["XDG_STATE_HOME"], "rows.csv")
    np.savetxt(data, np.column_stack([rows, rows[:, 0] * rows[:, 1] > 0]), "%.5f", ",")
    sizes = {
        "2-4-1": ([], 50),
        "2-64-64-1": (["-n", "64,64"], 100),
        "a gate of 10 inputs": (["-g", "^".join("abcdefghij"), "-n", "16"], 100),
        "2-64-64-1, 5,000 points": (["--dataset", "spiral", "--size", "10000", "-n", "64,64"], 100),
        "10-64-64-1, 5,000 rows": (["--data", str(data), "-n", "64,64"], 100),
    }
    # The keys that set a scene, and those that are timed in it.
    scenes = {
        "Train": ("", "np+f\t"),
        "landscape": ("l", "np"),
        "Explain": ("l2", "n.>"),
        "Compare": ("3", "np+"),
    }
    jobs = [(name, args, scenes, most) for name, (args, most) in sizes.items()]
    jobs.append(("RNN", ["rnn"], {"RNN": ("", "+,n")}, 50))
    jobs.append(("RNN of length 100", ["rnn", "--length", "100"], {"RNN": ("", "+,n")}, 100))
    for name, args, its_scenes, most in jobs:
        with Terminal(
            *args, "--seed", "1", "--maxit", "1e9", "--conv", "0", "--speed", "max", size=(120, 40)
        ) as term:
            term.expect("Quit")
            lags = {}
            for scene, (opening, timed) in its_scenes.items():
                term.send(opening)
                term.settle(0.6)
                lags |= {
                    f"{key!r} on {scene}": median(term.answer_time(key) for _ in range(7)) for key in timed
                }
                lags[f"pause on {scene}"] = median(term.pause_time() for _ in range(5))
        slowest = max(lags, key=lags.get)
        report(f"slowest key, {name}", lags[slowest] * 1000, "ms", most=most, detail=slowest)
        if name == "RNN of length 100":
            report("an edit, RNN of length 100", lags["'+' on RNN"] * 1000, "ms", most=50)
        if os.environ.get("VERBOSE"):
            print({key: round(lag * 1000) for key, lag in lags.items()})


def million():
    with Terminal(
        "--seed", "1", "--maxit", "1000000", "--conv", "0", "--speed", "max", size=(120, 40)
    ) as term:
        term.expect("paused")
        seconds = term.expect("epoch 1000000 +paused", " ", patience=300)
        report("epochs a second in the app, 120×40", 1000 / seconds, "k")
        seeks = []
        for target in (999_999, 17, 654_321, 250_000, 1_000_000):
            term.expect(f"Go to epoch: {target}", f"e{target}")
            seeks.append(term.expect(f"epoch {target} +paused", "\r"))
        report("slowest seek after a million epochs, key to screen", max(seeks) * 1000, "ms", most=100)
        report("the app's peak memory after a million epochs", peak_megabytes(term.child.pid), "MB", most=100)


def link():
    endless = ("--seed", "1", "--lr", "0.05", "--maxit", "1e9", "--conv", "0", "--speed", "max")
    for kbits, most in ((256, 400), (64, 1500)):
        with FarTerminal(kbits, *endless, size=(120, 40)) as term:
            term.expect("Quit")
            lags = []
            for attempt in range(6):
                term.expect("running", " ")
                term.wait(2 + attempt / 7)
                lags.append(term.expect("paused", " "))
            report(f"slowest pause at {kbits} kbit/s, 120×40", max(lags) * 1000, "ms", most=most)
    with FarTerminal(10_000, *endless, size=(120, 40)) as term:
        term.expect("Quit")
        term.expect("running", " ")
        term.output = b""
        term.wait(5)
        report("frames a second at 10 Mbit/s, 120×40", term.output.count(b"epoch ") / 5, "", least=10)


if __name__ == "__main__":
    main(keys, million, link)
