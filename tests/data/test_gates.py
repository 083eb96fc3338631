import pytest

from gatelab import Experiment, InputError
from gatelab.data.gates import column_of, gate_table


@pytest.mark.parametrize(
    ("gate", "names", "column"),
    [
        (" xnor ", "x1 x2", "1001"),
        ("0110 1001", "x1 x2 x3", "01101001"),
        ("01-1", "x1 x2", "01-1"),
        ("a xor (b and not c)", "a b c", "00101101"),
        ("a or b and c", "a b c", "00011111"),
        ("not a and b", "a b", "0100"),
        ("!(B | a) ^ b", "a B", "1101"),
        ("x10 & ~x2 & true", "x2 x10", "0100"),
        ("a nand b nand c", "a b c", "10101011"),
        ("(" * 5000 + "not a" + ")" * 5000, "a", "10"),
    ],
)
def test_gates_by_name_column_and_expression(gate, names, column):
    table = gate_table(gate)
    assert (" ".join(table.input_names), column_of(table)) == (names, column)


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ("011", "has 3"),
        ("0" * 2048, "1 to 10 inputs"),
        (" or ".join("abcdefghijk"), "1 to 10 inputs"),
        ("a and", "ends without"),
        ("(a or b", "closing bracket"),
        ("a b", "'b' stands where"),
        ("__import__('os')", "stands where"),
        ("----", "a target"),
        ("", "not a gate"),
    ],
)
def test_bad_gates(gate, words):
    with pytest.raises(InputError, match=words):
        gate_table(gate)


def test_flipping_a_target_keeps_the_weights_and_rewinds():
    lab = Experiment(seed=1)
    before = lab.step(5)
    after = lab.flip(3)
    assert (after.table.name, after.params.tolist()) == ("OR", before.params.tolist())
    assert lab.seek(4).table.name == "XOR"
    assert Experiment(gate="p and q").flip(0).table.input_names == ("p", "q")


@pytest.mark.parametrize("features", ["x1*x2", "products", "X1·x2, squares"])
def test_with_a_product_one_layer_learns_xor(features):
    assert Experiment(nnum=0, features=features).step(500).solved


def test_feature_values():
    features = Experiment(features="sin(x2), x1^2, product").snapshot.setup.features
    assert features.names == ("x1", "x2", "x1·x2", "x1²", "sin(x2)")
    assert features(Experiment(data=[[2, 3, 1]]).snapshot.table.inputs)[0] == pytest.approx(
        [2, 3, 6, 4, 0.14112001]
    )
