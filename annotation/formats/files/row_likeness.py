"""Whether a line is a row of a table or a piece of a note, by the ids and dates that it would have."""

import re
from collections.abc import Sequence

# One matching id or date reaches this score, and so do two weaker matches.
ALIKE = 2
_KEY = re.compile(r"(?=.{0,40}$)\s*\S*\d\S*( \d\S*( [AP]M)?)?\s*")


def likeness(known: Sequence[str], cells: Sequence[str]) -> int:
    """How well these cells match those of a known row. It is negative if one of them cannot."""
    scores = [
        _cell_likeness(one.replace('"', ""), other.replace('"', ""))
        for one, other in zip(known, cells, strict=False)
    ]
    return -1 if -1 in scores else sum(scores)


def _cell_likeness(known: str, cell: str) -> int:
    if not known.strip() or not cell.strip():
        return 0
    # In a sentence a space follows the comma.
    if cell.startswith(" ") and not known.startswith(" "):
        return -1
    if not _KEY.fullmatch(known):
        return int(len(cell.split()) <= len(known.split()) + 1)
    if not _KEY.fullmatch(cell):
        return 0 if cell.isupper() and " " not in cell else -1
    known, cell = known.strip(), cell.strip()
    if known.isdecimal() and cell.isdecimal():
        # Short numbers also start list items, so they match only if they closely follow the known one.
        return ALIKE if min(len(known), len(cell)) > 3 or 0 < int(cell) - int(known) <= 50 else 1
    return ALIKE if shape(known) == shape(cell) or len(known) == len(cell) > 7 else 1


def shape(cell: str) -> str:
    """A key that is equal for cells that differ only in their numbers."""
    return re.sub(r"\d+", "0", cell)
