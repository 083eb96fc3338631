"""Drawing round numbers for a question, until every named mistake would show in its answers."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import inf
from random import Random
from typing import Any

import numpy as np

from gatelab.analysis.circuit.circuit import Circuit
from gatelab.course.homework.networks import TRAINING, NetworkQuestion, check_size, sheet_setup, text_rows
from gatelab.course.homework.question import DECIMALS, GraphQuestion, Question, is_telling
from gatelab.course.marking.exercise import AnyTerm
from gatelab.course.marking.mistakes import USUAL_MISTAKES, Mistake
from gatelab.course.marking.rounding import Attempt
from gatelab.data.images import image_shape
from gatelab.data.sequences import TASKS
from gatelab.data.table import Table
from gatelab.data.text import as_corpus
from gatelab.experiments.experiment import Experiment
from gatelab.graph.arithmetic import evaluate, operands
from gatelab.graph.arrays import Array, frozen
from gatelab.lab.settings import DEFAULTS, RECURRENT, SHORT_FORMS, blaming
from gatelab.lab.weights import Weights
from gatelab.nn.activations import ACTIVATIONS
from gatelab.nn.layout import numbered
from gatelab.text.errors import InputError
from gatelab.text.values import Whole
from gatelab.train.log import State

MARGIN = 4 * 10.0**-DECIMALS  # by which a mistake must move an answer, to stand clear of rounding
USUAL_NNUM = 2
USUAL_LR = 0.5  # with 1, leaving η out would change nothing
_CONVOLUTION = "relu(conv(x, 1, 2))"
_ATTENTION = "attention(positions(embed(x, 2)))"
_TIME_STEPS = 3
_CHARACTERS = 2  # which make three places, with the end that starts a text
_UPDATES_SO_FAR = 9
_SIZES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.5)  # no 1, which would hide a missing factor
_ROUND = (*_SIZES, *(-size for size in _SIZES))
_ALL_ROWS_UP_TO = 4  # of a data file
_MOST_DRAWS = 200  # for one sheet
_MOST_TERMS_DRAWN = 6_000  # so a large sheet gets fewer draws
_LARGEST = 1000  # answer that is comfortable to work to four decimals


class QuestionMaker(ABC):
    """Draws a class's questions, which differ only in their numbers."""

    def __init__(self, ask: str, as_written: bool) -> None:
        self._ask = ask
        self._as_written = as_written  # are the lecturer's own numbers kept, where there are any?
        self._given_up: set[Mistake] = set()
        self._drawn: set[str] = set()

    @abstractmethod
    def _draw(self, random: Random) -> Question: ...

    def question(self, random: Random) -> tuple[Question, set[Mistake]]:
        """A question that nobody else has, and the mistakes that would not show in it.

        Some never show, such as leaving out an η of 1. Once one has stayed hidden, later draws ignore it.
        """
        drawn = []
        for count in range(1, _MOST_DRAWS + 1):
            question = self._draw(random)
            exercise = question.exercise
            hidden = hidden_mistakes(question)
            flaws = (
                str(question.given) in self._drawn,
                _is_on_a_corner(question),
                any(abs(exercise.true(term)) > _LARGEST for term in question.blanks),
                len(hidden - self._given_up),
            )
            idle = sum(not is_telling(exercise, term) for term in question.blanks)
            drawn.append((flaws, idle, question, hidden))
            is_good = not any(flaws) and (count >= 5 or 5 * idle <= len(question.blanks))
            if is_good or (count >= 10 and count * len(exercise.terms) > _MOST_TERMS_DRAWN):
                break
        *_, question, hidden = min(drawn, key=lambda draw: draw[:2])
        self._given_up |= hidden
        self._drawn.add(str(question.given))
        return question, hidden


class GraphMaker(QuestionMaker):
    def __init__(self, text: str, ask: str, as_written: bool) -> None:
        super().__init__(ask, as_written)
        with blaming("graph"):
            self._written = GraphQuestion(Circuit(text), ask)
        if not self._written.circuit.inputs:
            raise InputError("it has no inputs; give them values, as in x * y; x = 2; y = 3", "graph")

    def _draw(self, random: Random) -> Question:
        """Every other attempt keeps the written signs, since a gate such as ln may need them."""
        circuit = self._written.circuit
        if self._as_written:
            return self._written
        for attempt in range(_MOST_DRAWS):
            values = {name: _round_numbers(random, point.shape) for name, point in circuit.inputs.items()}
            if attempt % 2:
                values = {name: np.copysign(new, circuit.inputs[name].value) for name, new in values.items()}
            if not (drawn := circuit.at(**values)).fault:
                return GraphQuestion(drawn, self._ask)
        raise InputError("it has no value at the numbers that are drawn; keep yours with --same", "graph")


