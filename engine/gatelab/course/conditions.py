"""What a lesson waits for."""

import gatelab.analysis.facts  # noqa: F401
from gatelab.lab.conditions import Condition

__all__ = ["Condition"]
