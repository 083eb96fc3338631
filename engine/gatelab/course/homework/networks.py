"""A question about a network: how a sheet states it, and how it is read back."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile

import numpy as np

from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.analysis.worked.terms import Phase, Term, label, weight_name
from gatelab.course.homework.question import ASK, USUAL, Givens, Question, ask_text, labelled
from gatelab.course.marking.epochs import MOST_BY_HAND, EpochExercise
from gatelab.course.marking.lines import decimal, key_of, placed, row_place
from gatelab.course.marking.paper import RATE, settings_given
from gatelab.data.features import Features
from gatelab.data.images import image_shape, image_text
from gatelab.data.table import Table
from gatelab.data.targets import Tokens
from gatelab.data.text import END
from gatelab.graph.arrays import Array, frozen
from gatelab.graph.nodes import Name
from gatelab.lab.settings import DEFAULTS, Settings
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Segment, Timeline
from gatelab.nn.activations import ACTIVATIONS, step
from gatelab.nn.layout import Layout, numbered, output_names
from gatelab.nn.losses import ROSENBLATT, losses_after
from gatelab.nn.network import Network, stack_text
from gatelab.text.errors import InputError, prefixed
from gatelab.text.numerals import exact
from gatelab.text.values import Choice, Whole
from gatelab.train.log import State

NETWORK = "network"
UPDATES = "updates so far"
TRAINING = ("reduction", "batch", "optimizer", "momentum", "l1", "l2", "clip", "lr")  # that a sheet can state


class NetworkQuestion(Question):
    exercise: EpochExercise

    def __init__(self, setup: Setup, start: State, rates: Array, ask: str = USUAL) -> None:
        self.now = Snapshot(Timeline((Segment(setup, rates, start),)), start)
        self.exercise = EpochExercise(WorkedEpoch(self.now))
        self.ask = ask
        blocks = setup.model.layout.blocks  # batch norm's running statistics are neither given nor asked for
        self.exercise.terms = [
            term
            for term in self.exercise.terms
            if term.kind != "after" or term.at not in blocks[term.layer].statistics
        ]

    @classmethod
    def of(cls, given: Mapping[str, str]) -> "NetworkQuestion":
        return _Reader(given).question()

    def settings(self) -> dict[str, str]:
        """The network and its training. Plain layers need no text: their weights' names show their shape."""
        now = self.now
        model = now.model
        given = settings_given(now)
        if not model.is_stack or model.text != stack_text(model.hidden, model.activations, model.skip):
            given.pop("activation", None)
            given = {NETWORK: model.text} | given
        if model.image:
            given["image"] = image_text(model.image)
        if now.table.tokens:
            given["alphabet"] = now.table.tokens.alphabet.removeprefix(END)
        elif model.places:
            given |= {"length": str(model.places[0]), "inputs": ",".join(model.inputs)}
        if model.sample.is_random:
            given["seed"] = str(now.setup.seed)
        if now.settings.clip:
            given["clip"] = exact(now.settings.clip)
        return given | ({UPDATES: str(now.state.updates)} if now.state.updates else {})

    def numbers(self) -> dict[str, list[Givens]]:
        now = self.now
        units = _parameters(now.layout)

        def by_unit(values: Array, prefix: str = "") -> list[Givens]:
            return [{_after(prefix, name): exact(values[k]) for name, k in unit.items()} for unit in units]

        rates = [{name: x for name, x in unit.items() if x != "1"} for unit in by_unit(now.rates, RATE)]
        memory = zip(now.setup.optimizer.memory, now.state.memory)
        return {
            "Inputs and targets": [givens for row in range(len(now.table)) for givens in self._row(row)],
            "Weights and biases": by_unit(now.params) + list(filter(None, rates)),
            "What the optimizer remembers": [
                givens for symbol, values in memory for givens in by_unit(values, f"old {symbol} of ")
            ],
        }

    def _row(self, row: int) -> list[Givens]:
        table = self.now.table
        place = row_place(row, len(table))
        if table.tokens:
            return [labelled({placed("text", place): table.tokens.text(table.inputs[row, 1:])})]
        names = [*_input_names(self.now.model), *table.target_names]
        values = [*table.inputs[row].tolist(), *table.targets[row].tolist()]
        cells = [(placed(name, place), exact(value)) for name, value in zip(names, values)]
        across = self.now.model.image[-1] if self.now.model.image else len(cells)
        return [labelled(dict(cells[first : first + across])) for first in range(0, len(cells), across)]

    def step_of(self, term: Term) -> Hashable:
        return term.kind if term.kind == "after" else term.key

    def defined(self) -> list[Term]:
        """The forward pass, and how one weight that is not frozen is updated."""
        now = self.now
        layout = now.layout
        weight = min(
            range(layout.size), key=lambda n: (now.rates[n] == 0, not layout.is_weight[n], now.rates[n] != 1)
        )
        update = self.exercise.explanations[0].of_weight(Phase("update"), layout.place(weight))
        return [term for term in self.exercise.terms if term.kind in ("Z", "Y", "row loss", "loss")] + update

    def conventions(self) -> Iterator[str]:
        now = self.now
        functions = {part.function for part in now.model.sample.parts}
        yield "w(a,b) is the weight into a from b. Z is a unit's weighted sum."
        yield "Y is an output, and y its target."
        if now.model.has_places:
            yield "A number in square brackets is a place, counted from 1. All places share the same weights."
        if now.table.tokens:
            yield f"Y1, Y2 and so on are the chances that the next token is {', '.join(now.model.inputs)}."
            yield "The token end comes before a text, and after it."
        if len(now.table) > 1:
            yield "A formula holds for each row, unless it names one."
        if len(self.exercise.explanations) > 1:
            yield "The rows are taken in order, a batch for each update."
            yield "Each update starts from the weights that the last one left."
        if now.setup.rosenblatt:
            yield "δ is the output less its target, and gradients follow from it, as in Rosenblatt's rule."
        else:
            loss = "the sum of the rows' C_row" if self.exercise.worked.terms.ties_rows else "C_row"
            yield f"δ is the derivative of {loss} with respect to a unit's Z, or to a unit that has no Z."
            if any(term.kind == "dY" for term in self.exercise.asked):
                yield f"The gradient of any other value is that of {loss} too. A parameter's is that of C."
        if any(f.cornered for f in now.model.activations) or "relu" in now.model.text:
            yield "Where an activation has a corner or a jump, its slope is the one just to the left."
        if "maxpool" in functions:
            yield "Of equal entries in a maximum, the first gets the gradient."
        yield from self._about_the_update()

    def _about_the_update(self) -> Iterator[str]:
        now = self.now
        yield "Every parameter is updated at once, like the one in the last formula."
        if now.settings.clip:
            yield "‖g‖ is the length of the vector of all the parameters' gradients."
        if now.settings.l1 or now.settings.l2:
            yield "Biases have no penalty: for them, g has no term in λ."
            yield "C and its gradients leave the penalty out. It comes in only through g."
        if (now.rates != 1).any():
            yield "A parameter with a rate takes that multiple of its step, so a rate of 0 holds it still."
        if now.layout.is_statistic.any():
            yield "Batch norm uses the batch's own μ and σ². Its running ones play no part here."
        if now.setup.optimizer.memory:
            yield "Each parameter has its own old values, which are given. Each update replaces them."
        if now.settings.optimizer == "adam":
            yield "t counts the updates, and goes on from those so far."
        if now.setup.optimizer.adaptive:
            yield f"Keep all the digits of {' and '.join(now.setup.optimizer.memory)}."


