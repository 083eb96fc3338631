"""One remedy, and how its starts ended."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from statistics import median_low
from typing import Any

import numpy as np

from gatelab.analysis.findings.signs import has_learned, has_measured_rows
from gatelab.data.scores import BEYOND_LUCK
from gatelab.experiments.experiment import Experiment
from gatelab.experiments.sweeps.cell import SweepCell
from gatelab.experiments.sweeps.sweep import Sweep
from gatelab.experiments.why.remedy import Remedy
from gatelab.graph.arrays import quietly
from gatelab.lab.changes import Change, Changeable, Configure, Replace
from gatelab.lab.setup import Setup
from gatelab.lab.setup.builder import build
from gatelab.lab.setup.flags import freeze_flags, setting_flags
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import beginning
from gatelab.text.wording import percent

RELIABLE = 0.9  # the share of starts that a remedy must mend to end the search
TRAINING_SHARE = 0.75
SLICE = 0.002  # seconds of work between yields


@dataclass(frozen=True)
class _Remedied(Replace):
    changes: Mapping[str, Any]

    def for_rival(self) -> Change | None:
        """The sides of a race share some settings, such as the scaling of their rows."""
        return Configure(self.changes).for_rival()


class Trial:
    def __init__(self, now: Snapshot, remedy: Remedy, runs: int) -> None:
        self.is_measured = has_measured_rows(now)
        # Any large network can learn measured rows by heart, so only rows that it has not seen can judge it.
        self._split = {"split": TRAINING_SHARE} if self.is_measured and now.setup.test is None else {}
        # Every trial takes the same seeds, from the run's own on.
        setup = replace(remedy, changes={**remedy.changes, **self._split}).setup(now, now.setup.seed)
        # Flags can freeze a parameter, but only a weights file can give it any other rate.
        rates = np.where(remedy.rates(now, setup) == 0, 0.0, setup.rates())
        # Another shape of network has no place for the weights that were frozen.
        self.remedy = replace(remedy, thaw=True) if rates.all() and not now.rates.all() else remedy
        self.cell = SweepCell(setup, rates, ends={})
        is_always_alike = setup.settings.weights and not (setup.settings.shuffle or setup.is_judged_unseen)
        self.runs = 1 if is_always_alike else runs
        self.mended_seeds: list[int] = []
        # Medians over the starts, on the test rows if there are any
        self.score = 0.0  # the accuracy, or R²
        self.balanced = 0.0  # the same, with every class counting alike
        self.baseline = 0.0  # what guessing gets
        self.beats_guessing = False
        self._effective_rows = 1.0
        self.squared_errors = np.zeros(1)  # on each held-back row, as the mean over the starts

    def __repr__(self) -> str:
        return f"<Trial: {self.text}>"

    @cached_property
    def args(self) -> list[str]:
        """The flags that give this trial to `gatelab train`, all but the seed."""
        setup = self.cell.setup
        frozen_by_flags = np.where(setup.rates() == 0, 1.0, self.cell.rates)
        flags = setting_flags(setup.settings, leave_out=("seed",))
        return flags + freeze_flags(setup.model.layout, frozen_by_flags)

    @property
    def seconds(self) -> float:
        """About how long it takes. Small networks run side by side almost for free."""
        setup = self.cell.setup
        one_run = setup.settings.maxit * setup.epoch_microseconds / 1e6
        return one_run * min(self.runs, 2 + self.runs * setup.activity / 1500)

    def work(self) -> Iterator[None]:
        """Train every start, and then judge how each ended. Yields often."""
        sweep = Sweep.of_cells([self.cell], (), self.runs)
        while not sweep.run(SLICE):
            yield
        assert self.cell.ends is not None
        scores = []
        for result in sorted(self.cell.results):
            params = self.cell.ends.pop(result.seed)
            # A recurrent network's sequences follow its seed.
            setup = self._setup_for(result.seed) if self.cell.setup.is_judged_unseen else self.cell.setup
            end = Snapshot(*beginning(setup, params, self.cell.rates))
            if has_learned(end) and result.stop != "diverged":
                self.mended_seeds.append(result.seed)
            score = end.test_score or end.score
            value = result.test_accuracy if setup.is_judged_unseen else score.value
            scores.append((value or 0.0, score.balanced, score.baseline, score.beats_guessing))
            self._effective_rows = score.effective_rows
            if self.is_measured:
                with quietly():
                    self.squared_errors = self.squared_errors + score.table.errors(score.Y) ** 2 / self.runs
            yield
        # A diverged run's score may be past any number, so nothing is averaged.
        self.score, self.balanced, self.baseline, self.beats_guessing = map(median_low, zip(*scores))

    def a_failure(self) -> Experiment:
        """The first of its runs that was not mended, at epoch 0."""
        seeds = {result.seed for result in self.cell.results}
        return self.cell.open(min(seeds.difference(self.mended_seeds)))

    def _setup_for(self, seed: int) -> Setup:
        return build(self.cell.setup.settings.changed(seed=seed))

    @property
    def mended(self) -> int:
        """How many runs have a good verdict. On a gate, those are the solved ones."""
        return len(self.mended_seeds)

    @property
    def solved(self) -> int:
        """How many runs `train` calls solved. A quantity is never solved, so there it is those fitted."""
        return self.mended if self.cell.results[0].solved is None else self.cell.solved

    @property
    def is_reliable(self) -> bool:
        return self.mended >= RELIABLE * self.runs

    @property
    def has_every_row_to_solve(self) -> bool:
        """Must every row be right? If some may stay wrong, a score says more than a count of starts."""
        setup = self.cell.setup
        is_exact = bool(setup.table.classes) and not (self.is_measured or setup.table.tokens)
        return setup.is_judged_unseen or is_exact

    @property
    def outcome(self) -> str:
        """Such as `solves 20 of 20`, or for measured rows `gets 91.2%`."""
        if self.cell.setup.settings.corpus:
            return f"beats counting pairs in {self.mended} of {self.runs}"
        if not self.is_measured:
            return f"{'solves' if self.has_every_row_to_solve else 'fits'} {self.mended} of {self.runs}"
        return f"gets {self.written(self.score)}"

    @property
    def typical(self) -> str:
        """A few words on the median run, such as `by epoch 300`."""
        if self.has_every_row_to_solve:
            epochs = self.cell.epochs_to_solve
            return "" if epochs is None or not self.mended else f"by epoch {epochs:,.0f}"
        if self.cell.setup.settings.corpus:
            return f"{percent(self.score)} of characters right"
        if not self.is_measured:
            return self.written(self.score) if self.score > 0 else ""
        return f"balanced {percent(self.balanced)}" if self.has_uneven_classes else ""

    @property
    def has_uneven_classes(self) -> bool:
        """Is the commonest class so common that accuracy would flatter a guess?"""
        names = self.cell.setup.table.class_names
        return bool(names) and self.baseline > 1.3 / len(names)

    @property
    def merit(self) -> float:
        """The score that trials are compared by."""
        return self.balanced if self.has_uneven_classes else self.score

    def clearly_beats(self, other: "Trial") -> bool:
        """Does it lead by twice the standard error of a share of so many rows?"""
        share = (self.merit + other.merit) / 2
        return self.merit - other.merit > 2 * sqrt(abs(share * (1 - share)) / self._effective_rows)

    def is_clearly_closer(self, other: "Trial") -> bool:
        """Are its outputs nearer to the held-back targets, row by row, by more than luck?"""
        if self.squared_errors.shape != other.squared_errors.shape:  # a weights file may have filled gaps
            return False
        with quietly():
            gains = other.squared_errors - self.squared_errors
            return bool(gains.mean() > BEYOND_LUCK * gains.std() / sqrt(len(gains)))

    def written(self, score: float) -> str:
        if self.cell.setup.table.classes:
            return percent(score)
        return f"R² {score:.3f}" if score > -1 else "R² below −1"

    @property
    def text(self) -> str:
        balanced = f" ({self.typical})" if self.is_measured and self.typical else ""
        return f"{self.remedy.text} {self.outcome}{balanced}"

    @property
    def change(self) -> str:
        """All that applying it changes."""
        return self.remedy.text + ", holding back a quarter of the rows" * bool(self._split)

    def apply(self, lab: Changeable[Any]) -> Snapshot:
        """Start `lab` again with this remedy, from the first seed that it mended. One undo takes it back."""
        seed = self.mended_seeds[0] if self.mended_seeds else self.cell.setup.seed
        what = f"the change to {self.remedy.text}"
        changes = {**self.remedy.changes, **self._split}
        return lab.apply(_Remedied(self._setup_for(seed), self.cell.rates, what, changes))

    def as_json(self) -> dict[str, object]:
        return {
            "text": self.text,
            "remedy": self.remedy.as_json(),
            "args": self.args,
            "runs": self.runs,
            "solved": self.solved,
            "mended": self.mended,
            "score": self.score,
            "balanced_score": self.balanced,
            "baseline": self.baseline,
            "epochs_to_solve": self.cell.epochs_to_solve,
        }
