"""A figure with its interval. This module needs no NumPy, so pages can read stored figures cheaply."""

import msgspec


class Measurement(msgspec.Struct, frozen=True, omit_defaults=True):
    """The base of records that hold measured figures. They hold no arrays and no NaN."""


class Estimate(Measurement, frozen=True):
    value: float | None
    ci: tuple[float, float] | None = None
    # Why the value, or its interval, is missing.
    reason: str = ""
    # Why the interval should not be taken at face value.
    caution: str = ""
