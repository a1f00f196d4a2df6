import pytest
from django.core.management import CommandError
from pytest import approx

from tests.annotation.reports.reading import command
from tests.real_data import CASES, DATA, needs_real_data


@pytest.fixture
def table(tmp_path):
    def report(text, *options):
        (tmp_path / "ratings.csv").write_text(text, "utf-8")
        return command("--table", tmp_path / "ratings.csv", *options)

    return report


def rating(report):
    return report["pairs"][0]["labels"]["rating"]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nYes,yes\nno ,No\nYES,yes\nNo,no\nyes,no\n",
        "Pilot ratings\n\nb;a\n1;1,0\n0;0\n\n1.0;1\n0;0\n0;1\n",
        '"","a","b"\n"1",1,1\n"2",0,0\n"3",1,1\n"4",0,0\n"5",1,0\n"6",NA,1\n',
        "a,b\n1e+00,１\n0,0\x00\n1,1\n0,0\n1,0\n#REF!,0\n",
        "a,b\n-,-\n1,1\n0,0\n1.,1\n0,0\n1,0\n.,1\n",
        "a,b\nyes.,yes\nno,No.\nyes,yes\nno,no\nyes,no\n–,no\n",
        "Note ID,a,b\nn1,y,y\nn2,n,n\nn3,y,y\nn4,n,n\nn5,y,n\nn6,,n\n",
        "a,b\nyes,Y\nno,N\nY,TRUE\n0,no\n1,no\n",
        "No.,a,b\n1,1,1\n2,2,2\n3,1,1\n4,2,2\n5,1,2\n",
        "id,a,b\n1,1,1\n2,0,0\n3,1,1\n4,0,0\n5,1,0\nTotal,3,2\nMean,0.6,0.4\n",
        "a,b\nx,x\n-,-\nx,x\n-,-\nx,-\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(table, text):
    report = table(text)
    assert [(pair["annotators"], pair["items"]) for pair in report["pairs"]] == [(["a", "b"], 5)]
    assert rating(report)["kappa"] == approx(0.6154, abs=5e-5)
    assert len(rating(report)["answers"]) == 2


def test_a_minus_is_an_answer_beside_a_plus(table):
    assert rating(table("a,b\n+,+\n-,-\n+,+\n-,-\n+,-\n"))["kappa"] == approx(0.6154, abs=5e-5)


def test_a_second_header_above_numbers_is_refused(table):
    with pytest.raises(CommandError, match=r"Row 2 .* second header"):
        table("a,b\nscore,score\n1,1\n0,0\n1,0\n")


def test_an_answer_that_only_one_row_has_is_pointed_out(table):
    assert "Check row 4 for a slip" in table("a,b\nyes,yes\nno,no\nyse,yes\nno,no\n")["remarks"][0]


def test_a_repeated_id_is_pointed_out(table):
    assert "1 row with an earlier" in " ".join(table("id,a,b\n1,y,y\n1,y,y\n2,n,n\n3,y,n\n")["remarks"])


def test_a_patient_column_groups_the_rows(table):
    assert rating(table("patient_id,a,b\np,y,y\np,n,n\nq,y,n\n"))["patients"] == 2


def test_ordinal_levels_give_weighted_kappa(table):
    found = rating(table("a,b\nlow,low\nhigh,Mid\nhigh,high\n", "--ordinal", "low, mid, high"))
    assert found["weighted_kappa"]["linear"]["value"] == approx(2 / 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\nyes\nno\n", "a column for each"),
        ("a,b\n", "no ratings"),
        ("yes,no\nyes,yes\nno,no\n", "looks like ratings"),
        ("a,b,remark\nyes,no,seen\nno,no,seen\nno,no,seen\n", "Column 3 .* shares no answer"),
        ("a,b\nyes,1\nno,0\n", "shares no answer"),
        ("a,a\nyes,no\n", "two columns with one name"),
        ("a,b\nyes,no\nyes,no\nyes,no,no\nno,no\n", "row 4"),
        ("code,a,b\n" + "".join(f"{n},y,n\n" for n in range(30)), "never repeats"),
    ],
)
def test_an_unusable_table_is_refused_with_the_cause(table, text, cause):
    with pytest.raises(CommandError, match=cause):
        table(text)


@needs_real_data
def test_the_published_tables_have_their_published_figures():
    fleiss, krippendorff, stuart = (
        command("--table", DATA / "raters" / f"{name}.csv")
        for name in ("fleiss-1971", "krippendorff", "stuart-1953")
    )
    assert fleiss["all"]["labels"]["rating"]["fleiss"] == approx(0.4302, abs=5e-5)
    assert krippendorff["all"]["labels"]["rating"]["alpha"] == approx(0.7434, abs=5e-5)
    assert rating(stuart)["kappa"] == approx(0.5954, abs=5e-5)
    assert len(fleiss["pairs"]) == 15


@needs_real_data
def test_the_hard_cases_are_explained():
    one_class, rare, apart = (
        command("--table", CASES / "ratings" / f"{name}.csv")
        for name in ("one-class", "rare-label", "nothing-shared")
    )
    assert (rating(one_class)["kappa"], rating(one_class)["observed"]) == (None, 1)
    assert "Every rating is “no”" in rating(one_class)["reason"]
    assert (rating(rare)["kappa"], rating(rare)["observed"]) == approx((-0.0526, 0.9), abs=5e-5)
    assert "Prevalence explains" in " ".join(rare["summary"])
    assert rating(apart)["kappa"] is None
    assert "share no item" in rating(apart)["reason"]
