"""A note's id as a file name, and back."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile
from urllib.parse import unquote

from annotation.formats.files.sources import Source

_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f%/\\:*?"<>|]|^[. ~]|[. ]$' r"|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).", re.IGNORECASE
)


def id_of_file(source: Source) -> str:
    return unquote(source.stem)


def ids_of_files(sources: Iterable[Source]) -> dict[str, str]:
    """Map source names to note ids. Different files such as a/1.txt and b/1.txt keep their folders."""
    namesakes = defaultdict(list)
    for source in sources:
        namesakes[id_of_file(source)].append(source)
    repeated = [group for group in namesakes.values() if len(group) > 1]
    differing = sum(len({(source.size, source.head(1 << 16)) for source in group}) > 1 for group in repeated)
    # If most files that share a name are identical, the folders are copies of one corpus.
    differ = differing * 2 >= len(repeated)
    ids = {}
    for id, group in namesakes.items():
        shared = shared_depth(source.name for source in group)
        for source in group:
            ids[source.name] = "/".join([*source.name.split("/")[shared:-1], id]) if differ else id
    return ids


def shared_depth(names: Iterable[str]) -> int:
    """How many folders, from the top, all these files have in common."""
    levels = zip(*(name.split("/")[:-1] for name in names), strict=False)
    return sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, levels))


class FileNames:
    """Names that are safe on every system, and distinct also where letter case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def of(self, note_id: str) -> str:
        name = _UNSAFE.sub(_escaped, note_id)
        if name.casefold() in self._taken:
            name = re.sub(r"(?s).", _escaped, note_id)
        if len(name.encode()) > 240:
            name = f"{name[:50]}-{hashlib.sha256(note_id.encode()).hexdigest()[:12]}"
        self._taken.add(name.casefold())
        return name


def _escaped(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode())
