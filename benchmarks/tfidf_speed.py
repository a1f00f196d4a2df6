"""Applying and learning curves against scikit-learn's vectorisers: `python -m benchmarks.tfidf_speed`."""

import argparse
from statistics import fmean

import numpy as np

from benchmarks.learning.timing import timed
from models_app.engines.protocol import silent
from models_app.engines.tfidf import engine
from models_app.evaluation.curves import Curve
from models_app.evaluation.metrics import weighted_auc
from tests.corpora import T_STAGE, Split, patient_split
from tests.models_app.engines.tfidf.reference import Pipeline

SIZES = (50, 200, 800)


def applying(split: Split) -> None:
    model = engine.fit(split.training, {}, silent)
    pipeline = Pipeline(split.training.examples, T_STAGE)
    pipeline.take_weights_of(model)
    # One run, so that no word is remembered from a previous pass over the same reports.
    ours, our_seconds = timed(lambda: model.predict(split.texts))
    theirs, their_seconds = timed(lambda: pipeline.predict(split.texts))
    kept = sum(len(part.ngrams) for part in model.parts)
    print(f"Applying to {len(split.test)} unseen reports, from raw text, in reports per CPU second")
    print(f"  scikit-learn, {pipeline.features:,} n-grams: {len(split.test) / their_seconds:,.0f}")
    print(f"  Goldnote, {kept:,} n-grams: {len(split.test) / our_seconds:,.0f}")
    print(f"  ratio {their_seconds / our_seconds:.1f}; probability gap {np.abs(ours - theirs).max():.0e}")


def curve(split: Split, repeats: int) -> None:
    ours = Curve("tfidf", split.training, split.test, {})
    wanted = [(size, repeat) for size in SIZES for repeat in range(repeats)]
    draws, our_seconds = timed(lambda: [ours.draw(size, repeat) for size, repeat in wanted])

    def refit(size: int) -> float | None:
        examples = [split.training.examples[row] for row in ours.rows(size, 0)]
        return weighted_auc(split.truth, Pipeline(examples, T_STAGE).predict(split.texts))

    print(f"A learning curve of {repeats} draws at each of {SIZES}, in CPU seconds")
    their_seconds = 0.0
    for size in SIZES:
        # Refitting shares nothing between draws, so one of each size is timed and multiplied.
        auc, seconds = timed(lambda size=size: refit(size))
        their_seconds += seconds * repeats
        aucs = [draw.auc for draw in draws if draw.size == size]
        print(f"  {size}: AUC {fmean(aucs):.4f}; draw 1 {aucs[0]:.4f}, refit {auc:.4f} in {seconds:.1f} s")
    print(f"  refitting, {repeats} times those three: {their_seconds:.0f}")
    print(f"  Goldnote, all {len(draws)} draws and the counting: {our_seconds:.1f}")
    print(f"  ratio {their_seconds / our_seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    repeats = parser.parse_args().repeats
    applying(patient_split(0))
    curve(patient_split(0), repeats)


if __name__ == "__main__":
    main()
