"""How quickly Explain and Graph answer a key, on small and large inputs."""

from statistics import median

from benchmarks.measuring import main, report
from terminal import Terminal

LONG_SUM = "+".join(f"x*{n}" for n in range(100))  # 199 gates


def _step_time(*args, first=""):
    with Terminal(*args) as term:
        term.expect("Quit")
        term.send(first)
        term.settle()
        return median(1000 * term.answer_time(key) for key in ".....,,,,," * 2)


def _compare(what, large, small):
    report(what, large / small, "×", most=3, detail=f"{large:.0f} ms against {small:.0f} ms")


def phases():
    small = _step_time("--seed", "1", first="2")
    for what, sizes in {"128,128 units": "128,128", "nine layers": "4,4,4,4,4,4,4,4,4"}.items():
        large = _step_time("--seed", "1", "--dataset", "spiral", "-n", sizes, first="2")
        _compare(f"A phase of Explain with {what}, against XOR", large, small)


def gates():
    _compare(
        "A step of Graph with 199 gates, against 2", _step_time("graph", LONG_SUM, "x=1"), _step_time("graph")
    )


if __name__ == "__main__":
    main(phases, gates)
