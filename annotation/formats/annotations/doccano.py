"""doccano's JSONL: sequence labelling with or without relations, classification, and intents with slots."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from annotation.formats.annotations.builder import MarkupBuilder, fit
from annotation.formats.annotations.task_notes import unannotated
from annotation.formats.files.json_records import each_record
from annotation.formats.files.sources import Source
from annotation.formats.records import MarkedNote, TransferReport
from annotation.text.markup import Range, Relation, Span
from annotation.text.offsets import Offsets, Unit

# doccano's classes have no question of their own.
CATEGORY = "Category"
# The editor counts UTF-16 units, and spans that were uploaded keep their code points. A project can be set
# to count graphemes, which makes CRLF one character. The export does not say which.
_UNITS: tuple[Unit, ...] = ("utf-16", "code points", "graphemes", "utf-16, crlf once")
_SAMPLED = 5_000
_OLD_EXPORT = (
    "This is an old doccano export, whose labels are numbers without names. "
    "Export it again as “JSONL (Text label)”, or from a current doccano."
)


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
    # Only old exports have these.
    annotations: list[object] = []

    def __post_init__(self) -> None:
        self.text = self.text or self.data

    def groups(self) -> list[Any]:
        label = [self.label] if isinstance(self.label, str) else self.label
        return [label, self.labels, self.entities, self.cats]

    def marks(self) -> list[str | _Entity]:
        marks = (mark for group in self.groups() for mark in group or ())
        return [_Entity(*mark) if isinstance(mark, tuple) else mark for mark in marks]

    def placings(self) -> dict[Unit, list[Range]]:
        """Where the spans are under each way of counting."""
        text, entities = self.text, [mark for mark in self.marks() if isinstance(mark, _Entity)]
        units = _UNITS if entities and ("\r\n" in text or not text.isascii()) else _UNITS[:1]
        converters = {unit: Offsets(text, unit).to_code_points for unit in units}
        return {
            unit: [(convert(entity.start_offset), convert(entity.end_offset)) for entity in entities]
            for unit, convert in converters.items()
        }

    def likeliest(self, placings: dict[Unit, list[Range]]) -> list[Unit]:
        """The ways of counting that put most spans on whole words."""
        scores = {unit: sum(fit((at,), None, self.text) for at in spans) for unit, spans in placings.items()}
        return [unit for unit, score in scores.items() if score == max(scores.values())]


def read(sources: Sequence[Source], report: TransferReport) -> Iterator[MarkedNote]:
    votes: Counter[Unit] = Counter()
    for _, _, sample in islice(each_record(sources, TransferReport(), _Example), _SAMPLED):
        if len(placings := sample.placings()) > 1 and len(units := sample.likeliest(placings)) < len(_UNITS):
            votes.update(units)
    for source, number, record in each_record(sources, report, dict[str, Any]):
        try:
            example = msgspec.convert(record, _Example)
        except msgspec.ValidationError as error:
            report.left_out(source.name, number, f"This is not a doccano example: {error}.")
            continue
        if example.annotations:
            report.left_out(source.name, number, _OLD_EXPORT)
            continue
        own = {key: value for key, value in record.items() if key.lower() not in _Example.__struct_fields__}
        document = unannotated(example.text, own | example.meta, example.id, source.name, number)
        builder = MarkupBuilder(document.note, report)
        marks = example.marks()
        for position, mark in enumerate(marks):
            if isinstance(mark, str):
                builder.answers[CATEGORY] = (*builder.answers.get(CATEGORY, ()), mark)
                continue
            id = f"\t{position}" if mark.id is None else str(mark.id)
            builder.add(Span(id, mark.label, ((mark.start_offset, mark.end_offset),)))
        for position, link in enumerate(example.relations):
            builder.add(Relation(f"\tR{position}", link.type, str(link.from_id), str(link.to_id)))
        builder.comments = [entry if isinstance(entry, str) else entry.comment for entry in example.comments]
        markup = builder.build(iter([Offsets(example.text, _unit(example, votes, builder)).to_code_points]))
        if markup.spans:
            report.notice("doccano does not quote its spans, so their words could not be checked.")
        annotated = any(group is not None for group in example.groups())
        if annotated and not marks:
            report.tally("Examples with no label, which doccano does not tell from unread ones")
        all_labels = bool(markup.spans) or not marks
        yield replace(document, markup=markup, annotated=annotated, all_labels=all_labels)


def _unit(example: _Example, votes: Counter[Unit], builder: MarkupBuilder) -> Unit:
    """Choose the unit of offsets. One example can fit the wrong one by chance, so the whole export counts."""
    placings = example.placings()
    most_votes = max(votes.values(), default=0)
    plausible = {unit: at for unit, at in placings.items() if 4 * votes[unit] >= most_votes}
    unit, *rivals = sorted(example.likeliest(plausible or placings), key=lambda unit: -votes[unit])
    if any(votes[rival] == votes[unit] and placings[rival] != placings[unit] for rival in rivals):
        builder.reject(0, "The spans fit two ways of counting characters. They came in; check their words.")
    return unit
