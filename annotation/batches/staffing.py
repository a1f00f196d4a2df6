"""Who annotates which of a batch's items."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from annotation.errors import UserError
from annotation.text.markup import Record


class Staffing(Record, frozen=True):
    """People are given as member ids."""

    annotators: tuple[int, ...]
    per_item: int = 2
    # Plan the teams so that every pair shares about as many items. Otherwise first come, first served.
    balanced: bool = True
    # In an overlap design, all the annotators label this many items, and `per_item` applies to the rest.
    overlap: int = 0
    # Who labels the rest. If it is empty, the whole pool does.
    rest_by: tuple[int, ...] = ()

    def check(self) -> None:
        if not self.annotators:
            raise UserError("Choose who annotates this batch.")
        if not set(self.rest_by) <= set(self.annotators):
            raise UserError("Whoever labels the rest must be one of the batch's annotators.")
        available = len(set(self.rest_by or self.annotators))
        if not 1 <= self.per_item <= available:
            chosen = "1 is" if available == 1 else f"{available} are"
            raise UserError(f"Each item is to have {self.per_item} annotators, but {chosen} chosen.")


class Team(NamedTuple):
    wanted: int
    # The members for whom a place is reserved. Other places go to whoever comes first.
    named: tuple[int, ...] = ()


def plan_teams(staffing: Staffing, items: int, seed: int = 0) -> list[Team]:
    """A team for each item, in working order. The first items are the overlap, so shuffle them before."""
    everyone = sorted(set(staffing.annotators))
    shared = min(staffing.overlap, items)
    pool = sorted(set(staffing.rest_by or everyone))
    teams = [Team(len(everyone))] * shared
    if pool == everyone and (staffing.per_item == len(pool) or not staffing.balanced):
        return teams + [Team(staffing.per_item)] * (items - shared)
    return teams + list(islice(_balanced_teams(pool, staffing.per_item, seed), items - shared))


def _balanced_teams(pool: list[int], size: int, seed: int) -> Iterator[Team]:
    """Start from the pair that shares the fewest items, and add whoever shares fewest with the team."""
    chance, loads, shared = random.Random(seed), Counter[int](), Counter[tuple[int, int]]()

    def familiarity(team: Sequence[int]) -> tuple[int, int]:
        return sum(shared[pair] for pair in combinations(sorted(team), 2)), sum(loads[id] for id in team)

    while True:
        order = chance.sample(pool, len(pool))
        team = list(min(combinations(order, 2), key=familiarity)) if size > 1 else []
        while len(team) < size:
            team = min(([*team, member] for member in order if member not in team), key=familiarity)
        loads.update(team)
        shared.update(combinations(sorted(team), 2))
        yield Team(size, tuple(sorted(team)))
