import numpy as np
import pytest
from pytest import approx

from gatelab import Circuit, Experiment, InputError
from gatelab.analysis.circuit.document import document
from gatelab.analysis.circuit.examples import EXAMPLES
from gatelab.analysis.circuit.side_by_side import Descents
from gatelab.analysis.circuit.steps import Steps
from gatelab.course.checking import check
from gatelab.course.marking.circuits import CircuitExercise
from gatelab.course.marking.lines import read_lines
from gatelab.course.marking.marker import marked
from gatelab.course.marking.paper import read_paper
from gatelab.graph.arithmetic import evaluate

SHAPES = {"A": (2, 3), "B": (3, 4), "u": (2,), "v": (3,), "c": (2, 1), "s": (), "X": (5, 4), "K": (2, 3)}
EXPRESSIONS = [
    "sin(A @ B)",
    "tanh(A @ v + u) * s",
    "sin(u @ A) @ v",
    "sin(A.T @ c + v.T)",
    "sin(A * c - v / (5 + c)) + A * A",
    "abs(A) * relu(v) + max(A, v) * min(c, s)",
    "softmax(A)^2 + softmax(v) * v",
    "sin(sum(A, 0)) * mean(A, 1) + mean(A) * sum(v, -1) + sum(s) + mean(A, axis=0)",
    "sin(conv(X, K))",
    "sin(conv(X, K, 2, pad=1)) + conv(K, K)",
    "sin(conv(X, [[2]])) * [1, 2, 3, 4]",
    "sin(maxpool(X, 2)) + sum(maxpool(X, 1))",
    "sqrt(relu(A))",
    "abs(A)^2 + (2 + sigmoid(v))^A",
]


def drawn(expression, seed):
    """Odd seeds give whole numbers, and so ties and corners."""
    rng = np.random.default_rng(seed)
    values = {name: rng.uniform(-2, 2, shape) for name, shape in SHAPES.items()}
    return Circuit(expression, **{name: np.round(a) if seed % 2 else a for name, a in values.items()})


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_values_and_gradients_are_pytorchs(expression):
    torch = pytest.importorskip("torch")
    functional = torch.nn.functional
    names = {name: getattr(torch, name) for name in ("sin", "tanh", "abs", "relu", "sqrt", "sigmoid")}
    names |= {
        "max": torch.maximum,
        "min": torch.minimum,
        "T": lambda a: torch.tensor(a, dtype=torch.float64),
        "softmax": lambda a: a.softmax(-1),
        "sum": lambda a, axis=None: a.sum() if axis is None else a.sum(axis, keepdim=True),
        "mean": lambda a, axis=None: a.mean() if axis is None else a.mean(axis, keepdim=True),
        "conv": lambda X, K, stride=1, pad=0: functional.conv2d(X[None], K[None, None], None, stride, pad)[0],
        "maxpool": lambda X, size: functional.max_pool2d(X[None], size)[0],
    }
    code = expression.replace("^", "**").replace("v.T", "v")
    code = code.replace("[[2]]", "T([[2]])").replace("[1, 2, 3, 4]", "T([1, 2, 3, 4])")
    for seed in range(2):
        circuit = drawn(expression, seed)
        inputs = {name: names["T"](value).requires_grad_() for name, value in circuit.values.items()}
        theirs = eval(code, names | inputs)
        theirs.sum().backward()
        assert np.shape(circuit.value) == theirs.shape and circuit.value == approx(theirs.detach().numpy())
        for name, tensor in inputs.items():
            expected = np.zeros(tensor.shape) if tensor.grad is None else tensor.grad.numpy()
            assert circuit.gradients[name] == approx(expected, abs=1e-12), name


