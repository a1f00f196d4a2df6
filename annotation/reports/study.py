"""What a report is about: the rated items, and what really happened around them."""

from collections import Counter
from dataclasses import dataclass, field

from annotation.agreement.items import RatedItem
from annotation.text.scheme import Scheme


@dataclass(frozen=True)
class Study:
    title: str
    scheme: Scheme
    items: list[RatedItem]
    raters: list[str]
    # The filters in force, in words.
    scope: str = ""
    # How the items were chosen: a sentence or two for each batch.
    sampling: list[str] = field(default_factory=list)
    stratified: bool = False
    # Submissions that were made blind in Goldnote, and those that came from files.
    blind: int = 0
    imported: int = 0
    guideline_versions: list[int] = field(default_factory=list)
    # Items with two annotators or more, by how they were resolved, or "open".
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: int = 0
    pilot_items: int = 0
    # Notes left out because the reader has yet to annotate them.
    withheld: int = 0
    # Rated notes that came without a patient, and so each stand for one.
    assumed_patients: int = 0
    # Anything else that the reader must know of the input.
    notices: list[str] = field(default_factory=list)
    # The patients' and notes' own ids, by item key. They leave only when asked for.
    identities: dict[int, tuple[str, str]] = field(default_factory=dict)
