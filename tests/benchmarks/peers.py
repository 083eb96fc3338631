"""The same jobs in other libraries."""

import warnings

from sklearn.neural_network import MLPClassifier


def scikit_learn(table, hidden, epochs, activation="logistic", lr=1.0, batch=None):
    """Plain gradient descent on the log-loss, with every extra turned off."""
    model = MLPClassifier(
        hidden,
        activation=activation,
        solver="sgd",
        alpha=0,
        batch_size=batch or len(table),
        learning_rate_init=lr,
        momentum=0,
        nesterovs_momentum=False,
        shuffle=False,
        max_iter=epochs,
        tol=0,
        n_iter_no_change=epochs,
        random_state=0,
    )

    def job():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            assert model.fit(table.inputs, table.targets.ravel()).n_iter_ == epochs

    return job


def torch_sweep(table, runs, hidden, epochs):
    """One batched forward pass and one autograd backward pass an epoch, in float64."""
    import torch

    X, y = torch.tensor(table.inputs).expand(runs, -1, -1), torch.tensor(table.targets).expand(runs, -1, -1)
    shapes = [(X.shape[2], hidden), (1, hidden), (hidden, 1), (1, 1)]

    def job():
        W1, b1, W2, b2 = params = [
            (2 * torch.rand(runs, *shape, dtype=X.dtype) - 1).requires_grad_() for shape in shapes
        ]
        optimizer = torch.optim.SGD(params, lr=1)
        for _ in range(epochs):
            optimizer.zero_grad()
            Z = torch.baddbmm(b2, torch.baddbmm(b1, X, W1).sigmoid(), W2)
            losses = torch.nn.functional.binary_cross_entropy_with_logits(Z, y, reduction="none").mean((1, 2))
            losses.sum().backward()
            optimizer.step()

    return job


def torch_rnn(table, units, epochs, cell="rnn"):
    import torch

    X, y = torch.tensor(table.inputs.T[..., None]), torch.tensor(table.targets)

    def job():
        rnn, head = (
            getattr(torch.nn, cell.upper())(1, units, dtype=X.dtype),
            torch.nn.Linear(units, 1, dtype=X.dtype),
        )
        optimizer = torch.optim.SGD([*rnn.parameters(), *head.parameters()], lr=0.1)
        for _ in range(epochs):
            optimizer.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(head(rnn(X)[0][-1]), y).backward()
            optimizer.step()

    return job
