"""Applying a CNN of one layer in NumPy against Keras: `python -m benchmarks.cnn_speed`."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from benchmarks.learning.corpora import trec
from benchmarks.learning.timing import timed
from models_app.cnn import engine
from models_app.cnn.network import build, set_weights
from models_app.cnn.vocabulary import Ids, padded
from models_app.engine import Probabilities, silent

PADDED_LENGTH = 361
PADDED_SENTENCES = 1024
BATCH_SIZES = (32, 128, 512)


def compare(preset: str) -> None:
    split = trec()
    # Speed does not depend on how well the weights are trained.
    model = engine.fit(split.training, engine.PRESETS[preset] | {"epochs": 1, "word2vec": "none"}, silent)
    texts = [example.text for example in (*split.training.examples, *split.test)]
    network = build(model.settings, len(model.vocabulary), len(model.target.answers))
    set_weights(network, model.network.weights)
    # Compiled once for any shape, which is faster than Model.predict.
    keras = tf.function(
        lambda ids: tf.nn.softmax(network(ids)), input_signature=[tf.TensorSpec((None, None), tf.int32)]
    )

    def encoded(count: int | None = None) -> list[Ids]:
        return [model.vocabulary.encode(text) for text in texts[:count]]

    def keras_padded(batch: int) -> Probabilities:
        ids = padded(encoded(PADDED_SENTENCES), PADDED_LENGTH)
        return np.concatenate([keras(ids[at : at + batch]) for at in range(0, len(ids), batch)])

    def keras_sorted(batch: int) -> Probabilities:
        sequences = encoded()
        order = np.argsort([len(ids) for ids in sequences])
        probabilities = np.empty((len(texts), len(model.target.answers)))
        for at in range(0, len(order), batch):
            rows = order[at : at + batch]
            probabilities[rows] = keras(
                padded([sequences[row] for row in rows], max(len(sequences[rows[-1]]), 1))
            )
        return probabilities

    ours, seconds = timed(lambda: model.predict(texts), runs=7)
    our_rate = len(texts) / seconds

    def report(name: str, run: Callable[[int], Probabilities], runs: int) -> None:
        keras(padded(encoded(8), PADDED_LENGTH))
        results = {batch: timed(lambda batch=batch: run(batch), runs) for batch in BATCH_SIZES}
        batch, (theirs, seconds) = min(results.items(), key=lambda item: item[1][1])
        rate, gap = len(theirs) / seconds, np.abs(theirs - ours[: len(theirs)]).max()
        print(f"  Keras, {name}, batch {batch}: {rate:,.0f}; ratio {our_rate / rate:.1f}; gap {gap:.0e}")

    print(f"{preset}: {len(texts):,} TREC questions from raw text, in sentences per CPU second")
    print(f"  Goldnote: {our_rate:,.0f}")
    report(f"padded to {PADDED_LENGTH}", keras_padded, runs=1)
    report("sorted by length", keras_sorted, runs=3)
    alone = np.concatenate([model.predict([text]) for text in texts[:500]])
    print(f"  a sentence alone differs from the same in a batch by {np.abs(alone - ours[:500]).max():.0e}")


if __name__ == "__main__":
    for name in ("coquet", "default"):
        compare(name)
