"""How closely students follow, and what they cost: `python -m benchmarks.following [USER [COMMAND]]`.

Run it in tests/. As root, give a USER for the students, and their COMMAND if they cannot run yours.
"""

import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.measuring import missed, report
from terminal import GATELAB, Terminal

CLASS = 20
LARGER = ("--dataset", "spiral", "--size", "5000", "-n", "40,40")


def processor_seconds(terminal):
    tasks = Path(f"/proc/{terminal.child.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def step_delays(lecturer, student):
    """From the lecturer's key until the student's terminal shows the epoch."""
    delays = []
    for _ in range(15):
        wanted = f"epoch {student.epoch + 1} "
        lecturer.send("n")
        delays.append(1000 * student.expect(wanted))
        lecturer.settle(0.2)
        student.settle(0.2)
    return delays


def key_times(lecturer, students):
    times = []
    for _ in range(15):
        times.append(1000 * lecturer.answer_time("n"))
        for student in students:
            student.settle(0.01)
        time.sleep(0.3)
    return times


def measure(folder, user=None, command=GATELAB):
    def sharing(*flags):
        lecturer = Terminal("--seed", "1", "--share", f"{folder}/class", *flags)
        lecturer.expect(" sharing ")
        return lecturer

    def following():
        student = Terminal("follow", f"{folder}/class", user=user, command=command)
        student.expect(" following ")
        student.settle()
        return student

    with sharing(*LARGER) as lecturer, following() as student:
        report(
            "A step reaches a follower, 2-40-40-1 on 5,000 points",
            median(step_delays(lecturer, student)),
            "ms",
        )

    with sharing() as lecturer, ExitStack() as stack:
        student = stack.enter_context(following())
        delays = step_delays(lecturer, student)
        report(
            "A step reaches a follower, at worst",
            max(delays),
            "ms",
            most=300,
            detail=f"median {median(delays):.0f}",
        )

        used = processor_seconds(student)
        received = len(student.output)
        student.settle(10)
        report("An idle follower's share of a core", 10 * (processor_seconds(student) - used), "%", most=1)
        report("An idle follower's output in 10 s", len(student.output) - received, "B")

        # Taking turns, so that other load on the machine hits both alike.
        students = [student, *(stack.enter_context(following()) for _ in range(CLASS - 1))]
        followed = []
        alone = []
        with Terminal("--seed", "1") as other:
            other.expect("paused")
            other.settle()
            for _ in range(3):
                followed += key_times(lecturer, students)
                alone += key_times(other, students)
        detail = f"{median(followed):.0f} ms against {median(alone):.0f} ms"
        ratio = 100 * median(followed) / median(alone)
        report(
            f"A key with {CLASS} followers, against one without sharing", ratio, "%", most=120, detail=detail
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        os.environ["XDG_STATE_HOME"] = f"{folder}/state"
        measure(folder, *sys.argv[1:])
    sys.exit(bool(missed))
