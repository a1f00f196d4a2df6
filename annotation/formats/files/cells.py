"""A typed cell as text, and as a spreadsheet's number format shows it."""

import datetime
import re
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from operator import eq, ge, gt, le, lt, ne

import msgspec

from annotation.formats.files.encodings import decode

_JSON = msgspec.json.Encoder(decimal_format="number", enc_hook=str)
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {"<=": le, ">=": ge, "<>": ne, "<": lt, ">": gt, "=": eq}
_PLACES = ("0", "#", "?")


def cell_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if abs(value) >= 1e15:
            # Excel keeps 15 digits, so writing them all out would make up the end of a long id.
            return f"{value:.14E}"
        case float():
            return "" if value != value else str(int(value)) if value.is_integer() else repr(value)
        case Decimal():
            # pandas writes whole numbers this way when their column has a blank.
            return str(value).removesuffix(".0")
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case bytes():
            return decode(value, "A cell")
        case list() | dict():
            return _JSON.encode(value).decode()
    return str(value)


def formatted(value: object, code: str) -> str:
    """Apply an Excel number format: 417 under "MRN-"00000 is MRN-00417.

    A format that would round the value or hide it is ignored, as it would make two ids one.
    """
    text, sections = cell_text(value), _sections(code)
    if isinstance(value, str):
        tokens = sections[-1] if "@" in sections[-1] and text else ["@"]
        before, after = tokens[: tokens.index("@")], tokens[tokens.index("@") + 1 :]
        return _literal(before).lstrip() + text + _literal(after).rstrip()
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        return text
    tokens = next((section for section in sections if _applies(section, float(text))), [])
    if general := [at for at, token in enumerate(tokens) if token.lower() in ("general", "@")]:
        return (_literal(tokens[: general[0]]) + text + _literal(tokens[general[0] + 1 :])).strip()
    return _with_digits(tokens, text).strip() or text


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    # Excel takes no longer format than this.
    for token in _TOKEN.findall(code[:255]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _applies(section: list[str], number: float) -> bool:
    conditions = filter(None, map(_CONDITION.fullmatch, section))
    return all(_COMPARISONS[found[1]](number, float(found[2])) for found in conditions)


def _with_digits(tokens: list[str], number: str) -> str:
    """Returns "" if the format cannot show the number exactly."""
    whole, _, fraction = number.partition(".")
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = [at for at, token in enumerate(tokens[:point]) if token in _PLACES]
    decimals = [at for at, token in enumerate(tokens) if token in _PLACES and at > point]
    is_scaled = "%" in tokens or (bool(places) and "," in tokens[places[-1] :])
    is_exponent = any(a in "Ee" and b in "+-" for a, b in pairwise(tokens))
    is_fraction = "/" in tokens and "?" in tokens
    if not places or is_scaled or is_exponent or is_fraction or len(fraction) > len(decimals):
        return ""
    shown = [_literal([token]) for token in tokens]
    for index, at in enumerate(decimals):
        shown[at] = fraction[index : index + 1] or "0" * (tokens[at] == "0")
    digits = whole.zfill(sum(tokens[at] == "0" for at in places))
    if "," in tokens[places[0] : places[-1]]:
        shown[places[0] : places[-1] + 1] = [re.sub(r"\B(?=(\d{3})+$)", ",", digits)]
        return "".join(shown)
    # The digits fill their places from the right, and the first place takes all that are left.
    for at in places[:0:-1]:
        digits, shown[at] = digits[:-1], digits[-1:]
    shown[places[0]] = digits
    return "".join(shown)


def _literal(tokens: list[str]) -> str:
    text = ""
    for token in tokens:
        if token.startswith("[$"):
            text += token[2:-1].partition("-")[0]
        elif token[0] in '"\\':
            text += token[1:].removesuffix('"' * (token[0] == '"'))
        # Colours, conditions and padding show no characters.
        elif token[0] not in "[_*":
            text += token
    return text
