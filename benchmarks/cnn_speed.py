"""Applying a CNN of one layer in NumPy against Keras: `python -m benchmarks.cnn_speed`."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from benchmarks.learning.timing import timed
from models_app.engines.cnn import engine
from models_app.engines.cnn.inference import TEXTS_AT_ONCE
from models_app.engines.cnn.network import build, set_weights
from models_app.engines.cnn.settings import PRESETS
from models_app.engines.learned import probabilities_of
from models_app.engines.protocol import Probabilities, silent
from tests.corpora import trec

PADDED_LENGTH = 361
PADDED_SENTENCES = 512
# Keras's own default, and a size at which its overhead no longer counts.
BATCH_SIZES = (32, 512)


def compare(preset: str) -> None:
    split = trec()
    # Speed does not depend on how well the weights are trained.
    model = engine.fit(split.training, PRESETS[preset] | {"epochs": 1, "word2vec": "none"}, silent)
    texts = [example.text for example in (*split.training.examples, *split.test)]
    network = build(model.settings, len(model.vocabulary), len(model.target.answers))
    set_weights(network, model.network.weights)
    # Compiled once for any shape, which is faster than Model.predict.
    keras = tf.function(
        lambda ids: tf.nn.softmax(network(ids)), input_signature=[tf.TensorSpec((None, None), tf.int32)]
    )

    sequences, encoding = timed(lambda: model.vocabulary.encode(texts), runs=7)
    chunks = [
        model.vocabulary.encode(texts[at : at + TEXTS_AT_ONCE]) for at in range(0, len(texts), TEXTS_AT_ONCE)
    ]

    def in_numpy() -> Probabilities:
        return probabilities_of(np.concatenate([model.network.logits(each) for each in chunks]), model.target)

    def keras_padded(batch: int) -> Probabilities:
        ids = sequences.padded(np.arange(PADDED_SENTENCES), PADDED_LENGTH)
        return np.concatenate([keras(ids[at : at + batch]) for at in range(0, len(ids), batch)])

    def keras_sorted(batch: int) -> Probabilities:
        order = np.argsort(sequences.lengths)
        probabilities = np.empty((len(texts), len(model.target.answers)))
        for at in range(0, len(order), batch):
            rows = order[at : at + batch]
            probabilities[rows] = keras(sequences.padded(rows, max(sequences.lengths[rows[-1]], 1)))
        return probabilities

    # The first run makes the tables, after which the BLAS threads spin through several more.
    ours, seconds = timed(in_numpy, runs=51)
    our_time, reading_time = seconds / len(texts), encoding / len(texts)

    def report(name: str, run: Callable[[int], Probabilities]) -> None:
        for batch in BATCH_SIZES:
            theirs, seconds = timed(lambda batch=batch: run(batch), runs=3)
            their_time, gap = seconds / len(theirs), np.abs(theirs - ours[: len(theirs)]).max()
            from_text = (their_time + reading_time) / (our_time + reading_time)
            print(
                f"  Keras, {name}, batches of {batch}: {1 / their_time:,.0f}; "
                f"ratio {their_time / our_time:.1f} "
                f"({from_text:.1f} from raw text); probability gap {gap:.0e}"
            )

    print(f"{preset}: {len(texts):,} TREC questions, in sentences per CPU second")
    print(f"  Goldnote: {1 / our_time:,.0f} ({1 / (our_time + reading_time):,.0f} from raw text)")
    report("sorted by length", keras_sorted)
    report(f"padded to {PADDED_LENGTH}", keras_padded)
    alone = np.concatenate([model.predict([text]) for text in texts[:500]])
    print(f"  a sentence alone differs from the same in a batch by {np.abs(alone - ours[:500]).max():.0e}")


if __name__ == "__main__":
    for name in ("coquet", "default"):
        compare(name)
