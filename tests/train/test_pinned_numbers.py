"""Losses that the first release gave, from an engine with a hand-written backward pass."""

import pytest

from gatelab import RECURRENT, Experiment, Settings

LAYERED = Settings()


@pytest.mark.parametrize(
    ("defaults", "settings", "loss"),
    [
        (LAYERED, {}, 0.6921158545321735),
        (LAYERED, {"nnum": "3,2", "activation": "tanh", "lr": 0.3}, 0.017227749099799974),
        (LAYERED, {"activation": "relu", "lr": 0.1, "lim": (-1, 1)}, 0.5149230022598621),
        (LAYERED, {"loss": "squared", "reduction": "sum"}, 0.49897693945672306),
        (LAYERED, {"batch": 3, "shuffle": True}, 0.5115365797360225),
        (LAYERED, {"optimizer": "momentum", "lr": 0.2, "l1": 0.001}, 0.6931474380087523),
        (LAYERED, {"optimizer": "rmsprop", "lr": 0.003}, 0.6920012778305384),
        (LAYERED, {"optimizer": "adam", "lr": 0.02, "l2": 0.001}, 0.6733730560149256),
        (LAYERED, {"gate": "01-1"}, 0.01341601322498328),
        (LAYERED, {"dataset": "bumps", "size": 60, "lr": 0.1, "batch": 7}, 0.032541242215048505),
        (RECURRENT, {}, 0.5774506376464956),
        (RECURRENT, {"whh": "orthogonal", "clip": 0.1, "length": 6}, 0.09674959387863288),
        (RECURRENT, {"optimizer": "adam", "lr": 0.001, "batch": 20, "task": "parity"}, 0.5736664721353105),
    ],
)
def test_200_epochs_end_where_they_always_did(defaults, settings, loss):
    now = Experiment(defaults, seed=3, data_seed=1, **settings).step(200)
    assert now.loss == pytest.approx(loss, rel=1e-8)
