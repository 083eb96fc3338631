"""From settings to a layered network and its rows."""

from dataclasses import dataclass, replace

from gatelab.data.clouds import cloud_tables
from gatelab.data.features import Features
from gatelab.data.gates import gate_table
from gatelab.data.table import Table
from gatelab.data.targets import Classes
from gatelab.graph.arrays import Array
from gatelab.lab.settings import HIDDEN, Settings, blaming
from gatelab.lab.setup import Setup
from gatelab.lab.weights import Weights, layers_of
from gatelab.nn import starts
from gatelab.nn.activations import ACTIVATIONS, Activation, linear, sigmoid, softmax, step, tanh
from gatelab.nn.batch import Batch
from gatelab.nn.layered import Layered
from gatelab.nn.losses import ROSENBLATT, Loss, log, losses_after
from gatelab.nn.passes import ForwardPass
from gatelab.text.errors import InputError
from gatelab.text.wording import counted


@dataclass(frozen=True, eq=False)
class LayeredSetup(Setup):
    model: Layered

    @classmethod
    def of(cls, settings: Settings) -> "LayeredSetup":
        table, test = _tables(settings)
        with blaming("features"):
            features = Features.chosen(table.input_names, settings.features)
        if settings.weights:
            with blaming("weights"):
                settings = _shaped_by(settings.weights, settings, table, features)
        setup = cls(settings, table, test, features, _network(settings, table, features))
        with blaming("weights" if settings.weights else "nnum"):
            setup.check_size("rows × units")
        return setup

    def draw(self, seed: int) -> Array:
        return starts.draw(self.model.layout, self.settings.lim or self.settings.init, seed)

    def weights_file(self, params: Array, rates: Array) -> dict[str, object]:
        return {"layers": layers_of(self.model, params, rates)}

    def centres(self, params: Array) -> list[bool | None]:
        if not self.table.classes:
            return super().centres(params)
        centre = Batch.of(self.features(self.table.centre[None]), self.table.targets[:1])
        forward = ForwardPass(self.model, centre, runs=params.shape[1])
        forward.loss(params)
        return list((forward.outputs[-1][0, 0] > self.table.midpoint).tolist())


def _tables(settings: Settings) -> tuple[Table, Table | None]:
    """The rows to train on, and any that are held back to test on."""
    if settings.dataset:
        seed = settings.data_seed or 0
        return cloud_tables(settings.dataset, settings.size, settings.noise, settings.split, seed)
    table = settings.data or gate_table(settings.gate)
    if settings.outputs not in (None, len(table.target_names)):
        raise InputError(f"{table.name} has {len(table.target_names)}, not {settings.outputs}", "outputs")
    return table, None


def _shaped_by(weights: Weights, settings: Settings, table: Table, features: Features) -> Settings:
    sizes = {
        "input": (weights.shapes[0][1], len(features.names)),
        "output": (weights.shapes[-1][0], len(table.target_names)),
    }
    for what, (given, needed) in sizes.items():
        if given != needed:
            raise InputError(f"{weights.name} has {counted(given, what)}, but {table.name} has {needed}")
    if settings.skip and weights.hidden and not weights.skip:
        raise InputError(f"with skip connections, the last layer of {weights.name} needs a W_skip")
    return replace(settings, nnum=HIDDEN(weights.hidden), skip=weights.skip)


def _network(settings: Settings, table: Table, features: Features) -> Layered:
    output = _output(settings, table)
    activations = (*_hidden_activations(settings), output)
    loss = _loss(settings, table, output)
    skip = settings.skip and bool(settings.nnum)
    return Layered(features.names, settings.nnum, len(table.target_names), activations, loss, skip)


def _hidden_activations(settings: Settings) -> list[Activation]:
    named = [ACTIVATIONS[name] for name in settings.activation.split(",")]
    layers = len(settings.nnum)
    if any(f.competes for f in named):
        raise InputError("softmax is for the output layer only", "activation")
    if len(named) not in (1, layers):
        raise InputError(
            f"give one, or one for each hidden layer: {len(named)} are named for {counted(layers, 'layer')}",
            "activation",
        )
    return named * layers if len(named) == 1 else named


def _output(settings: Settings, table: Table) -> Activation:
    low, high = table.span
    if settings.output_activation:
        return ACTIVATIONS[settings.output_activation]
    if settings.activation == step.name and not settings.nnum:
        return step  # a McCulloch–Pitts neuron, which has no hidden units for the setting to mean
    if isinstance(table.kind, Classes):
        return softmax
    if (low >= 0 and high <= 1) or settings.loss == log.name:
        return sigmoid
    return tanh if low >= -1 and high <= 1 else linear


def _loss(settings: Settings, table: Table, output: Activation) -> Loss:
    low, high = table.span
    suitable = losses_after(output)
    if settings.loss and settings.loss not in suitable:
        others = " or ".join(suitable)
        raise InputError(f"log needs a sigmoid or softmax output, not {output.name}; choose {others}", "loss")
    loss = suitable[settings.loss or next(iter(suitable))]
    if loss.cancels_slope and not (low >= 0 and high <= 1):
        raise InputError(f"log needs targets from 0 to 1, and these run from {low:g} to {high:g}", "loss")
    if output.competes and len(table.target_names) == 1:
        raise InputError("softmax of a single output is always 1; choose sigmoid", "output_activation")
    if output is step and table.classes != (0, 1):
        raise InputError("step units give only 0 and 1, and so must the targets", "output_activation")
    return ROSENBLATT if output is step and not settings.nnum else loss
