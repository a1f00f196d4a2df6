"""RTF and HTML bodies as text. Any other body stays exactly as it is."""

import re

from annotation.errors import UserError

_RTF = re.compile(r"\ufeff?\s*\{\\rtf\d")
# It has to open with a tag: "BP <120 and HR >60" is a note, and so is one that quotes some HTML.
_HTML = re.compile(
    r"\ufeff?\s*(<\?xml[^>]*>\s*)?(<!--.{0,500}?-->\s*)?<(!doctype\s+html|(html|head|body)[\s>]|"
    r"(?P<tag>p|div|span|table|pre|font|h[1-6]|ul|ol|b|strong|section)[\s>].*?</(?P=tag)>)",
    re.IGNORECASE | re.DOTALL,
)


def plain_text(body: str, *, is_html: bool = False) -> str:
    body = body.replace("\x00", " ")
    if _RTF.match(body):
        return _from_rtf(body)
    return _from_html(body) if body.strip() and (is_html or _HTML.match(body)) else body


def _from_rtf(body: str) -> str:
    from striprtf.striprtf import rtf_to_text

    try:
        text: str = rtf_to_text(body.lstrip("\ufeff \t\r\n"))
    except (ValueError, LookupError, ArithmeticError, TypeError):
        raise UserError("The note's RTF is damaged.") from None
    # RTF writes an emoji as its two UTF-16 halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\x00", " ").strip()


def _from_html(body: str) -> str:
    from inscriptis import Inscriptis
    from inscriptis.css_profiles import CSS_PROFILES
    from inscriptis.model.config import ParserConfig
    from lxml import etree, html

    css = {**CSS_PROFILES["strict"], "p": CSS_PROFILES["strict"]["div"]}
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    try:
        tree = html.document_fromstring(body.removeprefix("\ufeff").encode(), parser)
        # Margins are drawn as blank lines and spaces, in any number that a style asks for.
        for element in tree.xpath("//*[@style]"):
            kept = re.findall(r"(?:display|white-space)\s*:[^;]*", element.get("style"))
            element.set("style", ";".join(kept))
        if parser.error_log.filter_from_fatals():
            raise RecursionError
        text: str = Inscriptis(tree, ParserConfig(css=css)).get_text()
    except (etree.LxmlError, ValueError, RecursionError):
        raise UserError("The note's HTML is damaged, or nested too deeply.") from None
    return text.strip()
