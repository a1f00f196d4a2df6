"""The annotation guideline: its text, a passage for each label, and a glossary."""

import re
from collections.abc import Mapping
from functools import lru_cache

from msgspec.structs import replace

from annotation.errors import UserError
from annotation.text.markup import Record

RULES_HEADING = "## Rules from adjudication"
_GLOSSARY_LINE = re.compile(r"(.+?)(?:\s*[=:\t]\s*|\s+[-–—]\s+)(.+)")
_HEADING = re.compile(r"^#{1,2} ", re.MULTILINE)


class Guideline(Record, frozen=True):
    # Markdown.
    body: str = ""
    # Label or question id to the Markdown that is shown beside it.
    passages: dict[str, str] = {}
    # Local abbreviation to its meaning.
    glossary: dict[str, str] = {}


@lru_cache(maxsize=256)
def to_html(markdown: str) -> str:
    """Safe to put in a page. Pictures are left out, since fetching one would call another host."""
    import nh3
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image").render(markdown)
    return nh3.clean(html, attributes={"a": {"href"}, "ol": {"start"}})


def with_rule(guideline: Guideline, rule: str, label_id: str = "") -> Guideline:
    """The rule goes into the label's passage, or else under a heading of its own."""
    bullet = f"- {' '.join(rule.split())}"

    def extended(text: str) -> str:
        if bullet in text.splitlines():
            return text
        text = text.rstrip()
        gap = "\n" if text.rpartition("\n")[2].startswith("- ") else "\n\n"
        return f"{text}{gap}{bullet}\n".lstrip("\n")

    if label_id:
        passage = extended(guideline.passages.get(label_id, ""))
        return replace(guideline, passages={**guideline.passages, label_id: passage})
    before, _, after = guideline.body.partition(RULES_HEADING)
    end = following.start() if (following := _HEADING.search(after)) else len(after)
    rules, rest = after[:end], f"\n{after[end:]}" if following else ""
    body = f"{before.rstrip()}\n\n{extended(RULES_HEADING + rules).rstrip()}\n{rest}"
    return replace(guideline, body=body.lstrip("\n"))


def parse_glossary(text: str) -> dict[str, str]:
    """Lines of `abbreviation = meaning`. A colon, a dash or a spreadsheet's tab does as well."""
    glossary: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        # An equals sign wins, so that an abbreviation may hold a colon.
        short, _, meaning = line.partition("=")
        if not meaning and (match := _GLOSSARY_LINE.fullmatch(line.strip())):
            short, meaning = match.groups()
        short, meaning = short.strip(), meaning.strip()
        if not short or not meaning:
            raise UserError(f"Line {number} of the glossary should read like “SW = social worker”.")
        glossary[short] = f"{glossary[short]}; {meaning}" if short in glossary else meaning
    return glossary


def glossary_text(glossary: Mapping[str, str]) -> str:
    return "\n".join(f"{short} = {glossary[short]}" for short in sorted(glossary, key=str.casefold))


def glossary_ranges(text: str, glossary: Mapping[str, str]) -> list[tuple[int, int, str]]:
    """Where the abbreviations stand as whole words. Capitals must match: "SO" is not "so"."""
    if not any(glossary):
        return []
    lower_case = [short for short in glossary if short.islower()]
    meanings = {form: glossary[short] for short in lower_case for form in (short.capitalize(), short.upper())}
    meanings |= glossary
    longest_first = "|".join(map(re.escape, sorted(filter(None, meanings), key=len, reverse=True)))
    found = re.finditer(rf"(?<!\w)(?:{longest_first})(?!\w)", text)
    return [(match.start(), match.end(), meanings[match[0]]) for match in found]