def sheet_setup(model: Network, settings: Settings, inputs: Array, targets: Array) -> Setup:
    """A set-up for a sheet's rows, which have the textbook's names."""
    check_size(len(inputs), model)
    table = Table.numbered("the sheet", inputs, targets)
    if model.reads_tokens:
        table = replace(table, given_kind=Tokens(END + "".join(model.inputs[1:])))
    setup = Setup(settings, table, None, Features.chosen(table.input_names, ()), model)
    setup.check()
    return setup


def text_rows(alphabet: str, texts: Sequence[str]) -> tuple[Array, Array]:
    """The inputs and targets of texts that are all of one length."""
    targets = np.array([Tokens(END + alphabet).numbers(text + END) for text in texts], float)
    return np.roll(targets, 1, axis=1), targets


def check_size(rows: int, model: Network) -> None:
    if rows * model.uses > MOST_BY_HAND:
        raise InputError(
            f"{rows * model.uses:,} rows × parameters are more than the {MOST_BY_HAND:,} of a sheet"
        )


def _input_names(model: Network) -> list[str]:
    """The inputs' names as the formulas have them, in the order of a table's columns."""
    if model.image:
        channels = numbered("channel", model.image[0]) if model.image[0] > 1 else ("pixel",)
        return [f"{channels[c]}[{i + 1},{j + 1}]" for c, i, j in np.ndindex(model.image)]
    if model.places:
        return [f"{name}[{t + 1}]" for t in range(model.places[0]) for name in model.inputs]
    return list(model.inputs)


def _parameters(layout: Layout) -> list[dict[Name, int]]:
    """For each unit, the names and indices of its weights and its bias."""
    return [
        {
            weight_name(block, unit, column): block.index(unit, column)
            for column in range(len(block.columns))
            if column not in block.statistics
        }
        for block in layout.blocks
        for unit in range(len(block.units))
    ]


