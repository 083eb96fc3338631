"""The app in a pseudo-terminal: keys, long runs and slow links."""

import os
from collections import defaultdict
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.measuring import main, megabytes, peak_megabytes, report
from gatelab import course
from terminal import FarTerminal, Terminal

RIGHT = "\x1b[C"
LEFT = "\x1b[D"
PAGE_DOWN = "\x1b[6~"
ESCAPE = "\x1b"
ENDLESS = ("--seed", "1", "--maxit", "1e9", "--conv", "0", "--speed", "max")
PAUSE = "pause"
EPOCH = "n, for a long epoch"

# The keys that set a scene, and those that are timed in it. Each scene goes on from the one before.
LAYERED = {
    "Train": ("", [*"np+f\t", PAUSE]),
    "hidden space": ("vhidden\r", [*"np+", PAUSE]),
    "zoomed": ("z", [*"n+\t", PAUSE]),
    "moving a line": ("zvlines\rM", [RIGHT, PAGE_DOWN]),
    "watches and a breakpoint": ("\rwgrad\rwaccuracy\rbloss < 0\r", [*"np+", PAUSE]),
    "landscape": ("vlandscape\r", [*"np", PAUSE]),
    "Explain": ("2", [*"n.>", PAUSE]),
    "Compare": ("3", [*"np+", PAUSE]),
}
RECURRENT = {"RNN": ("", [*"+,n", PAUSE]), "Compare RNNs": ("3", [*"n+", PAUSE])}

WRITTEN = {
    "Train": ("", [*"np+", PAUSE]),
    "depth": ("vdepth\r", [*"n+", PAUSE]),
    "nodes": ("vnodes\r", "n>"),
    "Explain": ("2", "n.>"),
    "Compare": ("1c", ["n", "+", PAUSE]),
}
IMAGES = {
    "convolution": ("", [PAGE_DOWN, "+", ">", EPOCH, PAUSE]),
    "draw": ("vdraw\r" + LEFT * 4, [RIGHT, ">"]),
    "maps": ("vmaps\r", [">", "+"]),
    "mistakes": ("rvmistakes\r", [RIGHT]),
    "Explain": ("2", ".>"),
    "Compare": ("1c", [">", EPOCH, PAUSE]),
}
SEQUENCES = {
    "Train": ("", [LEFT, ">", "+", EPOCH, PAUSE]),
    "attention map": ("vattention map\r", [">", "+", PAUSE]),
    "Explain": ("2", ".>"),
    "Compare": ("1c", [">", EPOCH, PAUSE]),
}
NORMS = "h = relu(batchnorm(dense(x, {0}))); h + relu(dense(layernorm(h), {0}))"
# These two datasets have one size, so it is their networks that have ten times the parameters.
WIDE_SHAPES = "maxpool(relu(conv(x, 80, 3)))"
WIDE_LOOKUP = "h = positions(embed(x, 110)); h = h + attention(layernorm(h)); h + attention(layernorm(h))"
PHRASES = Path(course.__file__).with_name("phrases.txt")

DIALOGS = {"help": "?", "Setup": "s", "Gate": "g", "Open": "o", "palette": "\x10"}
SCREENS = {"Explain": "2", "Compare": "3", "Sweep": "4", "RNN": "5", "Lessons": "6", "Graph": "7"}


def _table(name, rows, targets):
    path = Path(os.environ["XDG_STATE_HOME"], name)
    np.savetxt(path, np.column_stack([rows, targets]), "%.5g", ",")
    return str(path)


def _pictures(count):
    """Pictures of 28×28 in ten classes: each class's own pattern, under noise."""
    random = np.random.default_rng(1)
    classes = np.arange(count) % 10
    pixels = random.integers(0, 128, (10, 784), np.uint8)[classes] + random.integers(
        0, 128, (count, 784), np.uint8
    )
    path = Path(os.environ["XDG_STATE_HOME"], f"pictures-{count}.npz")
    np.savez(path, X=pixels, y=classes)
    return ["--data", str(path), "--image", "28x28", "--outputs", "1"]


