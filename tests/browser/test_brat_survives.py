import re

from playwright.sync_api import expect

from annotation.models import Resolution
from tests.annotation.formats.annotations.brat_samples import EVERY_LINE, TEXT, annotations
from tests.annotation.transfer.commands import goldnote, saved
from tests.browser.disputes import open_queue, start
from tests.browser.gestures import press
from tests.browser.looking import photograph


def test_every_brat_line_survives_import_adjudication_and_export(cast, page_of, tmp_path):
    for person, more in (("day", ""), ("night", "T5\tSite 24 29\tchest\n")):
        saved(tmp_path / "team" / person, {"n.txt": TEXT, "n.ann": EVERY_LINE + more})
    goldnote("import_annotations", "Study", tmp_path / "team", "--team")
    page = open_queue(cast, page_of)
    start(page)
    press(page, "x")
    page.get_by_role("button", name=re.compile("^Drug.*Aspirin")).click()
    expect(page.get_by_role("complementary")).to_contain_text("RxNorm:1191")
    expect(page.get_by_role("complementary")).to_contain_text("Alias → “ASA”")
    photograph(page, "brat-parts")
    with page.expect_response(lambda response: "finish" in response.url):
        press(page, "Enter")

    assert Resolution.objects.get().how == "adjudicated"
    goldnote("freeze", "Study", "g")
    goldnote("export", "Study", "--gold", "g", "--format", "brat", "-o", tmp_path / "out")
    given = saved(tmp_path, {"given.ann": EVERY_LINE.replace("Treats", "treats")})
    assert annotations(tmp_path / "out/n.ann") == annotations(given)
