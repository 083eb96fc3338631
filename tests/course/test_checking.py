"""Checking answers: as JSON and as typed lines, rounded, coarse, partial and mistaken."""

import json
import re
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal
from pathlib import Path
from random import Random

import numpy as np
import pytest

import student
from gatelab import Experiment, InputError, WorkedEpoch, set_homework
from gatelab.analysis.worked.document import document
from gatelab.course.checking import check
from gatelab.course.homework.handed_in import checked_text
from gatelab.course.marking.paper import givens
from reference import HAN_KAMBER, MAZUR, ONLINE


def worked(**settings):
    return WorkedEpoch(Experiment(**settings).snapshot)


def marked(epoch, text):
    return check(epoch, json.loads(text, parse_float=Decimal))


def test_the_textbooks_own_rounded_working_is_right():
    answers = """{"layers": [{"Z": [[-0.7, 0.1]], "Y": [[0.332, 0.525]], "delta": [[0.0087, 0.0065]]},
        {"Z": [[-0.105]], "Y": [[0.474]], "delta": [[-0.1311]]}],
        "after": [{"W": [[0.192, 0.4, -0.508], [-0.306, 0.1, 0.194]], "b": [-0.408, 0.194]},
        {"W": [[-0.261, -0.138]], "b": [0.218]}]}"""
    assert marked(worked(**HAN_KAMBER), answers)[:2] == (20, None)


@pytest.mark.parametrize("decimals", [2, 3, 4])
@pytest.mark.parametrize("seed", range(8))
def test_rounding_every_intermediate_is_allowed_even_if_only_the_end_is_shown(seed, decimals):
    def r(x):
        return np.round(x, decimals)

    now = Experiment(seed=seed, nnum=3, lim=(-4, 4), lr=2).snapshot
    (W1, b1), (W2, b2) = ((np.array(layer["W"]), np.array(layer["b"])) for layer in now.layers)
    X = now.table.inputs
    H = r(1 / (1 + np.exp(-r(X @ W1.T + b1))))
    d2 = r(r(1 / (1 + np.exp(-r(H @ W2.T + b2)))) - now.table.targets)
    d1 = r(d2 @ W2 * H * (1 - H))
    after = [{"W": r(W - 2 * r(d.T @ Y / 4)).tolist()} for W, d, Y in ((W1, d1, X), (W2, d2, H))]
    assert marked(WorkedEpoch(now), json.dumps({"after": after})).wrong is None


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        # The bias was left out of Z, and everything after it follows.
        (
            '{"after": [{"W": [[0.1498]]}], "layers": [{"Y": [[0.5069]], "Z": [[0.0275]]}]}',
            r"Z\(h1\).*should be 0.3775",
        ),
        # The hidden δ was worked out with weights that had already been updated.
        ('{"layers": [{"delta": [[0.00730]]}]}', r"δ\(h1\).*layers\[0\].delta\[0\]\[0\] is 0.00730"),
        ('{"layers": [null, {"delta": [[0.1835]]}]}', r"δ\(Y1\).*should be 0.1385"),
        ('{"layers": [{"Y": [[0.5933, 0.5972]]}]}', "h2"),
        ('{"layers": [{"Y": [[0.5933]], "dW": [[0]]}]}', r"∂C/∂w\(h1,x1\)"),
        ('{"loss": 0.5967}', "term is C:"),
    ],
)
def test_the_first_wrong_term_is_named(answers, words):
    assert re.search(words, marked(worked(**MAZUR), answers).text)