class NetworkMaker(QuestionMaker):
    def __init__(
        self, settings: dict[str, Any], rows: int | None, freeze: Sequence[str], ask: str, as_written: bool
    ) -> None:
        super().__init__(ask, as_written)
        sources = ("gate", "data", "dataset", "corpus", "sequence")
        self._has_own_rows = any(name in settings for name in sources) or settings.get("task") in TASKS
        self._texts: list[str] = []
        lab = self._experiment(dict(settings))
        with blaming("freeze"):
            for which in freeze:
                lab.set_rate(which, 0)
        self._now = now = lab.snapshot
        # What gatelab would pick for training, such as Adam for images, is no part of a sheet.
        training = {name: settings[name] for name in TRAINING if name in settings}
        self._settings = DEFAULTS.changed(seed=0, **training)
        if "lr" not in settings:
            optimizer = replace(now.setup, settings=self._settings).optimizer
            self._settings = self._settings.changed(lr=min(USUAL_LR, optimizer.usual_lr))
        self._model = now.model
        if not (now.model.places or now.model.image):
            self._model = replace(now.model, inputs=numbered("x", len(now.model.inputs)))

        self._usable = np.flatnonzero(~np.isnan(now.table.targets).any(axis=1)).tolist()
        self.rows = rows or self._usual_rows("data" in settings)
        if self._has_own_rows and not self._texts and self.rows > len(self._usable):
            raise InputError(f"{now.table.name} has only {len(self._usable):,} with every target", "rows")
        check_size(self.rows, now.model)

    def _experiment(self, settings: dict[str, Any]) -> Experiment:
        """The lecturer's set-up. Unless they chose a network, it has one that can be worked by hand."""
        weights = DEFAULTS.changed(weights=settings.get("weights")).weights
        is_chosen = bool(settings.keys() & {"network", "weights"})
        usual: dict[str, Any] = {} if is_chosen else {"nnum": USUAL_NNUM}
        is_table = bool(settings.keys() & {"gate", "data", "dataset", "corpus", "image"})
        is_recurrent = settings.keys() & {"cell", "length", "sequence"} or (weights and weights.cell)
        if not is_table and (is_recurrent or settings.get("task") in TASKS):
            length = {} if "sequence" in settings else {"length": _TIME_STEPS}
            return Experiment(RECURRENT, **usual | length | settings)
        if "sequence" in settings or ("length" in settings and "corpus" not in settings):
            reason = "it is for an RNN's own sequences, and these rows are a table's"
            raise InputError(reason, "sequence" if "sequence" in settings else "length")
        if "corpus" in settings:
            settings |= {"corpus": self._small_corpus(settings, weights), "split": 1}
            settings.pop("length", None)
        elif not self._has_own_rows:
            settings["data"] = _some_targets(settings)
        lab = Experiment(**usual | settings)
        table = lab.snapshot.table
        if table.tokens and not self._texts:
            raise InputError("its rows are too long for a sheet; give a corpus", "dataset")
        if (table.image or table.tokens) and not (is_chosen or settings.keys() & SHORT_FORMS):
            return Experiment(network=_CONVOLUTION if table.image else _ATTENTION, **settings)
        return lab

    def _small_corpus(self, settings: dict[str, Any], weights: Weights | None) -> list[str]:
        """Short pieces of the corpus, in its commonest letters, since each letter is one more output."""
        with blaming("corpus"):
            text = " ".join(as_corpus(settings["corpus"]).lines).lower()
        with blaming("length"):
            length = Whole(1, 20)(settings.get("length", weights.places - 1 if weights else _CHARACTERS))
        common = Counter(re.findall(r"[^\W_]", text)).most_common(max(3, length))
        alphabet = weights.alphabet if weights else "".join(letter for letter, _ in common)
        if not alphabet.isalnum() or alphabet != alphabet.lower():
            raise InputError("a sheet needs an alphabet of small letters or digits", "corpus")
        self._texts = sorted(set(re.findall(f"(?=([{alphabet}]{{{length}}}))", text)))
        if not self._texts:
            raise InputError(f"it never has {length} of the letters {alphabet} in a row", "corpus")
        return [*self._texts, *(letter * length for letter in alphabet)]

    def _usual_rows(self, is_file: bool) -> int:
        if is_file and 0 < len(self._usable) <= _ALL_ROWS_UP_TO:
            return len(self._usable)
        if self._settings.batch:
            return 2 * self._settings.batch
        return 3 if self._model.sample.drifts else 1  # batch norm makes ±1 of any two rows

    def _rows(self, random: Random) -> tuple[Array, Array]:
        table = self._now.table
        if table.tokens:
            return text_rows(table.tokens.alphabet[1:], random.choices(self._texts, k=self.rows))
        if self._has_own_rows:
            rows = sorted(random.sample(self._usable, self.rows))
            inputs = table.inputs[rows]
        else:
            rows = random.choices(self._usable, k=self.rows)
            inputs = _round_numbers(random, (self.rows, len(table.input_names)))
        decimals = 10 if self._as_written and not table.encoding.is_scaled else 2
        inputs = self._now.setup.features(inputs)
        return inputs.round(decimals) + 0.0, table.targets[rows].round(decimals) + 0.0  # with no −0

    def _draw(self, random: Random) -> Question:
        now = self._now
        settings = self._settings
        if self._model.sample.is_random:
            settings = replace(settings, seed=random.randrange(1000))
        setup = sheet_setup(self._model, settings, *self._rows(random))
        # Through many layers, larger weights would saturate the output and magnify every rounding.
        params = _round_numbers(random, now.params.shape, 0.9 if len(now.layout.blocks) > 4 else inf)
        if now.settings.weights:  # what the file fixes stays, such as a layer with no bias
            params = np.where((now.rates == 0) | self._as_written, now.params, params)
        # From no memory, Adam's first step would be ±η for every weight. s is a mean of squares.
        memory = []
        for symbol in setup.optimizer.memory:
            drawn = _round_numbers(random, params.shape)
            memory.append(frozen((abs(drawn) / 1000 if symbol == "s" else drawn / 10).round(6)))
        updates = _UPDATES_SO_FAR if memory else 0
        start = State(0, frozen(params), 0 * params, memory=tuple(memory), updates=updates)
        return NetworkQuestion(setup, start, now.rates, self._ask)


