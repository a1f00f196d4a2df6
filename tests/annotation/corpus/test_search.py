import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from annotation.corpus import index
from annotation.erasure.actions import erase_note
from annotation.text.lexicon import Lexicon, ProjectCue, Terms
from annotation.text.matching import Matcher
from annotation.text.search import matches_in, parse_query
from models_app.engines.rules.mentions import MentionFinder
from models_app.engines.rules.settings import RuleSettings
from tests.annotation.corpus.searching import found
from tests.installation import Installation
from tests.marked import marked
from tests.stored import FIRST_BACKUP

SPELLINGS = [
    ("肺癌", "患者确诊[肺癌]三年，[肺\n癌]", "右肺。癌胚抗原"),
    ("がん", "胃[がん]と[か\u3099ん]", "かんじゃ"),
    ("ガス", "腸管[ｶﾞｽ]像", "カス"),
    ("はか", "お[はか]へ", "はがき"),
    ("HER2", "乳癌[HER2]阳性 [ＨＥＲ２]", "HER22"),
    ("fibrosis", "ﬂat [ﬁbrosis] here", "ﬁbroses"),
    ("oedema", "No [Œdema].", "edema"),
    ("lymphovascular", "[lympho\u00advascular] [lympho\u200bvascular]", "lympho vascular"),
    ("lympho\u00advascular", "[lymphovascular]", "lympho"),
    ("metastatic disease", "Has [meta-\r\n static disease].", "meta static disease"),
    ("follow up", "[follow-\nup] in a meta-\nanalysis", "up follow"),
    ("naive", "[Naïve] or [nai\u0308ve]", "naivety"),
    ("café", "[cafe] [cafe\u0301] au lait", "cafés"),
    ("Tylenol", "[Tylenol]™", "Tylenols"),
    ("ER+", "[ER+]/PR-, [ER +], [ER＋]", "ER-, PR+, seen in the ER"),
    ("ER-", "[ER−] [er-]", "ER+, PR-"),
    ("HER2 (+)", "[HER2(+)]", "HER2 (-)"),
    ("3-4", "[3-4] cm", "3.4 cm"),
]


@pytest.mark.parametrize(("phrase", "source", "other"), SPELLINGS)
def test_search_and_the_lexicon_find_the_same_spellings(cast, phrase, source, other):
    text, markup = marked(source)
    cast.note(f"Seen: {text}", key="with")
    cast.note(f"Seen: {other}", key="without")
    assert found(cast, words=f'"{phrase}"') == ["with"]
    assert found(cast, words=f'seen -"{phrase}"') == ["without"]
    places, lexicon = [(span.start, span.end) for span in markup.spans], Matcher.for_phrases([phrase])
    assert matches_in(text, parse_query(f'"{phrase}"')) == places
    assert [hit[:2] for hit in lexicon.find(text)] == places
    assert not lexicon.find(other)


@given(
    st.text("aﬁé\u0301肺か\u3099½ß -\n\u00ad+.", max_size=12),
    st.sampled_from(["a", "fi", "肺 a", "a+", "が"]),
)
def test_search_finds_whatever_the_lexicon_does(text, phrase):
    hits = Matcher.for_phrases([phrase]).find(text)
    assert all(0 <= hit.start < hit.end <= len(text) for hit in hits)
    assert not hits or matches_in(text, parse_query(f'"{phrase}"'))


@pytest.mark.parametrize(
    "start",
    ["bone " * 300, "filler text " * 30_000, " ".join(f"word{n}" for n in range(130_000)), "x" * 5000],
    ids=["one word often", "many words", "many different words", "a long word"],
)
def test_the_end_of_a_long_note_is_searched(cast, start):
    cast.note(f"{start} then a bone scan for xerostomia", key="phrase")
    cast.note(f"{start} then a scan of bone", key="apart")
    assert found(cast, words="xerostom*") == found(cast, words='"bone scan"') == ["phrase"]
    assert found(cast, words='scan -"bone scan"') == found(cast, words="scan -xerostomia") == ["apart"]


def test_a_phrase_of_plain_words_crosses_punctuation_and_brackets_are_ignored(cast):
    cast.note("ER: positive", key="a")
    assert found(cast, words='"ER positive"') == found(cast, words="(negative OR positive)") == ["a"]


def test_a_signed_word_is_found_without_reading_the_notes_that_lack_it(cast, monkeypatch):
    cast.note("ER-, PR+")
    cast.note("ER+, PR-", key="positive")
    read = []
    monkeypatch.setattr(index, "is_match", lambda text, query: read.append(text) or True)
    assert (found(cast, words="ER+"), read) == (["positive"], ["ER+, PR-"])


def test_erasing_a_note_takes_its_normalised_words_out_of_the_index(cast):
    note = cast.note("Xérostomia")
    assert found(cast, words="xerostomia")
    erase_note(by=cast.researcher, note=note)
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT words FROM {'note_search' if connection.vendor == 'sqlite' else 'annotation_note'}"
        )
        assert not cursor.fetchall()


def test_a_projects_cue_negates_a_phrase_inside_chinese():
    lexicon = Lexicon((Terms("Pain", phrases=("胸痛",)),), cues=(ProjectCue("否认", "negated"),))
    mentions = MentionFinder(lexicon, RuleSettings.of({})).mentions("患者否认胸痛。今日出现胸痛。")
    assert [mention.counts for mention in mentions] == [False, True]


SEARCH_FOR_THE_FIRST_NOTE = """
from annotation.corpus.indexing import catch_up
from annotation.access.actor import Actor
from annotation.corpus.queries import Search, find
from annotation.models import Note
note = Note.objects.earliest("pk")
catch_up(by := Actor(note.project))
print(int(note.pk in find(by, Search(f'"{" ".join(note.text.split()[:3])}"'))))
"""


@pytest.mark.slow
def test_notes_that_the_first_release_indexed_are_found_after_an_upgrade(tmp_path, stack):
    site = Installation(tmp_path / "home", **stack)
    site.run("restore", FIRST_BACKUP)
    assert site.run("shell", "-v0", "-c", SEARCH_FOR_THE_FIRST_NOTE).strip() == "1"