@pytest.mark.parametrize("seed", range(6))
def test_a_program_in_single_precision_is_right(seed):
    now = Experiment(seed=seed, lim=(-2, 2)).snapshot
    (W1, b1), (W2, b2) = ((np.float32(layer["W"]), np.float32(layer["b"])) for layer in now.layers)
    X = np.float32(now.table.inputs)
    H = 1 / (1 + np.exp(-(X @ W1.T + b1)))
    d2 = 1 / (1 + np.exp(-(H @ W2.T + b2))) - np.float32(now.table.targets)
    d1 = d2 @ W2 * H * (1 - H)
    hidden = {"Y": H, "delta": d1, "dW": d1.T @ X / 4}
    answers = {"layers": [hidden, {"delta": d2}], "after": [{"W": W1 - hidden["dW"]}]}
    assert check(WorkedEpoch(now), answers).passes
    H[0, 0] += 1e-5
    assert check(WorkedEpoch(now), answers).wrong.where == "layers[0].Y[0][0]"


def test_each_online_update_can_be_checked():
    epoch = worked(weights=ONLINE, batch=1)
    answers = json.loads(json.dumps(epoch.as_json()), parse_float=lambda text: round(float(text), 4))
    assert check(epoch, answers).wrong is None
    answers["updates"][2]["layers"][1]["Y"][0][0] += 0.002
    assert "Y[row 3]" in check(epoch, answers).text


@pytest.mark.parametrize(
    "answers", ["{}", "[1]", '{"los": 1}', '{"loss": "0.3"}', '{"layers": [{"Z": [0.4, 0.4]}]}']
)
def test_answers_of_the_wrong_shape_are_refused(answers):
    with pytest.raises(InputError):
        marked(worked(**MAZUR), answers)


@pytest.mark.parametrize(
    "answers",
    [
        '{"layers": [{"delta": [[0, 0]]}]}',
        '{"layers": [{"delta": [[0.00, 0.00]]}, {"delta": [[-0.13]]}]}',
        '{"layers": [{"dW": [[0.0, 0.0, 0.0]]}]}',
        '{"after": [{"W": [[0.2, 0.4, -0.5], [-0.3, 0.1, 0.2]], "b": [-0.4, 0.2]}]}',
        '{"after": [{"W": [[0.20, 0.40, -0.50]]}]}',
        "δ(h1) = 0",
        "δ(h1) = 0.0087\nnew w(h1,x1) = 0.2",
    ],
)
@pytest.mark.parametrize("lr", [0.9, 0.1])
def test_an_answer_that_shows_no_step_is_not_right(answers, lr):
    assert check(worked(**HAN_KAMBER | {"lr": lr}), answers).wrong


def test_old_weights_are_not_right_even_where_the_new_ones_round_to_them():
    result = check(worked(**MAZUR), '{"after": [{"W": [[0.15, 0.20], [0.25, 0.30]]}]}')
    assert not result.passes and result.mistakes == [] and "Write more decimals" in result.text


def whole_paper(settings, mistakes, decimals, keep):
    epoch = worked(**settings)
    answers = student.Student(givens(epoch.now), mistakes, keep).answers
    return check(epoch, "\n".join(f"{name} = {value:.{decimals}f}" for name, value in answers.items()))


def test_an_honest_paper_that_is_too_coarse_is_asked_for_digits_and_not_blamed():
    result = whole_paper(HAN_KAMBER | {"lr": 0.1, "data": [[1, 0, 1, 0.6]]}, [], 2, float)
    assert not result.passes and result.mistakes == []
    assert "need more digits" in result.text and "wrong" not in result.text


SMALL_STEP = {
    "weights": [{"W": [[0.5, -0.4], [-0.3, 0.8]], "b": [0.2, -0.1]}, {"W": [[0.6, -0.7]], "b": [0.3]}],
    "data": [[1, 0.5, 1]],
    "loss": "squared",
    "lr": 0.5,
}


@pytest.mark.parametrize("keep", [float, lambda value: round(value, 4)])
def test_a_mistake_that_moves_answers_little_is_named_at_four_decimals(keep):
    assert whole_paper(SMALL_STEP, ["updated-weight"], 4, keep).mistakes == ["updated-weight"]
    assert whole_paper(SMALL_STEP, [], 4, keep).passes