@pytest.mark.parametrize("expression", [*EXPRESSIONS, *EXAMPLES.values()])
def test_each_entry_has_a_name_and_arithmetic_that_gives_it_from_earlier_ones(expression):
    circuit = drawn(expression, 1) if expression in EXPRESSIONS else Circuit(expression)
    known = set(circuit.input_entries)

    def earlier(operand):
        assert operand.term is None or operand.term in known
        return operand.value

    for quantity in circuit.quantities():
        assert circuit.named(quantity.name) == circuit.named(quantity.name.replace("∂", "d")) == [quantity]
        assert evaluate(circuit.arithmetic(quantity).expression, earlier) == approx(quantity.value, abs=1e-12)
        known.add(quantity)
    assert Circuit(circuit.text).text == circuit.text
    markdown = "\n".join(document(Steps(circuit), 4, markdown=True))
    assert markdown.count("{") == markdown.count("}") and "given" not in markdown


@pytest.mark.parametrize(
    ("expression", "rules"),
    [
        (
            "z = A @ v; sum(z)",
            ["z = A · v", "∂f/∂A = ∂f/∂z · vᵀ", "2×3 = (2×1) · (1×3)", "∂f/∂v = Aᵀ · ∂f/∂z"],
        ),
        ("z = u @ A; sum(z)", ["z = Aᵀ · u", "∂f/∂A = u · (∂f/∂z)ᵀ", "∂f/∂u = A · ∂f/∂z"]),
        ("z = A + v; sum(z)", ["∂f/∂v = Σ_rows(∂f/∂z)", "3 = Σ_rows(2×3)"]),
        ("z = A^2; sum(z)", ["∂f/∂A = 2 · ∂f/∂z ⊙ A "]),
        ("p = softmax(A); sum(p)", ["∂f/∂A = p ⊙ (∂f/∂p − Σ_columns(∂f/∂p ⊙ p))"]),
        ("Y = conv(X, K); sum(Y)", ["windows(X) · reshape(K)", "∂f/∂X = overlay(", "windows(X)ᵀ"]),
    ],
)
def test_the_rules_are_the_textbooks(expression, rules):
    text = "\n".join(document(Steps(drawn(expression, 0)), 4))
    assert [rule for rule in rules if rule not in text] == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("A @ A", "in 'A @ A', the shapes 2×3 and 2×3 do not fit"),
        ("A + u", "2×3 and 2"),
        ("A @ u", "2×3 and 2 "),
        ("s @ A", "use *"),
        ("A·v", "write @"),
        ("sum(v, 1)", "has no axis 1"),
        ("sum(A, s)", "whole number"),
        ("sum(A, 0, axis=0)", "given once"),
        ("conv(A, X)", "5×4 does not fit in 2×3"),
        ("conv(v, v)", "matrices"),
        ("conv(X, K, 0)", "stride must be"),
        ("conv(X, K, pad=100) + conv(X, X, pad=100)", "limit of 1,000,000 entries"),
        ("maxpool(X, 50)", "limit of 121"),
        ("softmax(s)", "a vector or a matrix"),
        ("[[1, 2], [3]] * s", "not all of one length"),
        ("[1 2] * s", "a comma or ]"),
        ("[1 -2] * s", "commas between"),
        ("[[[1]]] * s", "two axes"),
        ("ln(w); w = [1, -1]", "has no value at w[2] = -1"),
    ],
)
def test_what_is_refused_says_why(text, said):
    with pytest.raises(InputError) as refusal:
        drawn(text, 0).as_json()
    assert said in str(refusal.value)


@pytest.mark.parametrize("text", ["x @ x", "relu(x.T)", "dense(x, 2) * [1, 2]", "dense(x, [2])"])
def test_a_network_has_no_arrays(text):
    with pytest.raises(InputError, match="only for Graph"):
        Experiment(network=text)


@pytest.mark.parametrize("name", ["sgd", "momentum", "rmsprop", "adam"])
def test_descent_is_pytorchs(name):
    torch = pytest.importorskip("torch")
    start = {"W": [[1.0, -2.0], [0.5, 3.0]], "x": [0.3, -1.0], "s": 2.0}
    W, x, s = tensors = [torch.tensor(a, dtype=torch.float64, requires_grad=True) for a in start.values()]
    kind = {"rmsprop": torch.optim.RMSprop, "adam": torch.optim.Adam}.get(name, torch.optim.SGD)
    optimizer = kind(tensors, lr=0.02, **({"momentum": 0.9} if name == "momentum" else {}))
    for _ in range(12):
        optimizer.zero_grad()
        (torch.tanh(W @ x) * s**2).sum().backward()
        optimizer.step()
    ours = Circuit("tanh(W @ x) * s^2", **start).descended(12, 0.02, name).values
    for key, tensor in zip(start, tensors):
        assert ours[key] == approx(tensor.detach().numpy())


