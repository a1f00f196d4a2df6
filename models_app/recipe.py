"""What a model is, as a plain record that each of its versions keeps."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, Literal, Protocol, Self, cast

from msgspec.structs import replace

from annotation.errors import UserError
from annotation.text.markup import Record
from annotation.text.rollup import RollUp
from annotation.text.scheme import NO, YES, Label, Question, Scheme
from models_app.engines.setting import Setting

Unit = Literal["note", "sentence"]
COMBINATION = "combination"
ENGINES = ("tfidf", "cnn", "rules")
KIND_NAMES = {"rules": "Rules", "tfidf": "TF-IDF", "cnn": "CNN", COMBINATION: "Combination"}


class Recipe(Record, frozen=True):
    kind: str
    # The permanent id of a label or question.
    target: str
    preset: str = "default"
    # Only those that differ from the preset.
    settings: dict[str, Any] = {}
    # None follows the gold set: sentences if its training items mostly are.
    unit: Unit | None = None
    # A sentence model reads only the sentences that hold one of these.
    key_terms: tuple[str, ...] = ()
    # How a combination joins its parts.
    join: Literal["and", "or", "mean"] = "mean"
    # Choose the threshold on validation, so that this figure reaches `wanted`.
    favour: Literal["precision", "recall"] | None = None
    wanted: float = 0.9
    seed: int = 0

    def full_settings(self) -> dict[str, Any]:
        """Every setting of the engine, checked."""
        if not 0 <= self.seed < 2**31:
            raise UserError("A seed is a whole number from 0 to 2,147,483,647.")
        if self.kind == COMBINATION:
            return {}
        options = options_of(self.kind)
        if self.preset not in options.PRESETS:
            known = ", ".join(options.PRESETS)
            raise UserError(
                f"{KIND_NAMES[self.kind]} models have no preset “{self.preset}”. Presets: {known}."
            )
        return options.check({**options.PRESETS[self.preset], **self.settings})

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """Keeps only what differs from the preset."""
        usual = replace(self, settings={}).full_settings()
        given = replace(self, settings=dict(settings)).full_settings()
        return replace(self, settings={name: value for name, value in given.items() if value != usual[name]})

    @property
    def learns(self) -> bool:
        """Whether it cannot be trained without a gold set."""
        return self.kind in ("tfidf", "cnn")


class Options(Protocol):
    """An engine's `settings` module, which is light enough for the web process."""

    SETTINGS: Sequence[Setting]
    PRESETS: Mapping[str, Mapping[str, Any]]

    def check(self, settings: Mapping[str, Any]) -> dict[str, Any]: ...

    def reads_unlabelled(self, settings: Mapping[str, Any]) -> bool: ...


def options_of(kind: str) -> Options:
    return cast(Options, import_module(f"models_app.engines.{kind}.settings"))


def targets_in(scheme: Scheme) -> list[Label | Question]:
    labels = (label for label in scheme.labels if not (label.retired or label.merged_into))
    return [*scheme.open_questions(), *labels]


def target_named(scheme: Scheme, name: str) -> Label | Question:
    found = scheme.target(name)
    if found is None:
        known = ", ".join(part.name for part in targets_in(scheme)[:30]) or "none yet"
        raise UserError(f"The scheme has no question or label “{name}”. It has: {known}.")
    return found


def name_of(scheme: Scheme, target: str) -> str:
    part = scheme.question(target) or scheme.label(target)
    if isinstance(part, Label) and (heir := scheme.label(RollUp(scheme).current(target))) and heir != part:
        return f"{part.name} (merged into {heir.name})"
    return part.name if part else target


def answers_of(scheme: Scheme, target: str) -> tuple[str, ...]:
    question = scheme.question(target)
    return question.answers if question else (YES, NO)


def is_one_of_many(scheme: Scheme, target: str) -> bool:
    """One of three or more answers, to which no threshold, AND or OR applies."""
    question = scheme.question(target)
    return question is not None and not question.traits.several and len(question.answers) > 2
