"""A project's phrase lists, and its additions to the context cues."""

from typing import Literal

from annotation.text.markup import Record
from annotation.text.scheme import Axis


class Terms(Record, frozen=True):
    """The phrases for one label, or for one answer to a question."""

    target: str
    answer: str = ""
    phrases: tuple[str, ...] = ()
    exclusions: tuple[str, ...] = ()
    # RE2 syntax.
    patterns: tuple[str, ...] = ()
    # Axes that are not applied: "no friends" carries its own negation.
    ignored_axes: tuple[Axis, ...] = ()


class ProjectCue(Record, frozen=True):
    phrase: str
    axis: Axis | Literal["affirmed"]
    action: Literal["forward", "backward", "both", "pseudo", "stop"] = "forward"


class Lexicon(Record, frozen=True):
    terms: tuple[Terms, ...] = ()
    # Boilerplate in which nothing counts.
    templates: tuple[str, ...] = ()
    cues: tuple[ProjectCue, ...] = ()
