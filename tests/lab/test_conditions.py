"""The condition language: what it reads, what it refuses, and what it offers."""

import random
import time
import tracemalloc

import numpy as np
import pytest

import reference
from gatelab import RECURRENT, Experiment, InputError, Race, Table
from gatelab.experiments.debugging.conditions import Condition
from gatelab.experiments.debugging.conditions.completion import completions
from gatelab.experiments.debugging.watches import Watch

WIRED = [{"W": [[20, 20], [20, -20]], "b": [-10, -10]}, {"W": [[1, 2]], "b": [-0.5]}]
ROWS = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("epoch = 0", True),
        ("epoch==0", True),
        ("epoch ≠ 0", False),
        ("Loss > 0,1", True),
        ("not solved", True),
        ("solved = false", True),
        ("stopped", False),
        ("stop != converged", True),
        ("stop = none", True),
        ("h2.x2 = −20", True),
        ("|h2.x2| ≥ 20", True),
        ("w(h2, x2) < b(h2)", True),
        ("accuracy = 75%", True),
        ("gate = xor", True),
        ("gate = AND", False),
        ("gate != AND and epoch = 0", True),
        ("gate = OR or epoch = 0", True),
        ("lr > 0.1 AND nnum = 2", True),
        ("role h1 = OR", True),
        ("role h1 = OR and role h2 = x1 AND NOT x2", True),
        ("role h2 = x1 and not x2 and solved", False),
        ("solved and epoch = 0 or epoch < 1", True),
        ("epoch < 1 or epoch = 0 and solved", True),
        ("h1[00] < 0.01 and h1[#2] > 0.99 and Z(h1)[4] = 30", True),
        ("gradient > 0", True),
        ("centre > 0.5", True),
    ],
)
def test_a_condition_reads_as_it_is_meant(text, holds):
    assert Experiment(weights=WIRED).holds(text) is holds


def test_values_are_those_of_plain_python():
    layers = reference.ARTICLE
    lab = Experiment(weights=layers)
    targets = [[0], [1], [1], [0]]
    gradient = reference.finite_differences(layers, lambda its: reference.loss(its, ROWS, targets))
    Y = reference.outputs(layers, [0, 1], "sigmoid", "sigmoid")[0]
    h2 = reference.outputs(layers[:1], [0, 1], "sigmoid", "sigmoid")[1]
    expected = {
        "Y[01]": Y,
        "h2[0,1]": h2,
        "δ(Y)[01]": Y - 1,
        "slope(h2)[2]": h2 * (1 - h2),
        "delta(h2)[01]": h2 * (1 - h2) * layers[1]["W"][0][1] * (Y - 1),
        "grad(h1.x2)": gradient[1],
        "∂C/∂w(h2,x1)": gradient[3],
        "dC/db(Y)": gradient[-1],
        "grad": np.linalg.norm(gradient),
        "grad(layer2)": np.linalg.norm(gradient[-5:]),
        "grad(h1.*)": np.linalg.norm(gradient[:3]),
    }
    assert {name: lab.value(name) for name in expected} == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "give a condition"),
        ("solvd", "the nearest is solved"),
        ("h9.x1 > 2", "no unit 'h9'; there are h1, h2, Y"),
        ("h1.x3 > 2", "h1 has no weight from 'x3'"),
        ("loss", "compare 'loss' with a number"),
        ("loss <", "needs a value after the <"),
        ("loss =< 1", "'=<' is not one of"),
        ("0.1 > loss", "must start with a name"),
        ("loss < 0.1.2", "not a number"),
        ("loss < 1 < 2", "one sign"),
        ("solved and", "a condition on each side"),
        ("h1 > 0.5", r"say which row, as in \[11\]"),
        ("h1[5] > 0.5", r"4 rows, \[00\] to \[11\]"),
        ("accuracy > 90", "write 0.9 or 90%"),
        ("test_loss < 1", "no rows are held back"),
        ("stop = finished", "converged, max-epochs, diverged"),
        ("stop > 1", "is a word"),
        ("gradient = stable", "only a recurrent"),
        ("phase = loss", "only a lesson"),
        ("A solved", "only on Compare"),
        ("gate = XOR and los < 1", "'los' is not one of"),
        ("solved and " * 50, "limit of 500"),
    ],
)
def test_a_slip_is_named(text, words):
    with pytest.raises(InputError, match=words):
        Experiment(weights=WIRED).run(until=text)


def test_a_lesson_may_wait_for_a_unit_that_is_not_there_and_for_the_screen():
    lab = Experiment(nnum=2)
    assert not Condition("h4.x1 != 0").holds(lab)
    assert Condition("not role h4 = OR").holds(lab)
    assert Condition("phase = loss and time <= 1 and swept").holds(
        lab, {"phase": "loss", "time": 0, "swept": 1}
    )
    assert not Condition("time <= 1").holds(lab, {})


