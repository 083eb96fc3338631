"""What gatelab picks. Each kind of rows has usual settings, and whatever nobody has chosen follows them."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from gatelab.data.clouds import ENCODER
from gatelab.data.images import SHAPES
from gatelab.data.table import Table
from gatelab.data.text import LOOKUP
from gatelab.lab.settings import SHORT_FORMS, Settings
from gatelab.lab.settings.sequences import GATED_DEFAULTS
from gatelab.lab.setup.tables import tables
from gatelab.nn.optimizers import OPTIMIZERS

LARGE_TABLE = 5000  # rows
MANY_CLASSES = 11  # with at least ten rows for each

_FOR_SHAPES = "maxpool(relu(conv(x, 8, 3)))"
ONE_LAYER = "h = positions(embed(x, 32)); h + attention(layernorm(h))"
TWO_LAYERS = "h = positions(embed(x, 32)); h = h + attention(layernorm(h)); h + attention(layernorm(h))"


def with_picks(settings: Settings) -> Settings:
    """The settings with the usual value for each that is due to be picked."""
    if not settings.to_pick:
        return settings
    usual = _for_the_cell(settings) if settings.rows == "sequences" else for_the_table(settings)
    if settings.cell:
        usual["activation"] = "tanh"
    if not all(map(settings.is_open, SHORT_FORMS)):
        usual.pop("network", None)
    if usual.get("network") if settings.is_open("network") else settings.network:
        usual = {name: value for name, value in usual.items() if name not in SHORT_FORMS}
    settings = picking(settings, settings.to_pick - {"lr"}, usual)
    is_adaptive = OPTIMIZERS[settings.optimizer].adaptive  # a usual η is for Adam
    return picking(settings, settings.to_pick, usual if is_adaptive else {})


def picking(settings: Settings, names: Collection[str], usual: dict[str, Any]) -> Settings:
    """The settings with each of `names` that nobody has chosen at its usual value, or else its default."""
    defaults = {name: getattr(settings.defaults, name) for name in names if settings.is_open(name)}
    values = {name: usual.get(name, default) for name, default in defaults.items()}
    picked = settings.picked.difference(values) | {name for name in values if values[name] != defaults[name]}
    return replace(settings, **values, picked=picked, to_pick=settings.to_pick.difference(names))


def _for_the_cell(settings: Settings) -> dict[str, Any]:
    """A plain cell keeps what a gated one brought, so that going back to it changes nothing else."""
    kept = {name: getattr(settings, name) for name in settings.picks}
    return kept | GATED_DEFAULTS if settings.has_gates else kept


def for_the_table(settings: Settings) -> dict[str, Any]:
    """Gates, clouds and small tables have none but the defaults."""
    table = tables(settings).table
    adam = {"optimizer": "adam", "nnum": (32,), "activation": "relu"}
    batches = adam | {"batch": 32, "shuffle": True}

    def epochs(rows_in_all: int, most: int) -> int:
        return min(max(round(rows_in_all / len(table)), 3), most)

    if settings.weights:
        return {}
    if settings.dataset == ENCODER:
        return {"nnum": (3,)}
    if settings.dataset == SHAPES:
        return adam | {"network": _FOR_SHAPES, "lr": 0.02, "maxit": 200}
    if settings.dataset == LOOKUP:
        return adam | {"network": TWO_LAYERS, "lr": 0.005, "maxit": 600}
    if table.tokens:
        network = "transformer(positions(embed(x, 16)), 2)"
        return batches | {"network": network, "lr": 0.01, "maxit": epochs(80_000, 20)}
    if table.image:
        return batches | {"lr": 0.01, "maxit": epochs(45_000, 200)} | _convolution(min(table.image[1:]))
    classes = len(table.class_names)
    if settings.data and (len(table) >= LARGE_TABLE or MANY_CLASSES <= classes <= len(table) / 10):
        wide = {"nnum": (128, 128), "activation": "silu"}
        return batches | wide | {"batch": 256, "lr": 0.002, "maxit": epochs(640_000, 200)}
    return {}


def image_networks(table: Table) -> list[str]:
    """Convolutions that suit a table's pictures, the usual one first. The last pools over all places."""
    if not table.image or not (usual := _convolution(min(table.image[1:]))):
        return []
    if table.name == SHAPES:
        return [_FOR_SHAPES]
    return [usual["network"], usual["network"].removesuffix(", 2)") + ")"]


def _convolution(side: int) -> dict[str, str]:
    """A larger image gets a larger window, which moves in longer strides."""
    if side < 4:
        return {}
    if side < 16:
        return {"network": "maxpool(relu(conv(x, 16, 3)), 2)"}
    return {"network": "maxpool(relu(conv(x, 16, 5, stride=2)), 2)"}
