"""Kills and a full disk, while people annotate and jobs run: python -m benchmarks.faults

The disk that fills is a small tmpfs, mounted for the run, so this needs Linux and root.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil

from benchmarks import crowd
from tests.services import wait_for

NOTES, IMPORTED = 4300, 500
# What a failed job may truly tell its user here.
_CAUSES = ("disk is full", "was interrupted", "could not be reached")
_PROCESSES = {"web": ["web"], "data worker": ["worker", "data"], "models worker": ["worker", "models"]}


@contextmanager
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1500m,mode=1777", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


class Jobs:
    """Keeps both workers busy, without letting a queue grow."""

    def __init__(self, server, study):
        self.researcher = crowd.Researcher(server.url, study["project"], study["sessions"][0])
        self.model = study["model"]["tfidf"]
        self.starts = count(NOTES, IMPORTED)
        self.imports = []

    def top_up(self):
        kinds = {job["kind"] for job in self.researcher.busy()}
        if "import_notes" not in kinds:
            start = next(self.starts)
            self.imports.append(self.researcher.import_notes(range(start, start + IMPORTED))["id"])
        if kinds <= {"import_notes"}:
            self.researcher.train(self.model)


def kill_at_random(site, server, jobs, kills, chance):
    killed = Counter()
    while killed.total() < kills:
        jobs.top_up()
        time.sleep(chance.uniform(0, 2))
        name = chance.choice([*_PROCESSES, *["Redis"] * bool(site.redis)])
        if name == "Redis":
            site.redis.kill()
            time.sleep(chance.uniform(0, 1))
            site.redis.start()
            killed[name] += 1
        elif process := server.child(*_PROCESSES[name]):
            with suppress(psutil.NoSuchProcess):
                process.kill()
                killed[name] += 1
    return killed


def fill(disk, site, jobs, annotators):
    """Until the annotators have met the full disk, and for a while after."""
    jobs.top_up()

    def refusals():
        return sum(one.failures.total() - one.failures["no answer"] for one in annotators)

    before, ballast = refusals(), disk / "ballast"
    with ballast.open("wb", buffering=0) as file:

        def is_felt():
            with suppress(OSError):
                while True:
                    file.write(bytes(2**16))
            return refusals() > before

        wait_for(is_felt, seconds=600)
        time.sleep(10)
    ballast.unlink()
    # PostgreSQL stops if it cannot write its log. A container's restart policy would do this.
    if site.postgresql and site.postgresql.process.poll() is not None:
        site.postgresql.start()
    return refusals() - before


def run(stack, kills, seed):
    with (
        small_disk() as disk,
        crowd.installation(stack, disk) as site,
        tempfile.TemporaryDirectory() as aside,
    ):
        study = crowd.make_study(site, notes=NOTES, items=4000, annotators=8, gold=300)
        with site.serving(output=Path(aside, "output.txt")) as server:
            jobs = Jobs(server, study)
            with crowd.annotating(server, study, spans=3, pause=0.2) as annotators:
                killed = kill_at_random(site, server, jobs, kills, random.Random(seed))
                refused = fill(disk, site, jobs, annotators)
            wait_for(lambda: not jobs.researcher.busy(), seconds=900)
            jobs.top_up()
            wait_for(lambda: not jobs.researcher.busy(), seconds=900)
        held = crowd.read_study(site)
    reasons = Counter(job["error"] for job in held["jobs"] if job["state"] == "failed")
    done = {job["id"] for job in held["jobs"] if job["state"] == "done"}
    least, most = (NOTES + IMPORTED * n for n in (len(done.intersection(jobs.imports)), len(jobs.imports)))
    counts = crowd.tally(annotators, held) | {
        "jobs failed for any other reason": sum(
            n for reason, n in reasons.items() if not any(cause in reason for cause in _CAUSES)
        ),
        "last two jobs, after it all, not done": sum(job["state"] != "done" for job in held["jobs"][-2:]),
        "imported notes missing or doubled": max(0, least - held["notes"], held["notes"] - most),
    }
    more = {
        "kills": dict(killed),
        "saves refused while the disk was full": refused,
        "requests sent again": dict(sum((one.failures for one in annotators), Counter())),
        "jobs": dict(Counter(job["state"] for job in held["jobs"])),
        "jobs done after an interruption": sum(
            job["id"] in done and job["interruptions"] > 0 for job in held["jobs"]
        ),
    }
    crowd.show(f"{stack}: {kills} kills and a full disk", counts | more)
    for reason, times in reasons.items():
        print(f"  failed {times} times: {reason}")
    return crowd.is_sound(counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    crowd.add_stack_option(parser)
    parser.add_argument("--kills", type=int, default=100, help="in all, shared between the stacks")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results = [run(stack, options.kills // len(options.stack), options.seed) for stack in options.stack]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
