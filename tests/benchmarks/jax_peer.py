"""The fastest peer: all of training as one compiled JAX loop. Run it as a whole command.

python jax_peer.py xor RUNS EPOCHS
python jax_peer.py online TABLE.csv EPOCHS LR
python jax_peer.py layers TABLE.csv EPOCHS HIDDEN BATCH RUNS
python jax_peer.py cell rnn|gru LENGTH EPOCHS

It prints the mean final loss. With the word `again` at the end, it then prints the seconds of a second run.
"""

import sys
import time
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)


def start(runs, inputs, outputs):
    rng = np.random.default_rng(1)
    shapes = [(inputs, 4), (4,), (4, outputs), (outputs,)]
    return [rng.uniform(-1, 1, (*runs, *shape)) * (len(shape) - 1) for shape in shapes]


def sums(params, X):
    W1, b1, W2, b2 = params
    return jax.nn.sigmoid(X @ W1 + b1) @ W2 + b2


def descended(loss, lr, params, X, y):
    return [p - lr * g for p, g in zip(params, jax.grad(loss)(params, X, y))]


def xor(runs, epochs):
    X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    y = np.array([[0.0], [1], [1], [0]])

    def loss(params, X, y):
        Z = sums(params, X)
        return jnp.mean(jnp.logaddexp(0, Z) - y * Z)

    def train(params):
        return loss(jax.lax.fori_loop(0, int(epochs), lambda _, p: descended(loss, 1, p, X, y), params), X, y)

    return (train, start((), 2, 1)) if runs == "1" else (jax.vmap(train), start((int(runs),), 2, 1))


def online(path, epochs, lr):
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    X = (table[:, :-1] - table[:, :-1].mean(0)) / table[:, :-1].std(0)
    y = 1.0 * (table[:, -1:] == np.unique(table[:, -1]))

    def loss(params, X, y):
        return -jnp.mean(jnp.sum(y * jax.nn.log_softmax(sums(params, X)), -1))

    def epoch(_, params):
        return jax.lax.scan(lambda p, row: (descended(loss, float(lr), p, *row), None), params, (X, y))[0]

    def train(params):
        return loss(jax.lax.fori_loop(0, int(epochs), epoch, params), X, y)

    return train, start((), X.shape[1], y.shape[1])


def layers(path, epochs, hidden, batch, runs):
    """tanh units and two classes. Like gatelab, it works out the loss on all rows after each epoch."""
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    X = (table[:, :-1] - table[:, :-1].mean(0)) / table[:, :-1].std(0)
    y = table[:, -1:]
    batches = [array.reshape(-1, int(batch), array.shape[1]) for array in (X, y)]
    sizes = [X.shape[1], *map(int, hidden.split(",")), 1]
    rng = np.random.default_rng(1)
    params = []
    for m, n in pairwise(sizes):
        params += [rng.uniform(-1, 1, (int(runs), m, n)) / m**0.5, np.zeros((int(runs), n))]

    def loss(params, Y, y):
        for W, b in zip(params[:-2:2], params[1::2]):
            Y = jnp.tanh(Y @ W + b)
        Z = Y @ params[-2] + params[-1]
        return jnp.mean(jnp.logaddexp(0, Z) - y * Z)

    def epoch(params, _):
        if int(batch) == len(X):
            value, gradient = jax.value_and_grad(loss)(params, X, y)
            return [p - 0.1 * g for p, g in zip(params, gradient)], value
        params = jax.lax.scan(lambda p, rows: (descended(loss, 0.1, p, *rows), None), params, batches)[0]
        return params, loss(params, X, y)

    def train(params):
        return jax.lax.scan(epoch, params, length=int(epochs))[1][-1]

    return (train, [p[0] for p in params]) if runs == "1" else (jax.vmap(train), params)


def cell(kind, length, epochs):
    """8 units recall the first symbol of 64 sequences."""
    rng = np.random.default_rng(1)
    X = rng.choice([-1.0, 1.0], (int(length), 64, 1))
    y = (X[0] + 1) / 2
    width = 8 * (3 if kind == "gru" else 1)
    params = [rng.uniform(-0.3, 0.3, shape) for shape in [(8, width), (1, width), (width,), (8, 1), (1,)]]

    def loss(params, X, y):
        Whh, Wxh, bh, Why, by = params

        def step(H, given):
            fed_back = H @ Whh
            if kind == "rnn":
                return jnp.tanh(given + fed_back), None
            r, z = jnp.split(jax.nn.sigmoid(given[:, :16] + fed_back[:, :16]), 2, 1)
            return (1 - z) * jnp.tanh(given[:, 16:] + r * fed_back[:, 16:]) + z * H, None

        Z = jax.lax.scan(step, jnp.zeros((64, 8)), X @ Wxh + bh)[0] @ Why + by
        return jnp.mean(jnp.logaddexp(0, Z) - y * Z)

    def train(params):
        params = jax.lax.fori_loop(0, int(epochs), lambda _, p: descended(loss, 0.1, p, X, y), params)
        return loss(params, X, y)

    return train, params


if __name__ == "__main__":
    job, *arguments = (word for word in sys.argv[1:] if word != "again")
    train, params = {"xor": xor, "online": online, "layers": layers, "cell": cell}[job](*arguments)
    compiled = jax.jit(train)
    print(float(np.mean(np.asarray(compiled(params)))))
    if "again" in sys.argv:
        began = time.perf_counter()
        compiled(params).block_until_ready()
        print(time.perf_counter() - began)
