import random

import pytest

from gatelab.text.numerals import fitted
from gatelab.text.wording import percent, plain


@pytest.mark.parametrize("width", [7, 9, 12])
def test_a_number_fills_its_column_and_keeps_its_size(width):
    rng = random.Random(width)
    edges = [9.99999, 99.9999, 999999.9, 9.9999e99, 9.9999e-100, 1.7e308, 5e-324, 0.00099999]
    for value in edges + [
        rng.choice([-1, 1]) * 10 ** rng.uniform(-300, 300) ** rng.choice([1, 0]) for _ in range(500)
    ]:
        text = fitted(value, width, width - 3)
        assert len(text) == width
        assert value > 1e308 or float(text) == pytest.approx(value, rel=0.34, abs=0)


@pytest.mark.parametrize(
    ("value", "text"), [(-0.0, "+0.0000"), (0.01104, "+0.0110"), (-3.24e-5, "-3.2e-5"), (1234.56, "+1234.6")]
)
def test_examples(value, text):
    assert fitted(value, 7, 4) == text


def test_control_characters_do_not_reach_the_terminal():
    assert plain("a\x1b[2J\tb\x9b") == "a?[2J b?"


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0.0%"), (3 / 11_600, "<0.1%"), (0.9996, "99.9%"), (1, "100.0%")]
)
def test_a_percentage_says_none_or_all_only_when_it_is(share, text):
    assert percent(share) == text
