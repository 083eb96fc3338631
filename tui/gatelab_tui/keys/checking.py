"""Looking: the gradient check."""

from time import perf_counter

from gatelab.analysis.gradient_check import Checked, gradient_check, summary
from gatelab_tui.base_screen import BaseScreen, Key


def check_gradients(screen: BaseScreen) -> None:
    now = screen.lab.snapshot
    results: list[Checked] = []

    def check(_: float, seconds: float) -> bool:
        deadline = perf_counter() + seconds
        while len(results) < now.layout.size and perf_counter() < deadline:
            results.extend(gradient_check(now, [len(results)]))
        unfinished = len(results) < now.layout.size
        screen.notice = summary(results) + (" Checking more; space stops." if unfinished else "")
        return unfinished

    screen.work_on(check)


KEYS = (Key("c", "Check", "Check the gradients against central differences", check_gradients),)
