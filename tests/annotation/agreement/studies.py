"""Small studies from plain answers."""

from annotation.agreement.analysis import Analysis
from annotation.agreement.items import RatedItem
from annotation.statistics.bootstrap import Bootstrap
from annotation.text.markup import Markup
from annotation.text.scheme import Question, Scheme
from tests.cast import SCHEME
from tests.marked import marked

RATERS = "abcdefgh"


def rated(rows, answers=None, kind="one_of", patients=None, draws=200):
    """A row an item, with each rater's answer to the one question, or None."""
    answers = answers or sorted({answer for row in rows for answer in row if answer is not None})
    items = [
        RatedItem(
            number,
            str(number),
            str(patients[number] if patients else number),
            {
                RATERS[i]: Markup(answers={"q": (str(each),)})
                for i, each in enumerate(row)
                if each is not None
            },
        )
        for number, row in enumerate(rows)
    ]
    scheme = Scheme(questions=(Question("q", "q", kind, tuple(map(str, answers))),))
    return Analysis(scheme, items, Bootstrap(draws))


def rows_of(table):
    return [(i, j) for i, row in enumerate(table) for j, count in enumerate(row) for _ in range(count)]


def pair_label(table, **options):
    return rated(rows_of(table), range(len(table)), **options).lead.pairs[0].labels["q"]


def item(number, *copies, patient=None, note=None, reviewed=None, **fields):
    """Each rater's marked copy of one text, or None."""
    reviewed = reviewed or SCHEME.reviewable_ids()
    work = {
        RATERS[i]: marked(copy, reviewed=reviewed)[1] for i, copy in enumerate(copies) if copy is not None
    }
    text = marked(next(filter(None, copies)))[0]
    return RatedItem(number, note or f"n{number}", patient or f"p{number}", work, text, **fields)


def analysed(*items, scheme=SCHEME):
    return Analysis(scheme, items, Bootstrap(200))
