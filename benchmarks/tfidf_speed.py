"""Applying and learning curves against scikit-learn's vectorisers: `python -m benchmarks.tfidf_speed`."""

import argparse

import numpy as np

from benchmarks.learning.timing import timed
from models_app.engines.examples import truth_of
from models_app.engines.learned import probabilities_of
from models_app.engines.protocol import Probabilities, silent
from models_app.engines.tfidf import engine
from models_app.engines.tfidf.analyzers import analyzers_of
from models_app.engines.tfidf.linear import fit_linear
from models_app.engines.tfidf.settings import PRESETS
from models_app.evaluation.curves import CurveSampler
from models_app.evaluation.metrics import weighted_auc
from tests.corpora import T_STAGE, Split, patient_split
from tests.models_app.engines.tfidf.reference import Pipeline, kept_ngrams, vectoriser_for

SIZES = (50, 200, 800)


def applying(split: Split) -> None:
    model = engine.fit(split.training, {}, silent)
    pruned = [(vectoriser_for(part.analyzer, kept_ngrams(part)), part) for part in model.parts]
    full = Pipeline(split.training.examples, T_STAGE)
    full.take_weights_of(model)

    def with_kept_ngrams(texts: list[str]) -> Probabilities:
        logits = [vectoriser.transform(texts) @ part.weights + part.bias for vectoriser, part in pruned]
        return probabilities_of(np.mean(logits, axis=0), T_STAGE)

    # One run, so that no word is remembered from a previous pass over the same reports.
    ours, our_seconds = timed(lambda: model.predict(split.texts))
    kept = sum(len(part.ngrams) for part in model.parts)
    print(f"Applying to {len(split.test)} unseen reports, from raw text, in reports per CPU second")
    print(f"  Goldnote, {kept:,} n-grams: {len(split.test) / our_seconds:,.0f}")
    for name, predict in ((f"the same {kept:,}", with_kept_ngrams), (f"all {full.features:,}", full.predict)):
        theirs, seconds = timed(lambda predict=predict: predict(split.texts))
        print(
            f"  scikit-learn, {name} n-grams: {len(split.test) / seconds:,.0f}; "
            f"ratio {seconds / our_seconds:.1f}; probability gap {np.abs(ours - theirs).max():.0e}"
        )


def curve(split: Split, repeats: int) -> None:
    """Both sides count each report once, and fit every draw on rows of those counts."""
    ours = CurveSampler("tfidf", split.training, split.test, {})
    wanted = [(size, repeat) for size in SIZES for repeat in range(repeats)]
    draws, our_seconds = timed(lambda: [ours.draw(size, repeat) for size, repeat in wanted])
    examples, settings = split.training.examples, PRESETS["default"]
    truth = truth_of((example.answers for example in examples), T_STAGE)

    def on_scikit_learn() -> list[float | None]:
        texts = [*(example.text for example in examples), *split.texts]
        matrices = [vectoriser_for(analyzer).fit_transform(texts) for analyzer in analyzers_of(settings)]
        aucs = []
        for size, repeat in wanted:
            rows, logits = list(ours.rows(size, repeat)), []
            for counts in matrices:
                linear = fit_linear(
                    counts[rows], truth[rows], settings, several=False, seed=0, progress=silent
                )
                logits.append(linear.logits(counts[len(examples) :]))
            aucs.append(weighted_auc(split.truth, probabilities_of(np.mean(logits, axis=0), T_STAGE)))
        return aucs

    aucs, their_seconds = timed(on_scikit_learn)
    gap = max(abs(auc - draw.auc) for auc, draw in zip(aucs, draws, strict=True))
    print(f"A learning curve of {repeats} draws at each of {SIZES}, in CPU seconds")
    print(f"  Goldnote: {our_seconds:.1f}; scikit-learn, counting once: {their_seconds:.1f}")
    print(f"  ratio {their_seconds / our_seconds:.1f}; a draw's AUC differs by at most {gap:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10)
    repeats = parser.parse_args().repeats
    applying(patient_split(0))
    curve(patient_split(0), repeats)


if __name__ == "__main__":
    main()
