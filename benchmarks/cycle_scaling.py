"""Next note and save a span, on 4,000 notes and on 400,000: python -m benchmarks.cycle_scaling"""

import argparse

from benchmarks import crowd
from benchmarks.cycle import NOTES, goldnote_rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=crowd.STACKS, default="sqlite")
    parser.add_argument("--notes", type=int, default=400_000)
    parser.add_argument("--seconds", type=float, default=15)
    options = parser.parse_args()
    rates = []
    for notes in (NOTES, options.notes):
        with crowd.installation(options.stack) as site:
            rates.append(rate := goldnote_rate(site, notes, options.seconds))
        print(
            f"{notes:9,} notes: {rate.per_second:.1f} cycles a second, {rate.per_cpu_second:.1f} a CPU second"
        )
    wall, cpu = (small / large for small, large in zip(*rates, strict=True))
    print(f"{options.stack}: a cycle takes {wall:.2f}x as long, and {cpu:.2f}x the CPU time")


if __name__ == "__main__":
    main()