def _corpus(times):
    path = Path(os.environ["XDG_STATE_HOME"], f"corpus-{times}.txt")
    lines = PHRASES.read_text().splitlines()
    endings = list("abcdefghij") if times <= 10 else [a + b for a in "abcdefghij" for b in "abcdefghij"]
    path.write_text("".join(f"{line}{ending}\n" for line in lines for ending in endings[:times]))
    return ["--corpus", str(path)]


def _graph(expression, keys=".,+"):
    return {"Graph": (f"7g\r\x15{expression}\r", keys)}


def _arrays(size):
    W = np.random.default_rng(1).integers(-3, 4, (size, size)).tolist()
    return _graph(f"sum(tanh(W@x)^2); W={W}; x={[[1]] * size}".replace(" ", ""))


def _descent(expression):
    return _graph(expression, "") | {"descent": ("vdescent\r", ".+")}


def _course_jobs():
    moons = ["--dataset", "moons", "--network"]
    return {
        "norms": ([*moons, NORMS.format(8)], WRITTEN, 50),
        "norms, 2,000 points": ([*moons, NORMS.format(32), "--size", "2000"], WRITTEN, 100),
        "shapes": (["--dataset", "shapes"], IMAGES, 50),
        "shapes, 80 filters": (["--dataset", "shapes", "--network", WIDE_SHAPES], IMAGES, 100),
        "600 pictures of 28×28": (_pictures(600), IMAGES, 50),
        "6,000 pictures of 28×28": (_pictures(6000), IMAGES, 100),
        "lookup": (["--dataset", "lookup"], SEQUENCES, 50),
        "lookup, 110 units": (["--dataset", "lookup", "--network", WIDE_LOOKUP], SEQUENCES, 100),
        "a corpus of 300 lines": (_corpus(1), SEQUENCES, 50),
        "a corpus of 3,000 lines": (_corpus(10), SEQUENCES, 100),
        "an edit on 30,000 lines": (_corpus(100), {"Train": ("", "+")}, 100),
        "Graph of a 3×3 array": ([], _arrays(3), 50),
        "Graph of a 10×10 array": ([], _arrays(10), 100),
        "descent": ([], _descent("x^2+10*y^2"), 50),
        "descent on 10 neurons": ([], _descent("+".join(f"tanh(w{term}*x+b)^2" for term in range(10))), 100),
    }


def _jobs():
    """Each one's arguments and scenes, and the most that a key may take, in milliseconds."""
    rows = np.random.default_rng(1).normal(size=(5000, 10))
    large = [
        "--data",
        _table("large.csv", rows, rows[:, 0] * rows[:, 1] > 0),
        "--outputs",
        "1",
        "-n",
        "64,64",
    ]
    flowers = [
        "--data",
        _table("flowers.csv", rows[:150, :4], rows[:150, :3].argmax(axis=1)),
        "--outputs",
        "1",
    ]
    spiral = ["--dataset", "spiral", "--size", "10000", "-n", "64,64"]
    long = ["rnn", "--length", "100"]
    neuron = "1/(1+exp(-(w0*x0+w1*x1+b)))"
    long_graph = "+".join(f"tanh(w{term}*x+b)" for term in range(10))
    return {
        "2-4-1": ([], LAYERED, 50),
        "150 rows in 3 classes": (flowers, LAYERED, 50),
        "2-64-64-1": (["-n", "64,64"], LAYERED, 100),
        "a gate of 10 inputs": (["-g", "^".join("abcdefghij"), "-n", "16"], LAYERED, 100),
        "2-64-64-1, 5,000 points": (spiral, LAYERED, 100),
        "10-64-64-1, 5,000 rows": (large, LAYERED, 100),
        "5,000 batches to an epoch": ([*large, "--batch", "1"], {"Train": ("", ["+", "n", PAUSE])}, 100),
        "Graph": ([], _graph(neuron), 50),
        "Graph of 10 neurons": ([], _graph(long_graph), 100),
        "RNN": (["rnn"], RECURRENT, 50),
        "RNN of length 100": (long, RECURRENT, 100),
        "GRU of length 100": ([*long, "--cell", "gru"], RECURRENT, 100),
        "LSTM of length 100": ([*long, "--cell", "lstm"], RECURRENT, 100),
        **_course_jobs(),
    }


