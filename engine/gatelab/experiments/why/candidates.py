"""The remedies worth trying, from the likeliest and smallest to the most drastic. None changes the task."""

from collections.abc import Iterator, Sequence

from gatelab.analysis.findings.signs import has_sequences
from gatelab.data.scores import is_measured
from gatelab.experiments.why.remedy import (
    Changes,
    Remedy,
    gated_cell,
    larger_network,
    suited,
    usual_output,
    usual_start,
)
from gatelab.lab.setup.learning_rate import rounded_down, usual_lr
from gatelab.lab.setup.usual import for_the_table, image_networks
from gatelab.lab.snapshot import Snapshot


def unchanged(now: Snapshot) -> Remedy:
    """No change but other starts. This tells bad luck from a bad set-up, and the rest must beat it."""
    return Remedy({"weights": None} if now.settings.weights else {"seed": None})


def together(now: Snapshot, remedies: Sequence[Remedy]) -> Remedy:
    """Several remedies as one, with an η that suits the whole. Where two disagree, the later wins."""
    changes: Changes = {}
    for remedy in remedies:
        changes |= remedy.changes
    changes.pop("seed", None)
    if changes.keys() != {"lr"}:
        changes.pop("lr", None)
    return suited(now, changes, thaw=any(remedy.thaw for remedy in remedies))


def one_change(now: Snapshot) -> Iterator[Remedy]:
    """The single changes that one would try by hand."""
    yield suited(now, {"optimizer": "adam"})
    if has_sequences(now):
        yield suited(now, {"whh": "orthogonal", "radius": None})
        yield suited(now, {"clip": 1})
    elif not now.table.tokens:
        if now.settings.nnum and not now.settings.network:
            yield suited(now, {"activation": "tanh"})
        yield suited(now, larger_network(now))
    for factor in (1, 3.4, 1 / 3):
        yield Remedy({"lr": rounded_down(factor * usual_lr(now.setup))})


def recipes(now: Snapshot) -> Iterator[Remedy]:
    """Whole set-ups that often work, for a run with several things wrong, or with nothing to point at."""
    thaw = not now.rates.all()
    plain = usual_start(now) | {"optimizer": "adam", "batch": None, "l1": 0, "l2": 0, "conv": None}
    if now.table.tokens:  # the usual training, first with its own network and then with the usual one
        usual = for_the_table(now.settings.changed(weights=None))
        training = {name: usual[name] for name in ("optimizer", "lr", "maxit", "batch") if name in usual}
        plain = usual_start(now) | training | {"l1": 0, "l2": 0, "conv": None}
        yield suited(now, plain, thaw)
        yield suited(now, plain | {"network": usual["network"]}, thaw)
        return
    networks: list[Changes]
    if convolutions := image_networks(now.table):
        usual = for_the_table(now.settings.changed(weights=None))
        plain |= usual_output(now)
        plain |= {name: usual[name] for name in ("batch", "shuffle", "maxit") if name in usual}
        if now.settings.network:
            convolutions.insert(0, now.model.text)
        for text in convolutions:
            yield suited(now, plain | {"network": text}, thaw)
        return
    if has_sequences(now):
        plain |= gated_cell(now)
        cell = {"cell": "gru"} if now.settings.network else {}
        networks = [{}, cell | {"nnum": (max(16, *now.settings.nnum),), "maxit": 5000}]
    elif is_measured(now.table):
        # A short run and a penalty keep a network from learning its rows by heart.
        plain |= usual_output(now) | {"activation": "tanh", "maxit": 500}
        networks = [
            {"nnum": (16,)},
            {"nnum": (16,), "l2": 0.003},
            {"nnum": (), "activation": now.settings.defaults.activation, "l2": 0.01},
            {"nnum": (16, 16), "activation": "relu", "l2": 0.003},
            {"nnum": (16, 16), "maxit": 1000},
        ]
    else:
        plain |= usual_output(now) | {"activation": "tanh", "maxit": 1000}
        networks = [{"nnum": (8,)}, {"nnum": (32,)}, {"nnum": (32, 32), "maxit": 3000}]
    if now.settings.network:  # it is tried as it is written, before any other takes its place
        yield suited(now, {name: to for name, to in plain.items() if name != "cell"}, thaw)
    for network in networks:
        yield suited(now, plain | network, thaw)


def trimmed(remedy: Remedy) -> Iterator[Remedy]:
    """The remedy without each of its parts in turn."""
    if remedy.thaw:
        yield Remedy(remedy.changes)
    needed = ("network", "nnum", "cell") if "network" in remedy.changes else ()  # to replace a written one
    for left_out in (name for name in remedy.changes if name not in needed):
        yield Remedy({name: value for name, value in remedy.changes.items() if name != left_out}, remedy.thaw)
