"""A network and rows to try someone's code on, drawn so that each mistake shows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from typing import Any

import numpy as np

from gatelab.analysis.worked.document import MOST_TERMS
from gatelab.data.table import Table
from gatelab.experiments.experiment import Experiment
from gatelab.graph.arrays import Array
from gatelab.lab.settings import DEFAULTS, flag
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.activations import ACTIVATIONS
from gatelab.nn.losses import losses_after
from gatelab.text.errors import InputError

# With these numbers of rows, dividing by N cannot pass for a ½ or for dividing by another size.
_ROW_COUNTS = (7, 11, 13, 17, 19)
_MOST_GIVEN_ROWS = 20  # of a longer table, a few are drawn
_MOST_DRAWS = 30
_NAME = "the check's rows"
_USUAL_HIDDEN = ("sigmoid", "tanh", "relu", "leaky-relu", "silu", "linear")
_USUAL_OUTPUTS = ("sigmoid", "linear", "softmax", "tanh", "relu")


@dataclass
class Problem:
    table: Table
    layers: list[dict[str, Any]]  # as in a weights file
    conventions: dict[str, Any]  # the settings that say what the gradient is of

    @cached_property
    def lab(self) -> Experiment:
        return Experiment(data=self.table, weights=self.layers, seed=0, **self.conventions)

    @property
    def now(self) -> Snapshot:
        return self.lab.snapshot

    @property
    def arguments(self) -> tuple[list[Array], list[Array], Array, Array]:
        """W, b, X and y"""
        return *self.arrays(self.now.params), self.table.inputs, self.table.targets

    @cached_property
    def gradient(self) -> Array:
        """The true gradient, with any penalty, laid out like the parameters."""
        return self.now.setup.penalised(self.now.gradient, self.now.params)

    def arrays(self, flat: Array) -> tuple[list[Array], list[Array]]:
        """Each layer's W, and each layer's b."""
        places = self.now.layout.arrays
        return [flat[layer["W"]] for layer in places], [flat[layer["b"]] for layer in places]

    def flat(self, W: Sequence[Array], b: Sequence[Array]) -> Array:
        flat = np.zeros(self.now.layout.size)
        for places, weights, bias in zip(self.now.layout.arrays, W, b):
            flat[places["W"]] = weights
            flat[places["b"]] = bias
        return flat

    def under(self, changes: dict[str, str]) -> "Problem":
        return Problem(self.table, self.layers, self.conventions | changes)

    def other_forms(self) -> Iterator[tuple[dict[str, str], "Problem"]]:
        """Other activations and losses that the code may be written for, with the fewest changes first.

        mse and a sum over the rows are left out, since they only scale the gradient.
        """
        ours = self.conventions
        hidden = dict.fromkeys([ours["activation"], *_USUAL_HIDDEN]) if "activation" in ours else [None]
        outputs = dict.fromkeys([ours["output_activation"], *_USUAL_OUTPUTS])
        if self.now.model.outputs == 1:
            outputs.pop("softmax", None)
        found = []
        losses = ("log", "mse" if ours["loss"] == "mse" else "squared")
        for f, output, loss in product(hidden, outputs, losses):
            if output != "step" and loss in losses_after(ACTIVATIONS[output]):
                form = {"activation": f, "output_activation": output, "loss": loss}
                found.append({name: value for name, value in form.items() if value != ours.get(name)})
        for changes in sorted(found, key=len):
            problem = self.under(changes)
            with suppress(InputError):  # such as the log-loss on targets below 0
                if problem.lab:
                    yield changes, problem


def flags(changes: dict[str, str]) -> str:
    return " ".join(f"{flag(name)} {value}" for name, value in changes.items())


def drawn(settings: dict[str, Any]) -> Problem:
    """Draw what the settings leave open, with no two sizes alike, so that a wrong shape cannot fit."""
    asked = DEFAULTS.changed(**settings)
    random = np.random.default_rng(asked.seed or 0)
    has_rows = any(name in settings for name in ("gate", "data", "dataset", "corpus"))
    if not has_rows:
        settings = settings | {"data": _rows(settings, random)}
        settings["output_activation"] = asked.output_activation or "sigmoid"
        settings.pop("outputs", None)
    now = Experiment(**settings).snapshot
    model = now.model
    is_dense = all(layer.keys() == {"W", "b"} for layer in now.layout.arrays)
    if not is_dense or model.has_places or model.trains_differently:
        raise InputError(
            "code is checked on dense layers, with any sums and layer norms; "
            "for other networks, give your gradients to `gatelab explain --check`"
        )
    if ACTIVATIONS["step"] in model.activations:
        raise InputError("a step has no slope, so there is no backpropagation to check")

    conventions: dict[str, Any] = {"output_activation": model.output_activation.name, "loss": model.loss.name}
    conventions |= {name: getattr(now.settings, name) for name in ("reduction", "l1", "l2")}
    if not model.is_stack or model.skip:
        conventions["network"] = model.text
    elif model.hidden:
        names = [f.name for f in model.activations[:-1]]
        conventions["activation"] = ",".join(names if len(set(names)) > 1 else names[:1])

    table = _some_rows(now, random)
    for _ in range(_MOST_DRAWS):
        params = now.params if asked.weights else _weights(now, random)
        layers = [{key: params[at] for key, at in layer.items()} for layer in now.layout.arrays]
        problem = Problem(table, layers, conventions)
        if asked.weights or _shows_slopes(problem.now):
            break
    return problem


def _rows(settings: dict[str, Any], random: np.random.Generator) -> Table:
    asked = DEFAULTS.changed(**settings)
    taken = {*asked.nnum, asked.outputs}
    if asked.network:
        trial = Table.numbered(_NAME, np.eye(2), np.eye(2)[:, :1])
        taken |= {*Experiment(data=trial, network=asked.network).snapshot.model.hidden}
    free = (size for size in count(3) if size not in taken)  # with 2 outputs, mse is the squared loss
    outputs = asked.outputs or next(free)
    inputs = next(free)
    if asked.weights:
        inputs = asked.weights.shapes[0][1]
        outputs = asked.weights.shapes[-1][0]
        taken = set(asked.weights.hidden)
    rows = next((rows for rows in _ROW_COUNTS if rows not in {*taken, inputs, outputs}), _ROW_COUNTS[0])
    _check_size(rows, inputs + outputs)
    # Each row has one class, which suits a softmax as well as any other output.
    targets = 1.0 * (np.arange(rows)[:, None] % max(outputs, 2) == np.arange(outputs))
    return Table.numbered(_NAME, _numbers(random, (rows, inputs)).round(1), targets)


def _some_rows(now: Snapshot, random: np.random.Generator) -> Table:
    """A few of the rows that have every target, as the network sees them."""
    usable = np.flatnonzero(~np.isnan(now.table.targets).any(axis=1))
    if not len(usable):
        raise InputError(f"no row of {now.table.name} has every target")
    if len(usable) > _MOST_GIVEN_ROWS or len(usable) * now.layout.size > MOST_TERMS:
        usable = np.sort(random.permutation(usable)[: _ROW_COUNTS[0]])
    _check_size(len(usable), now.layout.size)
    return Table.numbered(_NAME, now.setup.features(now.table.inputs[usable]), now.table.targets[usable])


def _check_size(rows: int, parameters: int) -> None:
    if rows * parameters > MOST_TERMS:
        raise InputError(
            f"the limit is {MOST_TERMS:,} rows × parameters; a mistake shows in a small network too"
        )


def _numbers(random: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Random numbers. None is near 0, which would hide whatever it multiplies."""
    return np.copysign(random.uniform(0.3, 1.4, shape), random.normal(size=shape))


def _weights(now: Snapshot, random: np.random.Generator) -> Array:
    """Random weights, small enough that no unit saturates."""
    params = _numbers(random, (now.layout.size,))
    for block in now.layout.blocks:
        block.of(params)[...] /= np.sqrt(max(len(block.sources) / 2, 1))
    return params.round(3)


def _shows_slopes(now: Snapshot) -> bool:
    """Has each layer a gradient, and Zs on both sides of 0, with none on the corner between them?"""
    return all(
        layer.dW.any()
        and layer.Z.min() < 0 < layer.Z.max()
        and not (layer.f.cornered and abs(layer.Z).min() < 1e-4)
        for layer in now.trace.layers
    )
