"""From raw text to mentions: the lexicon finds them, ConText qualifies them, the settings decide."""

from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec

from annotation.errors import UserError
from annotation.text.lexicon import Lexicon, ProjectCue
from annotation.text.markup import ON, Markup, Record, Span
from annotation.text.matching import Hit, Matcher
from annotation.text.scheme import Axis, Scheme
from models_app.rules.context import Context, Modifier
from models_app.rules.cues import CueAxis, Cues, built_in_cues

AXIS_WORDS: dict[CueAxis, str] = {
    "negated": "negated",
    "historical": "in the past",
    "hypothetical": "hypothetical or planned",
    "uncertain": "uncertain",
    "other_person": "about someone else",
    "affirmed": "affirmed",
}


class RuleSettings(Record, frozen=True):
    # A mention with a cue on one of these axes does not count.
    blocking_axes: tuple[Axis, ...] = ("negated", "hypothetical", "other_person")
    # Whether a mention that no cue affirms counts.
    no_cue: Literal["counts", "does_not_count"] = "counts"
    # Add phrases and exclusions from training gold, to this model alone.
    learn_phrases: bool = False
    # A question's answer when nothing is found. Empty: "no", or else the commonest in training.
    default_answer: str = ""

    @classmethod
    def checked(cls, settings: object) -> "RuleSettings":
        try:
            return cls.from_json(settings)
        except msgspec.ValidationError as error:
            raise UserError(f"These are not valid settings for a rule model: {error}") from None


PRESETS = {
    "default": RuleSettings(),
    "learning": RuleSettings(learn_phrases=True),
    # Only a scan that is stated to have been done counts.
    "coquet": RuleSettings(("negated", "historical", "hypothetical", "other_person"), "does_not_count"),
    # The phrases carry their own negation and name relatives, so the lexicon and its exclusions alone decide.
    "patra": RuleSettings(blocking_axes=()),
}


class Mention(NamedTuple):
    hit: Hit
    # The cues that apply, less those on axes that its label ignores.
    modifiers: list[Modifier]
    # Those of them that rule it out.
    blockers: list[Modifier]
    counts: bool

    def verdict(self) -> str:
        if self.blockers:
            return f"Does not count: {' and '.join(AXIS_WORDS[blocker.axis] for blocker in self.blockers)}"
        if not self.counts:
            return "Does not count: no cue affirms it"
        if not self.modifiers:
            return "Counts: no cue applies"
        return f"Counts: {' and '.join(AXIS_WORDS[modifier.axis] for modifier in self.modifiers)}"


class Reader:
    def __init__(self, lexicon: Lexicon, settings: RuleSettings, cues: Cues | None = None) -> None:
        self.lexicon = lexicon
        self.settings = settings
        self.cues = cues or built_in_cues()
        self.matcher = Matcher(lexicon)
        self._context = _context_for(msgspec.json.encode(self.cues), lexicon.cues)
        self._axes = {
            (terms.target, terms.answer): (
                terms.ignored_axes,
                {*settings.blocking_axes, *terms.blocking_axes},
            )
            for terms in lexicon.terms
        }

    def mentions(self, text: str, targets: Collection[str] | None = None) -> list[Mention]:
        """Every match in order, or only those of some labels and questions."""
        hits = [hit for hit in self.matcher.find(text) if targets is None or hit.target in targets]
        if not hits:
            return []
        found = self._context.modifiers(self.matcher.masked(text), [(hit.start, hit.end) for hit in hits])
        return [self._judge(hit, modifiers) for hit, modifiers in zip(hits, found, strict=True)]

    def _judge(self, hit: Hit, modifiers: list[Modifier]) -> Mention:
        if not modifiers:
            return Mention(hit, [], [], self.settings.no_cue == "counts")
        ignored, blocking = self._axes[hit.target, hit.answer]
        modifiers = [modifier for modifier in modifiers if modifier.axis not in ignored]
        blockers = [modifier for modifier in modifiers if modifier.axis in blocking]
        supported = self.settings.no_cue == "counts" or any(cue.axis == "affirmed" for cue in modifiers)
        return Mention(hit, modifiers, blockers, supported and not blockers)


def as_markup(mentions: list[Mention], scheme: Scheme | None = None) -> Markup:
    """Mentions as spans, with an attribute for each axis.

    With a scheme, the attributes are its own. A mention that does not count is then left out unless one
    of them says why, since the bare span would claim the opposite.
    """
    spans: list[Span] = []
    for mention in mentions:
        hit = mention.hit
        ids = _attribute_ids(scheme, hit.target)
        explained = any(blocker.axis in ids for blocker in mention.blockers)
        if (mention.counts or explained) and not hit.answer and (scheme is None or scheme.label(hit.target)):
            attributes = {ids[cue.axis]: ON for cue in mention.modifiers if cue.axis in ids}
            spans.append(Span(f"T{len(spans) + 1}", hit.target, ((hit.start, hit.end),), attributes))
    return Markup(spans=tuple(spans))


def _attribute_ids(scheme: Scheme | None, label: str) -> dict[str, str]:
    if scheme is None:
        return {axis: axis for axis in AXIS_WORDS if axis != "affirmed"}
    return {
        attribute.meaning: attribute.id
        for attribute in scheme.attributes
        if attribute.meaning
        and not (attribute.retired or attribute.values)
        and (not attribute.labels or label in attribute.labels)
    }


@lru_cache(maxsize=4)
def _context_for(cues: bytes, additions: tuple[ProjectCue, ...]) -> Context:
    return Context(msgspec.json.decode(cues, type=Cues).extended(additions))
