"""A PyTorch script that repeats a run, edits and all."""

from pathlib import Path
from pprint import pformat

import numpy as np

from gatelab.lab.snapshot import Snapshot
from gatelab.nn.batch import Batch
from gatelab.nn.layered import Dense


def pytorch_script(now: Snapshot) -> str:
    """The code is a template. Everything particular to the run is data in it, written as literals."""
    tables: dict[object, int] = {}
    rows, stages = list[object](), list[object]()
    for segment, end in now.timeline.spans(now.epoch + 1):
        setup, settings, blocks = segment.setup, segment.setup.settings, segment.setup.model.layout.blocks
        if tables.setdefault(setup.table, len(tables)) == len(rows):
            rows.append(_rows(setup.batch))
        stage: dict[str, object] = {
            "epochs": (segment.start.epoch, min(end, now.epoch)),
            "rows": tables[setup.table],
        }
        dense = setup.model if isinstance(setup.model, Dense) else None
        stage |= {
            "activations": [f.name for f in dense.activations] if dense else [settings.activation, "sigmoid"]
        }
        stage |= {"recurrent": settings.recurrent, "loss": setup.model.loss.name, "batch": setup.batch_size}
        stage |= {
            name: getattr(settings, name) for name in ("optimizer", "lr", "l1", "l2", "clip", "reduction")
        }
        stage |= {"shuffle": setup.seed if settings.shuffle and setup.updates > 1 else None}
        stage |= {"weights": [block.of(segment.start.params).tolist() for block in blocks]}
        stage |= {
            "rates": [
                1 if (r == 1).all() else r.tolist() for r in (block.of(segment.rates) for block in blocks)
            ]
        }
        stages.append(stage | {"new_optimizer": not segment.start.memory or not segment.start.updates})
    template = Path(__file__).with_name("pytorch.template").read_text(encoding="utf-8")
    return (
        template.replace("$STAGES", pformat(stages, width=110, compact=True, sort_dicts=False))
        .replace("$ROWS", repr(rows))
        .replace("$LOSS", repr(now.loss))
    )


def _rows(batch: Batch) -> tuple[object, ...]:
    matters = np.ones(batch.y.shape) if batch.matters is None else batch.matters.astype(float)
    return batch.X.T.tolist(), batch.y.T.tolist(), matters.T.tolist()
