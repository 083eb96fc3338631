"""Every benchmark, one after another. In tests/, run `python -m benchmarks`, or one as `benchmarks.NAME`."""

import subprocess
import sys
from pathlib import Path

TOOLS = ("__main__", "jax_peer", "measuring", "peers")

names = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem not in TOOLS)
sys.exit(max(subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]) for name in names))
