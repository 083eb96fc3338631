"""The session's breakpoints and watches, as they apply to one experiment."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from gatelab import InputError
from gatelab.experiments.debugging.conditions import Condition, Sided
from gatelab.experiments.debugging.watches import Watch
from gatelab.experiments.session import Session

MOST = 12  # breakpoints, and watches

Read = TypeVar("Read", Condition, Watch)


def breakpoints(session: Session, lab: Sided) -> list[Condition]:
    return _that_apply(session.breakpoints, Condition, lab)


def watches(session: Session, lab: Sided) -> list[Watch]:
    return _that_apply(session.watches, Watch, lab)


def _that_apply(texts: Sequence[str], read: Callable[[str], Read], lab: Sided) -> list[Read]:
    """Those that can be read and fit this network. The others stay in the session, for when they do."""
    found = []
    for text in texts[-MOST:]:
        with suppress(InputError):
            one = read(text)
            one.check_for_a_run(lab)
            found.append(one)
    return found
