"""What `train --json` prints."""

from gatelab import Snapshot, findings


def result_json(start: Snapshot, now: Snapshot, stop: str) -> dict[str, object]:
    result: dict[str, object] = {
        "seed": now.settings.seed,
        "epochs": now.epoch,
        "stop": stop,
        "solved": now.solved,
    }
    result |= {"loss": now.loss, "accuracy": now.accuracy, "outputs": now.outputs.tolist()}
    if now.tested:
        result |= {"test_loss": now.tested.loss, "test_accuracy": now.tested.accuracy}
    initial = start.weights
    found = [finding.as_json() for finding in findings(now)]
    return {**result, "initial": initial.get("layers", initial), **now.weights, "findings": found}