def test_digits_that_are_cut_off_are_no_mistake():
    assert check(worked(**SMALL_STEP), "δ(Y) = -0.102\nδ(h1) = -0.014\nδ(h2) = 0.017").passes
    only_just = worked(weights=[{"W": [[0.02]], "b": [0]}], data=[[1, 1]])
    assert check(only_just, "Y = 0.504").passes  # of 0.5049998


class Unsteady(student.Student):
    """Rounds or cuts each answer to 3, 4 or 5 decimals, and goes on from that or from the calculator."""

    def __init__(self, given, random):
        self.random = random
        self.lines = []
        super().__init__(given, [], float)

    def write(self, name, value):
        unit = Decimal(10) ** -self.random.choice([3, 4, 5])
        shown = Decimal(f"{value:.12f}").quantize(unit, self.random.choice([ROUND_HALF_UP, ROUND_DOWN]))
        self.lines.append(f"{name} = {shown}")
        self.answers[name] = self.random.choice([value, float(shown)])
        return self.answers[name]


@pytest.mark.parametrize("settings", [{}, {"activation": "tanh", "nnum": "2,2"}, {"batch": 2}], ids=str)
def test_an_honest_paper_has_no_mistake_however_its_rounding_is_mixed(settings):
    for seed in range(12):
        epoch = worked(**{"nnum": 2, "loss": "squared", "lim": (-2, 2), "seed": seed} | settings)
        lines = Unsteady(givens(epoch.now), Random(seed)).lines
        assert check(epoch, "\n".join(lines)).mistakes == []


@pytest.mark.parametrize("name", ["Z(Y)", "C", "δ(h1)", "∂C/∂w(Y,h2)", "new b(h2)"])
def test_an_answer_that_no_rounding_gives_is_wrong(name):
    epoch = worked(**SMALL_STEP)
    answers = student.Student(givens(epoch.now), [], float).answers
    answers[name] += 0.0004
    assert check(epoch, "\n".join(f"{name} = {x:.4f}" for name, x in answers.items())).wrong.where == name


def test_in_a_very_large_exercise_each_written_step_is_marked_by_itself():
    lab = Experiment(dataset="circle", size=600, split=1, nnum=10, seed=1)
    epoch = WorkedEpoch(lab.edit("biases", 0.3))
    true = epoch.as_json()
    Z = true["layers"][0]["Z"][0][0] - 0.3
    result = check(
        epoch, f"Z(h1)[row 1] = {Z:.6f}\nh1[row 1] = {1 / (1 + np.exp(-Z)):.6f}\nC = {true['loss']:.6f}"
    )
    assert result.mistakes == ["no-bias"] and "1 later answer follows" in result.text


def test_a_mistake_is_named_from_several_answers_that_are_each_too_rough_to_tell():
    settings = SMALL_STEP | {"data": [[2, -1, 0]]}
    assert whole_paper(settings, ["wrong-source"], 2, float).mistakes == ["wrong-source"]


def test_a_mistake_is_named_in_an_exercise_too_large_to_do_by_hand():
    epoch = worked(dataset="circle", size=200, split=1, nnum=8, seed=1)
    added = 2 * epoch.now.layers[0]["W"][0][0] - epoch.as_json()["after"][0]["W"][0][0]
    assert check(epoch, f"new w(h1,x1) = {added:.6f}").mistakes == ["update-sign"]


def test_a_small_step_may_round_away_once_its_delta_shows():
    epoch = worked(**HAN_KAMBER | {"lr": 0.03})
    assert check(epoch, "δ(h1) = 0.0087\nδ(h2) = 0.0065\nnew w(h1,x1) = 0.200").passes
    assert not check(epoch, "h1 = 0.3318\nh2 = 0.5250\nnew w(h1,x1) = 0.200").passes


def test_a_true_zero_and_a_weight_that_stays_are_right():
    assert check(worked(**HAN_KAMBER), "dC/dw(h1,x2) = 0\nnew w(h1,x2) = 0.4").passes


