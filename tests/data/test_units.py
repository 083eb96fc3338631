"""New rows must be in the units that the network learned."""

import pytest

import gatelab
from gatelab import Experiment, InputError


def rows(form, values=(12, 15, 30, 18)):
    return [["w", "y"], *([form.format(value), place + 0.5] for place, value in enumerate(values))]


def from_its_file(data):
    return gatelab.trained(Experiment(data=data, seed=1).snapshot.weights)


@pytest.mark.parametrize(
    ("form", "cell", "value"),
    [
        ("{} kg", "14 kg", 14),
        ("{} kg", "14KG", 14),
        ("{} kg", "14", 14),
        ("{} lbs", "1 lb", 1),
        ("{} sqft", "14 sqft", 14),
        ("${}", "14", 14),
        ("{}%", "14%", 0.14),
        ("{}%", "0.14", 0.14),
    ],
)
def test_the_same_unit_or_none_is_taken(form, cell, value):
    now = from_its_file(rows(form))
    assert gatelab.predict(now, {"w": [cell]}).outputs == pytest.approx(
        gatelab.predict(now, [[value]]).outputs
    )


@pytest.mark.parametrize(
    ("data", "cell", "words"),
    [
        (rows("{} kg"), "14 lb", "line 1, column 1 (w): '14' is in lb, but the network learned kg"),
        (rows("{} mW"), "14 MW", "is in MW"),
        (rows("{} sqft"), "14 acres", "is not a number of sqft"),
        (rows("${}"), "€14", "is in €"),
        (rows("{}%"), "14", "needs its %"),
        (rows("{}"), "14%", "is written with a %"),
        ([["w", "y"], ["(kg)", "(s)"], *rows("{}")[1:]], "14 lb", "learned kg"),
    ],
)
def test_another_unit_is_refused(data, cell, words):
    with pytest.raises(InputError) as refusal:
        gatelab.predict(from_its_file(data), {"w": [cell]})
    assert words in str(refusal.value)


def test_a_test_file_is_checked_too():
    with pytest.raises(InputError, match="is in lb"):
        Experiment(data=rows("{} kg"), test=rows("{} lb"))


def test_a_label_that_looks_like_a_measure_is_found_among_the_words():
    data = rows("{}", ["6 months", "1 year", "never"] * 2)
    now = from_its_file(data)
    alone = gatelab.predict(now, {"w": ["6 months"]}).outputs[0]
    assert alone == pytest.approx(Experiment(data=data, seed=1).snapshot.outputs[0])
