"""Timing, and reporting a figure against its target."""

import compileall
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import gatelab
import gatelab_tui

missed = []


def main(*benchmarks):
    """Run them all, or those named on the command line, in a scratch state folder."""
    with tempfile.TemporaryDirectory() as os.environ["XDG_STATE_HOME"]:
        for benchmark in benchmarks:
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark()
    sys.exit(bool(missed))


def compile_bytecode():
    """As an installer does, and as it did for numpy and the peers."""
    for package in (gatelab, gatelab_tui):
        compileall.compile_dir(package.__path__[0], quiet=1)


def best(*jobs, rounds=5):
    """Each job's least time in seconds. The jobs take turns, so that load on the machine hits all alike."""
    times = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def command(*args):
    return lambda: subprocess.run(args, check=True, stdout=subprocess.DEVNULL)


def megabytes(pid, kind):
    return int(re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def peak_megabytes(pid):
    return megabytes(pid, "VmHWM")


def tree_megabytes(*args):
    """The peaks of a command and of its workers, added up."""
    process, peaks = subprocess.Popen(args, stdout=subprocess.DEVNULL), {}
    while process.poll() is None:
        with suppress(OSError, TypeError):  # a process may end while it is being read
            workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            peaks |= {pid: peak_megabytes(pid) for pid in (process.pid, *workers)}
        time.sleep(0.05)
    return sum(peaks.values())


def report(what, figure, unit, least=None, most=None, detail=""):
    target = f"at least {least}" if least else f"at most {most}" if most else ""
    met = (least is None or figure >= least) and (most is None or figure <= most)
    missed.extend([] if met else [what])
    print(f"{what:58}{figure:9.1f} {unit:3} {target:14}{'' if met else 'MISSED '}{detail}", flush=True)
