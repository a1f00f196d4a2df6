"""The rule engine's speed: against medspaCy, by lexicon size and by note length. All times are CPU times.

python -m benchmarks.rules --medspacy PATH/TO/ITS/bin/python
"""

import argparse
import csv
import json
import os
import random
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from annotation.text.lexicon import Lexicon, Terms
from annotation.text.matching import Matcher
from annotation.text.tokens import words_of
from models_app.engines.rules.mentions import MentionFinder
from models_app.engines.rules.settings import RuleSettings
from tests.real_data import DATA

TERMS = (
    *("carcinoma", "adenocarcinoma", "metastasis", "necrosis"),
    *("lymphovascular invasion", "perineural invasion", "dysplasia", "lymph node"),
)
COMMON_TERMS = ("tumor", "carcinoma", "margin", "lymph node", "invasion", "specimen", "tissue", "metastatic")


class Timing(NamedTuple):
    seconds: float
    mentions: int
    asserted: int


def ours(terms: Sequence[str], texts: Sequence[str], warm_up: Sequence[str], repeats: int = 1) -> Timing:
    finder = MentionFinder(Lexicon((Terms("term", phrases=tuple(terms)),)), RuleSettings.of({}))
    for text in warm_up:
        finder.mentions(text)
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        mentions = [mention.counts for text in texts for mention in finder.mentions(text)]
        seconds.append(time.process_time() - started)
    return Timing(min(seconds), len(mentions), sum(mentions))


def against_medspacy(python: str, texts: list[str], warm_up: list[str]) -> None:
    """Each side reads each report once, as it would in use: a second reading is quicker for both."""
    script = Path(__file__).with_name("medspacy_side.py")
    for name, terms, bare in (
        ("medspaCy with spaCy's sentencizer", TERMS, False),
        ("and with spaCy's tokenizer too", TERMS, True),
        ("with the sentencizer, on commoner terms", COMMON_TERMS, False),
    ):
        task = json.dumps({"terms": terms, "texts": texts, "warm_up": warm_up, "bare": bare})
        printed = subprocess.run(
            [python, "-I", script], input=task, text=True, stdout=subprocess.PIPE, check=True
        )
        theirs, own = Timing(**json.loads(printed.stdout.splitlines()[-1])), ours(terms, texts, warm_up)
        for side, (seconds, mentions, asserted) in ((name, theirs), ("Goldnote", own)):
            print(f"{side}: {len(texts) / seconds:,.0f} notes a second; {asserted} of {mentions} asserted")
        print(f"ratio: {theirs.seconds / own.seconds:.1f}x")


def by_lexicon_size(texts: list[str], warm_up: list[str]) -> None:
    """The extra phrases are made of the reports' own words, so they start to match all the time."""
    small = [*TERMS, "fibrosis", "atypia"]
    words = [word for text in texts for word in words_of(text) if word.isalpha()]
    draw = random.Random(0)
    drawn = {" ".join(draw.choices(words, k=draw.randint(2, 4))) for _ in range(8000)}
    hits, overruled = Matcher.for_phrases(drawn).trace("\n".join(texts))
    drawn -= {hit.phrase for hit in hits} | {dropped.hit.phrase for dropped in overruled}
    large = small + sorted(drawn)[: 5000 - len(small)]
    few, many = ours(small, texts, warm_up, 7), ours(large, texts, warm_up, 7)
    for terms, timing in ((small, few), (large, many)):
        print(f"{len(terms)} phrases: {timing.seconds * 1000:.0f} ms; {timing.mentions} mentions")
    print(f"ratio: {many.seconds / few.seconds:.2f}x (target: at most 2)")


def by_length(texts: list[str]) -> None:
    kinds = {
        "reports, no full stop or line break": " ".join(" ".join(texts).replace(".", " ").split()),
        "nothing but cues and terms": "no carcinoma, if necrosis or history of dysplasia not seen ",
        "one long list": "- no carcinoma\n",
    }
    for name, unit in kinds.items():
        megabyte = (unit * (1_000_000 // len(unit) + 1))[:1_000_000]
        tenths = [megabyte[at : at + 100_000] for at in range(0, len(megabyte), 100_000)]
        split, whole = ours(TERMS, tenths, []).seconds, ours(TERMS, [megabyte], []).seconds
        print(f"{name}: 10 x 100 KB {split:.2f} s, 1 MB {whole:.2f} s, ratio {whole / split:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--medspacy",
        default=os.environ.get("MEDSPACY_PYTHON"),
        help="the Python of an environment with medspacy and numpy<2",
    )
    python = parser.parse_args().medspacy
    csv.field_size_limit(10**8)
    with (DATA / "pathology" / "reports.csv").open(newline="", encoding="utf-8") as file:
        reports = [row["text"].replace("\0", " ") for row in csv.DictReader(file)]
    texts, warm_up = reports[::40], reports[2::8]
    if python:
        against_medspacy(python, reports[::4], warm_up)
    else:
        print("medspaCy is left out: name its Python with --medspacy.")
    by_lexicon_size(texts, warm_up)
    by_length(texts)


if __name__ == "__main__":
    main()
