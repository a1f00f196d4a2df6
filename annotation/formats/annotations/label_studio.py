"""Label Studio's JSON export: tasks, each with the annotations of any number of people."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import Any

import msgspec
from msgspec.structs import replace

from annotation.formats.annotations.builder import MarkupBuilder, fit, readings, settings
from annotation.formats.annotations.task_notes import field_for, unannotated
from annotation.formats.files.json_records import each_record
from annotation.formats.files.sources import Source
from annotation.formats.records import MarkedNote, TransferReport
from annotation.text.markup import Relation, Span
from annotation.text.names import natural_order
from annotation.text.offsets import Unit

_LINK = re.compile(
    r"\w[\w+.-]*://\S+|/\S+/\S+|(\w[\w+.-]*://|/\w+/|upload/|[A-Z]:\\|\\\\).*\.\w+"
    r"|\S+\.(?i:txt|html?|rtf|pdf|docx?|xml|json)"
)
_CALLED_TEXT = re.compile(r"(?<![a-zA-Z])(?i:text)(?![a-z])|[a-z]Text")
_ID = re.compile(r"[\w-]*", re.ASCII)
_BETWEEN_FIELDS = "\n\n"
_UNITS: tuple[Unit, ...] = ("code points", "utf-16", "crlf once")
_SAMPLED = 5_000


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
    # Label Studio called annotations this before version 1.0.
    completions: list[_Annotation] = []
    predictions: list[object] = []

    def texts(self) -> dict[str, str]:
        """The text fields, sorted by name because their order differs between exports."""
        names = sorted(self.data, key=lambda name: (natural_order(name), name))
        return {name: self.data[name] for name in names if isinstance(self.data[name], str)}

    def results(self) -> Iterator[_Result]:
        for annotation in self.annotations or self.completions:
            yield from () if annotation.was_cancelled else annotation.result


class _Fields:
    """Which of the tasks' fields are text. An export lacks the labelling configuration that would say."""

    def __init__(self, tasks: Iterator[_Task]) -> None:
        self._prose: Counter[str] = Counter()
        self._filled: Counter[str] = Counter()
        self._length: Counter[str] = Counter()
        # A result names the tag that showed the text, and only its quote tells which field the tag showed.
        self._quoted: dict[str, Counter[str]] = defaultdict(Counter)
        for task in tasks:
            texts = task.texts()
            for name, text in texts.items():
                words = text.split(maxsplit=8)
                self._prose[name] += len(words) > 7 or (len(words) > 1 and text.rstrip()[-1] in ".!?")
                self._filled[name] += bool(words)
                self._length[name] += len(text)
            for result in task.results():
                start, quote = result.value.get("start"), result.value.get("text")
                if isinstance(quote, str) and isinstance(start, int):
                    for name, text in texts.items():
                        self._quoted[result.to_name][name] += (quote in text) + text.startswith(quote, start)

    def of_note(self, texts: dict[str, str]) -> list[str]:
        """The fields that make up a task's note. They depend on the export's data, never on the marks."""
        if usual := field_for("text", texts):
            return [usual]
        details = {field_for(role, texts) for role in ("id", "patient", "date", "type", "site")}
        names = [name for name in texts if name not in details]
        called = [name for name in names if _CALLED_TEXT.search(name) and not name.lower().endswith("id")]
        prose = [name for name in names if 2 * self._prose[name] >= self._filled[name] > 0]
        # An export can have had its text removed, and the ids that remain are no notes.
        others = [name for name in names if len(texts) == 1 or not _ID.fullmatch(texts[name])]
        longest = sorted(others, key=lambda name: -self._length[name])[:1]
        return [name for name in called if name in prose] or prose or called or longest

    def shown_by(self, tag: str, texts: dict[str, str]) -> str | None:
        quoted = self._quoted[tag]
        best = max(texts, key=lambda name: (quoted[name], name == tag))
        return best if quoted[best] > 2 * quoted[tag] else tag if tag in texts else None


