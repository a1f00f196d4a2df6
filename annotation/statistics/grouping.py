from collections.abc import Callable, Iterable
from typing import TypeVar

Member = TypeVar("Member")
Key = TypeVar("Key")


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    """Groups and their members keep the order in which they first appear."""
    groups: dict[Key, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups
