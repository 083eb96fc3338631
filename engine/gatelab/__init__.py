"""gatelab: a debugger for backpropagation.

>>> lab = Experiment(gate="XOR", seed=7)
>>> lab.run()
'max-epochs'
>>> lab.snapshot.solved
True
"""

from gatelab.analysis.findings import findings
from gatelab.analysis.gradient_check import gradient_check
from gatelab.analysis.landscape import landscape
from gatelab.analysis.proof import proof
from gatelab.analysis.through_time.unrolled import Unrolled
from gatelab.analysis.verdict import verdict
from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.data.table import Table
from gatelab.files.exports import export
from gatelab.files.session_reader import load
from gatelab.files.session_writer import save
from gatelab.lab.experiment import Experiment
from gatelab.lab.prediction import predict, trained
from gatelab.lab.race import Race
from gatelab.lab.settings import RECURRENT, Settings
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.sweep import Sweep
from gatelab.text.errors import InputError

__all__ = [
    "RECURRENT",
    "Experiment",
    "InputError",
    "Race",
    "Settings",
    "Snapshot",
    "Sweep",
    "Table",
    "Unrolled",
    "WorkedEpoch",
    "export",
    "findings",
    "gradient_check",
    "landscape",
    "load",
    "predict",
    "proof",
    "save",
    "trained",
    "verdict",
]
