"""The rule book."""

from annotation.text.markup import Record


class Guideline(Record, frozen=True):
    # Markdown.
    body: str = ""
    # Label or question id to the Markdown that is shown beside it.
    passages: dict[str, str] = {}
    # Local abbreviation to its meaning.
    glossary: dict[str, str] = {}
