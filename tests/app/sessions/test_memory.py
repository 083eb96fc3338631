"""A large network's arrays take many megabytes a frame, so they cannot wait for the garbage collector."""

import gc

import pytest

from gatelab import Snapshot
from gatelab.graph.tape import Tape
from gatelab.train.trainer import Trainer

STEPS = "nnnp+nn"


@pytest.fixture
def waiting():
    """Gives the heavy things that nothing refers to, but that have not been freed."""

    def waiting():
        gc.collect()
        return [thing for thing in gc.garbage if isinstance(thing, Snapshot | Tape | Trainer)]

    gc.freeze()  # what earlier tests left is of no interest
    gc.set_debug(gc.DEBUG_SAVEALL)
    yield waiting
    gc.set_debug(0)
    gc.garbage.clear()


@pytest.mark.parametrize(
    "keys",
    [
        [
            *STEPS,
            *"vhidden",
            "enter",
            *STEPS,
            "z",
            *STEPS,
            "z",
            *"vlandscape",
            "enter",
            *STEPS,
            "f",
            "n",
            "r",
            "n",
        ],
        [*"wgrad", "enter", *"bloss<0", "enter", *STEPS, "e", *"300", "enter", "M", "right", "enter"],
        ["2", *"n..n..n.n.n.>>n,vgates", "enter", *"nvnumbers", "enter", "n", "3", *STEPS],
        ["5", *STEPS, *",,", "3", *STEPS],
    ],
    ids=["Train", "debugging", "Explain and Compare", "RNN"],
)
async def test_old_snapshots_are_freed_at_once(opened, waiting, keys):
    async with opened((120, 40), dataset="moons", nnum=(3, 3)) as user:
        for key in keys:
            await user.press(key)
        assert user.app.main_screen.lab.epoch > 0
        assert waiting() == []
