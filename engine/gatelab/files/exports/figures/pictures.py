"""A picture of a network as a figure: filled contours, with the lines and the rows over them."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.patheffects import withStroke

from gatelab.analysis.pictures.picture import MOST_BADGES, NO_CLASS, UNSEEN, Picture, UnitLine
from gatelab.analysis.proof import named_rows
from gatelab.data.table import Table
from gatelab.files.exports.figures import BLUE, CLASS_COLOURS, GREY, ORANGE, PURPLE, set_axes, write
from gatelab.text.numerals import short

_PALEST = 0.06  # how much of a class's colour the shading has where the network is least sure
_DEEPEST = 0.5
_SHAPES = "os^DvPX*<>p"  # one more than the colours, so that no pair of them comes again soon
_HALO = [withStroke(linewidth=3, foreground="white")]


def draw_picture(
    axes: Any, picture: Picture, table: Table, name_rows: bool = False, is_flattened: bool = False
) -> None:
    """A picture that `is_flattened` shows two of many inputs. It has no shading, so wrong rows get a ring."""
    axes.spines[:].set_visible(True)
    _shade(axes, picture)
    _add_curve(axes, picture.trails, color=GREY, linewidth=1)
    _add_curve(axes, picture.boundary, color="black", linewidth=2.8)
    _add_curve(axes, picture.curve, color="black", linewidth=1.5, zorder=4)  # thin, so that the rows show
    for line in picture.lines:
        _add_curve(axes, line.segments, color=PURPLE, linewidth=1.2)
        _name_line(axes, line)
    _draw_dots(axes, picture, is_flattened)
    if name_rows and len(picture.dots.rows) <= MOST_BADGES:
        _name_rows(axes, picture, table)
    if picture.headline:
        write(axes, 0.5, 0.5, picture.headline, weight="bold", size=15)
    set_axes(axes, picture.across, picture.up)
    axes.set(title=picture.title, xlabel=picture.across.name + f"  ({picture.note})" * bool(picture.note))


def draw_colour_bar(axes: Any, picture: Picture, table: Table) -> None:
    """Beside a picture that is shaded by one output."""
    if len(picture.class_names) > 2 or (len(picture.curve) and not picture.class_names):
        return
    bar = axes.inset_axes((1.03, 0, 0.04, 1))
    bar.imshow(np.linspace(1, -1, 20)[:, None], cmap=_diverging(), extent=(0, 1, 0, 1), aspect="auto")
    ends = table.encoding.targets[0].unscaled(np.linspace(*table.span, 3))
    bar.spines[:].set_visible(True)
    bar.set_xticks([])
    bar.set_yticks([0, 0.5, 1], [short(value, 3) for value in ends], fontsize=11)
    bar.yaxis.tick_right()


def _tint(colour: str, share: float) -> Any:
    return 1 - share * (1 - np.array(to_rgb(colour)))


def _diverging() -> LinearSegmentedColormap:
    low = [(0, _tint(ORANGE, _DEEPEST)), (0.5, _tint(ORANGE, _PALEST))]
    high = [(0.5, _tint(BLUE, _PALEST)), (1, _tint(BLUE, _DEEPEST))]
    return LinearSegmentedColormap.from_list("output", low + high)


def _shade(axes: Any, picture: Picture) -> None:
    classes, strength = picture.shading
    axes.set_facecolor("#f4f4f4")
    if (classes == NO_CLASS).all():
        return
    xs = np.linspace(0, 1, classes.shape[1])
    ys = np.linspace(0, 1, classes.shape[0])
    if len(picture.class_names) <= 2:
        signed = np.where(classes == 1, strength, -strength)
        axes.contourf(xs, ys, signed, levels=np.linspace(-1, 1, 21), cmap=_diverging())
        return
    for number in np.unique(classes[classes != NO_CLASS]):
        colours = [_tint(_colour(number), share) for share in np.linspace(_PALEST, _DEEPEST, 10)]
        signed = np.where(classes == number, strength, -strength - 1e-9)
        axes.contourf(xs, ys, signed, levels=np.linspace(0, 1, 11), colors=colours)


def _colour(number: int) -> str:
    return "#808080" if number == NO_CLASS else CLASS_COLOURS[number % len(CLASS_COLOURS)]


def _add_curve(axes: Any, segments: Any, **style: Any) -> None:
    if len(segments):
        axes.add_collection(LineCollection(segments, capstyle="round", **style), autolim=False)


def _name_line(axes: Any, line: UnitLine) -> None:
    """Near an end of the line, with an arrow towards the side on which the unit fires."""
    middles = line.segments.mean(axis=1)
    if len(middles) == 0:
        return
    x, y = middles[np.abs(np.abs(middles - 0.5).max(axis=1) - 0.4).argmin()]
    angle = line.uphill(x, y)
    step = np.array([np.cos(angle), np.sin(angle)])
    arrow = {"arrowstyle": "-|>", "color": PURPLE, "shrinkA": 0, "shrinkB": 0}
    if line.Z is not None:
        axes.annotate("", (x, y) + 0.06 * step, (x, y), arrowprops=arrow)
    x, y = (x, y) - 0.05 * step
    write(axes, x, y, line.name, color=PURPLE, weight="bold", path_effects=_HALO)


def _draw_dots(axes: Any, picture: Picture, is_flattened: bool) -> None:
    dots = picture.dots
    is_few = picture.has_few_rows
    classes = dots.classes
    shown = ~dots.behind if is_few and not is_flattened else np.ones_like(dots.behind)
    unseen = dots.rows == UNSEEN
    has_digits = is_few and picture.has_one_letter_classes
    for number in np.unique(classes):
        colour = _colour(number)
        style = {"marker": _SHAPES[number % len(_SHAPES)], "zorder": 3, "clip_on": False}
        style["s"] = 130 if is_few else 22
        mine = shown & (classes == number)
        name = picture.class_names[number] if picture.class_names and number != NO_CLASS else None
        axes.scatter(*dots.places[mine & ~unseen].T, color=colour, edgecolors="white", lw=0.6, **style)
        axes.scatter(*dots.places[mine & unseen].T, color="none", edgecolors=colour, lw=0.8, **style)
        if name and has_digits:
            disc = {"boxstyle": "circle", "facecolor": colour, "edgecolor": "white", "linewidth": 0.6}
            for x, y in dots.places[mine]:
                write(axes, x, y, name, color="white", weight="bold", bbox=disc)
        elif name:
            axes.scatter([], [], color=colour, marker=style["marker"], label=f" {name}")
    if is_few:
        for place in dots.places[shown & dots.wrong & ~dots.tied & (not picture.headline)]:
            cross = {"color": "#c00000", "fontsize": 20, "path_effects": _HALO, "zorder": 4}
            axes.annotate("✗", place, (11, 5), textcoords="offset points", **cross)
    elif is_flattened and picture.class_names and dots.wrong.any():
        ring = {"facecolors": "none", "edgecolors": "black", "s": 90, "zorder": 4}
        axes.scatter(*dots.places[dots.wrong].T, label=" classed wrongly", **ring)
    if unseen.any() and not has_digits:
        axes.scatter([], [], color="none", edgecolors=GREY, label=" hollow: unseen")
    if len(picture.class_names) <= len(_SHAPES) and (names := axes.get_legend_handles_labels()[1]):
        columns = max(1, min(6, 54 // (4 + max(map(len, names)))))
        beneath = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.15), "ncols": columns}
        axes.legend(fontsize=10, handletextpad=0, columnspacing=0.8, **beneath)


def _name_rows(axes: Any, picture: Picture, table: Table) -> None:
    """Rows that lie together share a label."""
    groups: list[tuple[Any, list[str]]] = []
    for place, row in zip(picture.dots.places, picture.dots.rows):
        near = next((names for at, names in groups if np.abs(at - place).max() < 0.09), None)
        if near is None:
            near = []
            groups.append((place, near))
        near.append("unseen" if row == UNSEEN else named_rows(table, [row]))
    for place, names in groups:
        text = ", ".join(names) if len(names) <= 4 else f"{len(names)} rows"
        style = {"ha": "center", "va": "top", "path_effects": _HALO}
        axes.annotate(text, place, (0, -15), textcoords="offset points", **style)
