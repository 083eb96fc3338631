"""Setting and grading a class: `python -m benchmarks.homework`, from tests/."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import student
from benchmarks.measuring import missed, report


def timed(folder, *args):
    """Seconds on the clock, and of the processor's time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    command = [sys.executable, "-m", "gatelab_tui", "homework", *args]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def one_class(size):
    """Nine in ten papers have a mistake. Gives the time to grade them."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "names.txt").write_text("\n".join(f"student {number}" for number in range(size)))
        clock, busy = timed(folder, "set", "--students", "names.txt", "--out", "hw", "--loss", "squared")
        report(f"Set {size} sheets", clock, "s", detail=f"{busy:.1f} s of the processor")
        kinds = [
            [],
            ["no-bias", "update-sign"],
            *([code] for code in student.MISTAKES if code != "sum-not-mean"),
        ]
        for number, sheet in enumerate(Path(folder, "hw/sheets").iterdir()):
            sheet.write_text(student.filled(sheet.read_text(), kinds[number % len(kinds)]))
        clock, busy = timed(folder, "grade", "hw/key.json", "hw/sheets", "--marks", "marks.csv")
        report(f"Grade {size} sheets", clock, "s", most=size / 20, detail=f"{busy:.1f} s of the processor")
        return clock


if __name__ == "__main__":
    small = one_class(60)
    report("Grading 600, against 60", one_class(600) / small, "×", most=10)
    sys.exit(bool(missed))
