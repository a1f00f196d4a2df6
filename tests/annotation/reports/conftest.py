import pytest

from tests.annotated import annotate_many

# No report may hold the words of these notes, or their ids, unless it is asked to.
NOTES = [
    ("[zzfever](Symptom) one", "[zzfever](Symptom) one"),
    ("[zzcough](Symptom) two", "zzcough two"),
    ("[zzrash](Sign) three", "[zzrash](Symptom) three"),
    ("four [zzpill](Drug)", "four [zzpill](Drug)"),
    ("five", "five"),
    ("six", "six"),
]


@pytest.fixture
def notes(cast):
    return annotate_many(cast, NOTES, patient=lambda number: f"zzmrn{number // 2}")
