"""Fifty annotators at once, through an import and a training job: python -m benchmarks.load"""

import argparse
import sys
import time

from benchmarks import crowd


def run(stack, options):
    with crowd.installation(stack) as site:
        study = crowd.make_study(site, notes=6000, items=4000, annotators=options.annotators, gold=1000)
        with site.serving() as server:
            researcher = crowd.Researcher(server.url, study["project"], study["sessions"][0])
            with crowd.annotating(server, study, spans=3, pause=options.pause) as annotators:
                began = time.perf_counter()
                researcher.train(study["model"][options.kind])
                researcher.import_notes(range(6000, 6000 + options.notes))
                while researcher.busy() or time.perf_counter() - began < options.seconds:
                    time.sleep(1)
            seconds = time.perf_counter() - began
        held = crowd.read_study(site)
    counts = crowd.tally(annotators, held) | {
        "failed requests": sum(one.failures.total() for one in [researcher, *annotators]),
        "jobs not done at the first attempt": sum(
            (job["state"], job["attempts"]) != ("done", 1) for job in held["jobs"]
        ),
        "imported notes missing or doubled": abs(held["notes"] - 6000 - options.notes),
    }
    jobs = ", ".join(job["kind"] for job in held["jobs"])
    crowd.show(
        f"{stack}: {options.annotators} annotators for {seconds:.0f} s",
        counts | {"jobs meanwhile": jobs, "wait for an answer": crowd.waits(annotators)},
    )
    return crowd.is_sound(counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    crowd.add_stack_option(parser)
    parser.add_argument("--annotators", type=int, default=50)
    parser.add_argument("--pause", type=float, default=1, help="seconds between one annotator's edits")
    parser.add_argument("--notes", type=int, default=20_000, help="how many are imported meanwhile")
    parser.add_argument("--kind", choices=["tfidf", "cnn"], default="tfidf", help="what is trained meanwhile")
    parser.add_argument("--seconds", type=float, default=30, help="at least; it also waits for the jobs")
    options = parser.parse_args()
    results = [run(stack, options) for stack in options.stack]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
