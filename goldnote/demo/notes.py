"""Synthetic psychiatry notes, each with the markup that it was written to have."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from importlib.resources import files
from random import Random
from typing import Any

import yaml

from annotation.text.markup import ON, Span

_PRONOUNS = (
    {"he": "she", "his": "her", "him": "her", "person": "woman"},
    {"he": "he", "his": "his", "him": "him", "person": "man"},
)
_HEADINGS = (
    ("HPI:\n", "Social history:\n", "Mental status:\n", "Plan:\n"),
    ("INTERVAL HISTORY\n", "SOCIAL\n", "MSE\n", "ASSESSMENT AND PLAN\n"),
    ("S: ", "Social: ", "O: ", "A/P:\n"),
)
_ISOLATION = (
    "Loneliness",
    "No social network",
    "No emotional support",
    "No instrumental support",
    "General isolation",
)


@dataclass
class SyntheticNote:
    key: str
    patient: str
    date: date
    type: str
    site: str
    text: str = ""
    # Labels are given by name, and attributes by their meaning.
    spans: list[Span] = field(default_factory=list)
    traps: list[Span] = field(default_factory=list)


@dataclass(frozen=True)
class _Sentence:
    source: str
    label: str = ""
    attribute: str = ""
    is_trap: bool = False


def synthetic_notes(patients: int, random: Random) -> Iterator[SyntheticNote]:
    material = yaml.safe_load(files(__package__).joinpath("sentences.yaml").read_text(encoding="utf-8"))
    number = 0
    for patient in range(1, patients + 1):
        person = {**random.choice(_PRONOUNS), "age": str(random.randint(24, 83))}
        site = random.choice(["North clinic", "South clinic"])
        isolation = random.choice([0.03, 0.03, 0.4])
        day = date(2024, 1, 2) + timedelta(days=random.randrange(250))
        for visit in range(random.choice([1, 1, 1, 2, 3])):
            number += 1
            day += timedelta(days=random.randint(14, 50))
            kind = "Progress note" if visit else random.choice(["Intake", "Progress note"])
            note = SyntheticNote(f"N{number:04}", f"{patient:04}", day, kind, site)
            _Writer(note, material, person, random).write(isolation)
            yield note


@dataclass
class _Writer:
    note: SyntheticNote
    material: dict[str, Any]
    person: dict[str, str]
    random: Random

    def write(self, isolation: float) -> None:
        history, social = self._plain("history", 3, 6), self._plain("social", 1, 2)
        for sentence in self._about_support(isolation):
            section = self.random.choice([history, social])
            section.insert(self.random.randint(0, len(section)), sentence)
        sections = (self._plain("openings", 1, 1) + history, social, self._plain("examination", 1, 1))
        headings = self.random.choice(_HEADINGS)
        self.note.text = "Synthetic note. It describes no real person."
        for heading, section in zip(headings, sections, strict=False):
            for position, sentence in enumerate(section):
                self._add(" " if position else f"\n\n{heading}", sentence)
        for position, sentence in enumerate(self._plain("plan", 2, 4)):
            self._add("\n- " if position else f"\n\n{headings[-1]}- ", sentence)

    def _plain(self, kind: str, fewest: int, most: int) -> list[_Sentence]:
        return [
            _Sentence(source)
            for source in self.random.sample(self.material[kind], self.random.randint(fewest, most))
        ]

    def _about_support(self, isolation: float) -> Iterator[_Sentence]:
        present = set()
        for label, sources in self.material["labels"].items():
            if self.random.random() < (isolation if label in _ISOLATION else 0.34 - 0.65 * isolation):
                present.add(label)
                yield _Sentence(self.random.choice(sources), label)
        label, attribute, source = self.random.choice(self.material["not_asserted"])
        if self.random.random() < 0.3 and label not in present:
            yield _Sentence(source, label, attribute)
        if self.random.random() < 0.35:
            label, source = self.random.choice(self.material["traps"])
            yield _Sentence(source, label, is_trap=True)

    def _add(self, before: str, sentence: _Sentence) -> None:
        self.note.text += before
        marks = self.note.traps if sentence.is_trap else self.note.spans
        for position, piece in enumerate(
            re.split(r"[\[\]]", re.sub(r"\{(\w+)\}", self._fill, sentence.source))
        ):
            start = len(self.note.text)
            self.note.text += piece
            if position % 2:
                attributes = {sentence.attribute: ON} if sentence.attribute else {}
                marks.append(Span(f"S{start}", sentence.label, ((start, len(self.note.text)),), attributes))

    def _fill(self, slot: re.Match[str]) -> str:
        name = slot[1].lower()
        word: str = self.person.get(name) or self.random.choice(self.material["choices"][name])
        return word.capitalize() if slot[1].istitle() else word