def _round_numbers(random: Random, shape: tuple[int, ...], largest: float = inf) -> Array:
    numbers = [number for number in _ROUND if abs(number) <= largest]
    return np.reshape(random.choices(numbers, k=int(np.prod(shape))), shape)


def _some_targets(settings: dict[str, Any]) -> Table:
    """Rows for a network that was given none. Only their targets are used."""
    asked = DEFAULTS.changed(**settings)
    competes = asked.output_activation and ACTIVATIONS[asked.output_activation].competes
    inputs = 2
    outputs = Whole(1, 1000)(asked.outputs or (3 if competes else 1))
    if asked.weights:
        inputs = asked.weights.shapes[0][1]
        outputs = asked.weights.shapes[-1][0]
    if image := asked.image or (asked.weights and asked.weights.encoding and asked.weights.encoding.image):
        inputs = int(np.prod(image_shape(image)))
    targets = np.eye(outputs) if outputs > 1 else np.array([[0.0], [1.0]])
    return Table.numbered("the sheet", np.eye(len(targets), inputs), targets)


def _is_on_a_corner(question: Question) -> bool:
    """Is any Z on a corner of its activation, where the slope is a matter of convention?"""
    links = map(question.exercise.link, question.exercise.terms)
    return any(link and link.f.cornered and abs(evaluate(link.Z)) < MARGIN for link in links)


def hidden_mistakes(question: Question) -> set[Mistake]:
    """The mistakes on the way to a blank that would pass for right, or for another mistake."""
    exercise = question.exercise
    true = {term: exercise.true(term) for term in question.blanks}
    needed = set(true)
    for term in reversed(exercise.terms):
        if term in needed:
            needed.update(operand.term for operand in operands(exercise.formula(term)) if operand.term)

    # Each answer, with the mistake made in it and with every answer before it right.
    results: dict[Mistake, dict[AnyTerm, float]] = {}
    for mistake in USUAL_MISTAKES:
        if any(mistake.can_be_made(exercise, term) for term in exercise.terms if term in needed):
            attempt = Attempt(exercise, (mistake,), true)
            results[mistake] = {term: attempt.value(term) for term in true}

    def differ(one: dict[AnyTerm, float], other: dict[AnyTerm, float]) -> bool:
        return not all(abs(one[term] - other[term]) < MARGIN for term in true)

    hidden = {mistake for mistake in results if not differ(results[mistake], true)}
    for one, other in combinations(results.keys() - hidden, 2):
        if not differ(results[one], results[other]):
            hidden |= {one, other}
    return hidden
