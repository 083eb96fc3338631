"""What a screen is looking at."""

from dataclasses import dataclass


@dataclass
class Viewpoint:
    """Plain data, apart from any experiment. A screen keeps each number in range as it reads it."""

    parameter: int = 0
    row: int = 0
    digits: int = 4
    view: int = 0  # how often v has turned to the next view
    batch: int = 0  # on Explain, the batch being worked
    phase: int = 0  # and the phase within it
    steps_back: int = 0  # on RNN, time steps from the end, where the gradient starts
    landscape: bool = False  # on Train, is the loss landscape shown in place of the surface?
    pinned: int | None = None  # the parameter on the landscape's upward axis
