"""One time step, and the output layer, each as a graph of its own with the chain rule applied to it.

The gradients go through every operation, without shortcuts. So a saturated tanh keeps its slope where
1 − H² would round to 0, and the error is not lost when Y rounds to its target.
"""

from functools import cached_property, lru_cache

from gatelab.analysis.through_time.evaluator import Evaluator
from gatelab.graph.backward import backward
from gatelab.graph.nodes import ONE, Node, leaf
from gatelab.nn.layer import layer
from gatelab.nn.recurrent import Recurrent


class StepGraph:
    """From the weights, x and the states `before`. It is followed back from `d_after`, for the new states."""

    def __init__(self, model: Recurrent) -> None:
        cell = model.cell
        self.W = [leaf(matrix.shape) for matrix in model.cell_matrices.values()]
        self.x = leaf((len(model.inputs), 1))
        self.before = [leaf((model.units, 1)) for _ in cell.states]
        self.d_after = [leaf((model.units, 1)) for _ in cell.states]
        self.named = model.step(self.W, self.x, self.before)
        self.after = [self.named[state] for state in cell.states]
        self.gradients = backward(dict(zip(self.after, self.d_after)), shortcuts=False)
        self._blocks = cell.blocks

    @cached_property
    def activated(self) -> dict[str, Node]:
        """What each block of weights gives, by its letter: a gate, the candidate, or the plain cell's H."""
        return {letter: self.named.get(letter, self.after[0]) for letter in self._blocks}

    @cached_property
    def Z(self) -> dict[str, Node]:
        """What each of those is an activation of, which is where its rule sends the gradient."""
        return {letter: Z for letter, Y in self.activated.items() if Y.rule for Z, _ in Y.rule(ONE)}

    @cached_property
    def forward(self) -> Evaluator:
        return Evaluator(self.after)

    @cached_property
    def activations(self) -> Evaluator:
        return Evaluator(list(self.activated.values()))

    @cached_property
    def back(self) -> Evaluator:
        """The gradients of the states before, and last the whole gradient of the new memory.

        An LSTM's new C gets some of that from the next step, and some through the new H.
        """
        return Evaluator([self.gradients[state] for state in (*self.before, self.after[-1])])

    @cached_property
    def deltas(self) -> Evaluator:
        return Evaluator([self.gradients[Z] for Z in self.Z.values()])

    @cached_property
    def shares(self) -> Evaluator:
        """What the step adds to each matrix's gradient."""
        return Evaluator([self.gradients[W] for W in self.W])


class OutputGraph:
    def __init__(self, model: Recurrent) -> None:
        self.W = leaf(model.matrices[-1].shape)
        self.H = leaf((model.units, 1))
        self.y = leaf((1, 1))
        output = layer(model.output_activation, self.W, self.H)
        loss = model.loss.of(output, self.y)
        gradients = backward({loss: ONE}, shortcuts=False)
        self.results = Evaluator([output.Y, loss, gradients[output.Z], gradients[self.H]])


step_graph = lru_cache(maxsize=16)(StepGraph)
output_graph = lru_cache(maxsize=16)(OutputGraph)
