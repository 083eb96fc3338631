import gc
import json
import os

import pytest
from click.testing import CliRunner

from driving import using
from gatelab import RECURRENT, Experiment
from gatelab.experiments.session import Session
from gatelab_tui.app import GatelabApp
from gatelab_tui.cli import gatelab


def pytest_configure():
    """Settings for speed, which the workers and the commands that tests start inherit."""
    for threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # the workers already fill the cores
        os.environ.setdefault(threads, "1")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command compiles gatelab anew


def pytest_collection_finish():
    """Looking for garbage among the modules, again and again, would take a quarter of the time."""
    gc.freeze()
    gc.set_threshold(500_000, 2)


def pytest_runtest_setup():
    """Between two tests, nearly all that is young is garbage. The rest is looked at now and then."""
    gc.collect(1 if gc.get_count()[1] > 50 else 0)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Tests of real terminals mostly wait, so `-n auto` starts one more worker than there are cores."""
    return 1 + (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count())


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def cli():
    def run(*args):
        result = CliRunner().invoke(gatelab, list(map(str, args)), catch_exceptions=False)
        if "--json" in args and result.stdout:
            result.json = json.loads(result.stdout, parse_constant=pytest.fail)
        return result

    return run


@pytest.fixture
def opened():
    def opened(terminal=(80, 24), speed=None, lesson=None, rnn=None, **settings):
        session = Session(Experiment(**{"seed": 7} | settings))
        if rnn is not None:
            session.rnn, session.screen = Experiment(RECURRENT, **{"seed": 7} | rnn), "RNN"
        return using(GatelabApp(session, speed, lesson), terminal)

    return opened
