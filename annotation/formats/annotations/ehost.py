"""eHOST projects: corpus/NAME.txt with saved/NAME.txt.knowtator.xml."""

from collections.abc import Iterator, Sequence

from annotation.errors import UserError
from annotation.formats.annotations.builder import MarkupBuilder, readings, settings
from annotation.formats.files import xml_files
from annotation.formats.files.file_ids import id_of_file, ids_of_files
from annotation.formats.files.sources import Source
from annotation.formats.files.xml_files import Element, whole_number
from annotation.formats.records import MarkedNote, NoteRecord, TransferReport
from annotation.text.markup import Relation, Span

ENDING = ".knowtator.xml"


def read(sources: Sequence[Source], report: TransferReport, by_folder: bool = False) -> Iterator[MarkedNote]:
    by_name = {source.name: source for source in sources}
    texts = {}
    for source in sources:
        if source.name.endswith(ENDING):
            name, above = source.file_name.removesuffix(ENDING), source.folder.rpartition("/")[0]
            places = (f"{above}/corpus/{name}".lstrip("/"), f"{source.folder}/{name}".lstrip("/"))
            texts[source] = next((by_name[place] for place in places if place in by_name), None)
    ids = ids_of_files({text.name: text for text in texts.values() if text}.values())

    def read_file(source: Source) -> Iterator[MarkedNote]:
        if (text := texts[source]) is None:
            raise UserError("Its text is not in corpus/ or beside it. Give the whole eHOST project folder.")
        note_id = id_of_file(text) if by_folder else ids[text.name]
        note = NoteRecord(note_id, "", text.text(report=report), file=source.name)
        builder = MarkupBuilder(note, report)
        _gather(xml_files.parse(source), builder)
        markup = builder.build(readings(note.text, "utf-16", "utf-16, crlf once", "code points"))
        yield MarkedNote(note, markup, all_labels=True, curated=source.folder.endswith("adjudication"))

    return xml_files.each_file(list(texts), report, read_file)


def _gather(root: Element, builder: MarkupBuilder) -> None:
    def first(element: Element, path: str) -> str:
        return str(next(iter(element.xpath(path)), ""))

    by_id = {element.get("id"): element for element in root if element.get("id")}
    for annotation in root.iterfind("annotation"):
        id, line = first(annotation, "mention/@id"), annotation.sourceline
        mention = by_id.get(id)
        if mention is None:
            builder.reject(line, "The annotation has no class.")
            continue
        pieces = annotation.iterfind("span")
        ranges = tuple((whole_number(piece.get("start")), whole_number(piece.get("end"))) for piece in pieces)
        comment = (annotation.findtext("annotationComment") or "").strip()
        span = Span(id, first(mention, "mentionClass/@id"), ranges, comment=comment)
        builder.add(span, line, annotation.findtext("spannedText"))
        for slot in (by_id[key] for key in mention.xpath("hasSlotMention/@id") if key in by_id):
            name = first(slot, "mentionSlot/@id")
            values = [str(value) for value in slot.xpath("*/@value")]
            if slot.tag != "complexSlotMention":
                for key, value in settings([(name, "; ".join(values))]).items():
                    builder.attribute(id, key, value, slot.sourceline)
                continue
            attributes = settings([(entry.get("id", ""), entry.text) for entry in slot.iterfind("attribute")])
            for target in values:
                link = Relation(f"{slot.get('id')} {target}", name, id, target, attributes=attributes)
                builder.add(link, slot.sourceline)
