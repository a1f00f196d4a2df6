"""Roll-up cases that Python and JavaScript must both pass."""

import json
from pathlib import Path

from annotation.text.scheme import Scheme

FIXTURE = json.loads(Path(__file__).with_name("rollup_cases.json").read_text("utf-8"))
SCHEME, CASES = Scheme.from_json(FIXTURE["scheme"]), FIXTURE["cases"]
