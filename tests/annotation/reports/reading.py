import io
import json
import re
from html import unescape

from django.core.management import call_command
from django.urls import reverse


def command(*arguments):
    out = io.StringIO()
    call_command("agreement", *map(str, arguments), stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue()) if out.getvalue() else None


def get(cast, name, *arguments, who=None, **query):
    return cast.client(who or cast.researcher).get(reverse(name, args=[cast.project.pk, *arguments]), query)


def counts_in(response):
    """The address behind each count on a page."""
    links = re.findall(r'<a href="(\?[^"]*count=[^"]+)"', response.text)
    return [response.request["PATH_INFO"] + unescape(link) for link in dict.fromkeys(links)]