@pytest.mark.parametrize(
    "line",
    [
        "∂C/∂w(Y,h1) = −0.0435",
        "  DC/DW( y , H1 )=-.0435  # by the chain rule",
        "dC/dw(Y,h1) = -0,0435",
        "dC/dw(Y,h₁) ≈ – 0.0435;",
        "dC/dw(Y,h1) = δ(Y)·h1 = -0.1312 × 0.332 = -4.35e-2",
        "dC/dw(Y,h1) = δ(Y)·h1\n   = -4.35×10⁻²",
        "3. dC/dw_Y_h1: -0.0435",
        "My homework: week 3\n\ndC/dw(Y,h1)\t-0.0435",
        "dC/dw(Y,h1) -0.0435",
        "dC/dw(Y,h1) is -0.0435",
        "dC/dw(Y,h1) -> -4.35E-02",
        'name,value\n"dC/dw(Y,h1)","-0.0435",,',
        "| Name | Value |\n|---|---|\n| `dC/dw(Y,h1)` | -0.0435 |",
        "x1 = 1\ny = 1\nw(Y,h1) = -0.3\ndC/dw(Y,h1) = -0.0435\ndC/dw(Y,h1) = -0.0435",
    ],
)
def test_a_line_is_read_as_people_type_it(line):
    epoch = worked(**HAN_KAMBER)
    assert check(epoch, line)[:2] == (1, None)
    assert check(epoch, line.replace("35", "53")).wrong.where == "∂C/∂w(Y,h1)"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("h1 = 0.332\nh7 = 1", "line 2: nothing here is called 'h7'"),
        ("h1 = about a third", "line 1: 'about a third' is not a number"),
        ("h1 = 0.332\ndelta(Y),(0.1311)", r"line 2: '\(0.1311\)' is not a number"),
        ("h1 = 0.332\n" * 3000, "more than 2,330 lines"),
        ("h1 = nan", "not a number"),
        ("h1 = 1e999", "too large"),
        ("h1 = 0.332\nh1 = 0.333", "lines 1 and 2 give h1 two values"),
        ("w(Y,h1) = 0.3\nh1 = 0.332", r"w\(Y,h1\) is not this exercise's, which is -0.3"),
        ("# nothing", "no numbers"),
    ],
)
def test_a_line_that_cannot_be_read_is_named(text, words):
    with pytest.raises(InputError, match=words):
        check(worked(**HAN_KAMBER), text)


def test_a_part_is_not_called_the_whole_and_a_blank_is_not_done():
    epoch = worked(**HAN_KAMBER)
    assert "Right so far: 1 number checked, and 31 of 32 not given" in check(epoch, "y = 0.474").text
    result = check(epoch, "Y = 0.474\nC = ____")
    assert (result.checked, result.not_done, result.passes) == (1, ["C"], False)


def test_rows_and_updates_are_named_in_brackets_or_by_headings():
    epoch = worked(weights=ONLINE, batch=2)
    Y = epoch.as_json()["updates"][1]["layers"][1]["Y"][0][0]
    loss = epoch.as_json()["updates"][1]["loss"]
    for name in ("Y[10]", "Y[3]", "Y[row 3]", "Y [#3]", "Row 10\nY", "Row #3:\nY"):
        assert check(epoch, f"{name} = {Y:.6f}\nC[update 2] = {loss:.6f}")[:2] == (2, None)
    with pytest.raises(InputError, match=r"write Y\[row 1\]"):
        check(epoch, f"Y = {Y}")


def test_what_explain_prints_is_a_right_paper():
    epoch = worked(weights=ONLINE, batch=2)
    result = check(epoch, "\n".join(document(epoch, "", 6)).partition("The chain rule")[0])
    assert result.passes and result.checked == result.out_of + 4  # and each row's loss


def paper(mistakes, keep, **settings):
    """An epoch, and those lines of a student's paper that match `keep`."""
    sheet = set_homework(["Ann"], "hw", seed=5, ask="*", **settings).sheets["Ann"].read_text()
    lines = student.filled(sheet, mistakes).partition("# Forward")[2].splitlines()
    epoch = checked_text(sheet).exercise.worked
    return epoch, "\n".join(line for line in lines if re.match(keep, line))


