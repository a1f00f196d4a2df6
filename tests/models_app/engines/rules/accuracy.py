"""How often ConText agrees with a file of labelled assertions."""

import json
from collections import defaultdict
from pathlib import Path

from models_app.engines.rules.context import Context
from models_app.engines.rules.cues import built_in_cues
from models_app.engines.tally import Tally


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
