"""UIMA CAS XMI, as INCEpTION and WebAnno export it, read by dkpro-cassis.

The type system is often lost on the way, and a project's own layers are in no standard one, so it is
worked out from the file.
"""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from lxml import etree

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.annotations.builder import MarkupBuilder, settings
from annotation.formats.files import xml_files
from annotation.formats.files.sources import Source
from annotation.formats.files.xml_files import Element
from annotation.formats.records import MarkedNote, NoteRecord, TransferReport
from annotation.text.markup import Equivalence, Normalisation, Relation, Span

_XMI_ID = "{http://www.omg.org/XMI}id"
# These types are the tool's own bookkeeping and automatic grammar, and not anyone's annotations.
_NOT_LAYERS = re.compile(r"uima\.|.*\.(segmentation|metadata|lexmorph|syntax|transform|api)\.type\.")
_PLACE = (_XMI_ID, "sofa", "begin", "end")
_LABEL_FEATURES = ("value", "label", "Label", "referenceType", "tag")
_IDENTIFIERS = ("identifier", "entityID", "cui", "CUI")
_REFERENCES = ("Governor", "Dependent", "next", "first")
# In a project's export: annotation/NOTE/USER.zip/USER.xmi.
_IN_PROJECT = re.compile(
    r"(?P<root>(?:.*/)?)(?P<stage>annotation|curation)/(?P<name>[^/]+)/(?P<user>[^/]+?)\.(?:zip/.*|xmi)"
)
_MANIFEST = re.compile(r"(.*/)?exportedproject[^/]*\.json")


class _Status(msgspec.Struct):
    name: str
    state: str | None = None
    user: str = ""
    # This keeps the state that the annotator chose if a manager has changed it since.
    annotator_state: str | None = msgspec.field(name="annotatorState", default=None)


class _Manifest(msgspec.Struct):
    source_documents: list[_Status] = []
    annotation_documents: list[_Status] = []


class _Project:
    """An export holds every document that someone opened. Only its manifest says which are finished."""

    def __init__(self, source: Source) -> None:
        try:
            text = source.text(limits.WHOLE_FILE_BYTES).removeprefix("\ufeff")
            manifest = msgspec.json.decode(text, type=_Manifest)
        except (msgspec.DecodeError, RecursionError):
            raise UserError(f"{source.name} is damaged, so nothing says which work is finished.") from None
        self.users = {each.user for each in manifest.annotation_documents}
        self._curated = {each.name for each in manifest.source_documents if each.state == "CURATION_FINISHED"}
        self._finished = {
            (each.name, each.user)
            for each in manifest.annotation_documents
            if each.state == "FINISHED" and each.annotator_state != "IGNORE"
        }

    def is_finished(self, name: str, user: str) -> bool:
        """Whether the user finished the document. Without a user, whether its curation is finished."""
        return (name, user) in self._finished if user else name in self._curated


def read(sources: Sequence[Source], report: TransferReport) -> Iterator[MarkedNote]:
    manifests = ((source, _MANIFEST.fullmatch(source.name)) for source in sources)
    projects = {found[1] or "": _Project(source) for source, found in manifests if found}
    places = (_IN_PROJECT.fullmatch(source.name) for source in sources)
    with_curation = {place["root"] for place in places if place and place["stage"] == "curation"}

    def read_file(source: Source) -> Iterator[MarkedNote]:
        place = _IN_PROJECT.fullmatch(source.name)
        if not place and source.name.startswith(tuple(projects)):
            # The project's source documents and settings are nobody's work.
            return
        kind = xml_files.root_name(source)
        if kind == "typeSystemDescription" and len(sources) == 1:
            raise UserError(f"{source.name} only describes layers. Give the XMI files that hold the notes.")
        if kind == "typeSystemDescription" or source.stem == "INITIAL_CAS":
            return
        root = xml_files.parse(source)
        _renumber_clashing_links(root)
        cas = _load(source, root)
        title, user = (next(iter(root.xpath(f"*/@{name}")), "") for name in ("documentTitle", "documentId"))
        name = place["name"] if place else title if title and user == source.stem else source.stem
        note = NoteRecord(str(name).removesuffix(".txt"), "", cas.sofa_string or "", file=source.name)
        curated = bool(place and (place["stage"] == "curation" or source.stem == "CURATION_USER"))
        annotator = place["user"] if place and not curated else ""
        if place and (project := projects.get(place["root"])):
            # Some versions give the ZIP a temporary name, and only the file in it the annotator's.
            annotator = source.stem if annotator and source.stem in project.users else annotator
            if not project.is_finished(place["name"], annotator):
                work = f"The work of {annotator}" if annotator else "The curation"
                report.skip(note, f"{work} is not marked as finished in the project.")
                yield MarkedNote(note, annotated=False)
                return
        elif place:
            report.notice("Without the project's exportedproject.json, all of its work is taken as finished.")
        builder = MarkupBuilder(note, report)
        lines = {element.get(_XMI_ID): element.sourceline for element in root}
        # Most layers keep their label in "value", but TimeML and its like keep a date or an amount there.
        measured = {_type_name(e) for e in root if re.search(r"\d", e.get("value", "")) and len(e.attrib) > 6}
        indexed = {str(structure.xmiID): structure for structure in cas.select_all_fs()}
        for element in root.xpath("*[@begin]"):
            if element.get(_XMI_ID) not in indexed and not _NOT_LAYERS.match(_type_name(element)):
                builder.reject(element.sourceline, "The annotation is not in the view, as if deleted.")
        for structure in sorted(indexed.values(), key=lambda found: int(found.xmiID)):
            if not _NOT_LAYERS.match(structure.type.name):
                _take(structure, lines.get(str(structure.xmiID), 0), builder, structure.type.name in measured)
        # cassis has turned UIMA's UTF-16 offsets into code points.
        markup = builder.build(iter([int]))
        uncurated = bool(place and annotator and place["root"] in with_curation)
        yield MarkedNote(note, markup, annotator, all_labels=True, curated=curated, uncurated=uncurated)

    return xml_files.each_file(sources, report, read_file)


