"""The links at the side of a project's pages."""

from dataclasses import dataclass

from django import template
from django.template import RequestContext
from django.urls import reverse

register = template.Library()

_EVERYONE = {"researcher", "annotator", "adjudicator"}
_RESEARCHER = {"researcher"}
_PAGES = {
    "": [
        ("project", "Overview", _EVERYONE),
        ("annotate", "Annotate", {"annotator"}),
        ("my_items", "My items", {"annotator"}),
        ("adjudication", "Adjudicate", {"adjudicator"}),
        ("inquiries", "Ask and answer", _EVERYONE),
        ("guideline", "Guideline", _EVERYONE),
    ],
    "Set up": [
        ("scheme", "Scheme", _RESEARCHER),
        ("notes", "Notes", _RESEARCHER),
        ("imports", "Import", _RESEARCHER),
        ("team", "Team", _RESEARCHER),
        ("batches", "Batches", _RESEARCHER),
    ],
    "Results": [
        ("dashboard", "Progress", _RESEARCHER),
        ("agreement", "Agreement", _RESEARCHER),
        ("gold_sets", "Gold sets", _RESEARCHER),
        ("exports", "Export", _RESEARCHER),
    ],
    "Automate": [("lexicon", "Lexicon", _RESEARCHER), ("models", "Models", _RESEARCHER)],
    "Records": [
        ("jobs", "Jobs", _RESEARCHER),
        ("audit", "Audit log", _RESEARCHER),
        ("archive", "Archive", _RESEARCHER),
        ("project_settings", "Settings", _RESEARCHER),
    ],
}


@dataclass
class Link:
    url: str
    text: str
    is_current: bool = False


@register.simple_tag(takes_context=True)
def project_links(context: RequestContext) -> list[tuple[str, list[Link]]]:
    member = context["me"]
    groups = []
    for heading, pages in _PAGES.items():
        links = [
            Link(reverse(name, args=[member.project_id]), text)
            for name, text, roles in pages
            if roles.intersection(member.roles)
        ]
        if links:
            groups.append((heading, links))
    leading_here = [
        link for _, links in groups for link in links if context.request.path.startswith(link.url)
    ]
    if leading_here:
        max(leading_here, key=lambda link: len(link.url)).is_current = True
    return groups