def test_a_column_with_an_awkward_name_is_offered_in_quotes():
    names = ("colour=red", "salt and pepper")
    lab = Experiment(data=Table("t", names, ("y",), ROWS, [[0], [1], [1], [1]]), nnum=0, seed=1)
    lines = [line for _, line in completions("Y.", lab)]
    assert lines == ['"Y.colour=red"', '"Y.salt and pepper"', "Y.bias"]
    assert [lab.value(line) for line in lines] == lab.snapshot.params.tolist()
    assert lab.holds(f"{lines[0]} < 9 and {lines[1]} < 9")


@pytest.mark.parametrize(
    ("typed", "lines"),
    [
        ("sol", ["solved"]),
        ("test", []),
        ("solved and B not h2.x", ["solved and B not h2.x1", "solved and B not h2.x2"]),
        ("A h", []),
        ("δ(h1)[1", ["δ(h1)[10]", "δ(h1)[11]"]),
        ("grad(Y.b", ["grad(Y.bias)"]),
        ("stop = c", ["stop = converged"]),
        ("role h2", ["role h2"]),
    ],
)
def test_completion_offers_what_is_there(typed, lines):
    race = Race.against(Experiment(nnum=2))
    race.active = 1
    assert [line for _, line in completions(typed, race)] == lines


WORDS = """
loss solved accuracy epoch grad gradient test_loss r2 stop stopped finding centre role lr gate data
h1 h9 Y x1 bias layer1 δ delta Z w b dC/d abs not and or AND A B phase converged 01 #2 1e999 nan
( ) [ ] | . , * " < > = ! % - 0.5 ≥ ² ٣ \x1b \0
"""
PIECES = WORDS.split() + [" "] * 12
SOUND = ["loss < 0.1", "δ(h1)[01] > 0", "grad(h1.x1) < |Y.bias|", "role h1 = OR and solved", "dC/dw(Y,h1)"]


def test_any_text_is_read_or_refused_quickly_and_in_little_memory():
    chance = random.Random(1)
    labs = [Experiment(seed=1), Experiment(RECURRENT, seed=1, length=3, sequences=4, nnum=2)]
    texts = ["".join(chance.choices(PIECES, k=chance.randint(1, 8))) for _ in range(600)]
    for sound in chance.choices(SOUND, k=600):
        place = chance.randrange(len(sound))
        texts.append(sound[:place] + chance.choice(PIECES) + sound[place + chance.randrange(3) :])
    texts += [opening + piece * (490 // len(piece)) for piece in PIECES for opening in ("", "w(h1,")]
    texts += ["gate = " + "and " * 120, "|" * 240 + "loss" + "|" * 240, "x" * 10**6]
    read = 0
    tracemalloc.start()
    for text in texts:
        started = time.process_time()
        lab = labs[chance.random() < 0.2]
        completions(text, lab)
        for use in (lambda: lab.fork().run(2, until=text), lambda: Watch(text).check_for_a_run(lab)):  # noqa: B023
            try:
                use()
                read += 1
            except InputError as error:
                assert error.reason.isprintable() and len(error.reason) < 700, text
        assert time.process_time() - started < 2, text
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert read > 50


def test_any_named_term_can_be_watched_and_completed():
    lab = Experiment(seed=1, network="h = tanh(dense(x, 2)); g = h * h; gru(batchnorm(g), 2)")
    trace = lab.snapshot.trace
    h = trace.layers[0].Y[0]
    for name, value in {
        "g1[01]": h[1] ** 2,
        "μ(h3)": (h**2).mean(),
        "δ(z2)[1][#3]": trace.layers[3].delta[0, 1, 2],
        "dC/dh1[row 4]": trace.layers[0].dY[0, 3],
    }.items():
        assert lab.holds(f"{name} > {value - 1e-12:.15f} and {name} < {value + 1e-12:.15f}")
    assert [each.word for each in completions("h5[", lab)] == ["h5[1][", "h5[2]["]
    assert [each.word for each in completions("h5[2][1", lab)] == ["h5[2][10]", "h5[2][11]"]
    for text, message in {
        "h5[01] > 0": "say which row",
        "h5[3][01] > 0": "2 places",
        "δ(g1)[01] > 0": "∂C/∂g1",
    }.items():
        with pytest.raises(InputError, match=message):
            lab.holds(text)


def test_a_row_of_a_large_table_is_named_as_in_its_scoring_pass():
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    network = "h = dropout(tanh(dense(x, 32)), 0.5); dense(h, 32)"
    now = Experiment(data=np.column_stack([X, X[:, 0] > 0]), seed=1, network=network).snapshot
    assert now.setup.is_large
    Z = now.layout.blocks[0].of(now.params)[0] @ [*now.table.inputs[2], 1]
    assert Watch("h33[#3]").numbers(now) == pytest.approx(np.tanh(Z))
    assert np.isnan(Watch("kept(h33)[#3]").numbers(now))


def test_a_cells_units_act_as_no_gate():
    lab = Experiment(cell="gru", nnum=3, seed=1, lim=(-9, 9))
    assert all(lab.holds(f"role {unit} = none") for unit in ("r1", "z2", "n3"))
