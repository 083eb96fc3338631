"""A window that slides over an image, whose first two axes are down and across."""

from gatelab.graph.functions import stack
from gatelab.graph.nodes import Name, Node, Shape, shape_text
from gatelab.text.errors import InputError

_WINDOWS = Name("windows", r"\operatorname{windows}")


def windows(image: Node, size: tuple[int, int], stride: int = 1, pad: int = 0) -> list[Node]:
    """For each pixel of the window, row by row: what lies under it at every place that the window stops."""
    height, width, *rest = image.shape
    if pad:
        inside = (slice(pad, -pad), slice(pad, -pad), *[slice(None)] * len(rest))
        height += 2 * pad
        width += 2 * pad
        image = image.padded((height, width, *rest), inside)
    tall, wide = size
    if tall > height or wide > width:
        raise InputError(f"a window of {shape_text(size)} does not fit in {shape_text((height, width))}")
    return [
        image[u : height - tall + u + 1 : stride, v : width - wide + v + 1 : stride]
        for u in range(tall)
        for v in range(wide)
    ]


def patches(image: Node, size: int) -> Node:
    """The image cut into squares, with the pixels of each along a new first axis. Any rest is left out."""
    squares = stack(*(pixel[None, ...] for pixel in windows(image, (size, size), stride=size)), axis=0)
    squares.symbol = (_WINDOWS, image)
    return squares


def unrolled(image: Node, size: tuple[int, int], stride: int = 1, pad: int = 0) -> tuple[Node, Shape]:
    """A matrix with a row for each place of the window and a column for each of its pixels (im2col).

    With it comes the shape of those places. The image has no axes but down and across.
    """
    pixels = windows(image, size, stride, pad)
    rows = stack(*(pixel.reshaped(pixel.size, 1) for pixel in pixels), axis=-1)
    rows.symbol = (_WINDOWS, image)
    return rows, pixels[0].shape
