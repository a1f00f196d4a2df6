from annotation.text.display import coloured
from tests.annotation.text.rollup_cases import CASES, SCHEME

ROLL_UP = """async ([record, markup]) => {
  const { Scheme } = await import("/static/js/note/scheme.js");
  return new Scheme(record).rollUp(markup).map((label) => label.id);
}"""


def test_the_editor_rolls_spans_up_as_the_server_does(cast, page_of):
    page = page_of(cast.first)
    page.goto("/")
    given = {name: page.evaluate(ROLL_UP, [coloured(SCHEME), case["markup"]]) for name, case in CASES.items()}
    assert given == {name: case["gives"] for name, case in CASES.items()}
