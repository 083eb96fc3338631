"""Checks of Explain that hold for any network."""

import math
import re

import numpy as np
from pytest import approx

from gatelab import WorkedEpoch
from gatelab.analysis.worked.chain import Chain
from gatelab.analysis.worked.document import document
from gatelab.analysis.worked.explanation import Explanation
from gatelab.analysis.worked.matrices import Matrices
from gatelab.analysis.worked.terms import Term
from gatelab.graph.arithmetic import evaluate

FUNCTIONS = {"σ": lambda z: 1 / (1 + math.exp(-z)), "ln": math.log, "sign": np.sign, **vars(math)}
SPELLINGS = {"−": "-", "×": "*", "²": "**2", "^": "**", "√": "sqrt", "[": "(", "]": ")", "≥": ">="}
SPELLINGS["∞"] = "inf"


def calculated(text):
    return eval(text.translate(str.maketrans(SPELLINGS)), dict(FUNCTIONS))


def check_explanation(now):
    """Every printed line gives its result, and so does every term with its long sums gathered."""
    epoch = WorkedEpoch(now)
    lines = re.findall(r"^ += (.*) ([=≈]) (\S+)$", "\n".join(document(epoch, "", 6)), re.M)
    assert len(lines) > now.layout.size
    for arithmetic, _, result in lines:
        assert calculated(arithmetic) == approx(calculated(result), rel=1e-5, abs=1e-7), arithmetic

    explanation = Explanation(epoch[0], most_terms=3)
    check_chains(explanation)
    for phase in epoch.phases:
        for term in list(explanation.of_phase(phase))[::3]:
            step = explanation.step(term)
            assert evaluate(step.expression) == approx(step.result.value, abs=1e-12), step.parts(4)
            if len(epoch) == 1 and term.kind not in ("penalised", "memory", "second memory"):
                row = explanation.row_of(term)
                name = step.result.name.text + (f"[#{term.at + 1}]" if row else "")
                assert epoch.terms.parse(name, now.table) == term, name
        for layer in range(len(now.layout.blocks)):
            rules = Matrices(epoch.terms).equations(phase, layer)
            assert (rules or phase.kind == "update") and not any("given" in rule.text for rule in rules)


def check_chains(explanation):
    """A weight's shares add up to its gradient, and along its path each slope gives the gradient before."""
    chain = Chain(explanation)
    trace = explanation.update.trace
    for layer in range(len(explanation.blocks)):
        *places, _, rows = explanation.graph.layers[layer].Z.shape
        sums = [Term(0, "Z", layer, 0, row, place) for row in range(rows) for place in np.ndindex(*places)]
        shares = [chain.gradient(Z, 0).result.value for Z in sums]
        assert sum(shares) == approx(trace[trace.graph.row_sums[layer]][0, 0], abs=1e-12)
        _, *before, last = chain.stations(sums[0], 0)
        for station, following in zip(before, [*before[1:], last]):
            assert station.gradient.value == approx(station.slope.value * following.gradient.value, abs=1e-12)
        end = last.slope.value if last.slope else sum(path.share.value for path in chain.branches(last.term))
        assert last.gradient.value == approx(end, abs=1e-12)
