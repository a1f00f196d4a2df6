"""The parts of FHIR resources (STU3 to R5) that notes are read from, and what their references point to."""

import re
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import unquote

import msgspec

from annotation.formats.files.json_records import Json, JsonRecords
from annotation.formats.files.sources import Source
from annotation.formats.records import TransferReport

T = TypeVar("T")
NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
_LITERAL = re.compile(r"(?:(.*)/)?([A-Z][A-Za-z]+)/([^/]+)")


class _Part(msgspec.Struct, rename="camel"):
    pass


class Attachment(_Part):
    """An Attachment, or the Binary that one links to."""

    content_type: str = ""
    data: str = ""
    url: str = ""
    id: str = ""
    creation: str = ""


class Named(_Part):
    """A Reference, Identifier, Coding or CodeableConcept."""

    reference: str = ""
    display: str = ""
    text: str = ""
    system: str = ""
    value: str = ""
    code: str = ""
    identifier: "Named | None" = None
    coding: "list[Named]" = []

    def words(self) -> str:
        return self.text or self.display or next((code.display for code in self.coding if code.display), "")

    def token(self) -> str:
        """The identifier in the form that a FHIR search uses."""
        return f"{self.system}|{self.value}"


class _Contained(Attachment):
    """A Binary, or the Patient that the subject points to."""

    identifier: list[Named] | Named = []


class _Content(_Part):
    attachment: Attachment


class _Period(_Part):
    start: str = ""
    end: str = ""


class _Context(_Part):
    period: _Period | None = None
    # STU3 has one encounter, and R4 a list.
    encounter: list[Named] | Named = []


class _Encounter(_Part):
    period: _Period | None = None
    # R5 calls the period this.
    actual_period: _Period | None = None


class _Relationship(_Part):
    # R5 has a CodeableConcept here.
    code: str | Named = ""
    target: Named | None = None


class Resource(_Part):
    id: str = ""
    identifier: list[Named] = []
    master_identifier: Named | None = None
    status: str = ""
    doc_status: str = ""
    subject: Named | None = None
    type: Named | None = None
    code: Named | None = None
    custodian: Named | None = None
    date: str = ""
    effective_date_time: str = ""
    effective_period: _Period | None = None
    issued: str = ""
    # What STU3 has in place of a date.
    created: str = ""
    indexed: str = ""
    # R4 keeps the time of care in context, and R5 beside it.
    context: _Context | list[Named] | None = None
    encounter: Named | None = None
    period: _Period | None = None
    relates_to: list[_Relationship] = []
    content: list[_Content] = []
    presented_form: list[Attachment] = []
    contained: list[_Contained] = []

    def attachments(self) -> list[Attachment]:
        return [content.attachment for content in self.content] + self.presented_form

    def encounters(self) -> list[Named]:
        context = self.context or self.encounter
        named = context.encounter if isinstance(context, _Context) else context
        return [named] if isinstance(named, Named) else named or []

    def dates(self, visit: tuple[str, str] = ("", "")) -> list[str]:
        """The time of care, then that of writing, and last that of filing, which can be years later.

        `visit` is the start and end of the note's encounter, which dates a note that was filed after it.
        """
        period = self.context.period if isinstance(self.context, _Context) else self.period
        period = period or self.effective_period or _Period()
        care = (self.effective_date_time, period.start, period.end)
        written = (*(attachment.creation for attachment in self.attachments()), self.created)
        filed = self.issued or self.date or self.indexed
        late = visit[0] if filed[:10] > visit[1][:10] > "" or not filed else ""
        return [date for date in (*care, *written, late, self.issued, self.date, self.indexed) if date]

    def related(self, how: str) -> Iterator[Named]:
        for link in self.relates_to:
            codes = [link.code] if isinstance(link.code, str) else [each.code for each in link.code.coding]
            if how in codes and link.target:
                yield link.target

    def withdrawal(self) -> str:
        """The status that says that the note does not count, or ""."""
        statuses = (self.status, self.doc_status)
        return next((why for why in ("entered-in-error", "cancelled") if why in statuses), "")


class BundleEntry(NamedTuple):
    line: int
    # The file and, where it has a bundle on each line, that line.
    bundle: tuple[str, int]
    full_url: str
    kind: str
    content: Json

    def addresses(self) -> list[str]:
        own = f"{self.kind}/{self.content['id']}" if "id" in self.content else ""
        return [address for address in (own, _address(self.full_url)) if address]


def entries(
    source: Source, report: TransferReport, progress: Callable[[float], object]
) -> Iterator[BundleEntry]:
    records = JsonRecords(source, "entry")
    for number, record in records:
        progress(records.position / max(source.size, 1))
        if record is None:
            report.left_out(source.name, number, records.problem(number))
            continue
        bundle = (source.name, number * (record.get("resourceType") == "Bundle"))
        waiting: list[object] = [record]
        while waiting:
            entry = waiting.pop()
            if not (isinstance(entry, dict) and isinstance(resource := entry.get("resource", entry), dict)):
                continue
            kind = str(resource.get("resourceType"))
            if kind != "Bundle":
                yield BundleEntry(number, bundle, str(entry.get("fullUrl", "")), kind, resource)
            elif isinstance(inner := resource.get("entry"), list):
                waiting += reversed(inner)