def _type_name(element: Element) -> str:
    package, _, name = element.tag.removeprefix("{http:///").rpartition(".ecore}")
    return f"{package.replace('/', '.')}.{name}"


def _links(root: Element) -> dict[str, Element]:
    return {element.get(_XMI_ID): element for element in root.xpath("*[@target and not(@begin)]")}


def _renumber_clashing_links(root: Element) -> None:
    """Scripts that add a layer to an export can reuse a link's id, and cassis would keep only one."""
    links, placed = _links(root), root.xpath("*[@begin]")
    clashing = links.keys() & {element.get(_XMI_ID) for element in placed}
    fresh = {id: str(10**10 + number) for number, id in enumerate(sorted(clashing - {None}))}
    for old, new in fresh.items():
        links[old].set(_XMI_ID, new)
    for element in placed if fresh else ():
        for name, value in element.items():
            if name not in (*_PLACE, *_REFERENCES) and set(value.split()) <= links.keys():
                element.set(name, " ".join(fresh.get(id, id) for id in value.split()))


def _load(source: Source, root: Element) -> Any:
    import cassis

    links = _links(root).keys()
    values: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for element in root:
        features = values[_type_name(element)]
        for name, value in element.items():
            features[name].append(value)
        for child in element:
            features[f"[]{child.tag}"].append("")
    types = cassis.TypeSystem()
    try:
        for name, features in values.items():
            if name.startswith("uima.") or (_NOT_LAYERS.match(name) and not name.endswith("Link")):
                continue
            placed = "begin" in features or "end" in features
            base = "tcas.Annotation" if placed else "cas.AnnotationBase" if "sofa" in features else "cas.TOP"
            layer = types.create_type(name, f"uima.{base}")
            for feature, seen in features.items():
                if feature in _PLACE or f"[]{feature}" in features:
                    continue
                kind = "StringArray" if feature.startswith("[]") else "String"
                if feature in _REFERENCES or (feature == "target" and not placed):
                    kind = "TOP"
                elif any(seen) and all(set(value.split()) <= links for value in seen):
                    kind = "FSArray"
                types.create_feature(layer, feature.removeprefix("[]"), f"uima.cas.{kind}")
        with warnings.catch_warnings(action="ignore"):
            return cassis.load_cas_from_xmi(io.BytesIO(etree.tostring(root)), types, lenient=True)
    except Exception:
        # cassis raises whatever a malformed file happens to cause, and its message can quote the file.
        raise UserError(f"{source.name} is not a CAS that dkpro-cassis can read.") from None


def _take(structure: Any, line: int, builder: MarkupBuilder, measured: bool) -> None:
    id, layer = str(structure.xmiID), structure.type.short_name
    features = {feature.name: structure.get(feature.name) for feature in structure.type.features}
    words: list[tuple[str, object]] = []
    for name, value in features.items():
        elements = getattr(value, "elements", None) or ()
        links = [link for link in elements if getattr(link, "target", None) is not None]
        for link in links:
            role = getattr(link, "role", None) or name
            builder.add(Relation(str(link.xmiID), role, id, str(link.target.xmiID)), line)
        text = value if isinstance(value, str) else "; ".join(e for e in elements if isinstance(e, str))
        # cassis renames the features "type" and "self".
        words.append((name.removesuffix("_"), text))
    attributes = settings(words)
    if features.get("first") is not None:
        builder.add(Equivalence(layer, tuple(_chain(features["first"]))), line)
        return
    if not hasattr(structure, "begin") or structure.begin == structure.end == 0:
        builder.comments += [f"{layer} {name}: {value}" for name, value in attributes.items()]
        return
    label = next((attributes.pop(name) for name in _LABEL_FEATURES[measured:] if name in attributes), layer)
    comment = attributes.pop("comment", "")
    for name in _IDENTIFIERS:
        if name in attributes:
            builder.add(Normalisation(f"{id} {name}", id, name, attributes.pop(name)), line)
    source, target = features.get("Governor"), features.get("Dependent")
    if source is not None and target is not None:
        ends = (str(source.xmiID), str(target.xmiID))
        builder.add(Relation(id, label, *ends, attributes=attributes, comment=comment), line)
    else:
        builder.add(Span(id, label, ((structure.begin or 0, structure.end or 0),), attributes, comment), line)


def _chain(link: Any) -> Iterator[str]:
    seen = set()
    while link is not None and link.xmiID not in seen:
        seen.add(link.xmiID)
        yield str(link.xmiID)
        link = getattr(link, "next", None)
