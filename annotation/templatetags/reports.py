from base64 import b64encode
from collections.abc import Mapping

from django import template
from django.utils.http import urlencode

from annotation.documents.blocks import Figure, FigureFormat

register = template.Library()
_MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}


@register.simple_tag
def with_query(query: Mapping[str, str | int], **more: str) -> str:
    return "?" + urlencode({**query, **more}, doseq=True)


@register.filter
def embedded(figure: Figure, format: FigureFormat) -> str:
    return f"data:{_MEDIA_TYPES[format]};base64,{b64encode(figure.draw(format)).decode()}"
