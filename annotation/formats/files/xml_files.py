"""XML with entities refused, and with line numbers for the report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from lxml import etree

from annotation.errors import UserError
from annotation.formats import limits
from annotation.formats.files.sources import Source
from annotation.formats.records import MarkedNote, TransferReport

# An lxml element.
Element = Any
SUFFIXES = (".xml", ".xmi")
# By default lxml also loads no DTD and makes no network request.
_INERT = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}


@contextmanager
def _parsing(source: Source) -> Iterator[None]:
    try:
        yield
    except DefusedXmlException:
        raise UserError(f"{source.name} declares XML entities, which Goldnote does not read.") from None
    except (ParseError, etree.XMLSyntaxError, LookupError, ValueError) as error:
        line = getattr(error, "position", (1,))[0]
        fault = f"is not well-formed XML, or is nested too deeply, at line {line}"
        raise UserError(f"{source.name} {fault}.") from None


def root_name(source: Source) -> str:
    """The root element's name. Entities are declared before the root, so this also refuses them."""
    if not source.size:
        raise UserError(f"{source.name} is empty.")
    with _parsing(source), source.open() as file:
        name: str = next(iter(iterparse(file, events=("start",))))[1].tag
    return name.rpartition("}")[2]


def parse(source: Source) -> Element:
    root_name(source)
    with _parsing(source):
        return etree.fromstring(source.read(limits.WHOLE_FILE_BYTES), etree.XMLParser(**_INERT))


def stream(source: Source, tag: str) -> Iterator[Element]:
    """Each element with this tag. An element is freed when the next one is read."""
    root_name(source)
    parser, unclaimed = etree.XMLPullParser(tag=tag, **_INERT), 0
    with source.open() as file:
        while True:
            with _parsing(source):
                parser.feed(block) if (block := file.read(1 << 16)) else parser.close()
            unclaimed += len(block)
            for _, element in parser.read_events():
                yield element
                unclaimed = 0
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
            if unclaimed > limits.RECORD_BYTES:
                raise limits.exceeded(f"{source.name} has a {tag} of", limits.RECORD_BYTES)
            if not block:
                return


def each_file(
    sources: Sequence[Source], report: TransferReport, read: Callable[[Source], Iterator[MarkedNote]]
) -> Iterator[MarkedNote]:
    files = [source for source in sources if source.suffix in SUFFIXES or len(sources) == 1]
    for done, source in enumerate(files):
        report.progress(done / len(files))
        with report.reading(source.name):
            yield from read(source)


def whole_number(text: str | None) -> int:
    """Parse an offset. Anything else gives -1, at which no span can be placed."""
    digits = (text or "").strip()
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else -1
