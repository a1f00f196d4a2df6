from pathlib import Path

FOLDER = Path(__file__).parent
STORED = sorted(path.parent for path in FOLDER.glob("*/outcomes.json"))
FIRST_BACKUP = FOLDER / "0.1" / "backup.zip"
