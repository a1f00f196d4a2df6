"""Importing notes and exporting spans, beside Label Studio and doccano, each through its own web API.

GOLDNOTE_PEERS=FOLDER python -m benchmarks.transfer [--notes 10000] [--repeats 1]

A time runs from the first byte sent to the job's end, or to the export's last byte. Each tool's export is
then read by Goldnote's importer, and has to hold every span on the right words.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from annotation.formats.catalog import READERS, detect
from annotation.formats.files.sources import find_sources
from annotation.formats.records import TransferReport
from benchmarks import peers, transfer_notes
from benchmarks.transfer_notes import LABELS


class Timing(NamedTuple):
    wall: float
    # Of all the server's processes.
    cpu: float


def timed(server: peers.Server, work: Callable[[], object]) -> Timing:
    cpu, started = server.cpu_seconds(), time.perf_counter()
    work()
    return Timing(time.perf_counter() - started, server.cpu_seconds() - cpu)


def median(timings: list[Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def check(export: Path, count: int) -> None:
    sources = find_sources([export])
    read = {
        each.note.note_id: hash(
            (each.note.text, *sorted((s.start, s.end, s.label) for s in each.markup.spans))
        )
        for each in READERS[detect(sources)].read(sources, TransferReport())
    }
    given = {id: hash((text, *spans)) for id, _, text, spans in transfer_notes.notes(count)}
    assert read == given, f"{export.name} does not hold what was imported"


def measure(name: str, folder: Path, count: int, repeats: int) -> dict[str, Timing]:
    start = {"Goldnote": peers.goldnote, "Label Studio": peers.label_studio, "doccano": peers.doccano}[name]
    write = transfer_notes.write_label_studio if name == "Label Studio" else transfer_notes.write_doccano
    marked = write(folder / ("marked.json" if name == "Label Studio" else "marked.jsonl"), count)
    plain = transfer_notes.write_table(folder / "plain.csv", count)
    if name == "doccano":
        plain = transfer_notes.write_doccano(folder / "plain.jsonl", count, with_spans=False)
    export = folder / {"Goldnote": "ours.jsonl", "Label Studio": "theirs.json", "doccano": "theirs.zip"}[name]
    with start(folder / name.replace(" ", "-")) as server:
        ours = isinstance(server, peers.Goldnote)
        new_project = server.new_project if ours else partial(server.new_project, LABELS)
        # The first import also lets every tool load its code.
        project = new_project()
        server.import_file(project, marked, **({"kind": "annotations", "annotator": "a"} if ours else {}))
        results = {}
        for format in ("jsonl", "brat") if ours else ("",):
            options = {"format": format, "annotator": "a"} if ours else {}
            target = folder / "brat.zip" if format == "brat" else export
            work = partial(server.export_file, project, target, **options)
            results[f"export {format}".replace("jsonl", "").strip()] = median(
                [timed(server, work) for _ in range(repeats)]
            )
            check(target, count)
        imports = [timed(server, partial(server.import_file, new_project(), plain)) for _ in range(repeats)]
    return {"import": median(imports), **results}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--peers", nargs="*", default=["Label Studio", "doccano"])
    options = parser.parse_args()
    peers.enter_private_network()
    print(f"{options.notes:,} notes of 3 KB, {options.notes * transfer_notes.SPANS_A_NOTE:,} spans")
    ours: dict[str, Timing] = {}
    for name in ("Goldnote", *options.peers):
        with tempfile.TemporaryDirectory() as folder:
            results = measure(name, Path(folder), options.notes, options.repeats)
        ours = ours or results
        for step, (wall, cpu) in results.items():
            ratios = f"{wall / ours[step].wall:5.1f}x ours, by CPU {cpu / ours[step].cpu:5.1f}x"
            print(
                f"{name:13}{step:12}{wall:7.2f} s, CPU {cpu:6.2f} s   {ratios * (results is not ours)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
