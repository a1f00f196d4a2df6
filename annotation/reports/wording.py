"""Sentences that several reports share."""

from collections.abc import Iterable

from annotation.agreement.results import Average, RatedTarget
from annotation.agreement.summary import LabelCounts
from annotation.documents.blocks import listed


def left_out_of_means(averages: Iterable[Average]) -> str:
    names = list(dict.fromkeys(name for each in averages for name in each.left_out))
    return f"The means leave out {listed(names, 60)}, for which there is no figure." if names else ""


def shown_name(target: RatedTarget | LabelCounts) -> str:
    return target.name + " (post hoc)" * target.post_hoc
