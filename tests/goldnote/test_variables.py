import pytest

from goldnote.variables import read_variables


@pytest.mark.parametrize(
    "setting",
    [
        "DATABASE_URL=postgresql://goldnote:sec#ret/@x@localhost/goldnote",
        "DATABASE_URL=mysql://goldnote:secret@localhost/goldnote",
        "DATABASE_URL_FILE=no-such-file",
        "REDIS_URL=localhost:6379",
        "GOLDNOTE_IDLE_MINUTES=0",
        "GOLDNOTE_IDLE_MINUTES=30m",
        "GOLDNOTE_DAILY_BACKUPS=-1",
        "GOLDNOTE_TIME_ZONE=London",
        "GOLDNOTE_REQUIRE_TWO_STEP=required",
        "GOLDNOTE_OIDC_URL=https://login.example.org",
    ],
)
def test_a_mistyped_variable_is_refused_by_name(setting):
    name, value = setting.split("=")
    with pytest.raises(SystemExit, match=name) as refusal:
        read_variables({name: value})
    assert "secret" not in str(refusal.value)
