"""Section headings, which are cues with a wide scope."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from annotation.text.markup import Range
from annotation.text.sentences import BULLET
from annotation.text.tokens import FOLDED_BYTES, fold
from models_app.engines.rules.cues import SectionRule

_COLON = re.compile(r"[ \t*]*+(?:\([^()\n]{0,30}\)[ \t]*+)?:")
_LINE_END = re.compile(r"[ \t*=#_-]*(?:[\r\n]|\Z)")
_DASH = re.compile(r"[ \t]+[-–—][ \t]")
_SPACE = re.compile(r"[\s*=_-]*")
# An unknown heading is alone on its line, or several words in capitals. "COPD: mild" is only an entry.
_ANY_HEADING = re.compile(
    r"\n[ \t]*[A-Z][A-Za-z /&-]{2,40}:[ \t]*\r?\n|(?<![A-Za-z])[A-Z]{3,20}[ /-][A-Z /&-]{3,40}:"
)
_PARAGRAPH = re.compile(r"\n[ \t\r]*\n\s*")


class SectionRange(NamedTuple):
    heading: Range
    end: int
    section: SectionRule


class SectionFinder:
    def __init__(self, sections: Iterable[SectionRule], relatives: Iterable[str]) -> None:
        by_heading = {
            _plain(heading.strip()): section
            for section in sections
            for heading in section.headings.split(",")
        }
        self._sections = list(by_heading.values())
        self._automaton = BytesAhoCorasick(by_heading, MatchKind.LeftmostLongest, Implementation.DFA)
        # These have no leading space, because the automaton would then start a match at every word.
        openers = [b"%s " % heading for heading, section in by_heading.items() if section.axes]
        self._openers = BytesAhoCorasick(openers, implementation=Implementation.DFA)
        self._relatives = frozenset(relatives)

    def find(self, text: str) -> list[SectionRange]:
        """The sections that bear on an axis, in order."""
        folded = _plain(text)
        if not self._openers.find_matches_as_indexes(folded + b" "):
            return []
        headings: list[tuple[int, int, SectionRule]] = []
        for index, start, end in self._automaton.find_matches_as_indexes(folded):
            section = self._sections[index]
            wanted = section.axes or (headings and headings[-1][2].axes)
            if wanted and not folded[start - 1 : start].strip() and (after := _heading_end(text, start, end)):
                headings.append((start, after, section))
        starts = [start for start, _, _ in headings[1:]]
        return [
            SectionRange((start, end), self._end(text, end, limit), section)
            for (start, end, section), limit in zip(headings, [*starts, len(text)], strict=False)
            if section.axes
        ]

    def _end(self, text: str, start: int, limit: int) -> int:
        for heading in _ANY_HEADING.finditer(text, start, limit):
            if self._relatives.isdisjoint(fold(heading[0]).split()):
                limit = heading.start()
                break
        # A blank line ends a section too, unless its list goes on.
        body = _SPACE.match(text, start)
        for gap in _PARAGRAPH.finditer(text, body.end() if body else start, limit):
            following = fold(text[gap.end() : gap.end() + 30]).split()[:2]
            if not BULLET.match(text, gap.end()) and self._relatives.isdisjoint(following):
                return gap.start()
        return limit


def _plain(text: str) -> bytes:
    """The text case-folded to one byte a character, which is enough because headings are ASCII."""
    return text.encode("ascii", "replace").translate(FOLDED_BYTES)


def _heading_end(text: str, start: int, end: int) -> int | None:
    line = text[max(start - 40, 0) : start].rpartition("\n")[2]
    opens_line = not line.strip(" \t*#=_-.)0123456789")
    if colon := _COLON.match(text, end):
        # "No family history:" and "Drug allergy:" are fields in a sentence, unless set in capitals.
        inline = text[start:end].isupper() or line.rstrip()[-1:] in ".;:|" or text[start].isupper()
        return colon.end() if opens_line or inline else None
    return end if opens_line and (_LINE_END.match(text, end) or _DASH.match(text, end)) else None
