"""A model's settings, described so that one table gives the form, the checks and the defaults."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal

from annotation.errors import UserError

Settings = Mapping[str, Any]

MOST_IN_A_LIST = 6


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    kind: Literal["integer", "number", "choice", "integers"]
    default: Any
    help: str = ""
    low: float = 0
    high: float = 0
    # (value, label) pairs.
    choices: tuple[tuple[str, str], ...] = ()
    group: str = ""

    def clean(self, value: object) -> Any:
        """The value as JSON, from JSON or from what a person typed."""
        if self.kind == "choice":
            return self._choice(value)
        if self.kind != "integers":
            return self._number(value)
        parts = value if isinstance(value, list | tuple) else re.findall(r"[^\s,;()\[\]]+", str(value))
        if not 1 <= len(parts) <= MOST_IN_A_LIST:
            raise UserError(f"{self.label} must be 1 to {MOST_IN_A_LIST} whole numbers, such as 3, 4, 5.")
        return [self._number(part) for part in parts]

    def _choice(self, value: object) -> str:
        typed = str(value).strip().lower()
        if typed not in dict(self.choices):
            raise UserError(f"{self.label} must be one of: {', '.join(dict(self.choices))}.")
        return typed

    def _number(self, value: object) -> float:
        whole = self.kind != "number"
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not self.low <= number <= self.high or (whole and not number.is_integer()):
            wanted = "a whole number" if whole else "a number"
            raise UserError(f"{self.label} must be {wanted} from {self.low:.10g} to {self.high:.10g}.")
        return int(number) if whole else number


def completed(described: Sequence[Setting], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting, checked, with the default wherever none is given."""
    names = [setting.name for setting in described]
    for name in given:
        if name not in names:
            near = get_close_matches(name, names, n=1)
            hint = f"Did you mean {near[0]}?" if near else f"The settings are: {', '.join(names)}."
            raise UserError(f"This kind of model has no setting named {name}. {hint}")
    return {
        setting.name: setting.clean(
            setting.default if given.get(setting.name) in (None, "") else given[setting.name]
        )
        for setting in described
    }


PREPROCESSING = Setting(
    "preprocessing",
    "Preprocessing",
    "choice",
    "standard",
    "How the text is cut into words.",
    choices=(
        ("standard", "Keep every word and number"),
        ("senders", "Senders: stem, and drop stop words but “no” and “not”"),
        ("coquet", "Coquet: drop numbers, and words under three letters but “no” and “NM”"),
    ),
    group="Text",
)
