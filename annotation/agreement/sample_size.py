"""How many items are needed for an interval of a given width."""

from math import ceil

from annotation.statistics.estimates import Estimate

_Z = 1.96
# The formula promises a zero-width interval at kappa 1, which a small sample cannot justify.
_HIGHEST_PLANNED_KAPPA = 0.9


def items_needed(half_width: float, kappa: float, prevalence: float) -> int:
    """Independent items for a 95% interval of this half-width on a yes-or-no rating by two people."""
    spread = (1 - kappa) * (1 - 2 * kappa) + kappa * (2 - kappa) / (2 * prevalence * (1 - prevalence))
    return ceil((_Z / half_width) ** 2 * (1 - kappa) * spread)


def more_items(found: Estimate, items: int, prevalence: float | None, half_width: float) -> int | None:
    """How many more items like these would bring the interval to the half-width, if that can be told.

    A sound interval already reflects how alike each patient's notes are, so it is scaled. One that rests
    on few patients is not trusted, and for a yes-or-no rating the formula is used if it asks for more.
    """
    if found.value is None:
        return None
    needs: list[int] = []
    if found.ci:
        needs.append(ceil(items * ((found.ci[1] - found.ci[0]) / 2 / half_width) ** 2))
    if (found.caution or not found.ci) and prevalence and prevalence < 1:
        planned = min(found.value if found.value > 0 else 0.5, _HIGHEST_PLANNED_KAPPA)
        needs.append(items_needed(half_width, planned, prevalence))
    return max(max(needs) - items, 0) if needs else None
