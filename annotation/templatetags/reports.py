from django import template
from django.utils.safestring import mark_safe

from annotation.documents.blocks import Section
from annotation.documents.html import Query, link_to, section_html

register = template.Library()
register.simple_tag(link_to, name="with_query")


@register.simple_tag
def blocks(section: Section, query: Query = None) -> str:
    return mark_safe(section_html(section, query))
