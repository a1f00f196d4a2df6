"""Public corpora and hard cases, which are read from outside the project and never committed."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("GOLDNOTE_SHARED", Path(__file__).parents[2] / "shared"))
DATA = SHARED / "data"
CASES = SHARED / "cases"

needs_real_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared (or GOLDNOTE_SHARED)")
