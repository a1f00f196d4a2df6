"""The demo, as `goldnote demo` starts it."""

import re
from http.cookiejar import CookieJar
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from tests.installation import Installation
from tests.services import wait_for

WAITING_FOR = {
    "annotator": r"\d+ items to annotate",
    "adjudicator": r"\d+ items to decide",
    "researcher": "The newest is “Batch 1”",
}


def test_the_printed_link_enters_a_study_caught_midway_in_each_role(tmp_path):
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

    def read(url, **form):
        with browser.open(url, urlencode(form).encode() if form else None) as response:
            return response.read().decode()

    with Installation(tmp_path / "home").serving(command="demo") as server:
        link = re.search(r"http\S+token=\S+", server.output.read_text())[0]
        with pytest.raises(HTTPError, match="403"):
            read(link.split("?")[0])
        for role, work in WAITING_FOR.items():
            token = re.search(r'csrfmiddlewaretoken" value="(\w+)', read(link))[1]
            overview = read(link, csrfmiddlewaretoken=token, role=role)
            assert re.search(work, re.sub("<[^>]+>", "", overview)) and "synthetic" in overview
        models = server.url + re.search(r'href="([^"]+/models/)"', overview)[1]
        wait_for(lambda: "Version&nbsp;1" in read(models), seconds=600)

    assert [path.name for path in (tmp_path / "home").iterdir()] == ["demo"]
