"""The settings, and the rules for changing them.

Each is declared once, in sequences.py, rows.py or training.py. Flags, forms and files are made from those.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import Any

from gatelab.data.images import image_text
from gatelab.data.sequences import TASKS
from gatelab.data.sheet import Sheet
from gatelab.data.table import Table
from gatelab.data.text import Corpus
from gatelab.lab.settings.about import About, Effect, Rows
from gatelab.lab.settings.rows import CLOUD as CLOUD
from gatelab.lab.settings.rows import ROWS as ROWS
from gatelab.lab.settings.rows import SOURCES
from gatelab.lab.settings.sequences import RECURRENT_ABOUT, RECURRENT_DEFAULTS
from gatelab.lab.settings.training import SHORT_FORMS as SHORT_FORMS
from gatelab.lab.settings.training import TrainingSettings
from gatelab.lab.weights import Weights
from gatelab.nn.cells import CELLS
from gatelab.text.errors import InputError, quoted
from gatelab.text.numerals import exact

# Unless they are given, gatelab picks these anew whenever the rows or the network's shape change.
_PICKABLE = {"network", "nnum", "activation", "optimizer", "lr", "batch", "shuffle", "clip", "fresh", "maxit"}
_BEAR_ON_PICKS = (*SOURCES, "image", "split", "weights", "network", "nnum", "cell")
_BEAR_ON_LR = ("optimizer", "batch", "reduction")  # and so does every change that restarts the run
_FIXED_IN = {"shapes": ("size",), "encoder": ("size", "noise"), "lookup": ("size", "noise", "split")}
_ARTICLE_LIMITS = {(0.0, 0.0): "glorot", (1.0, 1.0): "suggested"}


@dataclass(frozen=True)
class Settings(TrainingSettings):
    """A whole set-up. Build one with `Settings().changed(lr=0.5, nnum="4,3")`, which checks each value."""

    given: frozenset[str] = field(default=frozenset(), compare=False)  # by the user
    picked: frozenset[str] = field(default=frozenset(), compare=False)  # by gatelab, in place of a default
    to_pick: frozenset[str] = field(default=frozenset(), compare=False)  # by `build`, after a change

    def is_open(self, name: str) -> bool:
        """Has nobody chosen this setting, so that gatelab may?"""
        is_default = getattr(self, name) == getattr(self.defaults, name)
        return name in self.picked or (is_default and name not in self.given)

    @property
    def picks(self) -> list[str]:
        """The settings that gatelab picked, in the order to show them."""
        return [name for name in self.names if name in self.picked]

    def settled(self) -> "Settings":
        """These settings with nothing left to pick, for when the same rows come in another form."""
        return replace(self, to_pick=frozenset())

    @property
    def has_gates(self) -> bool:
        """Does it train a gated cell on a task's sequences?"""
        words = re.findall(r"\w+", (self.network or self.cell or "").lower())
        return self.task in TASKS and any(CELLS[word].gated for word in words if word in CELLS)

    @property
    def rows(self) -> Rows:
        return "sequences" if self.task in TASKS else "table"

    @property
    def defaults(self) -> "Settings":
        """The usual settings for its kind of rows."""
        return USUAL[self.rows]

    @property
    def names(self) -> list[str]:
        """The settings that its kind of rows has."""
        return [name for name, about in ABOUT.items() if about.only_for in (None, self.rows)]

    @property
    def in_force(self) -> list[str]:
        """The names of the settings that apply, and that no other setting overrules."""
        overruled = {"gate": self.data or self.dataset or self.corpus, "init": self.lim} | dict.fromkeys(
            SHORT_FORMS, self.network
        )
        return [name for name in self.names if not overruled.get(name)]

    def about(self, name: str) -> About:
        return _ABOUT_FOR[self.rows][name]

    def changed(self, **changes: Any) -> "Settings":
        """These settings with some changed. Values may be text, as typed."""
        if unknown := changes.keys() - self.names:
            raise InputError(f"there is no setting {quoted(min(unknown))}; there are {', '.join(self.names)}")
        read: dict[str, Any] = {}
        for name, value in changes.items():
            with blaming(name):
                unset = value is None and getattr(self.defaults, name) is None
                read[name] = None if unset else self.about(name).read(value)
        if len(sources := [name for name in SOURCES if read.get(name)]) > 1:
            raise InputError("choose only one of a gate, a data file, a dataset and a corpus", sources[1])
        if read.get("dataset") and (self.data or self.corpus) and "split" not in read:
            read |= {"split": None, "scale": read.get("scale")}  # those were meant for the file
        if read.get("lim") in _ARTICLE_LIMITS:
            read.setdefault("init", _ARTICLE_LIMITS[read["lim"]])
            read["lim"] = None
        if read.get("lim") and read.get("init"):
            raise InputError("choose limits or a named start, not both", "lim")
        self._check_short_forms(read)
        self._check_dataset(read)
        read |= self._implied_by(read)
        read |= self._sequence_after(read)
        replaced = [other for name in read if read[name] is not None for other in self.about(name).replaces]
        values = {name: getattr(self.defaults, name) for name in replaced} | read
        to_pick = self.to_pick
        if any(read.get(name) is not None for name in _BEAR_ON_PICKS):
            to_pick |= _PICKABLE
        if any(self.about(name).effect > Effect.LIVE or name in _BEAR_ON_LR for name in read):
            to_pick |= {"lr"}
        picked = self.picked.difference(values)
        return replace(self, given=self.given.union(changes), picked=picked, to_pick=to_pick, **values)

    def _check_short_forms(self, read: dict[str, Any]) -> None:
        """A written network has its own units and activations. `nnum` and `cell` replace it."""
        in_file = read["weights"].network if read.get("weights") else None
        is_kept = self.network and not read.keys() & {"network", "weights", "nnum", "cell"}
        is_kept = is_kept and not ("network" in self.picked and read.keys() & _BEAR_ON_PICKS)
        short = [name for name in SHORT_FORMS if name in read]
        if short and in_file:
            raise InputError(f"{read['weights'].name} says what the network is, so leave this out", short[0])
        if short and (read.get("network") or is_kept):
            raise InputError("the network is written out, so say this in its text", short[0])

    def _check_dataset(self, read: dict[str, Any]) -> None:
        """Refuse a size, a noise or a split that the rows would ignore."""
        has_new_rows = any(read.get(name) for name in SOURCES)
        dataset = read.get("dataset", None if has_new_rows else self.dataset)
        for name in _FIXED_IN.get(dataset, ()) if dataset else ("size", "noise"):
            if name in read and read[name] != getattr(self.defaults, name):
                if not dataset:
                    raise InputError("it shapes a cloud of points, so it needs --dataset", name)
                raise InputError(f"the dataset {dataset} has its own rows, which this cannot change", name)

    def _implied_by(self, read: dict[str, Any]) -> dict[str, Any]:
        """What a change says of other settings, as a weights file does of the activations."""
        implied: dict[str, Any] = {}
        if "momentum" in read and self.optimizer == DEFAULTS.optimizer:
            implied["optimizer"] = "momentum"
        activations = self.activation.split(",")
        weights = read.get("weights")
        hidden = weights.hidden if weights else read.get("nnum")
        if hidden is not None and len(activations) > 1:  # another depth keeps what it can
            implied["activation"] = (activations + activations[-1:] * len(hidden))[: len(hidden) or 1]
        if self.rows == "sequences" and (cell := read.get("cell") or (weights and weights.cell)):
            implied |= {"activation": "tanh"} if CELLS[cell].gated else {}
        if weights:
            implied |= weights.settings(activations[0])
            if weights.needs_text and "network" not in self.picked:
                implied["network"] = self.network
        if read.get("network") or implied.get("network"):
            implied = {name: value for name, value in implied.items() if name not in SHORT_FORMS}
        with blaming("weights"):
            return {
                name: None if value is None else self.about(name).read(value)
                for name, value in implied.items()
                if name in self.names and name not in read
            }

    def _sequence_after(self, read: dict[str, Any]) -> dict[str, Any]:
        """A sequence sets the length, and a length cuts the sequence or fills it up with zeros."""
        sequence = read.get("sequence", None if "task" in read else self.sequence)
        if not sequence:
            return {}
        inputs = len(TASKS[read.get("task") or self.task].inputs)
        length = read.get("length", -(-len(sequence) // inputs))
        return {"length": length, "sequence": (sequence + (0.0,) * length * inputs)[: length * inputs]}

    def text(self, name: str) -> str:
        """A setting as one would type it."""
        match getattr(self, name):
            case None:
                return ""
            case Sheet(name=source) | Table(name=source) | Weights(name=source) | Corpus(name=source):
                return source
            case bool(value):
                return "on" if value else "off"
            case float(value):
                return exact(value)
            case tuple(values) if name == "image":
                return image_text(values)
            case tuple(values) if name == "features":
                return ",".join(values)
            case tuple(values):
                return (" " if name == "lim" else ",").join(map(exact, values)) or "0"
            case value:
                return str(value)


ABOUT: dict[str, About] = {
    declared.name: declared.metadata["about"] for declared in fields(Settings) if declared.metadata
}
DEFAULTS = Settings()
RECURRENT = Settings(**RECURRENT_DEFAULTS)
USUAL = {defaults.rows: defaults for defaults in (DEFAULTS, RECURRENT)}
_ABOUT_FOR = {
    "table": ABOUT,
    "sequences": ABOUT | {name: replace(ABOUT[name], **other) for name, other in RECURRENT_ABOUT.items()},
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def setting_named(word: str) -> str:
    """The setting that a flag means, by any of its names and with or without its dashes."""
    word = word.strip("- ").replace("-", "_")
    return next((name for name, about in ABOUT.items() if word in about.also), word)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Attribute any refusal inside the block to a setting."""
    try:
        yield
    except InputError as error:
        raise InputError(error.reason, error.setting or name) from None
