"""Between an engine's outputs and the columns in which a note's or patient's prediction is stored."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from annotation.text.markup import Markup
from models_app.engines.protocol import Output, Target
from models_app.models.prediction import PredictionDetails
from models_app.trained_model import TrainedModel

_NO_MARKUP = Markup()


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def columns_of(trained: TrainedModel, outputs: Sequence[Output]) -> Iterator[tuple[str, str, str | None]]:
    """The first target's label, its probabilities as JSON, and all the rest as JSON."""
    first, *further = (target.id for target in trained.targets)
    labels = {target.id: trained.labels(outputs, target) for target in trained.targets}
    for row, output in enumerate(outputs):
        details, markup = None, None if output.markup == _NO_MARKUP else output.markup
        if further or markup or output.not_read:
            answers = {each: (labels[each][row], output.probabilities.get(each, [])) for each in further}
            details = _json(PredictionDetails(answers, markup, output.span_probabilities, output.not_read))
        yield labels[first][row], _json(output.probabilities.get(first, [])), details


def stored_output(
    targets: Sequence[Target], first: list[float], further: dict[str, Any] | None = None
) -> Output:
    """The probabilities alone, which is all that a roll-up needs."""
    found = {target_id: row for target_id, (_, row) in further.items() if row} if further else {}
    if first:
        found[targets[0].id] = first
    return Output(found)
