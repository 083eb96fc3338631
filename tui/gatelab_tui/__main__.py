"""The entry point, for `gatelab` and `python -m gatelab_tui`."""

import gc
import os


def main() -> None:
    # Most of a default run is spent importing. Thread pools do not pay on matrices this small, least of all
    # on a server that a class shares, and collecting garbage among fresh modules finds none.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    try:
        from gatelab_tui.cli import gatelab
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    gc.freeze()
    gc.set_threshold(20_000)  # collecting young tuples would take a third of a large `explain`
    gc.enable()
    _keep_freed_memory()
    gatelab(prog_name="gatelab")


def _keep_freed_memory() -> None:
    """glibc hands freed memory back to the system, and every large frame would have to get it again.

    It keeps up to twice the largest block that it has seen freed (see M_MMAP_THRESHOLD in mallopt(3)). This
    block is never written to, so it costs nothing.
    """
    bytes(32_000_000)


if __name__ == "__main__":
    main()
