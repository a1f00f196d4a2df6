"""A member who opens pages by name, with a worker that does each job at once."""

import json

from django.urls import reverse

from tests.cast import run_waiting_jobs


class Browser:
    def __init__(self, cast, who=None):
        self.client, self.project = cast.client(who or cast.researcher), cast.project

    def url(self, name, /, *rows):
        return reverse(name, args=[self.project.pk, *(row.pk for row in rows)])

    def get(self, name, /, *rows, **query):
        return self.client.get(self.url(name, *rows), query)

    def read(self, name, /, *rows, **query):
        response = self.get(name, *rows, **query)
        assert response.status_code == 200
        return response.getvalue().decode()

    def post(self, name, /, *rows, **data):
        response = self.client.post(self.url(name, *rows), data)
        assert response.status_code == 302, response.context and response.context["form"].errors
        run_waiting_jobs()
        return self.client.get(response.url).text

    def send(self, name, /, *rows, method="post", **data):
        response = getattr(self.client, method)(
            self.url(name, *rows), json.dumps(data), content_type="application/json"
        )
        run_waiting_jobs()
        return response
