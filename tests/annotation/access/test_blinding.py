import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
SOURCE = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for package in ("annotation", "models_app", "goldnote")
    for path in (ROOT / package).rglob("*.py")
    if "migrations" not in path.parts
}


def test_only_blinding_records_a_new_exposure_or_ends_independence():
    writers = {name for name, code in SOURCE.items() if re.search(r"(?<!class )\b(Exposure|Reveal)\(", code)}
    # The other two only put back exposures that were recorded before.
    assert writers == {
        "annotation/access/blinding.py",
        "annotation/erasure/former_exposures.py",
        "goldnote/backups/exposures.py",
    }


def test_nothing_reaches_for_a_private_piece_of_blinding():
    for name, code in SOURCE.items():
        assert not re.search(r"\bblinding\._", code), name
        for node in ast.walk(ast.parse(code)) if "access.blinding" in code else ():
            if isinstance(node, ast.ImportFrom) and node.module == "annotation.access.blinding":
                assert not any(each.name.startswith("_") for each in node.names), name
