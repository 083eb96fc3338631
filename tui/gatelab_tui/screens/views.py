"""The views that Train and Compare offer. To add one, write its panel and add one record to `VIEWS`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

from gatelab import Snapshot
from gatelab.analysis.heads import has_attention
from gatelab.analysis.pictures.depth import stages
from gatelab.analysis.pictures.hidden_space import tells_more
from gatelab.analysis.pictures.images import layers_on_image
from gatelab.analysis.pictures.text import has_embeddings
from gatelab_tui.panels.images.convolution import Convolution
from gatelab_tui.panels.images.galleries import Filters, Maps, Mistakes, Pictures
from gatelab_tui.panels.images.tiles import Easel
from gatelab_tui.panels.network.diagram import Diagram
from gatelab_tui.panels.network.hidden_units import HiddenCode, has_code
from gatelab_tui.panels.network.listings import Depth, Inspector, NodeValues, Parts
from gatelab_tui.panels.network.matrices import ChangeGrid, DeltaGrid, GradientGrid, WeightGrid, grid_height
from gatelab_tui.panels.panel import Panel
from gatelab_tui.panels.results.scores import Confusion
from gatelab_tui.panels.results.truth_table import RaceOutputs, TruthTable
from gatelab_tui.panels.spaces.landscape import LandscapeMap
from gatelab_tui.panels.spaces.pictures import HiddenSpace, InputSpace
from gatelab_tui.panels.text.attention import HeadMaps, Heads, Looks
from gatelab_tui.panels.text.language import Embeddings, NextToken, Samples
from gatelab_tui.panels.through_time.plots import Profile, Reach, Strips
from gatelab_tui.panels.through_time.steps import Shares, StepWorking, TimeSteps
from gatelab_tui.state.view import View

Need = Callable[[Snapshot], object]
# A band lies across the top. Numbers go under the weights, and a picture goes beside them.
# Images have the screen to themselves, until a view of another area is chosen.
Area = Literal["band", "numbers", "picture", "image"]


def always(now: Snapshot) -> bool:
    return True


def never(now: Snapshot) -> bool:
    return False


def has_plain_rows(now: Snapshot) -> bool:
    """Is each row one number for each input, with no places such as a sequence's steps?"""
    return not now.model.has_places


def has_cell(now: Snapshot) -> bool:
    return now.model.cell is not None


def has_image(now: Snapshot) -> bool:
    """Does the network see each row as an image? A cell, which reads it line by line, does not."""
    return bool(now.model.image)


def _has_filters(now: Snapshot) -> bool:
    return has_image(now) and bool(layers_on_image(now.model))


def _has_classed_images(now: Snapshot) -> bool:
    return has_image(now) and bool(now.table.class_names)


def has_tokens(now: Snapshot) -> bool:
    return bool(now.table.tokens)


