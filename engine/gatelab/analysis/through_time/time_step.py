"""One time step of a cell, with Explain's terms and arithmetic and the numbers of an unrolled sequence."""

from functools import cache
from math import floor, inf

from gatelab.analysis.through_time.unrolled import Unrolled
from gatelab.analysis.through_time.wide import joined, power_of_ten
from gatelab.analysis.worked.explanation import WorkedPass
from gatelab.analysis.worked.terms import Key, Phase, Quantity, Term, placed, terms_of
from gatelab.analysis.worked.tidying import tidied
from gatelab.graph.arithmetic import Calculation, Expression, Operand
from gatelab.graph.arrays import Array
from gatelab.graph.nodes import Name, Node
from gatelab.nn.layout import Place


class TimeStep(WorkedPass):
    """The step from time t − 1 to time t. Its gradients are in units of 10^`power`, so that floats hold them.

    Inputs, states and shares of a gradient have their time in their names. Gates, Z and δ leave it out.
    """

    def __init__(self, chain: Unrolled, t: int, most_terms: float = inf) -> None:
        step = slice(t - 1, t)
        gradients = chain.gradients_at(step)
        exponent = joined(gradients).log10
        self.power = floor(exponent) if 250 < abs(exponent) < 1e9 else 0
        scaled = [(gradient / power_of_ten(self.power)).floats for gradient in gradients]

        def values(node: Node) -> Array:
            return chain.values([node], step, *scaled)[0].floats.reshape(node.shape)

        super().__init__(terms_of(chain.graph), cache(values), most_terms)
        self._t = t
        self._arriving = chain.arriving
        self._state_units = [self.graph.values[state.after].units for state in chain.before]
        # A graph of one step has no terms for the old states, nor for the gradients that come and go.
        # What an LSTM's c gets straight from the next step is `carried`, and only a part of its gradient.
        self._ends: dict[Node, tuple[Quantity, int]] = {}
        for n, (before, arriving) in enumerate(zip(chain.before, chain.arriving)):
            state = Quantity(before, self._state_units[n])
            gradient = state._replace(symbol="carried") if n else state._replace(is_gradient=True)
            self._ends |= {before: (state, t - 1), arriving: (gradient, t), arriving.after: (gradient, t - 1)}

    def forward(self, unit: int) -> list[Calculation]:
        return [self.step(term) for term in self.terms.beside(Term(0, "Z", unit=unit), Phase("forward", 0))]

    def back(self, place: Place) -> list[Calculation]:
        """For one parameter's unit: the δs, what goes on to time t − 1, and its gradient's share."""
        terms = self.terms.beside(Term(0, "Z", unit=place.unit), Phase("delta", 0))
        steps = [self.step(term) for term in terms if not (term.kind == "dY" and self._is_given(term))]
        for gradient in reversed(self._arriving):
            formula = tidied(self.worked().formula(gradient.after, 0, place.unit, 0))
            steps.append(Calculation(self._end(gradient.after, place.unit), formula))
        is_output = place.block == len(self.blocks) - 1  # whose weights no time step uses
        return steps if is_output else [*steps, self.share(place)]

    def share(self, place: Place) -> Calculation:
        """What this step adds to the gradient of one of the cell's parameters."""
        return self.step(Term(0, "gradient", *place))

    def name(self, term: Term) -> Name:
        is_state = term.kind in ("Y", "dY") and self.terms.quantities[term.key].units in self._state_units
        time = (self._t - 1,) if is_state or term.kind in ("input", "gradient") else ()
        return placed(super().name(term._replace(place=())), time)

    def known(self, node: Node, *index: int, preferred: Key | None = None) -> Expression | None:
        return super().known(node, *index) or (self._end(node, index[-2]) if node in self._ends else None)

    def _end(self, node: Node, unit: int) -> Operand:
        quantity, time = self._ends[node]
        return Operand(self.values(node).item(0, unit, 0), quantity.name(unit, (time - 1,)))

    def _formula(self, term: Term) -> Expression:
        """With no activation, δ is the very gradient that arrives."""
        return self._end(self._node(term), term.unit) if self._is_given(term) else super()._formula(term)

    def _is_given(self, term: Term) -> bool:
        return self._node(term) in self._arriving
