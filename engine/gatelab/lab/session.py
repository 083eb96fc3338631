"""All the experiments that someone has open."""

from dataclasses import dataclass

from gatelab.lab.experiment import Experiment
from gatelab.lab.race import Race
from gatelab.lab.settings import RECURRENT
from gatelab.text.wording import counted


@dataclass
class Session:
    lab: Experiment
    race: Race | None = None
    rnn: Experiment | None = None
    screen: str = "Train"

    @classmethod
    def of(cls, lab: Experiment) -> "Session":
        return cls(Experiment(), rnn=lab, screen="RNN") if lab.settings.recurrent else cls(lab)

    @property
    def current(self) -> Experiment:
        """The experiment on screen, or in a race the active side."""
        lab = self.shown_on(self.screen) or self.lab
        return lab.sides[lab.active] if isinstance(lab, Race) else lab

    @property
    def summary(self) -> str:
        now, changes = self.current.snapshot, len((self.shown_on(self.screen) or self.lab).done)
        progress = f"{counted(now.epoch, 'epoch')}, {counted(changes, 'change')}"
        return f"{self.screen}: {now.table.name}, {now.model}, {progress}"

    def adopt(self, what: str, new: Experiment | Race) -> None:
        """Put a new experiment in place of the one of its kind, in a way that can be undone."""
        if isinstance(new, Experiment):
            (self.recurrent if new.settings.recurrent else self.lab).change(what, new.moment)
        elif self.race:
            self.race.change(what, new.moment)
            self.race.active = 0
        else:
            self.race = new

    @property
    def recurrent(self) -> Experiment:
        self.rnn = self.rnn or Experiment(RECURRENT, seed=self.lab.settings.seed)
        return self.rnn

    def shown_on(self, screen: str) -> Experiment | Race | None:
        return self.race if screen == "Compare" else self.recurrent if screen == "RNN" else self.lab
