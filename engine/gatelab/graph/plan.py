"""Which nodes of a graph can share memory. A plan holds no numbers, so one serves any number of tapes."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from gatelab.graph import operations as op
from gatelab.graph.nodes import Node, ordered
from gatelab.graph.scan import Carried, Scan


class Home(NamedTuple):
    """A node lives in some rows of another, or in the same memory one time step later."""

    host: Node
    rows: slice = slice(None)
    later: bool = False


class Plan:
    def __init__(
        self, wanted: Collection[Node], bound: Collection[Node], shared: Collection[Node] = ()
    ) -> None:
        """`wanted` nodes can be read. `bound` ones lie in the caller's arrays, which change between plays.

        `shared` leaves are the same for every run.
        """
        self.nodes = _with_scans(wanted)
        self._bound = bound
        self._scans = dict.fromkeys(node.scan for node in self.nodes if isinstance(node, Carried))
        self._kept = {*wanted, *bound, *(node for scan in self._scans for node in scan.before + scan.after)}
        self._readers: dict[Node, set[Node]] = defaultdict(set)
        self.changing: set[Node] = set()  # the rest need computing only when new rows are loaded
        self.per_run: set[Node] = set()
        for node in self.nodes:
            for source in node.inputs:
                self._readers[source].add(node)
            if node in bound or isinstance(node, Carried) or not self.changing.isdisjoint(node.inputs):
                self.changing.add(node)
            is_given = not node.operation and node.value is None
            if (is_given and node not in shared) or not self.per_run.isdisjoint(node.inputs):
                self.per_run.add(node)
        self._kept.update(first for scan in self._scans for first in scan.first)
        self.passing: set[Node] = set()  # needed only within one time step, so they get no time axis
        self.homes: dict[Node, Home] = {}
        for scan in self._scans:
            self._link_states(scan)
            self._find_passing(scan)
        for node in self.nodes:
            if node.operation is op.STACK:
                self._house_parts(node)
            elif node.operation and node.operation.notation:
                self._reuse_input(node)

    def _link_states(self, scan: Scan) -> None:
        """What one step leaves is what the next finds, so the two are one array, a step apart."""
        for before, after in zip(scan.before, scan.after):
            earlier, later = (after, before) if scan.reverse else (before, after)
            self.homes[later] = Home(earlier, later=True)

    def _find_passing(self, scan: Scan) -> None:
        body = set(scan.body)
        for node in reversed(scan.body):
            readers = self._readers[node]
            windows = [reader for reader in readers if reader.operation in (*op.VIEWS, op.STACK)]
            stays_inside = readers <= body and self.passing.issuperset(windows)
            if stays_inside and node not in self._kept and node.operation is not op.STACK:
                self.passing.add(node)

    def _house_parts(self, whole: Node) -> None:
        """Parts are computed in their places, so that stacking them costs nothing."""
        for part, rows in rows_of_parts(whole):
            alike = part.steps == whole.steps and (part in self.per_run) == (whole in self.per_run)
            if self._is_free(part) and (alike or part.value is not None):
                self.homes[part] = Home(whole, rows)

    def _reuse_input(self, node: Node) -> None:
        """An intermediate that nothing else reads is overwritten by its result, as in x = 1 + x."""
        if node in self._bound or node.shape == (1, 1):
            return
        for source in node.inputs:
            computed = source.operation and source.operation.compute
            spare = self._readers[source] == {node} and source not in self._kept and not source.name
            alike = (source.shape, source.steps) == (node.shape, node.steps) and all(
                (source in group) == (node in group) for group in (self.changing, self.per_run)
            )
            fits = source in self.passing or node not in self.passing
            if computed and spare and alike and fits:
                self.homes[source] = Home(node)
                return

    def _is_free(self, node: Node) -> bool:
        return node not in self.homes and node not in self._bound and node.operation not in op.VIEWS


def rows_of_parts(whole: Node) -> list[tuple[Node, slice]]:
    """Where each part of a stack lies."""
    places = []
    top = 0
    for part in whole.inputs:
        places.append((part, slice(top, top + part.shape[0])))
        top += part.shape[0]
    return places


def _with_scans(wanted: Collection[Node]) -> list[Node]:
    """A scan's state depends on its whole step, and on its first state."""
    nodes = ordered(*wanted)
    scans = [node.scan for node in nodes if isinstance(node, Carried)]
    missing = {node for scan in scans for node in (*scan.first, *scan.before, *scan.after)} - set(nodes)
    return _with_scans([*nodes, *missing]) if missing else nodes
