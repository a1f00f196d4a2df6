"""CoNLL BIO: a token and its tag on each line, and an empty line after each sentence."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from annotation.formats.annotations.export import Export
from annotation.formats.records import MarkedNote
from annotation.text.offsets import canonical
from annotation.text.sentences import split_sentences

_TOKEN = re.compile(r"\w+(?:[.,'’]\w+)*|[^\s\ufeff]")


def write(export: Export, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for document in export.documents:
            file.writelines(_lines(document, export))


def write_splits(export: Export, folder: Path) -> None:
    folder.mkdir()
    if export.datasheet:
        (folder / "datasheet.md").write_bytes(export.datasheet.encode())
    for document in export.documents:
        path = folder / f"{document.split or 'train'}.conll"
        with path.open("a", encoding="utf-8", newline="\n") as file:
            file.writelines(_lines(document, export))


def _lines(document: MarkedNote, export: Export) -> Iterator[str]:
    text, report = document.note.text, export.report
    export.count_losses(document.markup, ("spans",))
    unreviewed = any(label.id not in document.markup.reviewed for label in export.scheme.markable_labels())
    if unreviewed and document.annotated:
        report.tally("Items on which a label was not looked for, and is tagged O")
    start, end = document.sentence or (0, len(text))
    whole = []
    for span in document.markup.spans:
        ranges = canonical(span.ranges, text)
        report.tally("Left out, as BIO cannot hold a span in several pieces", len(ranges) > 1)
        if len(ranges) == 1:
            whole.append((*ranges[0], "_".join(export.names.of(span.label).split())))
    kept: list[tuple[int, int, str]] = []
    for entity in sorted(whole, key=lambda entity: (entity[0] - entity[1], entity)):
        at = bisect_right(kept, entity)
        if (at and kept[at - 1][1] > entity[0]) or (at < len(kept) and kept[at][0] < entity[1]):
            report.tally("Left out, as BIO cannot hold a span that overlaps a longer one")
        else:
            kept.insert(at, entity)
    breaks = [start + first for first, _ in split_sentences(text[start:end])]
    yield "-DOCSTART-\tO\n\n"
    sentence = 1
    # Tokens are cut at a span's edges, so that no span grows or shrinks.
    edges = [start, *(edge for entity in kept for edge in entity[:2]), end]
    for index, (left, right) in enumerate(pairwise(edges)):
        label = kept[index // 2][2] if index % 2 else ""
        for position, token in enumerate(_TOKEN.finditer(text, left, right)):
            now = bisect_right(breaks, token.start())
            if now > sentence and not (label and position):
                yield "\n"
            sentence = max(now, sentence)
            yield f"{token[0]}\t{label and ('I-' if position else 'B-')}{label or 'O'}\n"
    yield "\n"
