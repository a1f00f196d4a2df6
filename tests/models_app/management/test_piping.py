import io
import sys

from goldnote.cli import _write_utf8
from tests.annotation.transfer.commands import goldnote, saved


def test_apply_writes_utf_8_to_a_pipe_under_a_windows_locale(cast, tmp_path, monkeypatch):
    cast.note("Lives alone.", patient="Жук-1")
    lexicon = saved(tmp_path, {"phrases.txt": "alone"})
    goldnote("train", "Study", "R", "--kind", "rules", "--target", "Isolation", "--lexicon", lexicon)
    pipe = io.BytesIO()
    for name, file in (("stdout", pipe), ("stderr", io.BytesIO())):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(file, "cp1252", newline="\r\n", write_through=True))
    _write_utf8()
    goldnote("apply", "Study", "R", "-o", "-")
    assert ",Жук-1," in pipe.getvalue().decode()
    assert b"\r\r" not in pipe.getvalue()