def _literal(reference: str) -> tuple[str, str, str]:
    """The server, type and id in "Patient/12", "https://host/Patient/12/_history/3" or "urn:uuid:12"."""
    reference = reference.partition("/_history")[0]
    if found := _LITERAL.fullmatch(reference):
        return found[1] or "", found[2], found[3]
    return "", "", reference.removeprefix("urn:uuid:").rpartition("/")[2]


def id_in(reference: str) -> str:
    return _literal(reference)[2]


def _address(reference: str) -> str:
    _, kind, id = _literal(reference)
    return f"{kind}/{id}" if kind else reference


def _pointer(target: Named) -> str:
    """The address in a reference, or the identifier that it gives in place of one."""
    if "?identifier=" in target.reference:
        return unquote(target.reference.partition("?identifier=")[2])
    return _address(target.reference) or (target.identifier.token() if target.identifier else "")


class _Directory(Generic[T]):
    """Finds a resource by its address in the same bundle, or else in any if the address is unique."""

    def __init__(self) -> None:
        self._found: dict[str, dict[tuple[str, int], T]] = defaultdict(dict)

    def add(self, entry: BundleEntry, addresses: list[str], value: T) -> None:
        for address in addresses:
            self._found[address].setdefault(entry.bundle, value)

    def find(self, entry: BundleEntry, address: str) -> T | None:
        found = self._found.get(address, {})
        if entry.bundle in found:
            return found[entry.bundle]
        return next(iter(found.values())) if len(set(found.values())) == 1 else None


class References:
    """A reference can point forwards or into another file, so every entry is added before any is followed."""

    def __init__(self) -> None:
        # Binaries wait on disk, and the directory holds each one's position.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._binaries: _Directory[int] = _Directory()
        self._patients: _Directory[tuple[str, str]] = _Directory()
        self._encounters: _Directory[tuple[str, str]] = _Directory()
        self._issuers: dict[str, set[str]] = defaultdict(set)
        self._successors: dict[str, str] = {}

    def add(self, entry: BundleEntry) -> None:
        # A resource that is not valid is reported when its note is read.
        with suppress(msgspec.ValidationError):
            if entry.kind == "Binary":
                binary = msgspec.convert(entry.content, Attachment)
                self._binaries.add(entry, entry.addresses(), self._file.tell())
                self._file.write(msgspec.json.encode(binary) + b"\n")
            elif entry.kind == "Patient":
                patient = msgspec.convert(entry.content, Resource)
                names = [*entry.addresses(), *(each.token() for each in patient.identifier if each.value)]
                if id := patient.id or id_in(entry.full_url):
                    self._patients.add(entry, names, (_literal(entry.full_url)[0], id))
            elif entry.kind == "Encounter":
                encounter = msgspec.convert(entry.content, _Encounter)
                if period := encounter.period or encounter.actual_period:
                    self._encounters.add(entry, entry.addresses(), (period.start, period.end))
            elif entry.kind in NOTE_TYPES:
                note = msgspec.convert(entry.content, Resource)
                issuer, id = self._subject(entry, note)
                self._issuers[id].update(filter(None, [issuer]))
                for target in () if note.withdrawal() else note.related("replaces"):
                    self._successors[_pointer(target)] = note.id or id_in(entry.full_url)

    def binary(self, entry: BundleEntry, url: str) -> Attachment | None:
        position = self._binaries.find(entry, _address(url))
        if position is None:
            return None
        self._file.seek(position)
        return msgspec.json.decode(self._file.readline(), type=Attachment)

    def visit(self, entry: BundleEntry, note: Resource) -> tuple[str, str]:
        periods = (self._encounters.find(entry, _pointer(each)) for each in note.encounters())
        return next(filter(None, periods), ("", ""))

    def is_replaced(self, entry: BundleEntry, note: Resource) -> bool:
        identifiers = [each.token() for each in (note.master_identifier, *note.identifier) if each]
        successors = {self._successors.get(name) for name in (*entry.addresses(), *identifiers)} - {None}
        # A new version can keep the id or an identifier of the one that it replaces.
        own = {note.id or id_in(entry.full_url)} if note.status != "superseded" else set()
        return bool(successors - own)

    def patient(self, entry: BundleEntry, note: Resource) -> str:
        """The patient's id. If two servers or identifier systems share an id, its issuer is put in front."""
        issuer, id = self._subject(entry, note)
        return f"{issuer}|{id}" if issuer and id and len(self._issuers[id]) > 1 else id

    def _subject(self, entry: BundleEntry, note: Resource) -> tuple[str, str]:
        subject = note.subject or Named()
        pointer = _pointer(subject)
        if subject.reference.startswith("#"):
            # A contained resource's id, often just "patient", means nothing outside the one note.
            found = next((part.identifier for part in note.contained if f"#{part.id}" == pointer), [])
            identifiers = [subject.identifier, *(found if isinstance(found, list) else [found])]
            pointer = next((each.token() for each in identifiers if each and each.value), "")
        server, kind, id = _literal("" if "|" in pointer else subject.reference)
        if kind:
            return server or _literal(entry.full_url)[0], id if kind == "Patient" else f"{kind}/{id}"
        system, _, value = pointer.rpartition("|")
        return self._patients.find(entry, pointer) or (system, value if "|" in pointer else id_in(pointer))
