"""ConText's accuracy on the public assertion sets: `python -m benchmarks.assertions`."""

from tests.models_app.engines.rules.accuracy import scores
from tests.real_data import DATA


def main() -> None:
    for path in sorted((DATA / "assertions").glob("*.jsonl")):
        for axis, tally in scores(path).items():
            f1 = f"undefined, as {tally.reason}" if tally.f1 is None else f"{tally.f1:.3f}"
            counts = f"{tally.right} right, {tally.false_alarms} false alarms, {tally.misses} misses"
            print(f"{path.stem:12} {axis:13} F1 {f1}  ({counts})")


if __name__ == "__main__":
    main()