def _image_height(now: Snapshot) -> int:
    """The lines of a picture, with its title and frame. A small one has a line for each row of pixels."""
    down = now.model.image[1]
    return 3 + (max(down, 8) if down <= 10 else -(-down // 2))


def has_corpus(now: Snapshot) -> bool:
    return bool(now.settings.corpus)


def _has_gates(now: Snapshot) -> bool:
    return bool(now.model.cell and now.model.cell.gated)


def _has_many_classes(now: Snapshot) -> bool:
    return len(now.table.class_names) > 2


def _has_confusion(now: Snapshot) -> bool:
    is_classed_cloud = bool(now.table.class_names and now.table.is_cloud)
    return has_plain_rows(now) and (_has_many_classes(now) or is_classed_cloud)


def _is_wide(now: Snapshot) -> bool:
    """Has the table so many inputs that a slice through two of them says little?"""
    return len(now.table.input_names) > 2 and (not now.table.is_logic or _has_many_classes(now))


class ViewType(NamedTuple):
    name: str  # in the list that v opens, in lessons and in saved files
    about: str
    panel: Callable[[Callable[[], View]], Panel] | None  # None for the loss, which the screen makes itself
    area: Area
    needs: Need = always
    unasked: Need = always  # is it shown wherever there is room, or only once it is chosen?
    leads: Need = never  # does it come before the others of its area?
    stretch: int = 0  # the further lines that a band takes on a large screen
    width: int = 0  # the columns that it needs
    beside: Mapping[str, int] = {}  # views that share its band if they fit, each with its columns out of 80
    by_side: bool = False  # in a race, has each side a panel of its own?

    def height(self, now: Snapshot) -> int:
        """The lines that it wants, with its frame."""
        return _HEIGHTS[self.name](now) if self.name in _HEIGHTS else 9


def _lacks_pictures(now: Snapshot) -> bool:
    """Do neither the pictures of plain rows nor those of a cell apply?"""
    return now.model.has_places and not has_cell(now)


# What the views of a group have in common.
_image = partial(ViewType, area="image", needs=has_image)
_of_filters = partial(ViewType, area="image", needs=lambda now: now.model.convolutions)
_plane = partial(ViewType, area="picture", needs=has_plain_rows)
_in_time = partial(ViewType, area="band", needs=has_cell)
_of_heads = partial(ViewType, area="band", needs=has_attention)
_wide = partial(ViewType, area="picture", width=40)
_picture = partial(ViewType, area="picture")
_by_row = partial(ViewType, area="numbers", needs=has_plain_rows)
_by_weight = partial(ViewType, area="numbers", unasked=has_plain_rows)

VIEWS = [
    _of_filters("convolution", "a filter's window on a picture, its map and its sum", Convolution),
    _image("draw", "move a picture or draw one, and see the answer", Easel),
    _image("filters", "each filter, or each dense unit's weights, as an image", Filters, needs=_has_filters),
    _of_filters("maps", "what each filter finds in the picture", Maps),
    _image("mistakes", "the pictures that it gets wrong", Mistakes, needs=_has_classed_images),
    _image("pictures", "the training pictures", Pictures),
    _image("weights", "every weight, as a number", WeightGrid),
    _plane("lines", "the output over the inputs, and units' lines", InputSpace),
    _plane(
        "code",
        "the pattern that the hidden units make of each row",
        HiddenCode,
        needs=has_code,
        leads=_is_wide,
    ),
    _plane(
        "hidden space",
        "the rows as the output layer sees them",
        HiddenSpace,
        unasked=tells_more,
        leads=_is_wide,
    ),
    _in_time("through time", "each step's factor, and what is left of the gradient", TimeSteps),
    _in_time("state", "one unit's gates and state at every step", Strips, leads=_has_gates, stretch=2),
    _in_time("working", "one time step's arithmetic", StepWorking, unasked=never, stretch=11),
    _picture(
        "gradient left", "how much of the gradient gets back to each time", Profile, needs=has_cell, width=48
    ),
    _picture(
        "shares", "what each time step adds to the weights' gradients", Shares, needs=has_cell, width=48
    ),
    ViewType(
        "samples",
        "lines that the network writes",
        Samples,
        "band",
        has_corpus,
        stretch=3,
        width=28,
        beside={"next": 18, "embeddings": 33},
    ),
    _wide(
        "heads",
        "what each head of attention tends to look at",
        Heads,
        needs=has_attention,
        unasked=lambda now: not has_corpus(now),
        leads=lambda now: now.setup.is_lookup,
    ),
    _of_heads(
        "attention",
        "where one place looks: its scores and shares",
        Looks,
        stretch=1,
        width=68,
        beside={"next": 12},
    ),
    _of_heads(
        "attention map",
        "every head's whole map of attention, with its mask",
        HeadMaps,
        width=73,
        beside={"heads": 28},
    ),
    _wide("next", "the next token's probabilities", NextToken, needs=has_tokens),
    _wide("embeddings", "the tokens in the plane", Embeddings, needs=has_embeddings),
    _picture(
        "reach",
        "how much of the gradient reaches each place",
        Reach,
        needs=lambda now: now.model.places,
        unasked=lambda now: not now.table.tokens and not has_cell(now),
    ),
    _wide(
        "depth",
        "each layer's outputs, and the size of its δ",
        Depth,
        unasked=lambda now: _lacks_pictures(now) and not has_corpus(now),
    ),
    _wide("network", "its parts, with their shapes and counts of parameters", Parts, unasked=_lacks_pictures),
    _picture(
        "diagram",
        "the units, and the weights between them",
        Diagram,
        needs=lambda now: now.model.is_stack,
        unasked=never,
    ),
    _picture("landscape", "the loss over two weights", LandscapeMap, unasked=never),
    _picture("loss", "the loss over the epochs, as a chart", None, unasked=has_tokens, leads=always),
    _by_row("rows", "each row's target and output", TruthTable),
    _by_row(
        "classes",
        "which classes are taken for which",
        Confusion,
        needs=_has_confusion,
        leads=_has_many_classes,
    ),
    _by_row("deltas", "each unit's δ on each row", DeltaGrid),
    _by_weight("gradients", "∂C/∂W for each weight", GradientGrid),
    _by_weight("last change", "what the last epoch did to each weight", ChangeGrid),
    _by_row("all digits", "the selected weight and its unit, in full", Inspector),
    _by_weight("nodes", "any value of the forward pass, beside its gradient", NodeValues, unasked=never),
]

NAMED = {view.name: view for view in VIEWS}


def _for_each_side(name: str, **changes: Any) -> ViewType:
    return NAMED[name]._replace(by_side=True, area="picture")._replace(**changes)


# Two sides' pictures need the whole width, so on Compare the first picture is the band.
RACE_VIEWS = [
    NAMED["draw"],
    *(_for_each_side(name, area="image") for name in ("mistakes", "filters")),
    NAMED["pictures"],
    NAMED["gradient left"]._replace(beside={"state": 40}, width=0),
    NAMED["reach"],
    _for_each_side("lines", beside={"hidden space": 27}),
    _for_each_side("state", leads=never),
    *(_for_each_side(name, beside={}) for name in ("hidden space", "samples", "heads", "attention")),
    *map(_for_each_side, ("attention map", "next", "embeddings", "depth", "network")),
    ViewType("loss", "both sides' losses", None, "numbers"),
    ViewType("outputs", "both sides' outputs on each row", RaceOutputs, "numbers", has_plain_rows),
]

_HEIGHTS: dict[str, Callable[[Snapshot], int]] = {
    "convolution": lambda now: _image_height(now) + (2 if now.table.is_logic else 4),
    "draw": _image_height,
    **dict.fromkeys(("filters", "maps", "mistakes", "pictures", "weights"), lambda now: 999),  # all
    "through time": lambda now: 11 if _has_gates(now) else 8,
    "state": lambda now: 5 + len(now.layout.blocks),
    "working": lambda now: 13,
    "samples": lambda now: 11,
    "heads": lambda now: 11,
    "attention": lambda now: 7,
    "attention map": lambda now: now.model.places[0] + 4,
    "depth": lambda now: len(stages(now.model.sample)) + 4,
    "network": lambda now: len(now.model.sample.parts) + 3,
    "rows": lambda now: len(now.table) + 3 + (not now.table.classes),
    "classes": lambda now: len(now.table.class_names) + 4,
    "deltas": lambda now: len(now.layout.units) + 3,
    "gradients": lambda now: grid_height(now.layout),
    "last change": lambda now: grid_height(now.layout),
}
