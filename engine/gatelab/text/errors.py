"""The one exception that gatelab raises for bad input."""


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
