"""What the rule, TF-IDF and CNN engines have in common.

An engine's package has a module `engine` with `PRESETS` (name to settings, "default" among them),
`fit(training, settings, progress)` and `load(folder)`. Settings are plain JSON.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from annotation.text.lexicon import Lexicon
from annotation.text.markup import Range

Settings = Mapping[str, Any]
Probabilities = NDArray[np.float64]
# Takes the share that is done and a few words on the step. It raises to cancel.
Progress = Callable[[float, str], None]


@dataclass(frozen=True)
class Target:
    id: str
    answers: tuple[str, ...]
    # Several answers can hold at once, so a row of probabilities need not sum to one.
    several: bool = False
    # For a label: the fine labels whose spans give it.
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Example:
    text: str
    answers: tuple[str, ...]
    patient: str
    # Gold (label, range in `text`) pairs, from which rules can learn phrases.
    spans: tuple[tuple[str, Range], ...] = ()


@dataclass(frozen=True)
class Training:
    """All that a model may learn from. Nothing here comes from a test patient."""

    target: Target
    examples: Sequence[Example]
    validation: Sequence[Example] = ()
    # Further notes for word2vec.
    unlabelled: Sequence[str] = ()
    lexicon: Lexicon = field(default_factory=Lexicon)
    seed: int = 0


@dataclass(frozen=True)
class Evidence:
    """Words that moved a prediction towards an answer, or away from it if the weight is negative."""

    start: int
    end: int
    answer: str
    weight: float
    role: Literal["words", "term", "cue", "scope"] = "words"
    reason: str = ""


class Predictor(Protocol):
    @property
    def target(self) -> Target: ...

    def predict(self, texts: Sequence[str]) -> Probabilities:
        """A row for each text, and a column for each of the target's answers."""

    def explain(self, text: str) -> list[Evidence]: ...

    def save(self, folder: Path) -> None:
        """Write arrays, JSON and Keras files into an existing folder; never a pickle."""


class Engine(Protocol):
    PRESETS: Mapping[str, Settings]

    def fit(self, training: Training, settings: Settings, progress: Progress) -> Predictor: ...

    def load(self, folder: Path) -> Predictor: ...


def part_of(progress: Progress, start: float, end: float, name: str = "") -> Progress:
    """Report a step's own progress as the stretch from `start` to `end` of the whole."""
    return lambda share, step: progress(start + share * (end - start), f"{name}: {step}" if name else step)


def silent(share: float, step: str) -> None:
    """Progress that nobody is watching."""


def engine_for(kind: str) -> Engine:
    """Import an engine only when it is needed, so that the web process stays small."""
    return cast(Engine, import_module(f"models_app.engines.{kind}.engine"))
