"""doccano's JSONL: sequence labelling with or without relations, classification, and intents with slots."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from annotation.formats.building import MarkupBuilder, readings
from annotation.formats.json_records import each_record
from annotation.formats.other_tools import unannotated
from annotation.formats.records import Document, Report
from annotation.formats.sources import Source
from annotation.text.markup import Relation, Span

# doccano's classes have no question of their own.
CATEGORY = "Category"


class _Entity(msgspec.Struct):
    start_offset: int
    end_offset: int
    label: str
    id: int | str | None = None


class _Relation(msgspec.Struct):
    from_id: int | str
    to_id: int | str
    type: str


class _Comment(msgspec.Struct):
    comment: str = ""


_Marks = list[str | _Entity | tuple[int, int, str]]


class _Example(msgspec.Struct):
    text: str = ""
    # The text's name before version 1.6.
    data: str = ""
    id: int | str | None = None
    label: _Marks | str | None = None
    labels: _Marks | None = None
    entities: _Marks | None = None
    cats: list[str] | None = None
    relations: list[_Relation] = []
    comments: list[str | _Comment] = msgspec.field(name="Comments", default=[])
    meta: dict[str, Any] = {}


def read(sources: Sequence[Source], report: Report) -> Iterator[Document]:
    for source, number, record in each_record(sources, report, dict[str, Any]):
        try:
            example = msgspec.convert(record, _Example)
        except msgspec.ValidationError as error:
            report.left_out(source.name, number, f"This is not a doccano example: {error}.")
            continue
        own = {key: value for key, value in record.items() if key.lower() not in _Example.__struct_fields__}
        document = unannotated(
            example.text or example.data, own | example.meta, example.id, source.name, number
        )
        builder = MarkupBuilder(document.note, report)
        groups = [
            [example.label] if isinstance(example.label, str) else example.label,
            example.labels,
            example.entities,
        ]
        marks = [mark for group in (*groups, example.cats) for mark in group or ()]
        for position, mark in enumerate(marks):
            if isinstance(mark, str):
                builder.answers[CATEGORY] = (*builder.answers.get(CATEGORY, ()), mark)
                continue
            entity = mark if isinstance(mark, _Entity) else _Entity(*mark)
            id = f"\t{position}" if entity.id is None else str(entity.id)
            builder.add(Span(id, entity.label, ((entity.start_offset, entity.end_offset),)))
        for position, link in enumerate(example.relations):
            builder.add(Relation(f"\tR{position}", link.type, str(link.from_id), str(link.to_id)))
        builder.comments = [entry if isinstance(entry, str) else entry.comment for entry in example.comments]
        # The editor counts UTF-16 units, but spans that were uploaded keep whatever they had.
        markup = builder.build(
            readings(document.note.text, "utf-16", "code points") if _has_emoji(document) else iter([int])
        )
        if markup.spans:
            report.notice("doccano does not quote its spans, so their words could not be checked.")
        annotated = any(group is not None for group in (*groups, example.cats))
        report.tally(
            "Examples with no label, which doccano does not tell from unread ones", annotated and not marks
        )
        yield replace(
            document, markup=markup, annotated=annotated, all_labels=bool(markup.spans) or not marks
        )


def _has_emoji(document: Document) -> bool:
    return max(document.note.text, default="") > "\uffff"