def _after(prefix: str, name: Name) -> Name:
    return Name(prefix + name.text, label(prefix).latex + name.latex) if prefix else name


class _Reader:
    """From the given lines back to the question, however their names were retyped."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self._as_typed = given  # pixel[1,11] and pixel[11,1] have one key
        self._values = {key_of(name): value for name, value in reversed(list(given.items()))}

    def _has(self, name: str) -> bool:
        return key_of(name) in self._values

    def _text(self, name: str, otherwise: str | None = None) -> str:
        if (text := self._as_typed.get(name) or self._values.get(key_of(name), otherwise)) is None:
            raise InputError(f"the line that gives {name} is missing")
        return text

    def _number(self, name: str, otherwise: str | None = None) -> float:
        text = self._text(name, otherwise)
        with prefixed(f"{name}: "):
            return float(decimal(text))

    def _counted(self, pattern: str, first: int = 1) -> int:
        """How many of the names with 1, 2, 3 and so on in them are given."""
        return sum(1 for _ in takewhile(lambda k: self._has(pattern.format(k)), count(first)))

    def question(self) -> NetworkQuestion:
        rows = max(self._counted(f"{name}[row {{}}]") for name in ("y", "y1", "text"))
        places = [f"row {row + 1}" for row in range(rows)] or [""]
        model = self._model(places[0])
        check_size(len(places), model)
        if model.reads_tokens:
            texts = [self._text(placed("text", place)).lower() for place in places]
            if len(set(map(len, texts))) > 1:
                raise InputError("its texts are not all of one length")
            inputs, targets = text_rows("".join(model.inputs[1:]), texts)
        else:
            inputs, targets = (
                np.array([[self._number(placed(name, place)) for name in names] for place in places])
                for names in (_input_names(model), [name.lower() for name in output_names(model.outputs)])
            )
        setup = sheet_setup(model, self._settings(), inputs, targets)

        def values(prefix: str, otherwise: str | None = None) -> Array:
            found = np.ones(model.layout.size)  # a running statistic is not given
            for unit in _parameters(model.layout):
                for name, index in unit.items():
                    found[index] = self._number(prefix + name.text, otherwise)
            return frozen(found)

        params = values("")
        updates = Whole(0, 10**6)(self._text(UPDATES, "0"))
        memory = tuple(values(f"old {symbol} of ") for symbol in setup.optimizer.memory if updates)
        start = State(0, params, 0 * params, memory=memory, updates=updates)
        return NetworkQuestion(setup, start, values(RATE, "1"), ask_text(self._text(ASK, "")))

    def _settings(self) -> Settings:
        given: dict[str, object] = {"optimizer": "sgd", "seed": 0, "lr": self._number("η")}
        given |= {
            name: self._text(name) for name in filter(self._has, ("reduction", "batch", "optimizer", "seed"))
        }
        given |= {name: self._number(name) for name in filter(self._has, ("momentum", "l1", "l2", "clip"))}
        return DEFAULTS.changed(**given)

    def _model(self, place: str) -> Network:
        inputs = numbered("x", self._counted(placed("x{}", place)) or 1)
        outputs = self._counted("b(Y{})") or 1
        image = image_shape(self._text("image")) if self._has("image") else ()
        places: tuple[int, ...] = ()
        if image:
            inputs = numbered("x", int(np.prod(image)))
        elif self._has("alphabet"):
            inputs = Tokens(END + self._text("alphabet").lower()).labels
            places = (len(self._text(placed("text", place))) + 1,)
        elif self._has("length"):
            inputs = tuple(self._text("inputs").lower().split(","))
            places = (Whole(1, MOST_BY_HAND)(self._text("length")),)
        text = self._text(NETWORK) if self._has(NETWORK) else self._stack(outputs)
        output = ACTIVATIONS[Choice(ACTIVATIONS)(self._text("output activation"))]
        losses = losses_after(output)
        loss = ROSENBLATT if output is step and text == "x" else losses[Choice(losses)(self._text("loss"))]
        return Network(text, inputs, outputs, output, loss, places, image, self._has("alphabet"))

    def _stack(self, outputs: int) -> str:
        """The text of plain layers, from the names of their weights."""
        hidden: list[int] = []
        source = "x1"
        while units := self._counted(f"w(h{{}},{source})", sum(hidden) + 1):
            source = f"h{sum(hidden) + 1}"
            hidden.append(units)
        names = self._text("activation").split(",") if hidden else []
        activations = [ACTIVATIONS[Choice(ACTIVATIONS)(name.strip())] for name in names]
        return stack_text(hidden, activations * len(hidden), self._has(f"w({output_names(outputs)[0]},x1)"))
