import math
import re

import pytest
from pytest import approx


def test_json(cli):
    result = cli("graph", "q = x + y; q * z", "x=-2", "y=5", "z=-4", "--json").json
    assert result["value"] == -12 and result["gradients"] == {"x": -4, "y": -4, "z": 3}
    assert result["gates"][0] == {
        "name": "q",
        "text": "x + y",
        "inputs": ["x", "y"],
        "value": 3,
        "gradient": -4,
    }


def test_an_expression_may_start_with_a_minus(cli):
    assert cli("graph", "-tanh(h)", "h=0", "--json").json["gradients"] == {"h": -1}
    assert cli("graph", "--json", "-x^2", "x = pi").json["value"] == approx(-(math.pi**2))
    assert "Usage:" in cli("graph", "-h").stdout


def test_the_text_has_the_circuit_and_every_step(cli):
    text = cli("graph", "x*x + y", "x=3", "y=0.5").stdout
    assert re.search(r"\(×\)─+ g1 9 ─", text)
    assert "∂f/∂x = x via g1 (left) + x via g1 (right) = 3 + 3 = 6" in text
    assert text.endswith("f = 9.5\n∂f/∂x = 6\n∂f/∂y = 1\n")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["open(x)", "x=1"], "'open' is not one of the functions"),
        (["ln(x)", "x=0"], "the gate f = ln(x) has no value at x = 0"),
        (["ln(x)", "x=0", "--json"], "the gate f = ln(x)"),
        (["x*y", "x=1"], "y has no value"),
        (["x", "+", "y"], "put the expression in quotes"),
        (["x", "x=nan"], "not a finite number"),
        (["x", "x=y"], "'y' is not a number"),
        (["x", "x=1", "2y=1"], "'2y' is not a name"),
        (["x", "x=1", "--jsn"], "there is no option '--jsn'"),
    ],
)
def test_refusals(cli, words, said):
    result = cli("graph", *words)
    assert result.exit_code == 2 and said in result.stderr and not result.stdout
