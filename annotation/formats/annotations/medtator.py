"""MedTator's XML, which it shares with MAE: the TEXT, and an element in TAGS for each tag."""

import re
from collections.abc import Iterator, Sequence

from annotation.errors import UserError
from annotation.formats.annotations.builder import MarkupBuilder, readings, settings
from annotation.formats.files import xml_files
from annotation.formats.files.sources import Source
from annotation.formats.files.xml_files import Element, whole_number
from annotation.formats.records import MarkedNote, NoteRecord, TransferReport
from annotation.text.markup import Event, Relation, Span

# Tags on the whole document answer this question.
DOCUMENT_TAGS = "Document tags"
# MedTator's own guide has each annotator put A_ or B_ before the text file's name.
_FILE_NAME = re.compile(r"(?:([A-D])_(?=.+(?i:\.txt\.xml)))?(.+?)(?i:(\.txt)?(\.xml)?)", re.DOTALL)


def read(sources: Sequence[Source], report: TransferReport) -> Iterator[MarkedNote]:
    any_document_tags = any(b'"-1~-1"' in each.head(1 << 20) for each in sources if each.suffix == ".xml")

    def read_file(source: Source) -> Iterator[MarkedNote]:
        root = xml_files.parse(source)
        text, name = root.findtext("TEXT"), _FILE_NAME.fullmatch(source.file_name)
        if text is None or name is None:
            raise UserError("It has no TEXT element, so it is not a MedTator file.")
        note = NoteRecord(name[2], "", text, file=source.name)
        builder = MarkupBuilder(note, report)
        if any_document_tags:
            builder.answers[DOCUMENT_TAGS] = ()
        for tag in root.iterfind("TAGS/*"):
            _take(tag, builder)
        markup = builder.build(readings(text, "utf-16", "code points"))
        yield MarkedNote(note, markup, name[1] or "", all_labels=True)

    return xml_files.each_file(sources, report, read_file)


def _take(tag: Element, builder: MarkupBuilder) -> None:
    fields, line, label = dict(tag.attrib), tag.sourceline, str(tag.tag)
    id = fields.pop("id") if "id" in fields else f"\t{line} {tag.getparent().index(tag)}"
    quote, spans = fields.pop("text", None), fields.pop("spans", None)
    if spans is None and "start" in fields:
        spans = f"{fields.pop('start')}~{fields.pop('end', '')}"
    # A link has a pair of attributes, NAMEID and NAMEText, for each of its ends.
    named = (key.removesuffix("ID") for key in fields if key.endswith("ID"))
    roles = [role for role in named if spans is None or f"{role}Text" in fields]
    roles.sort(key=lambda role: (role != "from", role))
    ends = [(role, target) for role in roles if (target := fields.pop(f"{role}ID"))]
    attributes = settings([pair for pair in fields.items() if pair[0].removesuffix("Text") not in roles])
    comment = attributes.pop("comment", "")
    if spans in ("-1~-1", ""):
        builder.answers[DOCUMENT_TAGS] = (*builder.answers.get(DOCUMENT_TAGS, ()), label)
        details = [*(f"{name}: {value}" for name, value in attributes.items()), *[comment] * bool(comment)]
        builder.comments += [f"{label}: {'; '.join(details)}"] * bool(details)
    elif spans is not None:
        pairs = (pair.partition("~") for pair in spans.split(","))
        ranges = tuple((whole_number(start), whole_number(end)) for start, _, end in pairs)
        builder.add(Span(id, label, ranges, attributes, comment), line, quote)
    elif len(ends) == 2:
        (first, source), (second, target) = ends
        builder.add(Relation(id, label, source, target, (first, second), attributes, comment), line)
    elif len(ends) > 2:
        builder.add(Event(id, label, ends[0][1], tuple(ends[1:]), attributes, comment), line)
    else:
        builder.reject(line, "The link has fewer than two ends.")
