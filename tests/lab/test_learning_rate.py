import numpy as np
import pytest

from gatelab import Experiment, findings
from gatelab.data.clouds import DATASETS


@pytest.mark.parametrize("nnum", [0, 4])
@pytest.mark.parametrize("dataset", DATASETS)
def test_no_dataset_overshoots_at_its_own_rate(dataset, nnum):
    for seed in (1, 2):
        now = Experiment(dataset=dataset, nnum=nnum, seed=seed).step(400)
        assert "oscillating" not in [finding.code for finding in findings(now)]


def test_a_saturated_start_does_not_hide_the_curvature():
    """Where tanh responds most its slope is 1, so the curvature is that of least squares."""
    lab = Experiment(dataset="plane", nnum=0, seed=1)
    X = np.column_stack([lab.snapshot.table.inputs, np.ones(250)])
    limit = 2 / np.linalg.eigvalsh(X.T @ X / len(X)).max()
    assert limit / 4 < lab.settings.lr < limit
    assert lab.step(2000).r2 > 0.99


@pytest.mark.parametrize("settings", [{}, {"nnum": 64}, {"dataset": "circle"}, {"dataset": "encoder"}])
def test_the_usual_rate_stays_where_it_works(settings):
    assert Experiment(**settings).settings.lr == 1