def test_a_descent_that_fails_says_where():
    with pytest.raises(InputError, match=r"at step 1 of the descent, the gate f = ln\(x\) has no value"):
        Circuit("ln(x)", x=1).descended(5, lr=2)


def test_a_base_of_0_adds_nothing_to_the_arithmetic_of_its_exponent():
    circuit = Circuit("sum(u^p)", u=[0, 2], p=3)
    (gradient,) = circuit.named("df/dp")
    assert circuit.arithmetic(gradient).parts(4)[2:] == ("0 + 1 × 8 × ln(2)", "= 5.545")


def test_a_runaway_descent_is_not_blamed_on_its_rate_and_its_first_steps_stay_in_sight():
    first = Circuit(EXAMPLES["first"])
    with pytest.raises(InputError, match="may have no lowest point"):
        first.descended(9000)
    with pytest.raises(InputError, match="try a smaller lr"):
        Circuit("x^2", x=3).descended(9000, lr=5)
    assert all(axis.high - axis.low < 100 for axis in Descents(first, 0.05).axes)
    assert not any(Descents(Circuit(text, x=0.01), 0.05).runs_away for text in ("(x - 99)^2", "x^4 - x^2"))


def test_contours_are_level_and_paths_are_those_of_a_descent():
    circuit = Circuit("x^2 + 10*y^2", x=-4, y=1.5)
    descents = Descents(circuit, 0.11)
    assert descents.path("sgd", 3)[-1][:2] == approx([-4 * 0.78**3, 1.5 * (-1.2) ** 3])
    x, y = (axis.at(shares) for axis, shares in zip(descents.axes, descents.contours[:, 0].T))
    heights = np.sort(x**2 + 10 * y**2)
    assert np.count_nonzero(np.diff(heights) > 0.1) == 6
    assert abs(y).max() < 5  # the path that blows up does not stretch the axes


def marks(circuit, text):
    exercise = CircuitExercise(circuit)
    return marked(exercise, read_paper(exercise, read_lines(text), {}).answers).marks


def test_marking_allows_for_rounding_and_follows_a_slip():
    circuit = Circuit("z = W @ x; h = sigmoid(z); f = 100 * sum(h)", W=[[0.2, -0.4], [0.7, 0.1]], x=[1, 2])

    def outcomes(text):
        return [mark.outcome for mark in marks(circuit, text)]

    assert (
        outcomes("My work\nz = [-0.6, 0.9]\nh[2] = 0.711\n∂f/∂W[1,2] = 45.757\ndW[2][1] = 20.55")
        == ["right"] * 5
    )
    assert outcomes("h[1] = 0.35\nh[2] = 0.71\nf = 106.00") == ["right"] * 3  # it is 106.53
    assert outcomes("z[2] = 0.80\nh[2] = 0.690\ndf/dW[1,1] = -22.88") == ["wrong", "follows", "wrong"]
    assert outcomes("df/dW[1,2] = 22.878") == outcomes("f = 110.00") == ["wrong"]
    for text, said in {
        "h[0] = 1": "count from 1",
        "q = 1": "no 'q'",
        "h = 1": "1 number for 2",
        "": "no numbers",
    }.items():
        with pytest.raises(InputError, match=said):
            check(circuit, text)


def test_a_slip_is_followed_through_a_long_sum():
    circuit = Circuit("y = 2 * x; f = sum(y)", x=np.arange(40))
    assert [mark.outcome for mark in marks(circuit, "y[35] = 1.00\nf = 1493.00")] == ["wrong", "follows"]
