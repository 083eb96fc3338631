"""Files of earlier format versions.

Version 1 is rewritten as version 2. That differs from today's in a picked η, and in the weights from a file.
"""

from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from gatelab.data.encoding import Encoding
from gatelab.files import session_format as saved
from gatelab.files.session_format import require
from gatelab.graph.arrays import Array
from gatelab.lab import weights as present
from gatelab.lab.weights.reader import as_weights

Json = dict[str, Any]

# Version 1 told which experiment was in focus by the name of the screen.
_FOCUS = {"Compare": "race", "RNN": "rnn"}
_SLOTS = {"train": "lab", "compare": "race", "rnn": "rnn"}


def upgraded(content: bytes) -> bytes:
    return msgspec.json.encode(_Upgrade(msgspec.json.decode(content)).session())


def _settings(setup: Json) -> Json:
    """A set-up's settings. Version 1 wrote out every one, so later defaults do not change them."""
    settings = dict(setup["settings"])
    if not settings.get("dataset"):
        settings.pop("split", None)  # it applied only to a dataset
    return settings


class _Upgrade:
    def __init__(self, old: Json) -> None:
        self._old = old
        self._arrays: list[Json] = []
        self._records = [self._table(table) for table in old["tables"]]
        self._after: dict[int, int | None] = {}

    def session(self) -> Json:
        old = self._old
        labs = {slot: self._lab(old[name]) for name, slot in _SLOTS.items() if old[name]}
        if "race" in labs:
            labs["race"]["side"] = int(old.get("side") == 1)
        rest = {"screen": old["screen"], "focus": _FOCUS.get(old["screen"], "lab")}
        return {
            "format": saved.FORMAT,
            "version": 2,
            "rest": rest | {"race_is_chosen": old["screen"] == "Compare"},
            "labs": labs,
            "segments": [self._segment(*numbered) for numbered in enumerate(old["segments"])],
            "setups": [self._setup(setup) for setup in old["setups"]],
            "records": self._records,
            "arrays": self._arrays,
        }

    def _array(self, values: list[Any], kind: str = "float") -> Json:
        self._arrays.append({"shape": [len(values)], "kind": kind, "values": values})
        return {"array": len(self._arrays) - 1}

    def _matrix(self, rows: list[list[Any]]) -> Json:
        require(len(set(map(len, rows))) == 1, "a table's rows differ in length")
        reference = self._array([value for row in rows for value in row])
        self._arrays[-1]["shape"] = [len(rows), len(rows[0])]
        return reference

    def _table(self, table: Json) -> Json:
        arrays = {name: self._matrix(table[name]) for name in ("inputs", "targets")}
        return table | arrays | {"type": "Table"}

    def _setup(self, setup: Json) -> Json:
        family = "recurrent" if setup["recurrent"] else "layered"
        records = {}
        if setup["table"] is not None:
            records["data"] = setup["table"]
        if weights := setup["weights"]:
            arrays = {name: self._array(weights[name]) for name in ("params", "rates")}
            records["weights"] = len(self._records)
            self._records.append(weights | arrays | {"type": "Weights", "family": family})
        return {"settings": _settings(setup), "records": records}

    def _state(self, state: Json) -> Json:
        return {
            "type": "State",
            "epoch": state["epoch"],
            "params": self._array(state["params"]),
            "change": self._array(state["change"]),
            "loss_change": "nan" if state["loss_change"] is None else state["loss_change"],
            "memory": [self._array(part) for part in state.get("memory", [])],
            "updates": state.get("updates", 0),
        }

    def _segment(self, position: int, segment: Json) -> Json:
        divergence = None
        if segment["divergence"]:
            epoch, parameter = segment["divergence"]
            divergence = {"type": "Divergence", "epoch": epoch, "parameter": parameter}
        return {
            "after": self._after[position],
            "setup": segment["setup"],
            "rates": self._array(segment["rates"]),
            "checkpoints": [self._state(state) for state in segment["checkpoints"]],
            "losses": {
                "type": "Curve",
                "epochs": self._array(segment["loss_epochs"], "int"),
                "low": self._array(segment["loss_low"]),
                "high": self._array(segment["loss_high"]),
            },
            "losses_end": segment["loss_end"],
            "divergence": divergence,
        }

    def _lab(self, lab: Json) -> Json:
        undo, redo = ([(what, self._moments(parts)) for what, parts in lab[key]] for key in ("undo", "redo"))
        return {"now": self._moments(lab["now"]), "undo": undo, "redo": redo}

    def _moments(self, parts: list[Json]) -> list[Json]:
        """Version 1 listed each timeline's segments, where now each segment names the one before it."""
        for part in parts:
            for before, segment in zip([None, *part["segments"]], part["segments"]):
                require(self._after.setdefault(segment, before) == before, "its edits are out of order")
        return [{"timeline": part["segments"][-1], "state": self._state(part["state"])} for part in parts]


def upgraded_settings(saved: dict[str, Any]) -> dict[str, Any]:
    """The settings of version 2, in which `own_lr` was the η that gatelab had picked."""
    settings = {name: value for name, value in saved.items() if name not in ("own_lr", "wants_lr")}
    is_picked = saved.get("own_lr") not in (None, 1) and saved["own_lr"] == saved.get("lr")
    return settings | {"picked": ["lr"] if is_picked else []}


@dataclass(frozen=True, eq=False)
class Weights:
    """A weights file as version 2 saved it: flat, in blocks with a row for each unit and the bias last."""

    name: str
    shapes: tuple[tuple[int, int], ...]
    params: Array
    rates: Array
    family: str = "layered"
    activations: tuple[str | None, ...] = ()
    task: str | None = None
    encoding: Encoding | None = None
    features: tuple[str, ...] = ()

    def upgraded(self) -> present.Weights:
        content: dict[str, Any] = {"task": self.task, "features": self.features}
        layers: list[dict[str, Any]] = [{} for _ in self.shapes]
        for end, flat in (("", self.params), (present.RATE, self.rates)):
            *hidden, output = self._blocks(flat)
            n = len(hidden[-1]) if hidden else output.shape[1] - 1
            if self.family == "recurrent":
                cell = np.vstack(hidden)
                arrays = {"Whh": cell[:, :n], "Wxh": cell[:, n:-1], "bh": cell[:, -1]}
                arrays |= {"Why": output[:, :-1], "by": output[:, -1]}
                content |= {key + end: array for key, array in arrays.items()}
                continue
            for layer, block in zip(layers, [*hidden, output]):
                layer |= {"W" + end: block[:, :-1], "b" + end: block[:, -1]}
            if output.shape[1] > n + 1:
                layers[-1] |= {"W" + end: output[:, :n], "W_skip" + end: output[:, n:-1]}
        for layer, activation in zip(layers, self.activations):
            layer["activation"] = activation
        content |= {"layers": layers, "activation": layers[0].get("activation")}
        return replace(as_weights(content), name=self.name, encoding=self.encoding)

    def _blocks(self, flat: Array) -> list[Array]:
        ends = np.cumsum([units * (sources + 1) for units, sources in self.shapes])
        parts = np.split(flat, ends[:-1])
        return [part.reshape(units, sources + 1) for part, (units, sources) in zip(parts, self.shapes)]
