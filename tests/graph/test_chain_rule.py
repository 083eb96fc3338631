import numpy as np
import pytest
from pytest import approx

from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Operand, evaluate, written
from gatelab.graph.backward import backward
from gatelab.graph.functions import exp, log_add_exp, maximum, minimum, sqrt, stack
from gatelab.graph.nodes import Name, constant, leaf
from gatelab.graph.worked import Worked
from gatelab.nn.trace import evaluated

# Each formula on nodes, beside the same in plain numpy.
FORMULAS = [
    (lambda a, b: a + b, np.add),
    (lambda a, b: a - 2 * b, lambda a, b: a - 2 * b),
    (lambda a, b: a * b, np.multiply),
    (lambda a, b: a / (1 + b**2), lambda a, b: a / (1 + b * b)),
    (lambda a, b: sqrt(1 + a * a) ** b.apply(op.SIN), lambda a, b: np.sqrt(1 + a * a) ** np.sin(b)),
    (lambda a, b: (2 + a.apply(op.COS)).apply(op.LN), lambda a, b: np.log(2 + np.cos(a))),
    (lambda a, b: exp(-a.apply(op.TANH)), lambda a, b: np.exp(-np.tanh(a))),
    (log_add_exp, np.logaddexp),
    (lambda a, b: maximum(a, b + 0.1), lambda a, b: np.maximum(a, b + 0.1)),
    (lambda a, b: minimum(a, b + 0.1), lambda a, b: np.minimum(a, b + 0.1)),
    (lambda a, b: a @ b.T, lambda a, b: a @ b.T),
    (lambda a, b: stack(a, b).T @ stack(b, a), lambda a, b: a.T @ b + b.T @ a),
]


@pytest.mark.parametrize("seed", range(60))
def test_a_random_graph_has_the_right_value_gradient_and_arithmetic(seed):
    """Later nodes reuse earlier ones, so paths must add, and no shared value may be overwritten."""
    rng = np.random.default_rng(seed)
    recipe = [(FORMULAS[rng.integers(len(FORMULAS))], max(n - rng.integers(3), 0), n + 1) for n in range(6)]

    def built(values, side):
        for formulas, i, j in recipe:
            values = [*values, formulas[side](values[j], values[i])]
        return values[-1]

    leaves = {leaf((2, 2)): rng.normal(size=(2, 2)) / 2 for _ in range(2)}
    arrays = list(leaves.values())
    result = built(list(leaves), 0)
    assert evaluated(result, leaves) == approx(built(arrays, 1))

    second = list(leaves)[1]
    gradient = evaluated(backward({result: constant(1, (2, 2))})[second] * 1.0, leaves)
    for place in np.ndindex(2, 2):
        h = np.zeros((2, 2))
        h[place] = 1e-6
        above, below = (built([arrays[0], arrays[1] + step], 1).sum() for step in (h, -h))
        assert gradient[place] == approx((above - below) / 2e-6, rel=1e-5, abs=1e-7)

    worked = Worked(lambda node, i, j: Operand(leaves[node][i, j]) if node in leaves else None, leaves.get)
    assert evaluate(worked.formula(result, 1, 0)) == approx(built(arrays, 1)[1, 0])


def test_the_hidden_delta_comes_out_as_the_textbook_writes_it():
    from gatelab.nn.activations import sigmoid

    Z, W, delta = leaf((1, 1)).named("Z"), leaf((2, 1)).named("w"), leaf((2, 1)).named("δ")
    Y = sigmoid(Z).named("Y")

    def known(node, i, j):
        return (
            Operand(0.5, Name(node.name.text + str(i + 1) * (node.shape[0] > 1), "")) if node.name else None
        )

    formula = Worked(known, None).formula(backward({W @ Y: delta})[Z], 0, 0)
    assert written(formula, None) == "(w1·δ1 + w2·δ2)·Y·(1 − Y)"
