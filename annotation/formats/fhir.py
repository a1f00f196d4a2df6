"""Notes from FHIR DocumentReference and DiagnosticReport resources, in bundles or NDJSON.

A URL is never fetched. An attachment that has only one is read if the files hold the Binary that it names.
"""

import base64
from collections.abc import Callable, Iterator
from email.message import Message

import msgspec

from annotation.errors import UserError
from annotation.formats.bodies import plain_text
from annotation.formats.dates import parse_date
from annotation.formats.json_records import JsonRecords
from annotation.formats.records import NoteRecord, Report
from annotation.formats.sources import Source, decode

_TEXT_TYPES = ["text/plain", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf"]


class _Part(msgspec.Struct, rename="camel"):
    pass


class _Attachment(_Part):
    content_type: str = "text/plain"
    data: str = ""
    url: str = ""
    id: str = ""


class _Named(_Part):
    """A Reference, Coding or CodeableConcept."""

    reference: str = ""
    display: str = ""
    text: str = ""
    value: str = ""
    identifier: "_Named | None" = None
    coding: "list[_Named]" = []

    def words(self) -> str:
        return self.text or self.display or next((code.display for code in self.coding if code.display), "")


class _Contained(_Attachment):
    """A Binary, or the Patient that the subject points to."""

    identifier: list[_Named] | _Named = []


class _Content(_Part):
    attachment: _Attachment


class _Period(_Part):
    start: str = ""


class _Context(_Part):
    period: _Period | None = None


class _Resource(_Part):
    id: str = ""
    status: str = ""
    doc_status: str = ""
    subject: _Named | None = None
    type: _Named | None = None
    code: _Named | None = None
    custodian: _Named | None = None
    date: str = ""
    effective_date_time: str = ""
    effective_period: _Period | None = None
    issued: str = ""
    # What STU3 has in place of a date.
    created: str = ""
    indexed: str = ""
    # R4 keeps the time of care in context, and R5 beside it.
    context: _Context | list[object] | None = None
    period: _Period | None = None
    content: list[_Content] = []
    presented_form: list[_Attachment] = []
    contained: list[_Contained] = []


def is_fhir(source: Source) -> bool:
    return b'"resourceType"' in source.head(1 << 16)


class FhirNotes:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._waiting: dict[str, list[NoteRecord]] = {}
        self._with_binaries: dict[Source, None] = {}

    def read(self, source: Source, progress: Callable[[float], object]) -> Iterator[NoteRecord]:
        for number, address, resource in self._resources(source, progress):
            kind = resource.get("resourceType")
            if kind == "Binary":
                self._with_binaries[source] = None
            elif kind not in ("DocumentReference", "DiagnosticReport"):
                self._report.tally("FHIR resources that are not notes, and were passed over")
                continue
            else:
                note = NoteRecord("", "", "", file=source.name, line=number)
                try:
                    if self._fill(note, msgspec.convert(resource, _Resource), address):
                        yield note
                except msgspec.ValidationError:
                    self._report.skip(note, f"This is not a valid {kind}.")
                except UserError as error:
                    self._report.skip(note, str(error))

    def linked(self) -> Iterator[NoteRecord]:
        """The notes whose text was in a Binary, once every file has been read."""
        for source in self._with_binaries if self._waiting else ():
            for _, address, resource in self._resources(source, lambda share: None):
                keys = (
                    (_last_part(address), str(resource.get("id")))
                    if resource.get("resourceType") == "Binary"
                    else ()
                )
                for note in [note for key in keys for note in self._waiting.pop(key, ())]:
                    try:
                        yield msgspec.structs.replace(
                            note, text=_text(msgspec.convert(resource, _Attachment))
                        )
                    except (UserError, msgspec.ValidationError):
                        self._report.skip(note, "The Binary that holds this note is not text.")
        for note in (note for notes in self._waiting.values() for note in notes):
            self._report.skip(
                note, "The text is only a link, and Goldnote never fetches one. Export it inline."
            )

    def _resources(
        self, source: Source, progress: Callable[[float], object]
    ) -> Iterator[tuple[int, str, dict[str, object]]]:
        records = JsonRecords(source, "entry")
        for number, record in records:
            progress(records.position / max(source.size, 1))
            if record is None:
                self._report.left_out(source.name, number, "This is not a valid JSON object.")
                continue
            entries = record.get("entry", []) if record.get("resourceType") == "Bundle" else [record]
            for entry in entries if isinstance(entries, list) else ():
                if isinstance(entry, dict) and isinstance(resource := entry.get("resource", entry), dict):
                    yield number, str(entry.get("fullUrl", "")), resource

    def _fill(self, note: NoteRecord, resource: _Resource, address: str) -> bool:
        note.note_id = resource.id or _last_part(address)
        if "entered-in-error" in (resource.status, resource.doc_status):
            raise UserError("The note is marked as entered in error.")
        note.patient_id = _patient(resource)
        period = resource.context.period if isinstance(resource.context, _Context) else resource.period
        start = (period or resource.effective_period or _Period()).start
        written = resource.created or resource.indexed or resource.issued
        note.date = parse_date(resource.date or resource.effective_date_time or start or written)
        note.type = (resource.type or resource.code or _Named()).words()
        note.site = (resource.custodian or _Named()).words()
        note.columns = {"status": resource.status} if resource.status else {}
        contained: dict[str, _Attachment] = {f"#{binary.id}": binary for binary in resource.contained}
        attachments = [content.attachment for content in resource.content] + resource.presented_form
        attachments = [contained.get(attachment.url, attachment) for attachment in attachments]
        readable = [found for found in attachments if _media(found).get_content_type() in _TEXT_TYPES]
        if not readable:
            raise UserError("It has no attachment in plain text, HTML or RTF.")
        best = min(readable, key=lambda a: (not a.data, _TEXT_TYPES.index(_media(a).get_content_type())))
        if best.url and not best.data:
            self._waiting.setdefault(_last_part(best.url), []).append(note)
            return False
        note.text = _text(best)
        # Attachments of one type are the parts of a document; those of another type repeat it.
        for part in readable:
            if part.content_type == best.content_type and part.data not in ("", best.data):
                note.text += "\n\n" + _text(part)
        return True


def _patient(resource: _Resource) -> str:
    subject = resource.subject or _Named()
    if not subject.reference.startswith("#"):
        return _last_part(subject.reference) or (subject.identifier or subject).value
    # A contained resource's id, often just "patient", means nothing outside the one note.
    found = next((part.identifier for part in resource.contained if f"#{part.id}" == subject.reference), [])
    identifiers = [subject.identifier, *(found if isinstance(found, list) else [found])]
    return next((identifier.value for identifier in identifiers if identifier and identifier.value), "")


def _last_part(reference: str) -> str:
    """The id in "Patient/12", "https://host/fhir/Patient/12/_history/3" or "urn:uuid:12"."""
    return reference.partition("/_history")[0].removeprefix("urn:uuid:").rpartition("/")[2].rpartition("|")[2]


def _media(attachment: _Attachment) -> Message:
    header = Message()
    header["Content-Type"] = " ".join(attachment.content_type.split())
    return header


def _text(attachment: _Attachment) -> str:
    media = _media(attachment)
    if media.get_content_type() not in _TEXT_TYPES:
        raise UserError("The attachment is not text.")
    try:
        content = base64.b64decode("".join(attachment.data.split()), validate=True)
    except ValueError:
        raise UserError("The attachment is not valid base64.") from None
    text = decode(content, "The attachment", media.get_content_charset(""))
    return plain_text(text, is_html="html" in media.get_content_type())
