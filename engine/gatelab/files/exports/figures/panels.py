"""The panels of a run's figure. Each fills one pair of axes, and the table at the end says when."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil, sqrt
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import LogLocator

from gatelab.analysis.findings.signs import is_one_cell
from gatelab.analysis.heads import has_attention, heads
from gatelab.analysis.pictures import images
from gatelab.analysis.pictures.depth import depth, stages
from gatelab.analysis.pictures.hidden_space import hidden_space, tells_more
from gatelab.analysis.pictures.input_space import input_space
from gatelab.analysis.pictures.text import embeddings, has_embeddings, mark, reach, reading
from gatelab.analysis.through_time.sentences import GATE_NAMES
from gatelab.analysis.through_time.unrolled import unrolled
from gatelab.files.exports.figures import BLUE, GREY, ORANGE, bounded, plain_labels, write
from gatelab.files.exports.figures.pictures import draw_colour_bar, draw_picture
from gatelab.lab.sampling import SHOWN, is_copy, sample
from gatelab.lab.snapshot import Snapshot

Draw = Callable[[Any, Snapshot], None]

_BINS = 40
_MOST_LAYER_NAMES = 16
_MOST_TILES = 16
_MOST_HEADS = 4
_MOST_PLACE_NAMES = 32
_MOST_TOKENS = 150
_LONGEST_SAMPLE = 34  # characters
_SIGNED = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE])


def draw_losses(axes: Any, sides: Sequence[Snapshot]) -> None:
    now = sides[0]
    if len(sides) == 2:
        curves = {"A": (now.curve, ORANGE), "B": (sides[1].curve, BLUE)}
    else:
        curves = {"training": (now.curve, BLUE)} | ({"test": (now.test_curve, ORANGE)} if now.tested else {})
    for label, ((epochs, *ends), colour) in curves.items():
        low, high = bounded(ends, least=1e-100)
        axes.fill_between(epochs, low, high, color=colour, linewidth=0)
        axes.plot(epochs, high, "-" if len(high) > 1 else "o", color=colour, linewidth=2, label=label)
    axes.set(title="The loss", xlabel="epoch", yscale="log")
    axes.locator_params(axis="x", nbins=4, integer=True)
    if not any(side.epoch for side in sides):
        axes.set_xticks([0])
    bottom, top = axes.get_ylim()
    if 10 * bottom <= top < 100 * bottom:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    plain_labels(axes.yaxis)
    if len(curves) > 1:
        axes.legend()


def _lines(axes: Any, now: Snapshot) -> None:
    picture = input_space(now, size=(281, 281))
    is_flattened = bool(picture.dots.behind.any()) and not now.table.is_logic
    draw_picture(axes, picture, now.table, is_flattened=is_flattened)
    if not is_flattened:
        draw_colour_bar(axes, picture, now.table)


def _hidden(axes: Any, now: Snapshot) -> None:
    draw_picture(axes, hidden_space(now), now.table, name_rows=True)


# Layer by layer


def _histograms(axes: Any, now: Snapshot) -> None:
    outputs = [bounded(np.nan_to_num(level.outputs)).ravel() for level in depth(now)]
    edges = np.histogram_bin_edges(np.concatenate(outputs), _BINS)
    for number, values in enumerate(outputs):
        counts, _ = np.histogram(values, edges)
        floor = number - 0.4
        axes.stairs(floor + 0.8 * counts / counts.max(), edges, baseline=floor, fill=True, color=BLUE)
        axes.axhline(floor, color="#cccccc", linewidth=0.6)
    _by_layer(axes, len(outputs), "Each layer's outputs", "output, over all rows and units")


def draw_deltas(axes: Any, now: Snapshot) -> None:
    sizes = bounded(np.nan_to_num([level.delta for level in depth(now)]))
    bars = axes.barh(range(len(sizes)), sizes, 0.7, color=ORANGE)
    if sizes.any():
        axes.set(xscale="log", xlim=(sizes[sizes > 0].min() / 10, sizes.max() * 30))
        plain_labels(axes.xaxis)
        axes.xaxis.get_major_locator().set_params(numticks=4)
    if len(sizes) <= _MOST_LAYER_NAMES:
        axes.bar_label(bars, fmt="{:.2g}", padding=3, fontsize=10)
    _by_layer(axes, len(sizes), "Each layer's δ", "‖δ‖, over all rows and units")


def _by_layer(axes: Any, count: int, title: str, across: str) -> None:
    named = range(count - 1, -1, -(count // _MOST_LAYER_NAMES + 1))
    axes.set_yticks(named, ["output", *(f"layer {number + 1}" for number in named[1:])], fontsize=10)
    axes.set(title=title, xlabel=across, ylim=(-0.5, count - 0.5))


# A cell through time


def _gradient_left(axes: Any, now: Snapshot) -> None:
    chain = unrolled(now, 0)
    axes.plot(chain.left.logs, color=BLUE, label=chain.cell.name.upper() if chain.cell.gated else "true")
    if chain.cell.gated:
        axes.plot(chain.predicted.logs, ":", color="black", label="its direct path alone")
        axes.plot(chain.ungated.left.logs, "--", color=ORANGE, label="without the gates")
    else:
        axes.plot(chain.predicted.logs, "--", color=ORANGE, label="linear: Whh alone")
    axes.legend()
    _by_time(axes, "The gradient left", ylabel="log10 of its norm")


def _gates(axes: Any, now: Snapshot) -> None:
    chain = unrolled(now, 0)
    times = np.arange(1, chain.T + 1)
    for letter, values in chain.gates.items():
        if letter != chain.cell.candidate:
            axes.plot(times, values.mean(axis=1), ".-", markersize=3, label=f"{letter} {GATE_NAMES[letter]}")
    axes.legend(loc="upper center", ncols=3, handlelength=1, columnspacing=1)
    _by_time(axes, "The gates", ylabel="mean over the units", ylim=(-0.03, 1.2), yticks=(0, 0.5, 1))


def _state(axes: Any, now: Snapshot) -> None:
    chain = unrolled(now, 0)
    axes.plot(chain.memory[..., 0].floats)
    _by_time(axes, f"Each unit's state {chain.cell.states[-1].lower()}")


def _by_time(axes: Any, title: str, **settings: Any) -> None:
    axes.set(title=title, xlabel="time", **settings)
    axes.xaxis.get_major_locator().set_params(integer=True, nbins=5)


# Images


def _maps(now: Snapshot) -> images.Gallery:
    """The first picture, and then what each filter of the first layer makes of it."""
    maps = images.maps(images.Drawing().trace(now), now.model.convolutions[0])
    picture = images.pictures(now.table).tile(0)
    return images.Gallery("A picture's maps", maps.size + 1, lambda n: maps.tile(n - 1) if n else picture)


def _filters(now: Snapshot) -> images.Gallery:
    return images.filters(now, images.layers_on_image(now.model)[0])


def _gallery(of: Callable[[Snapshot], images.Gallery], axes: Any, now: Snapshot) -> None:
    gallery = of(now)
    tiles = [gallery.tile(number) for number in range(min(gallery.size, _MOST_TILES))]
    axes.set(title=gallery.title, xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    if not tiles:
        write(axes, 0.5, 0.5, "It gets every one right.")
    notes = [f"the first {len(tiles)}"] * (len(tiles) < gallery.size)
    notes += ["blue +, orange −"] * any(tile.is_signed and tile.shares.min() < 0 for tile in tiles)
    axes.set_xlabel("; ".join(notes), size=11)
    across = ceil(sqrt(len(tiles)))
    for number, tile in enumerate(tiles):
        row, column = divmod(number, across)
        inset = axes.inset_axes(np.array([column + 0.05, across - row - 1, 0.9, 0.76]) / across)
        shares = tile.shares.transpose(1, 2, 0).clip(0, 1) if tile.shares.ndim == 3 else tile.shares
        inset.imshow(shares, _SIGNED if tile.is_signed else "gray", vmin=-tile.is_signed, vmax=1)
        inset.set(xticks=[], yticks=[])
        inset.spines[:].set(visible=True, color="#aaaaaa")
        inset.set_title(f"{tile.title} {tile.note}".strip(), size=10, weight="normal", pad=3)


# Text and attention


def _attention(number: int, axes: Any, now: Snapshot) -> None:
    """One head's shares on the first row. The mask is grey."""
    read = reading(now)
    head = heads(read.trace.graph)[number]
    places = len(read.labels)
    shares = np.where(np.tri(places), read.pairs(head), np.nan)
    image = axes.imshow(shares, colormaps["Blues"].with_extremes(bad="#dddddd"), vmin=0, vmax=1)
    ticks = range(0, places, ceil(places / _MOST_PLACE_NAMES) if now.table.tokens else places // 10 + 1)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ticks, [mark(read.labels[place]) for place in ticks], fontsize=10)
    axes.set(title=f"Attention: {head.name}", xlabel="looked at (key)", ylabel="looking (query)")
    axes.text(0.62, 0.88, "masked", transform=axes.transAxes, ha="center", color=GREY)
    scale = axes.figure.colorbar(image, cax=axes.inset_axes((0.84, 0.55, 0.04, 0.35)), ticks=(0, 1))
    scale.ax.set_title("share", fontsize=10, weight="normal")


def _embeddings(axes: Any, now: Snapshot) -> None:
    plane = embeddings(now)
    points = plane.points[:_MOST_TOKENS]
    axes.scatter(*points.T, s=0)
    for label, (x, y) in zip(plane.labels, points):
        write(axes, x, y, mark(label), color=BLUE, weight="bold", size=14)
    title = "Embeddings" + f": the {_MOST_TOKENS} commonest" * (len(plane.points) > _MOST_TOKENS)
    axes.set(title=title, xlabel=plane.how, xticks=(), yticks=())


def _samples(axes: Any, now: Snapshot) -> None:
    for number, line in enumerate(sample(now, SHOWN)):
        text = line if len(line) <= _LONGEST_SAMPLE else line[: _LONGEST_SAMPLE - 1] + "…"
        lead, colour = ("= ", GREY) if is_copy(now, line) else ("  ", BLUE)
        axes.text(0.02, 1 - (number + 0.7) / SHOWN, lead + text, color=colour, family="monospace", size=12)
    axes.set(title="Samples", xlabel="= is a copy of a training line", xticks=(), yticks=())
    axes.spines[:].set_visible(False)


def _reach(axes: Any, now: Snapshot) -> None:
    read = reading(now)
    sizes = reach(now, read, len(read.labels) - 1)
    axes.semilogy(range(1, len(sizes) + 1), np.where(sizes > 0, sizes, np.nan), ".-", color=BLUE)
    plain_labels(axes.yaxis)
    axes.set(title="The gradient at each place", xlabel="place", ylabel="‖∂C/∂x‖, as a share of the largest")


# Which to draw

ALONE: dict[str, list[Draw]] = {"lines": [_lines], "hidden": [_hidden], "depth": [_histograms, draw_deltas]}


def panels_for(now: Snapshot) -> list[Draw]:
    """Each panel whose needs the run meets. The most particular come last."""
    model = now.model
    is_flat = not (model.has_places or model.image)
    head_count = len(heads(model.sample)) if has_attention(now) else 0
    is_of_sequences = now.table.tokens or head_count or is_one_cell(now)  # with panels of their own
    needs_depth = len(stages(model.sample)) > 3 or not (is_flat or model.image)
    needs: list[tuple[list[Draw], object]] = [
        ([_lines], is_flat),
        ([_hidden], is_flat and tells_more(now)),
        ([partial(_gallery, lambda now: images.pictures(now.table))], model.image),
        ([partial(_gallery, _maps)], model.convolutions),
        ([partial(_gallery, _filters)], model.image and images.layers_on_image(model)),
        ([partial(_gallery, lambda now: images.mistakes(now)[0])], model.image and now.table.class_names),
        ([_embeddings], has_embeddings(now) and now.settings.corpus),
        ([partial(_attention, number) for number in range(min(head_count, _MOST_HEADS))], True),
        ([_samples], now.settings.corpus),
        ([_reach], head_count and not now.table.tokens),
        ([_gates, _state], is_one_cell(now) and model.cell and model.cell.gated),
        ([_gradient_left], is_one_cell(now)),
        (ALONE["depth"], needs_depth and not is_of_sequences),
    ]
    return [draw for draws, is_met in needs if is_met for draw in draws]
