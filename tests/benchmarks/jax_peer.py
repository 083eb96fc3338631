"""The fastest peer: all of training as one compiled JAX loop. Run it as a whole command.

python jax_peer.py xor RUNS EPOCHS, or python jax_peer.py online TABLE.csv EPOCHS LR
It prints the mean final loss. With the word `again` at the end, it then prints the seconds of a second run.
"""

import sys
import time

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


if __name__ == "__main__":
    job, *arguments = (word for word in sys.argv[1:] if word != "again")
    train, params = {"xor": xor, "online": online}[job](*arguments)
    compiled = jax.jit(train)
    print(float(np.mean(np.asarray(compiled(params)))))
    if "again" in sys.argv:
        began = time.perf_counter()
        compiled(params).block_until_ready()
        print(time.perf_counter() - began)
