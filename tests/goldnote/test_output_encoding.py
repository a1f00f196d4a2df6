import os
import subprocess
import sys
from pathlib import Path


def test_a_command_writes_utf8_to_a_pipe_whatever_the_locale(tmp_path):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GOLDNOTE_")}
    variables |= {"PYTHONIOENCODING": "cp1252", "GOLDNOTE_HOME": str(tmp_path / "Жалоб")}
    command = [sys.executable, "-m", "goldnote", "help"]
    done = subprocess.run(
        command, env=variables, capture_output=True, cwd=Path(__file__).parents[2], check=True
    )
    assert "Жалоб" in done.stdout.decode("utf-8")
