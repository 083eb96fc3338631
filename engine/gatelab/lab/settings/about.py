"""How a setting is declared."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Any, Literal

# What is learned from: a gate, a file or a dataset, or else a task's sequences
Rows = Literal["table", "sequences"]


class Effect(IntEnum):
    """What changing a setting does to a run."""

    LIVE = 0  # it goes on
    RESTART = 1  # back to epoch 0, with the same starting weights if they still fit
    REDRAW = 2  # back to epoch 0, with new weights


@dataclass(frozen=True, eq=False)
class About:
    """What flags, forms and files need to know of one setting."""

    label: str
    help: str
    read: Callable[..., Any]
    effect: Effect
    metavar: str = "N"
    short: str | None = None
    also: tuple[str, ...] = ()  # the names that people try first, which flags take too
    only_for: Rows | None = None
    replaces: tuple[str, ...] = ()  # settings that go back to their defaults when this one is set


def setting(default: Any, *about: Any, **more: Any) -> Any:
    return field(default=default, metadata={"about": About(*about, **more)})


# For the settings that say what is learned. A change to one restarts the run.
rows_setting = partial(setting, effect=Effect.RESTART)
table_setting = partial(rows_setting, only_for="table")
