"""What could come next in a condition or a watch that is being typed."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from gatelab.experiments.debugging import conditions
from gatelab.experiments.debugging.conditions.facts import Fact, Source, fact_named, one_word_facts
from gatelab.graph.nodes import Name
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.layout import Layout
from gatelab.text.errors import InputError

_MOST = 40
_NEEDS_QUOTES = re.compile(r"[<>=!≠≤≥]|(?i:\s(and|or)\s)|\s$")


class Completion(NamedTuple):
    word: str
    line: str  # the whole text, with that word put in


def completions(text: str, lab: conditions.Sided, numbers_only: bool = False) -> list[Completion]:
    """The ways to go on with a text. Only what this experiment really has is offered."""
    start = text[: conditions.LONGEST]
    joiners = [match.end() for match in conditions.QUOTE_OR_JOINER.finditer(start) if match[1]]
    side, _, last = conditions.split_opening(text[max(joiners, default=0) :].lstrip())
    now = conditions.side_of(side, lab.snapshots, lab.active)
    name, sign, value = conditions.split_at_sign(last)
    if not sign:
        typed = last
        words: Iterable[str] = _names(now, now.table.by_number(typed), numbers_only)
        if not re.search(r"Y\d", typed):
            words = map(now.table.by_class, words)
    else:
        typed = last[last.rindex(sign) + len(sign) :].lstrip() if value else ""
        words = _values(name)
    opening = text[: len(text) - len(typed)]
    matching = (word for word in words if word.strip('"').lower().startswith(typed.strip('"').lower()))
    return [Completion(word, opening + word) for word in islice(matching, _MOST)]


def _values(name: str) -> Iterable[str]:
    try:
        return fact_named(name).words or ()
    except InputError:
        return ()


def _names(now: Snapshot, typed: str, numbers_only: bool) -> Iterator[str]:
    for name, fact in one_word_facts().items():
        is_number = fact.words is None and fact.source is not Source.PAST
        if name.startswith(typed.lower()) and (is_number or not numbers_only) and _exists(fact, now):
            yield name
    yield from _parameters(now.layout, typed)
    if typed.startswith("grad("):
        yield from (f"grad({name})" for name in _parameters(now.layout, typed.removeprefix("grad(")))
        yield from (f"grad(layer{number})" for number in range(1, len(now.layout.blocks) + 1))
    yield "grad("
    yield from _terms(now, typed)
    if not numbers_only:
        units = list(now.layout.units)
        if typed and _exists(fact_named(f"role {units[0]}"), now):
            yield from (f"role {unit}" for unit in units)
        yield "not "


def _terms(now: Snapshot, typed: str) -> Iterator[str]:
    """Explain's terms, a part at a time: the name, then any place, and then the row."""
    from gatelab.analysis.worked.terms import placed, terms_of

    terms = terms_of(now.trace.graph)
    names = {name: term for name, term in terms.by_name.items() if term.kind not in ("input", "loss")}
    for word in ("delta", "slope"):
        names |= {word + name[1:]: term for name, term in names.items() if name.startswith("δ(")}
    for name, term in sorted(names.items(), key=lambda item: "(" in item[0] or "∂" in item[0]):
        sizes = terms.quantities[term.key].node.shape[:-2]
        bracket = "[" * terms.has_rows(term.key)
        if not typed.startswith(f"{name}["):
            yield name + ("[" if sizes else bracket)
            continue
        for place in np.ndindex(*sizes):
            opening = placed(Name(name, ""), place).text + bracket
            if bracket and typed.startswith(opening):
                yield from (f"{opening}{now.table.label(row)}]" for row in range(min(len(now.table), 1024)))
            else:
                yield opening


def _exists(fact: Fact, now: Snapshot) -> bool:
    try:
        fact.check(now)
    except InputError:
        return False
    return True


def _parameters(layout: Layout, typed: str) -> Iterator[str]:
    """The parameters of the units that fit what is typed. In all there may be millions."""
    typed_unit, dot, _ = typed.strip('"').lower().partition(".")
    for block in layout.blocks:
        for unit in block.units:
            if unit.lower() == typed_unit if dot else unit.lower().startswith(typed_unit):
                names = (f"{unit}.{source}" for source in block.columns)
                yield from (f'"{name}"' if _NEEDS_QUOTES.search(name) else name for name in names)