def read(sources: Sequence[Source], report: TransferReport) -> Iterator[MarkedNote]:
    fields = _Fields(task for _, _, task in islice(each_record(sources, TransferReport(), _Task), _SAMPLED))
    for source, number, task in each_record(sources, report, _Task):
        texts = task.texts()
        tags = {result.to_name for result in task.results() if "start" in result.value}
        own = fields.of_note(texts) or [name for name in texts if name in tags]
        if not any(texts[name].strip() for name in own):
            report.left_out(source.name, number, "The task holds no note text to place anything on.")
            continue
        shown = {tag: fields.shown_by(tag, texts) or own[0] for tag in tags}
        others = sorted({*shown.values()} - {*own})
        if any(_LINK.fullmatch(texts[name].strip()) for name in (*own, *others)):
            cause = "The task holds only a link to its text. Put the text itself in the task's data."
            report.left_out(source.name, number, cause)
            continue
        work = task.annotations or task.completions
        skipped = len(task.predictions) + sum(annotation.was_cancelled for annotation in work)
        report.tally("Predictions and skipped annotations, which were left out", skipped)
        if len(own) > 1:
            report.notice(f"Each note joins these fields of its task: {', '.join(own)}.")
        details = {name: value for name, value in task.data.items() if name not in (*own, *others)}
        for names in (own, *([name] for name in others)):
            text = _BETWEEN_FIELDS.join(texts[name] for name in names)
            document = unannotated(text, details, task.id, source.name, number)
            if names is own:
                document.other_texts = tuple(texts[name] for name in (*own, *others) if texts[name] != text)
            else:
                document.note.note_id += f"/{names[0]}"
                report.notice(f"The field {names[0]} has marks too, and makes notes of its own.")
            if all(annotation.was_cancelled for annotation in work):
                yield document
            for annotation in (annotation for annotation in work if not annotation.was_cancelled):
                field_of = {str(r.id): shown.get(r.to_name, own[0]) for r in annotation.result}
                results = [
                    result
                    for result in annotation.result
                    if shown.get(result.to_name, field_of.get(str(result.from_id), own[0])) in names
                ]
                builder = MarkupBuilder(document.note, report)
                ways = readings(text, *_UNITS)
                if len(names) > 1:
                    parts = {name: texts[name] for name in names}
                    results, ways = [_moved(r, shown.get(r.to_name, ""), parts) for r in results], iter([int])
                _gather(results, text, builder)
                done = replace(document, markup=builder.build(ways), annotated=True, all_labels=True)
                done.annotator, done.curated = _person(annotation.completed_by), annotation.ground_truth
                yield done


def _moved(result: _Result, field: str, parts: dict[str, str]) -> _Result:
    """A result on one field, with its offsets in code points from the start of the joined fields."""
    start, end, quote = (result.value.get(key) for key in ("start", "end", "text"))
    if not (isinstance(start, int) and isinstance(end, int)):
        return result
    lengths = (len(text) + len(_BETWEEN_FIELDS) for text in parts.values())
    shift, text = dict(zip(parts, accumulate(lengths, initial=0), strict=False))[field], parts[field]
    ranges = ((way(start), way(end)) for way in readings(text, *_UNITS))
    at = max(ranges, key=lambda at: fit((at,), quote if isinstance(quote, str) else None, text))
    place = {"start": at[0] + shift, "end": at[1] + shift} if fit((at,), None, text) else {"start": -1}
    return replace(result, value=result.value | place)


def _person(user: int | str | dict[str, Any] | None) -> str:
    return str((user.get("email") or user.get("id", "")) if isinstance(user, dict) else user or "")


def _words(value: object) -> tuple[str, ...]:
    """A control's answers. A taxonomy gives each as its path."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    paths = (item if isinstance(item, list) else [item] for item in items)
    return tuple(" / ".join(map(str, path)).strip() for path in paths)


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
        comment = "\n".join(_words(result.meta.get("text")))
        for label in _words(result.value.get("labels")) or ("",):
            spans.append(f"{position} {len(spans)}")
            builder.add(Span(spans[-1], label, ((start, end),), comment=comment), quote=quote)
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
