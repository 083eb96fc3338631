"""Lessons: TOML files of short steps, each with a set-up, something to do, and a condition to check."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from gatelab.course.conditions import Condition
from gatelab.lab.experiment import Experiment
from gatelab.lab.race import Race
from gatelab.lab.settings import DEFAULTS, RECURRENT
from gatelab.text.errors import InputError, quoted
from gatelab.text.reading import read_text
from gatelab.text.wording import plain

_SHIPPED = Path(__file__).parent


class Step(msgspec.Struct, forbid_unknown_fields=True):
    do: str
    until: list[str] = []
    then: str = ""
    screen: Literal["Train", "Explain", "Compare", "RNN"] | None = None  # None stays on the last step's
    setup: dict[str, Any] | None = None  # None goes on with the last step's experiment
    against: dict[str, Any] = {}

    @property
    def conditions(self) -> list[Condition]:
        return [Condition(text) for text in self.until]

    def start(self, folder: Path) -> Experiment | Race | None:
        """Files that the set-up names lie beside the lesson."""
        if self.setup is None:
            return None
        files = {
            name: folder / path
            for name in ("data", "weights")
            if isinstance(path := self.setup.get(name), str)
        }
        lab = Experiment((RECURRENT if self.screen == "RNN" else DEFAULTS).but(seed=1), **self.setup | files)
        return Race.against(lab, **self.against) if self.screen == "Compare" else lab


class _File(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    steps: list[Step]
    summary: str = ""


class Lesson:
    def __init__(self, name: str | Path) -> None:
        """One of those shipped, by its name, or a file. Every step is tried now, not in front of a class."""
        self.path = shipped().get(str(name).lower(), Path(name))
        self.name = str(name).lower() if str(name).lower() in shipped() else str(self.path.absolute())
        if not self.path.suffix:
            raise InputError(
                f"there is no lesson {quoted(name)}; give a .toml file or one of {', '.join(shipped())}"
            )
        text = read_text(self.path)
        try:
            file = msgspec.toml.decode(text, type=_File)
            self.title, self.summary, self.steps = plain(file.title), plain(file.summary), file.steps
            self._check()
        except (InputError, msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{plain(self.path.name)}: {plain(error)}") from None

    def _check(self) -> None:
        if not self.steps or self.steps[0].setup is None:
            raise InputError("the first step needs a setup")
        screen, lab = "Train", None
        for number, step in enumerate(self.steps, 1):
            step.do, step.then = (" ".join(plain(text).split()) for text in (step.do, step.then))
            step.screen = step.screen or screen  # type: ignore[assignment]
            try:
                if (
                    step.setup is None
                    and step.screen != screen
                    and {step.screen, screen} != {"Train", "Explain"}
                ):
                    raise InputError(f"moving to {step.screen} needs a setup")
                screen, lab = str(step.screen), step.start(self.path.parent) or lab
                for condition in step.conditions:
                    condition.check(isinstance(lab, Race))
            except InputError as error:
                raise InputError(f"step {number}: {error}") from None


def shipped() -> dict[str, Path]:
    """By name, in teaching order."""
    return {path.stem.partition("-")[2]: path for path in sorted(_SHIPPED.glob("*.toml"))}
