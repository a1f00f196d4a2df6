"""Next note and save a span, by eight clients, beside doccano and Label Studio: python -m benchmarks.cycle

Also each tool's first start and idle memory. `benchmarks.peers` says how to install the peers.

A cycle is two requests everywhere. In Goldnote it saves a span, then submits and takes the next item.
In doccano it reads the next example and adds a span. In Label Studio it takes the next task and posts an
annotation. The peers' clients share one account, and the peers run on SQLite.
"""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

from benchmarks import crowd, peers
from benchmarks.crowd_notes import note_text

CLIENTS, NOTES, WARM_UP_SECONDS = 8, 4000, 2


class Rate(NamedTuple):
    per_second: float
    # Of the web server's and workers' processes. A database server's is not counted.
    per_cpu_second: float


class Footprint(NamedTuple):
    start_seconds: float
    idle_megabytes: float


def rate_of(server, finished, seconds):
    """`finished` gives the number of cycles done so far."""
    time.sleep(WARM_UP_SECONDS)
    before, cpu, began = finished(), server.cpu_seconds(), time.perf_counter()
    time.sleep(seconds)
    cycles = finished() - before
    return Rate(cycles / (time.perf_counter() - began), cycles / (server.cpu_seconds() - cpu))


def footprint_of(server, began):
    """It has started once all its processes, workers included, have gone quiet."""
    while True:
        quiet_from, cpu = time.perf_counter(), server.cpu_seconds()
        time.sleep(2)
        if server.cpu_seconds() - cpu < 0.1:
            return Footprint(
                quiet_from - began, sum(each.memory_info().rss for each in server.processes()) / 1e6
            )


def goldnote_rate(site, notes, seconds):
    study = crowd.make_study(site, notes=notes, items=min(notes, 20_000), annotators=CLIENTS)
    with site.serving() as running:
        server = peers.Server(running.url, [running.process])
        footprint_of(server, 0)
        with crowd.annotating(running, study, spans=1, pause=0) as annotators:
            rate = rate_of(server, lambda: sum(one.items_done for one in annotators), seconds)
    assert crowd.is_sound(crowd.tally(annotators, crowd.read_study(site)))
    assert not any(one.failures for one in annotators)
    return rate


def measure_goldnote(stack, seconds, compiled=True):
    with crowd.installation(stack) as site:
        if not compiled:
            site.environment["GOLDNOTE_SETTINGS"] = "benchmarks.plain_queries"
        began = time.perf_counter()
        with site.serving() as running:
            servers = [each.process for each in (running, site.postgresql, site.redis) if each]
            footprint = footprint_of(peers.Server(running.url, servers), began)
        return goldnote_rate(site, NOTES, seconds), footprint


def doccano_cycle(server, project):
    label, offsets = server.call("GET", f"/v1/projects/{project}/span-types")[0]["id"], count()

    def cycle():
        examples = f"/v1/projects/{project}/examples"
        example = server.call("GET", f"{examples}?limit=1&offset={next(offsets)}")["results"][0]
        server.call(
            "POST", f"{examples}/{example['id']}/spans", {"label": label, "start_offset": 0, "end_offset": 5}
        )

    return cycle


def label_studio_cycle(server, project):
    span = {"from_name": "label", "to_name": "text", "type": "labels"}
    span["value"] = {"start": 0, "end": 5, "labels": ["Symptom"]}

    def cycle():
        task = server.call("GET", f"/api/projects/{project}/next/")
        server.call("POST", f"/api/tasks/{task['id']}/annotations/", {"result": [span]})

    return cycle


PEERS = {"doccano": (peers.doccano, doccano_cycle), "Label Studio": (peers.label_studio, label_studio_cycle)}


def measure_peer(name, seconds):
    start, make_cycle = PEERS[name]
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with start(Path(folder, "peer")) as server:
            footprint = footprint_of(server, began)
            unmarked = {"label": []} if name == "doccano" else {}
            notes = [{"text": note_text(number), **unmarked} for number in range(NOTES)]
            file = Path(folder, "notes.jsonl" if name == "doccano" else "notes.json")
            file.write_text("\n".join(map(json.dumps, notes)) if name == "doccano" else json.dumps(notes))
            project = server.new_project(["Symptom"])
            server.import_file(project, file)
            cycle, done, failed, stop = make_cycle(server, project), [], [], []

            def work():
                while not stop:
                    try:
                        done.append(cycle())
                    except OSError as error:
                        failed.append(error)

            with ThreadPoolExecutor(CLIENTS) as clients:
                working = [clients.submit(work) for _ in range(CLIENTS)]
                rate = rate_of(server, lambda: len(done), seconds)
                stop.append(True)
            for client in working:
                client.result()
    if failed:
        print(f"{name} failed {len(failed)} cycles, which are not counted: {failed[0]}")
    return rate, footprint


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    crowd.add_stack_option(parser)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--plain", action="store_true", help="also measure with the compiled queries off")
    options = parser.parse_args()
    peers.enter_private_network()
    ours = {f"Goldnote, {stack}": measure_goldnote(stack, options.seconds) for stack in options.stack}
    for stack in options.stack if options.plain else ():
        ours[f"Plain, {stack}"] = measure_goldnote(stack, options.seconds, compiled=False)
    theirs = {name: measure_peer(name, options.seconds) for name in options.peers}
    print(f"{'':22}{'cycles/s':>10}{'/CPU s':>10}{'first start':>14}{'idle memory':>14}")
    for name, (rate, (start, memory)) in (ours | theirs).items():
        print(f"{name:22}{rate.per_second:10.1f}{rate.per_cpu_second:10.1f}{start:12.1f} s{memory:11.0f} MB")
    for name, (rate, _) in ours.items():
        for peer, (other, _) in theirs.items():
            wall, cpu = (mine / its for mine, its in zip(rate, other, strict=True))
            print(f"{name}: {wall:.1f}x the rate of {peer}, and {cpu:.1f}x by CPU time")


if __name__ == "__main__":
    main()
