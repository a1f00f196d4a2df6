"""A script with all that it imports announced at once, so that the browser fetches them together."""

import posixpath
import re
from functools import cache
from pathlib import Path

from django import template
from django.contrib.staticfiles import finders
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()

_IMPORT = re.compile(r'\bfrom "(\.[^"]+\.js)";$', re.MULTILINE)


@register.simple_tag
@cache
def module(name: str) -> SafeString:
    names = [name]
    for known in names:
        source = Path(str(finders.find(known))).read_text(encoding="utf-8")
        found = (posixpath.normpath(posixpath.join(known, "..", path)) for path in _IMPORT.findall(source))
        names += [other for other in dict.fromkeys(found) if other not in names]
    links = format_html_join(
        "", '<link rel="modulepreload" href="{}">', ((static(one),) for one in names[1:])
    )
    return format_html('<script type="module" src="{}"></script>{}', static(name), links)