@pytest.mark.parametrize("mistake", student.MISTAKES[:7])
def test_a_mistake_is_named_from_the_new_weights_alone(mistake):
    assert check(*paper([mistake], "new", lr=2)).mistakes == [mistake]


@pytest.mark.parametrize(
    "mistakes",
    [
        ["no-bias", "no-slope"],
        ["update-sign", "no-learning-rate"],
        ["slope-of-z", "wrong-source", "update-sign"],
    ],
)
def test_several_mistakes_are_each_named_once(mistakes):
    assert check(*paper(mistakes, "", loss="squared")).mistakes == mistakes


@pytest.mark.parametrize("decimals", [3, 4])
def test_a_mistake_is_named_even_where_its_first_answer_is_a_bare_zero(decimals):
    sheet = set_homework(["Ann"], "hw", seed=5, ask="*", gate="XOR", rows=4).sheets["Ann"].read_text()
    text = student.filled(sheet, ["no-bias"], decimals=decimals).partition("# Forward")[2]
    assert check(checked_text(sheet).exercise.worked, text).mistakes == ["no-bias"]


def test_a_slip_of_the_pen_costs_one_answer():
    epoch, text = paper([], "")
    result = check(epoch, re.sub(r"\nh2 = .*", "\nh2 = 0.9871", text))
    assert result.mistakes == ["unknown"] and result.text.count("✗") == 1


def test_delta_may_have_the_opposite_sign_only_throughout():
    epoch = worked(**HAN_KAMBER)
    assert check(epoch, "δ(Y) = 0.1312\nδ(h1) = -0.0087\nnew b(Y) = 0.218").passes
    assert check(epoch, "δ(Y) = -0.1312\nδ(h1) = -0.0087\nδ(h2) = 0.0065").wrong.where == "δ(h1)"


def test_a_long_chain_of_updates_needs_no_deep_recursion():
    epoch = worked(dataset="circle", size=150, split=1, nnum=0, batch=1, seed=1)
    assert check(epoch, "new b(Y) = 1234.5678").mistakes == ["unknown"]


def test_the_command_takes_one_file_and_lists_the_mistakes(cli):
    Path("mine.txt").write_text("Z(h1)[11] = 0.0615\n", encoding="utf-16")
    Path("w.json").write_text(json.dumps({"layers": ONLINE}))
    result = cli("explain", "--weights", "w.json", "--check", "mine.txt", "--json")
    assert (result.exit_code, result.json["checked"], result.json["mistakes"]) == (1, 1, ["no-bias"])
    assert result.json["wrong"] == {
        "where": "Z(h1)[row 4]",
        "given": 0.0615,
        "expected": pytest.approx(0.5232),
    }
    assert cli("explain", "--check", "mine.txt", "--check", "mine.txt").exit_code == 2


@pytest.mark.parametrize(
    "form",
    [
        "Y = {}, C = {}",
        "Y={};C={}",
        "Y = 0.5 + 0.5 = 1, sigmoid(1) = {} (4 dp)\nC = {} // the loss",
        "> Y =\n> {}\nC =\n{}",
        "Y = {} -> C = {}",
        "Y = σ(1) = {} => C = {}",
        "Y = {}, so C = −ln Y = {}",
        "Y = {}    C = {}",
        "Y ≈ {} and C ≈ {}",
        "a) Y = ~{}\n(b) C = {}",
        "Y = tensor({})\nC = np.float64({})",
        "Y = 1  / 2 = {}\nC = 2  x 3 = {}",
    ],
)
def test_answers_may_share_a_line_or_be_pasted_from_python(form):
    weights = [{"W": [[0.5, 0.0]], "b": [0.5]}]
    worked = WorkedEpoch(Experiment(data=[[1, 0, 1]], weights=weights).snapshot)
    result = check(worked, form.format(0.7311, 0.3133))  # σ(1), and −ln σ(1)
    assert result.passes and result.checked == 2
