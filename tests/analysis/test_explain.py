import math
import re
from contextlib import suppress

import numpy as np
import pytest
from pytest import approx

import reference
from gatelab import Experiment, WorkedEpoch, gradient_check
from gatelab.analysis.gradient_check import checked
from gatelab.analysis.unit_gates import role
from gatelab.analysis.worked.document import document
from gatelab.analysis.worked.explanation import Explanation
from gatelab.analysis.worked.terms import Phase
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Operand, operands, written
from reference import ARTICLE, HAN_KAMBER, MAZUR, ONLINE


def worked(**settings):
    return WorkedEpoch(Experiment(**settings).snapshot)


def random_lab(seed):
    rng = np.random.default_rng(seed)
    rows, outputs = rng.integers(1, 6), int(rng.integers(1, 3))
    data = np.hstack([rng.normal(size=(rows, 2)), rng.integers(0, 2, (rows, outputs))])
    choices = {
        "activation": list(reference.F),
        "output_activation": ["sigmoid", *reference.F],
        "nnum": ["0", "3", "2,2"],
        "batch": [1, 2, 9],
        "shuffle": ["on", "off"],
        "optimizer": ["sgd", "sgd", "momentum", "rmsprop", "adam"],
        "l1": [0, 0.01],
        "l2": [0, 0.02],
        "reduction": ["mean", "sum"],
    }
    settings = {name: str(rng.choice(options)) for name, options in choices.items()}
    limit = 30 if seed % 2 and settings["output_activation"] == "sigmoid" else 1
    lab = Experiment(data=data, outputs=outputs, seed=seed, lim=(-limit, limit), lr=0.01, **settings)
    lab.set_rate(1, rng.choice([0, 2.5]))
    return lab


def calculated(text):
    """What a calculator makes of printed arithmetic."""
    for old, new in {"−": "-", "×": "*", "²": "**2", "^": "**", "√": "sqrt", "[": "(", "]": ")"}.items():
        text = text.replace(old, new)
    text = re.sub(
        r"ln\(exp(\(\(1 - .*?\)) \+ exp(\(\(-\d\) \* (?:\([^()]*\)|[^()]*)\))\)", r"lae(\1, \2)", text
    )

    def sigmoid(z):
        return reference.F["sigmoid"](z) if z > -709 else 0

    return eval(text, {"σ": sigmoid, "ln": math.log, "lae": np.logaddexp, "sign": np.sign, **vars(math)})


@pytest.mark.parametrize("seed", range(40))
def test_the_printed_arithmetic_gives_the_printed_result(seed):
    digits, count = 2 + seed % 8, 0
    text = "\n".join(document(WorkedEpoch(random_lab(seed).step(seed % 3)), "", digits))
    for arithmetic, sign, result in re.findall(r"^ += (.*) ([=≈]) (\S+)$", text, re.M):
        with suppress(OverflowError):  # exp(800) is beyond a calculator
            value = calculated(arithmetic)
            if sign == "=":
                assert float(f"{value:.{digits}g}") == calculated(result), arithmetic
                count += 1
            else:
                assert value == approx(calculated(result), rel=10.0 ** (2 - digits), abs=1e-9)
    assert count >= 10


@pytest.mark.parametrize("seed", range(20))
def test_a_worked_epoch_ends_exactly_where_a_step_does(seed):
    lab = random_lab(seed)
    epoch = WorkedEpoch(lab.step(2))
    for number in np.random.default_rng(seed).integers(0, len(epoch), 8):
        update = epoch[number]
        assert (update.before == (epoch[number - 1].after if number else lab.snapshot.params)).all()
    assert sorted(row for update in epoch for row in update.rows) == list(range(len(lab.snapshot.table)))
    assert epoch[len(epoch) - 1].after.tobytes() == lab.step().params.tobytes()


def test_the_textbook_examples_digit_for_digit():
    mazur = "\n".join(document(worked(**MAZUR), "", 9))
    for number in ("0.593269992", "0.75136507", "0.298371109", "0.35891648", "0.149780716"):
        assert f"= {number}\n" in mazur
    assert "= −0.261\n" in "\n".join(document(worked(**HAN_KAMBER), "", 3))


