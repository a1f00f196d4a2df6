"""Ten times the input: how much longer imports and exports take, and in how much memory.

python -m benchmarks.transfer_scaling [--notes 2000]

Each step is one process. What a command costs on 10 notes, which is loading its code, is taken off its time.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import transfer_notes
from tests.installation import Installation

_MEASURED = """
import io, resource, time
from django.core.management import call_command
started = time.process_time()
call_command(*{arguments!r}, stdout=io.StringIO(), stderr=io.StringIO())
print([time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024])
"""


def cost(site: Installation, *arguments: object) -> tuple[float, float]:
    """CPU seconds, and peak megabytes. Django's start is not timed: it varies by more than a small import."""
    seconds, megabytes = site.python(_MEASURED.format(arguments=[str(each) for each in arguments]))
    return seconds, megabytes


def costs(count: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site = Installation(folder / "home")
        site.run("create_project", "P")
        table = transfer_notes.write_table(folder / "notes.csv", count)
        marked = transfer_notes.write_doccano(folder / "marked.jsonl", count)
        export = ("export", "P", "--annotator", "a", "--format")
        return {
            "import notes": cost(site, "import_notes", "P", table),
            "import spans": cost(site, "import_annotations", "P", marked, "--annotator", "a"),
            "export JSONL": cost(site, *export, "jsonl", "-o", folder / "out.jsonl"),
            "export brat": cost(site, *export, "brat", "-o", folder / "brat"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=2_000)
    count = parser.parse_args().notes
    start, small, large = costs(10), costs(count), costs(10 * count)
    print(f"{count:,} and {10 * count:,} notes of 3 KB, with {transfer_notes.SPANS_A_NOTE} spans each")
    for step in small:
        first, second = small[step][0] - start[step][0], large[step][0] - start[step][0]
        low, high = small[step][1], large[step][1]
        print(
            f"{step:13} CPU {first:5.2f} s, {second:6.2f} s: {second / first:4.1f}x   "
            f"memory {low:4.0f} MB, {high:4.0f} MB: {high / low:.2f}x"
        )


if __name__ == "__main__":
    main()
