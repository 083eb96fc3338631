"""Which trials to run, in what order, and when to stop."""

from collections.abc import Generator, Iterator
from math import inf
from time import monotonic, perf_counter
from typing import Any

from gatelab.analysis.findings.signs import has_learned, has_measured_rows
from gatelab.analysis.verdict import TRAINING_ONLY, is_about_training_rows, verdict
from gatelab.experiments.experiment import Experiment
from gatelab.experiments.race import Race
from gatelab.experiments.why import candidates
from gatelab.experiments.why.remedy import Advised, Remedy, findings
from gatelab.experiments.why.trial import SLICE, Trial
from gatelab.lab.settings import blaming
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Moment
from gatelab.nn import starts
from gatelab.text.errors import InputError
from gatelab.text.values import Whole
from gatelab.text.wording import counted

RUNS = Whole(1, 1000)
# Once a remedy works, others are tried only while the whole search is this short. The time is reckoned
# from the size of the work, and not measured, so that a seed gives the same report on any machine.
SECONDS_FOR_A_GATE = 1.0
SECONDS_FOR_MORE = 4.0
ROUNDS = 3


class Why:
    """The search for what mends a run. It works on a copy, a little at a time, and can be stopped."""

    def __init__(self, lab: Experiment | Race, runs: int | str | None = None) -> None:
        start = lab.snapshot
        with blaming("runs"):
            self.runs = _usual_runs(start) if runs is None else RUNS(runs)
        self.end = start  # where the run itself stops, once that is known
        self.findings: list[Advised] = []
        self.unchanged: Trial | None = None
        self.is_done = False
        self._doing = "Training it as it is"
        self._began = monotonic()
        self.is_measured = has_measured_rows(start)
        is_gate = start.table.is_logic and not self.is_measured
        self._seconds_to_spare = SECONDS_FOR_A_GATE if is_gate else SECONDS_FOR_MORE
        self._tried: list[Trial] = []
        self._work = self._search(start)

    def run(self, seconds: float = inf) -> bool:
        """Work for about so long, and say whether the search is complete."""
        deadline = perf_counter() + seconds
        for _ in self._work:
            if perf_counter() >= deadline:
                break
        return self.is_done

    def stop(self) -> None:
        """Give up the trials in hand, and keep those that are finished."""
        self._work.close()

    @property
    def trials(self) -> list[Trial]:
        """All that were run, with any remedy that is recommended first."""
        best = self.best
        return sorted(self._ranked, key=lambda trial: trial is not best or trial is self.unchanged)

    @property
    def _ranked(self) -> list[Trial]:
        """By the starts mended, by the score if some were not, and by the size of the change."""

        def rank(trial: Trial) -> tuple[float, ...]:
            mended = trial.mended / trial.runs
            if trial.is_reliable:
                return 0, -mended, trial.remedy.size
            if self.is_measured:
                return 1, -round(trial.merit, 3), trial.remedy.size
            return 1, -mended, -round(trial.merit, 2), trial.remedy.size

        return sorted(self._tried, key=rank)

    @property
    def progress(self) -> str:
        return f"{self._doing} ({monotonic() - self._began:.0f} s)"

    @property
    def best(self) -> Trial | None:
        """The first trial that helps. On measured rows it must beat guessing, and no change, beyond luck."""
        if not self.is_measured:
            return next((trial for trial in self._ranked if trial.mended), None)
        leader = self._leader
        same = self.unchanged
        if not (leader and same and same.beats_guessing) or leader.clearly_beats(same):
            return leader
        if not any(finding.code == "overfitting" for finding in self.findings):
            return same
        # An overfitted network may get as many rows right, and still be far too sure of its wrong answers.
        closer = [one for one in self._tried if one.is_clearly_closer(same) and not same.clearly_beats(one)]
        return min(closer, key=lambda trial: trial.squared_errors.mean(), default=same)

    @property
    def _leader(self) -> Trial | None:
        return next((trial for trial in self._ranked if trial.beats_guessing), None)

    @property
    def basis(self) -> str:
        """What the trials are scored on, where that is not every row."""
        if not (self.is_measured and self._tried):
            return ""
        trial = self._tried[0]
        rows = counted(len(trial.cell.setup.test or ()), "held-back row")
        return f"{rows}, where guessing gets {trial.written(trial.baseline)}"

    @property
    def text(self) -> str:
        """The conclusion, in one sentence."""
        best = self.best
        if best is None and not self.is_done:
            return "Stopped before anything had helped."
        if not self._tried:
            return "No trial could be run, as these rows cannot be split to test on."
        if best is None:
            outcome = "clearly beats guessing on unseen rows" if self.is_measured else "helps"
            conclusion = f"Nothing that was tried {outcome}"
        elif self.is_measured:
            conclusion = f"{self._lead(best)}: {best.text} on {self.basis}"
        else:
            conclusion = f"{self._lead(best)}{TRAINING_ONLY * is_about_training_rows(self.end)}: {best.text}"
        return f"{conclusion}; try {self._by_hand}." if self._by_hand else f"{conclusion}."

    @property
    def _by_hand(self) -> str:
        """What to do about a fault in the data, which no setting mends. Measured rows often disagree."""
        faults = ("outlier",) if self.is_measured else ("outlier", "contradictory-rows")
        return next((finding.remedy.by_hand for finding in self.findings if finding.code in faults), "")

    def _lead(self, best: Trial) -> str:
        is_fine = has_learned(self.end) and not self.findings
        if best is self.unchanged and best.is_reliable:
            if not has_learned(self.end):
                return "Other starts do well" if self.is_measured else "It was only this start"
            is_tested = self.is_measured or not is_about_training_rows(self.end)
            return "Nothing is wrong" if is_fine and is_tested else "No setting needs to change"
        if not (self.is_done or best.is_reliable):
            return "The best so far"
        if self.is_measured:
            same = self.unchanged
            if best is same:
                return "No change that was tried clearly helps"
            if same and same.beats_guessing and not best.clearly_beats(same):
                return "No change clearly scores higher, but this one is closer to the unseen targets"
            return "The best remedy"
        if not best.is_reliable:
            return "Nothing that was tried mends it every time"
        if is_fine and self.unchanged:
            return f"This start was lucky, as {self.unchanged.text}. The best remedy"
        return "The best remedy"

    def as_json(self) -> dict[str, object]:
        return {
            "seed": self.end.settings.seed,
            "verdict": verdict(self.end).text,
            "findings": [finding.as_json() for finding in self.findings],
            "trials": [trial.as_json() for trial in self.trials],
            "complete": self.is_done,
            "text": self.text,
        }

    def _search(self, start: Snapshot) -> Generator[None, None, None]:
        self.end = yield from _to_the_end(Experiment.at(Moment(start.timeline.detached(), start.state)))
        self.findings = findings(self.end)
        now = self.end
        found = self.findings
        self.unchanged = yield from self._try(now, candidates.unchanged(now))
        if not found and self.unchanged and not self.unchanged.is_reliable:
            # This start was a lucky one, or learned its rows by heart, so look at a run that failed.
            found = findings((yield from _to_the_end(self.unchanged.a_failure())))

        yield from self._undo_findings(now, found)
        # On measured rows single changes are slow, and a score short of perfect is usual.
        singles = [] if self.is_measured else list(candidates.one_change(now))
        for remedy in singles[:3] + list(candidates.recipes(now)) + singles[3:]:
            if self._has_a_remedy:
                break
            yield from self._try(now, remedy)
        yield from self._trim(now)
        for remedy in candidates.one_change(now):
            yield from self._try(now, remedy, budget=self._seconds_to_spare)
        if self.is_measured and self._tried and self.best is None and not self._by_hand:
            self.findings = [self._no_signal(), *self.findings]
        self.is_done = True

    def _no_signal(self) -> Advised:
        top = max(self._tried, key=lambda trial: trial.score)
        text = f"No trial clearly beats guessing: the highest {top.outcome} on {self.basis}."
        evidence = {"score": top.score, "baseline": top.baseline, "trials": len(self._tried)}
        return Advised("no-signal", "nothing beats guessing", text, evidence, self.end)

    @property
    def _has_a_remedy(self) -> bool:
        return any(trial.is_reliable for trial in self._tried)

    def _undo_findings(self, now: Snapshot, found: list[Advised]) -> Iterator[None]:
        """Try the findings' remedies. One fault can hide another, so look at any failure of those too."""
        remedies = [finding.remedy for finding in found]
        for _ in range(ROUNDS):
            trial = yield from self._try(now, candidates.together(now, remedies))
            if trial is None or self._has_a_remedy or self.is_measured:
                return
            failure = yield from _to_the_end(trial.a_failure())
            remedies = [trial.remedy, *(finding.remedy for finding in findings(failure))]

    def _trim(self, now: Snapshot) -> Iterator[None]:
        """Leave out each part of the best remedy in turn, to see whether it is needed."""
        trimmed = None
        while (best := self.best) and best.is_reliable and best is not trimmed:
            trimmed = best
            for remedy in candidates.trimmed(best.remedy):
                yield from self._try(now, remedy, budget=1.5 * self._seconds_to_spare)
                if self.best is not best:
                    break

    def _try(self, now: Snapshot, remedy: Remedy, budget: float = inf) -> Generator[None, None, Trial | None]:
        """Run a remedy's trial, or give None if it is skipped. `budget` is in seconds, for all trials."""
        is_new_start = remedy.changes == {"seed": None}
        if is_new_start and _has_fixed_start(now) and self.findings and not self.is_measured:
            return None  # a new start would be this one again
        if not (remedy.changes or remedy.thaw):
            return None
        try:
            trial = Trial(now, remedy, self.runs)
        except InputError:  # such as a larger network that is past a limit
            return None
        yield
        is_too_long = trial.seconds + sum(other.seconds for other in self._tried) > budget
        if is_too_long or any(trial.args == other.args for other in self._tried):
            return None
        self._doing = f"Trial {len(self._tried) + 1}: {trial.remedy.text}"
        yield from trial.work()
        self._tried.append(trial)
        return trial


def _to_the_end(lab: Experiment) -> Generator[None, None, Snapshot]:
    while not lab.snapshot.stop and not lab.run(seconds=SLICE):
        yield
    return lab.snapshot


def _has_fixed_start(now: Snapshot) -> bool:
    """Does every seed draw the same weights?"""
    limits = now.settings.lim
    return limits[0] == limits[1] if limits else now.settings.init not in starts.LIMITS


def _usual_runs(now: Snapshot) -> int:
    """Fewer starts for a larger problem."""
    activity = now.setup.activity
    return 20 if activity <= 600 else 8 if activity <= 20_000 and not has_measured_rows(now) else 4


def why(lab: Experiment | Race | None = None, runs: int | None = None, **settings: Any) -> Why:
    """Search to the end for what mends `lab`, or an experiment with these settings."""
    if lab is not None and settings:
        raise InputError("give an experiment or its settings, not both")
    search = Why(lab or Experiment(**settings), runs)
    search.run()
    return search