def _epoch_time(term):
    """Until the first frame, which says `running` if the epoch is not yet done."""
    goal = term.epoch + 1
    taken = term.answer_time("n")
    term.expect(f"epoch {goal} +paused")
    term.settle(0.15)
    return taken


def _lags(term, scenes):
    lags = {}
    for scene, (opening, timed) in scenes.items():
        term.send(opening)
        term.settle(0.6)
        for key in timed:
            if key == PAUSE:
                lags[f"pause on {scene}"] = median(term.pause_time() for _ in range(5))
            elif key == EPOCH:
                lags[f"'n' on {scene}"] = median(_epoch_time(term) for _ in range(5))
            else:
                lags[f"{key!r} on {scene}"] = median(term.answer_time(key) for _ in range(7))
    return lags


def keys():
    """From a key to the end of the frame that it causes, at 120×40: the slowest key's median.

    On 30,000 lines an edit's first frame has the new weight, and the loss follows in a second frame.
    With ONLY=words, just the jobs that have them in their name. With VERBOSE=1, every key's figure.
    """
    for name, (args, scenes, most) in _jobs().items():
        if os.environ.get("ONLY", "") not in name:
            continue
        with Terminal(*args, *ENDLESS, size=(120, 40)) as term:
            term.expect("Quit")
            lags = _lags(term, scenes)
        slowest = max(lags, key=lags.get)
        report(f"slowest key, {name}", lags[slowest] * 1000, "ms", most=most, detail=slowest)
        if name == "RNN of length 100":
            report("an edit, RNN of length 100", lags["'+' on RNN"] * 1000, "ms", most=50)
        if os.environ.get("VERBOSE"):
            print({key: round(lag * 1000) for key, lag in lags.items()})


def openings():
    """The first visit to each screen and the first opening of each dialog, at 120×40, in five fresh apps."""
    times = defaultdict(list)
    for _ in range(5):
        with Terminal(*ENDLESS, size=(120, 40)) as term:
            term.expect("Quit")
            term.settle(0.6)
            for name, key in DIALOGS.items():
                times["dialog", name].append(term.answer_time(key))
                term.send(ESCAPE)
                term.settle()
            for name, key in SCREENS.items():
                times["first visit", name].append(term.answer_time(key))
            for name, key in {"Explain RNN": "2", "Compare RNNs": "3"}.items():  # they follow the RNN now
                times["first visit", name].append(term.answer_time(key))
            term.answer_time("1")
            for name, key in SCREENS.items():
                times["later visit", name].append(term.answer_time(key))
    for kind in ("dialog", "first visit", "later visit"):
        lags = {name: median(its) * 1000 for (its_kind, name), its in times.items() if its_kind == kind}
        slowest = max(lags, key=lags.get)
        report(f"slowest {kind}", lags[slowest], "ms", most=50, detail=slowest)
        if os.environ.get("VERBOSE"):
            print({name: round(lag) for name, lag in lags.items()})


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
        report(
            "of which its own, and not libraries that users share", megabytes(term.child.pid, "RssAnon"), "MB"
        )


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
    for name, (args, _, _) in _course_jobs().items():
        if name not in ("shapes", "600 pictures of 28×28", "lookup", "a corpus of 300 lines"):
            continue
        with FarTerminal(256, *args, *ENDLESS, size=(120, 40)) as term:
            term.expect("Quit")
            term.expect("running", " ")
            term.wait(2)
            lags = [term.expect("paused", " ")]
            lags += [term.expect(rf"Selected row #{row}\b", ">") for row in (2, 3, 4)]
            report(f"slowest pause or new row at 256 kbit/s, {name}", max(lags) * 1000, "ms", most=400)
    with FarTerminal(10_000, *endless, size=(120, 40)) as term:
        term.expect("Quit")
        term.expect("running", " ")
        term.output = b""
        term.wait(5)
        report("frames a second at 10 Mbit/s, 120×40", term.output.count(b"epoch ") / 5, "", least=10)


if __name__ == "__main__":
    main(keys, openings, million, link)
