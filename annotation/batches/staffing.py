"""Who annotates which of a batch's items."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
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
    planner = _TeamPlanner(pool, random.Random(seed), Counter(), Counter())
    return teams + [Team(staffing.per_item, planner.next(staffing.per_item)) for _ in range(items - shared)]


@dataclass
class _TeamPlanner:
    pool: Sequence[int]
    chance: random.Random
    loads: Counter[int]
    shared: Counter[tuple[int, int]]

    def next(self, size: int) -> tuple[int, ...]:
        """Start from the pair that shares the fewest items, and add whoever shares fewest with the team."""
        pool = self.chance.sample(self.pool, len(self.pool))
        team = list(min(combinations(pool, 2), key=self._familiarity)) if size > 1 else []
        while len(team) < size:
            others = (member for member in pool if member not in team)
            team.append(min(others, key=lambda member: self._familiarity([*team, member])))
        self.loads.update(team)
        self.shared.update(combinations(sorted(team), 2))
        return tuple(sorted(team))

    def _familiarity(self, team: Sequence[int]) -> tuple[int, int]:
        return (
            sum(self.shared[pair] for pair in combinations(sorted(team), 2)),
            sum(self.loads[member] for member in team),
        )
