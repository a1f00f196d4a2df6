"""All three models over a hospital's notes, through two workers, against a tenth of those notes.

python -m benchmarks.applying_memory                  a quick run, on 50,000 notes
python -m benchmarks.applying_memory --notes 369764   the bone scan study's size; needs 2 GB of disk
"""

import argparse

from benchmarks import hospital


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=50_000)
    notes = parser.parse_args().notes
    versions = hospital.set_up()
    results: dict[str, list[hospital.Applied]] = {name: [] for name in versions}
    with hospital.workers("models", "data"):
        for size in (notes // 10, notes):
            hospital.grow_to(size)
            count = hospital.operator().project.notes.count()
            for name, version in versions.items():
                run = hospital.apply(version)
                results[name].append(run)
                print(
                    f"{name:6} {count:>8,} notes  {run.seconds:7.1f} s  {count / run.seconds:7,.0f} notes/s  "
                    f"peak {run.megabytes:4.0f} MB",
                    flush=True,
                )
    for name, (tenth, whole) in results.items():
        print(f"{name:6} memory, all notes over a tenth: {whole.megabytes / tenth.megabytes:.2f}")
    print(f"All three models over all notes: {sum(whole.seconds for _, whole in results.values()):.0f} s")


if __name__ == "__main__":
    main()
