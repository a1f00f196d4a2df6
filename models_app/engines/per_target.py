"""The base of the engines that fit a separate model for each target."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

from models_app.engines.protocol import Evidence, Output, Probabilities, Progress, Target, Training, part_of
from models_app.engines.setting import Settings


class TargetModel(Protocol):
    @property
    def target(self) -> Target: ...

    def explain(self, text: str) -> list[Evidence]: ...

    def save(self, folder: Path) -> None: ...


Fitted = TypeVar("Fitted", bound=TargetModel)


class PerTarget(Generic[Fitted]):
    """The first target's files are in the folder itself, and each further target's in a numbered one."""

    fit_one: ClassVar[Callable[[Training, Settings, Progress], Any]]
    load_one: ClassVar[Callable[[Path], Any]]

    def __init__(self, models: Sequence[Fitted]) -> None:
        self.models, self.targets = models, [model.target for model in models]

    @classmethod
    def fit(cls, trainings: Sequence[Training], settings: Settings, progress: Progress) -> Self:
        shares = (part_of(progress, n / len(trainings), (n + 1) / len(trainings)) for n in count())
        return cls([cls.fit_one(training, settings, next(shares)) for training in trainings])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls([cls.load_one(each) for each in takewhile(Path.is_dir, _folders(folder))])

    def save(self, folder: Path) -> None:
        for model, own in zip(self.models, _folders(folder), strict=False):
            own.mkdir(exist_ok=True)
            model.save(own)

    def explain(self, text: str, target: Target) -> list[Evidence]:
        return self.models[self.targets.index(target)].explain(text)

    def outputs(self, by_target: Sequence[Probabilities]) -> list[Output]:
        ids = [target.id for target in self.targets]
        rows = zip(*(each.tolist() for each in by_target), strict=True)
        return [Output(dict(zip(ids, row, strict=True))) for row in rows]


def _folders(folder: Path) -> Iterator[Path]:
    return (folder / str(number) if number else folder for number in count())