def test_online_learning_and_a_summed_loss_match_pytorch():
    assert Experiment(weights=ONLINE, batch=1, lr=0.5).step(50).loss == approx(0.693143978908231, rel=1e-12)
    weights = [
        {"W": [[0.9399, 0.0321], [-0.7683, 0.247]], "b": [0.2767, 0.113]},
        {"W": [[0.8346, -0.9208]], "b": [0.0286]},
    ]
    assert Experiment(gate="OR", weights=weights, reduction="sum", lr=0.2).step(50).loss == approx(
        1.1894524778888067
    )


def test_a_short_last_batch_averages_over_its_own_rows():
    last = worked(weights=ARTICLE, batch=3)[1]
    assert last.trace.gradient[-1] == last.trace.output.delta.item()


def test_shuffling_is_fair_and_depends_on_the_seed():
    def orders(seed):
        lab = Experiment(seed=seed, batch=1, shuffle=True)
        return [tuple(int(update.rows[0]) for update in WorkedEpoch(lab.step())) for _ in range(240)]

    assert len(set(orders(1))) == 24 and orders(1) != orders(2)


@pytest.mark.parametrize("seed", range(20))
def test_the_gradient_check_agrees_on_random_networks(seed):
    assert {result.outcome for result in gradient_check(random_lab(seed).snapshot)} == {"agrees"}


def test_the_gradient_check_knows_a_corner_from_a_fault():
    now = Experiment(activation="relu", seed=1).snapshot  # zero biases put row 00 on every corner
    assert {r.name for r in gradient_check(now) if r.outcome == "not differentiable here"} == {
        f"h{k}.bias" for k in (1, 2, 3, 4)
    }
    now.trace.gradient = now.gradient * 1.001
    assert checked(now.trace, 16).outcome == "differs"


def test_hidden_units_are_named_by_their_gates():
    hidden = {"W": [[20, 20], [-20, -20], [9, -9], [0, 0], [1, 1]], "b": [-10, 30, -4, 5, -1.5]}
    now = Experiment(weights=[hidden, {"W": [[1] * 5], "b": [0]}]).snapshot
    roles = ["acts as OR", "acts as NAND", "acts as x1 AND NOT x2", "is always on", None]
    assert [role(now, 0, unit) for unit in range(5)] == roles


@pytest.mark.parametrize(("pool", "shown"), [("maxpool(h, 2)", 4), ("maxpool(h)", 3)])
def test_a_pool_shows_its_largest_entry_and_sends_the_gradient_there(pool, shown):
    data = np.column_stack([np.random.default_rng(1).uniform(size=(2, 16)), [0, 1]])
    epoch = worked(data=data, image="4x4", network=f"h = conv(x, 1, 1); {pool}", seed=1)
    explanation = Explanation(epoch[0], most_terms=3)
    forward = explanation.step(next(explanation.of_phase(Phase("forward", 1))))
    assert written(forward.expression, None).startswith("max(h1[1,1], ")
    entries = {operand.name.text: operand.value for operand in operands(forward.expression)}
    winner = max(entries, key=entries.get)
    assert len(entries) == shown and winner.startswith("h1") and entries[winner] == forward.result.value
    for name in (name for name in entries if name.startswith("h1")):
        back = explanation.step(epoch.terms.parse(name.replace("h1", "δ(h1)") + "[#1]", epoch.now.table))
        gradient, mask = operands(back.expression)
        assert (mask.name.text, mask.value) == (f"is_largest({name})", name == winner)
        assert back.result.value == gradient.value * mask.value


def test_a_power_of_a_power_has_its_brackets():
    square = Apply(op.SQUARE, [Operand(3.0)])
    assert written(Apply(op.POWER, [square, square]), 4) == "(3²)^(3²)"
    assert written(Apply(op.DIVIDE, [square, square]), 4) == "3² / 3²"
