"""Compiled queries are for the annotation cycle alone. import-linter lists the modules that may use them."""

import sys

from django.urls import reverse

from annotation.batches.actions import Pick, create_batch
from annotation.batches.staffing import Staffing
from annotation.database.compiled import compiled_once

MARKUP = {"spans": [{"id": "T1", "label": "Symptom", "ranges": [[0, 5]]}]}


def compiled_queries():
    """Each function that has been given to `compiled_once`."""
    wrapper = compiled_once(list).__code__
    modules = [
        m for name, m in sys.modules.items() if name.startswith(("annotation.", "models_app.", "goldnote."))
    ]
    values = [value for module in modules for value in vars(module).values()]
    return {
        each.__wrapped__ for each in values if type(each) is type(compiled_once) and each.__code__ is wrapper
    }


def test_every_compiled_query_is_run_by_the_annotation_cycle(cast):
    staffing = Staffing((cast.first.member.pk, cast.second.member.pk))
    create_batch(by=cast.researcher, name="", picks=[Pick(cast.note("Fever.").pk)], staffing=staffing)
    wrapper, ran = compiled_once(list).__code__, set()

    def record(frame, event, _):
        if event == "call" and frame.f_code is wrapper:
            ran.add(frame.f_locals["build"])

    def post(client, name, *arguments, **body):
        url = reverse(name, args=[cast.project.pk, *arguments])
        sys.setprofile(record)
        try:
            return client.post(url, body, content_type="application/json").json()
        finally:
            sys.setprofile(None)

    for client in map(cast.client, (cast.first, cast.second)):
        item = post(client, "api_next_item")["assignment"]["id"]
        post(client, "api_submit", item, request="a", revision=0, markup=MARKUP)
    assert ran and ran == compiled_queries()
