import pytest

from gatelab import Experiment
from gatelab.graph import operations as op
from gatelab.graph.backward import backward
from gatelab.graph.functions import with_bias
from gatelab.graph.matrix_form import MatrixForm
from gatelab.graph.nodes import Name, leaf
from gatelab.lab.settings import DEFAULTS, RECURRENT
from gatelab.nn.activations import sigmoid
from gatelab.nn.passes import graph_for


def reader(axes=("units", "rows"), parts=None, **nodes):
    names = {node: Name(name, name) for name, node in nodes.items()}

    def known(node):
        if node.operation is op.SLICE and node.inputs[0] is parts:
            return Name("b", "b") if node.shape[-1] == 1 else Name("W", "W")
        return names.get(node)

    return MatrixForm(known, axes)


def test_a_layer_with_its_bias_in_the_matrix():
    W, x, dY = leaf((3, 3)), leaf((2, 4)), leaf((3, 4))
    Z = W @ with_bias(x)
    Y = sigmoid(Z)
    d = backward({Y: dY})
    nodes = {"M": W, "x": x, "Z": Z, "Y": Y, "dY": dY, "δ": d[Z]}
    whole = reader(**nodes)
    assert whole.equation(Z).text == "Z = M · [x; 1]"
    assert whole.equation(Y).formula.latex == r"\sigma(Z)"
    assert whole.equation(d[Z]).text == "δ = dY ⊙ Y ⊙ (1 − Y)"
    assert whole.equation(d[W]).formula.text == "δ · [x; 1]ᵀ"
    assert whole.equation(d[x]).formula.text == "M[:, 1:2]ᵀ · δ"

    apart = reader(parts=W, **nodes)
    assert apart.equation(Z).text == "Z = W · x + b"
    assert apart.equation(Z).shapes == "3×4 = (3×2) · (2×4) + (3×1)"
    assert apart.equation(d[x]).formula.text == "Wᵀ · δ"
    assert apart.equation(d[W][:, :2]).formula == ("δ · xᵀ", r"δ \cdot {x}^\top")
    assert apart.equation(d[W][:, :2]).shapes == "3×2 = (3×4) · (4×2)"
    assert apart.equation(d[W][:, 2:]).formula.text == "Σ_rows(δ)"


def test_a_transpose_goes_inside_a_product_and_what_was_broadcast_is_summed():
    Q, K, b, dS = leaf((2, 5)), leaf((3, 5)), leaf((3,)), leaf((2, 3))
    d = backward({Q @ K.T + b: dS})
    form = reader(("rows", "columns"), Q=Q, K=K, b=b, dS=dS)
    assert [form.equation(d[node]).formula.text for node in (Q, K, b)] == ["dS · K", "dSᵀ · Q", "Σ_rows(dS)"]
    assert form.equation(d[b]).shapes == "3 = Σ_rows(2×3)"


def test_the_columns_of_a_norm_have_a_gradient_each():
    M, a, dZ = leaf((3, 2)), leaf((3, 4)), leaf((3, 4))
    dM = backward({M[:, :1] * a + M[:, -1:]: dZ})[M]
    form = reader(a=a, δ=dZ)
    assert form.equation(dM[:, :1]).formula.text == "Σ_rows(δ ⊙ a)"
    assert form.equation(dM[:, 1:]).formula.text == "Σ_rows(δ)"


@pytest.mark.parametrize(
    "settings",
    [
        DEFAULTS.changed(
            network="h = layernorm(tanh(dense(x, 3))); h + dropout(batchnorm(dense(h, 3)), 0.5)"
        ),
        RECURRENT.changed(cell="gru"),
    ],
)
def test_every_node_of_a_network_has_a_short_formula(settings):
    now = Experiment(settings, seed=1).snapshot
    graph = graph_for(now.model, now.setup.batch, is_training=True)
    nodes = [*graph.W, *graph.values]
    nodes += [graph.gradients[node] for node in nodes if node in graph.gradients]
    form = MatrixForm({node: Name(f"n{k}", f"n_{k}") for k, node in enumerate(nodes)}.get, ("units", "rows"))
    for node in nodes:
        equation = form.equation(node)
        assert len(equation.text) < 300 and equation.formula.latex.count("{") == equation.formula.latex.count(
            "}"
        )
