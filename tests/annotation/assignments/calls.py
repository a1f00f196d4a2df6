"""The editor's and the adjudicator's API, as one member calls it."""

from uuid import uuid4

from django.urls import reverse

from annotation.models import Resolution
from tests.marked import marked


class Caller:
    def __init__(self, cast, who):
        self.cast, self.who, self.client = cast, who, cast.client(who)

    def call(self, method, name, *ids, query="", **body):
        url = reverse(name, args=[self.cast.project.pk, *ids]) + query
        if method == "get":
            return self.client.get(url)
        return getattr(self.client, method)(url, body, content_type="application/json")

    def _send(self, method, name, note, markup, **more):
        assignment = self.cast.assignment(self.who, note)
        markup = marked(markup)[1].to_json() if isinstance(markup, str) else markup
        edit = {"request": uuid4().hex, "revision": assignment.revision, "markup": markup}
        return self.call(method, name, assignment.pk, **(edit | more))

    def save(self, note, markup, **more):
        return self._send("put", "api_draft", note, markup, **more)

    def submit(self, note, markup, **more):
        return self._send("post", "api_submit", note, markup, **more)

    def skip(self, note, **more):
        return self._send("post", "api_skip", note, {}, **more)

    def open(self, note, query=""):
        return self.call("get", "api_dispute", note.items.get().pk, query=query)

    def decide(self, note, dispute, markup, name="api_finish", **more):
        """Send this markup as the result, with every difference decided."""
        decisions = {difference["id"]: {"choice": "edited"} for difference in dispute["differences"]}
        edit = {"request": uuid4().hex, "revision": dispute["revision"], "decisions": decisions}
        method = "post" if name == "api_finish" else "put"
        return self.call(
            method, name, dispute["item_id"], markup=marked(markup)[1].to_json(), **(edit | more)
        )

    def adjudicate(self, note, markup):
        reply = self.decide(note, self.open(note).json(), markup)
        assert reply.status_code == 200, reply.json()


def outcome(note):
    return Resolution.objects.get(item__note=note)


def labels(markup):
    return [span.label for span in markup.spans]
