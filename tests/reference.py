"""Independent values: published figures, and backpropagation in plain Python with no code from gatelab."""

import math

# The starting weights printed in the XOR article.
ARTICLE = [
    {
        "W": [
            [-0.78416706, 0.70013829],
            [1.274711, 0.09583239],
            [0.34750134, -0.70974577],
            [-0.10455123, -1.01884815],
        ],
        "b": [0.0, 0.0, 0.0, 0.0],
    },
    {"W": [[0.22142459, 1.06778323, 0.9526455, 0.5042465]], "b": [0.0]},
]
# Mazur's 2-2-2 example, which leaves its biases alone.
MAZUR = {
    "weights": [
        {"W": [[0.15, 0.2], [0.25, 0.3]], "b": [0.35, 0.35], "b_rate": 0},
        {"W": [[0.4, 0.45], [0.5, 0.55]], "b": [0.6, 0.6], "b_rate": 0},
    ],
    "data": [[0.05, 0.1, 0.01, 0.99]],
    "outputs": 2,
    "loss": "squared",
    "lr": 0.5,
}
# Han and Kamber's 3-2-1 step.
HAN_KAMBER = {
    "weights": [
        {"W": [[0.2, 0.4, -0.5], [-0.3, 0.1, 0.2]], "b": [-0.4, 0.2]},
        {"W": [[-0.3, -0.2]], "b": [0.1]},
    ],
    "data": [[1, 0, 1, 1]],
    "loss": "squared",
    "lr": 0.9,
}
ONLINE = [
    {"W": [[0.5007, -0.4392], [-0.0296, 0.9615]], "b": [0.4617, 0.2248]},
    {"W": [[0.0825, -0.4462]], "b": [-0.3393]},
]
ONE_LAYER = [{"W": [[0.5, -0.4]], "b": [0.1]}]

F = {
    "sigmoid": lambda z: 1 / (1 + math.exp(-z)),
    "tanh": math.tanh,
    "relu": lambda z: max(z, 0),
    "linear": lambda z: z,
}


def outputs(layers, x, hidden, output):
    for layer in layers:
        f = F[output if layer is layers[-1] else hidden]
        x = [f(sum(w * v for w, v in zip(row, x)) + b) for row, b in zip(layer["W"], layer["b"])]
    return x


def loss(layers, inputs, targets, hidden="sigmoid", output="sigmoid", kind="log"):
    total = 0
    for x, ys in zip(inputs, targets):
        for Y, y in zip(outputs(layers, x, hidden, output), ys):
            if not math.isnan(y):
                total += -y * math.log(Y) - (1 - y) * math.log(1 - Y) if kind == "log" else (Y - y) ** 2 / 2
    return total / len(inputs)


def finite_differences(layers, cost, h=1e-6):
    """The gradient of cost(layers), unit by unit, with each bias after its weights."""
    gradient = []
    for layer in layers:
        for k, row in enumerate(layer["W"]):
            for numbers, at in [*((row, j) for j in range(len(row))), (layer["b"], k)]:
                value = numbers[at]
                numbers[at] = value + h
                above = cost(layers)
                numbers[at] = value - h
                gradient.append((above - cost(layers)) / (2 * h))
                numbers[at] = value
    return gradient


def descend(weights, gradient, updates, optimizer="sgd", lr=1.0, momentum=0.9, l1=0.0, l2=0.0, biases=()):
    """Many steps of an optimizer on a flat list of weights, as PyTorch's manual gives them."""
    weights = list(weights)
    first = [0.0] * len(weights)
    second = [0.0] * len(weights)
    for t in range(1, updates + 1):
        for n, (w, g) in enumerate(zip(list(weights), gradient(weights))):
            if n not in biases:
                g += l1 * ((w > 0) - (w < 0)) + l2 * w
            if optimizer == "momentum":
                g = first[n] = momentum * first[n] + g
            elif optimizer == "rmsprop":
                second[n] = 0.99 * second[n] + 0.01 * g * g
                g /= math.sqrt(second[n]) + 1e-8
            elif optimizer == "adam":
                first[n] = 0.9 * first[n] + 0.1 * g
                second[n] = 0.999 * second[n] + 0.001 * g * g
                g = first[n] / (1 - 0.9**t) / (math.sqrt(second[n] / (1 - 0.999**t)) + 1e-8)
            weights[n] = w - lr * g
    return weights


def xor_gradient(w):
    """Backpropagation by hand for 2-2-1 sigmoids and the log-loss. Each bias follows its unit's weights."""
    total = [0.0] * 9
    for x1, x2, y in ((0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)):
        h1 = F["sigmoid"](w[0] * x1 + w[1] * x2 + w[2])
        h2 = F["sigmoid"](w[3] * x1 + w[4] * x2 + w[5])
        d = F["sigmoid"](w[6] * h1 + w[7] * h2 + w[8]) - y
        d1 = d * w[6] * h1 * (1 - h1)
        d2 = d * w[7] * h2 * (1 - h2)
        shares = [d1 * x1, d1 * x2, d1, d2 * x1, d2 * x2, d2, d * h1, d * h2, d]
        total = [so_far + share / 4 for so_far, share in zip(total, shares)]
    return total
