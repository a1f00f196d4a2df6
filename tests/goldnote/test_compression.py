import gzip
import re

from django.urls import reverse


def test_the_editors_scripts_come_to_under_100_kb_and_its_page_is_not_compressed(cast):
    cast.batch([cast.note("fever")])
    client = cast.client(cast.first)
    client.defaults["HTTP_ACCEPT_ENCODING"] = "gzip"
    page = client.get(reverse("annotate", args=[cast.project.pk]))
    assert "Content-Encoding" not in page
    scripts = {url: client.get(url).getvalue() for url in re.findall(r'"(/static/[^"]+\.js)"', page.text)}
    assert b"class Saver" in gzip.decompress(scripts["/static/js/editor/saver.js"])
    assert sum(map(len, scripts.values())) < 100_000
    tag = client.get("/static/js/dom.js")["ETag"]
    assert client.get("/static/js/dom.js", headers={"If-None-Match": tag}).status_code == 304
