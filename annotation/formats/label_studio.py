"""Label Studio's JSON export: tasks, each with the annotations of any number of people."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from annotation.formats.building import MarkupBuilder, readings, settings
from annotation.formats.json_records import each_record
from annotation.formats.other_tools import field_for, unannotated
from annotation.formats.records import Document, Report
from annotation.formats.sources import Source
from annotation.text.markup import Relation, Span


class _Result(msgspec.Struct):
    type: str = "labels"
    id: str | int | None = None
    from_name: str = "Choice"
    to_name: str = ""
    value: dict[str, Any] = {}
    from_id: str | int = ""
    to_id: str | int = ""
    direction: str = "right"
    labels: list[str] | None = None
    meta: dict[str, Any] = {}


class _Annotation(msgspec.Struct):
    result: list[_Result] = []
    completed_by: int | str | dict[str, Any] | None = None
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(msgspec.Struct):
    id: int | str | None = None
    data: dict[str, Any] = {}
    annotations: list[_Annotation] = []
    # Their name before version 1.0.
    completions: list[_Annotation] = []
    predictions: list[object] = []


def read(sources: Sequence[Source], report: Report) -> Iterator[Document]:
    for source, number, task in each_record(sources, report, _Task):
        work = task.annotations or task.completions
        texts = {name: value for name, value in task.data.items() if isinstance(value, str)}
        shown = [result.to_name for annotation in work for result in annotation.result]
        name = next((name for name in shown if name in texts), None) or field_for("text", texts)
        name = name or (next(iter(texts)) if len(texts) == 1 else None)
        if name is None or not texts[name].strip():
            report.left_out(
                source.name, number, "The task holds no note text, so nothing can be placed on it."
            )
            continue
        fields = {key: value for key, value in task.data.items() if key != name}
        document = unannotated(texts[name], fields, task.id, source.name, number)
        report.tally("Predictions and skipped annotations, which were left out", len(task.predictions))
        report.tally(
            "Predictions and skipped annotations, which were left out", sum(a.was_cancelled for a in work)
        )
        work = [annotation for annotation in work if not annotation.was_cancelled]
        if not work:
            yield document
        for annotation in work:
            builder = MarkupBuilder(document.note, report)
            _gather(annotation.result, document.note.text, builder)
            markup = builder.build(readings(document.note.text, "code points", "utf-16", "crlf once"))
            person, curated = _person(annotation.completed_by), annotation.ground_truth
            yield replace(
                document, markup=markup, annotator=person, annotated=True, all_labels=True, curated=curated
            )


def _person(user: int | str | dict[str, Any] | None) -> str:
    return str((user.get("email") or user.get("id", "")) if isinstance(user, dict) else user or "")


def _words(value: object) -> tuple[str, ...]:
    """A control's answers. A taxonomy gives each as its path."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    return tuple(
        (" / ".join(map(str, item)) if isinstance(item, list) else str(item)).strip() for item in items
    )


def _gather(results: list[_Result], text: str, builder: MarkupBuilder) -> None:
    # A region's labels and its per-region answers are separate results that share its id.
    regions: dict[str, list[str]] = {}
    for position, result in enumerate(results):
        if result.type != "labels":
            continue
        start, end, quote = (result.value.get(key) for key in ("start", "end", "text"))
        if not (isinstance(start, int) and isinstance(end, int)):
            builder.reject(0, "A span has no start and end in the text.")
            continue
        if not isinstance(quote, str):
            quote = None
        elif quote != text[start:end]:
            # The editor writes a line break in a quote as a backslash and an n.
            quote = quote.replace("\\n", "\n")
        spans = regions.setdefault(f"\t{position}" if result.id is None else str(result.id), [])
        for label in _words(result.value.get("labels")) or ("",):
            spans.append(f"{position} {len(spans)}")
            builder.add(
                Span(spans[-1], label, ((start, end),), comment="\n".join(_words(result.meta.get("text")))),
                quote=quote,
            )
    for position, result in enumerate(results):
        if result.type == "relation":
            first, second = (regions.get(str(end), [""])[0] for end in (result.from_id, result.to_id))
            ends = {"left": [(second, first)], "bi": [(first, second), (second, first)]}.get(result.direction)
            for label in result.labels or ["related"]:
                for source, target in ends or [(first, second)]:
                    builder.add(Relation(f"R {position} {label} {source}", label, source, target))
        elif result.type in ("choices", "taxonomy", "rating", "number", "datetime", "textarea"):
            _answer(result, regions.get(str(result.id), []), builder)
        elif result.type != "labels":
            builder.reject(0, f"Results of the type {result.type[:40]} are not annotations of plain text.")


def _answer(result: _Result, spans: list[str], builder: MarkupBuilder) -> None:
    typed = result.type == "textarea"
    given = _words(result.value.get("text" if typed else result.type))
    if not spans and "start" in result.value:
        builder.reject(0, "An answer is about a span that has no label.")
    elif not spans and typed:
        builder.comments += given
    elif not spans:
        builder.answers[result.from_name] = given
    for span in spans:
        if typed:
            builder.comment(span, "\n".join(given))
            continue
        for name, value in settings([(result.from_name, "; ".join(given))]).items():
            builder.attribute(span, name, value)
