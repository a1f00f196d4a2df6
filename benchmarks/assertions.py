"""ConText's accuracy on the public assertion sets: `python -m benchmarks.assertions`."""

import json
from collections import defaultdict
from pathlib import Path

from models_app.engines.rules.context import Context
from models_app.engines.rules.cues import built_in_cues
from models_app.engines.rules.tally import Tally
from tests.real_data import DATA


def scores(path: Path) -> dict[str, Tally]:
    context = Context(built_in_cues())
    tallies: dict[str, Tally] = defaultdict(Tally)
    for line in path.read_bytes().splitlines():
        row = json.loads(line)
        [modifiers] = context.modifiers(row["text"], [(row["start"], row["end"])], own_words=True)
        for axis, gold in row["expected"].items():
            found = any(modifier.axis == axis for modifier in modifiers)
            tallies[axis].add(right=found and gold, found=found, gold=gold)
    return tallies


def main() -> None:
    for path in sorted((DATA / "assertions").glob("*.jsonl")):
        for axis, tally in scores(path).items():
            f1 = f"undefined, as {tally.reason}" if tally.f1 is None else f"{tally.f1:.3f}"
            counts = f"{tally.right} right, {tally.false_alarms} false alarms, {tally.misses} misses"
            print(f"{path.stem:12} {axis:13} F1 {f1}  ({counts})")


if __name__ == "__main__":
    main()
