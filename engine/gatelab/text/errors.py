"""The one exception that gatelab raises for bad input, and ways to word it."""

from collections.abc import Iterator
from contextlib import contextmanager

from gatelab.text.wording import plain


class InputError(ValueError):
    """Input that cannot be used. Nothing has changed when it is raised."""

    def __init__(self, reason: str, setting: str | None = None) -> None:
        super().__init__(f"{setting}: {reason}" if setting else reason)
        self.reason = reason
        self.setting = setting  # lets the command line name its flag, and a form its field


def quoted(value: object) -> str:
    """A user's value, short and free of control characters, for use in a message."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}")


@contextmanager
def prefixed(lead: str) -> Iterator[None]:
    """Put some words, such as a file's name, before any refusal inside the block."""
    try:
        yield
    except InputError as error:
        raise InputError(lead + error.reason, error.setting) from None


@contextmanager
def inside(lead: str, *others: type[Exception]) -> Iterator[None]:
    """Like `prefixed`, for a file that states its own settings, so that no flag is to blame."""
    caught: tuple[type[Exception], ...] = (InputError, *others)
    try:
        yield
    except caught as error:
        raise InputError(lead + plain(error)) from None
