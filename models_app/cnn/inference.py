"""The trained network in NumPy, which gives Keras's outputs without TensorFlow's time and memory."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from models_app.cnn.vocabulary import PADDING, Ids, Sequences
from models_app.engine import Settings

Floats = NDArray[np.float32]
Weights = dict[str, Floats]

BELOW_ALL = -1e9
# Two buffers of this many numbers stay in the processor's cache.
BLOCK = 65_536
# Past this many numbers (200 MB), tables would cost more memory than their speed is worth.
LARGEST_TABLES = 50_000_000
TEXTS_AT_ONCE = 2048


class Network:
    def __init__(self, weights: Weights, settings: Settings) -> None:
        self.weights = weights
        self._embedding = weights["embedding.embeddings"].copy()
        self._embedding[PADDING] = 0
        self._pool: int = settings["pool_size"]
        self._convolutions = [
            [self._layer(f"convolution_{depth}_{branch}") for branch in range(len(settings["kernel_sizes"]))]
            for depth in range(settings["convolutional_layers"])
        ]
        self._dense = [self._layer(f"dense_{depth}") for depth in range(settings["dense_layers"] + 1)]

    def _layer(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.kernel"], self.weights[f"{name}.bias"]

    def logits(self, sequences: Sequences) -> NDArray[np.float64]:
        return self._head(self._pooled(sequences))

    def plain_logits(self, ids: Ids) -> NDArray[np.float64]:
        """The same for one text, without the wait for tables."""
        return self._head(self._maps(ids).max(axis=0))

    def _head(self, pooled: Floats) -> NDArray[np.float64]:
        # In double precision from here, so that the size of a batch does not show in the last digits.
        values = pooled.astype(np.float64)
        for kernel, bias in self._dense[:-1]:
            values = np.maximum(values @ kernel + bias, 0)
        kernel, bias = self._dense[-1]
        return values @ kernel + bias

    def contributions(self, ids: Ids, direction: NDArray[np.float64]) -> Iterator[tuple[int, int, float]]:
        """Each pooled feature's first and last word, and its push on the logits along `direction`."""
        maps = self._maps(ids)
        pooled = values = maps.max(axis=0)
        slopes = np.eye(len(pooled), dtype=np.float32)
        for kernel, bias in self._dense[:-1]:
            values = np.maximum(values @ kernel + bias, 0)
            slopes = slopes @ kernel * (values > 0)
        # Measured from the text's typical position, since some filters fire on any word.
        weights = (pooled - np.median(maps, axis=0)) * (slopes @ self._dense[-1][0] @ direction)
        for feature, position in enumerate(maps.argmax(axis=0).tolist()):
            first, last = self._words_seen(feature, position)
            yield max(first, 0), min(last, len(ids) - 1), float(weights[feature])

    def _words_seen(self, feature: int, position: int) -> tuple[int, int]:
        first = last = position
        for depth, layer in reversed(list(enumerate(self._convolutions))):
            sizes = [len(kernel) for kernel, _ in layer]
            size = sizes[feature // len(layer[0][1])] if layer is self._convolutions[-1] else max(sizes)
            first, last = first - (size - 1) // 2, last + size // 2
            if depth:
                first, last = first * self._pool, (last + 1) * self._pool - 1
        return first, last

    def _pooled(self, sequences: Sequences) -> Floats:
        one_layer = len(self._convolutions) == 1
        if one_layer and self._tables:
            return self._tables.pooled(sequences)
        pooled = np.zeros((len(sequences), len(self._dense[0][0])), np.float32)
        for row in np.flatnonzero(sequences.lengths).tolist():
            pooled[row] = self._maps(sequences[row]).max(axis=0)
        return pooled

    @cached_property
    def _tables(self) -> "Tables | None":
        each_word = sum(len(kernel) * len(bias) for kernel, bias in self._convolutions[0])
        too_large = len(self._embedding) * each_word > LARGEST_TABLES
        return None if too_large else Tables(self._embedding, self._convolutions[0])

    def _maps(self, ids: Ids) -> Floats:
        """The last layer's output at each position, computed in the plain way."""
        maps: Floats = self._embedding[ids]
        for depth, layer in enumerate(self._convolutions):
            if depth:
                maps = np.pad(maps, ((0, -len(maps) % self._pool), (0, 0)))
                maps = maps.reshape(-1, self._pool, maps.shape[1]).max(axis=1)
            maps = np.hstack([_convolved(maps, kernel, bias) for kernel, bias in layer])
        return maps


def _convolved(maps: Floats, kernel: Floats, bias: Floats) -> Floats:
    wide = np.pad(maps, (((len(kernel) - 1) // 2, len(kernel) // 2), (0, 0)))
    total = sum((wide[tap : tap + len(maps)] @ kernel[tap] for tap in range(len(kernel))), start=bias)
    return np.maximum(total, 0)


class Tables:
    """A convolution over embeddings as look-ups: what each word adds to each filter from each position."""

    def __init__(self, embedding: Floats, layer: Sequence[tuple[Floats, Floats]]) -> None:
        self._branches = [embedding @ kernel for kernel, _ in layer]
        for taps in self._branches:
            # A window that is centred on padding can then never be the maximum, with no mask to apply.
            taps[(len(taps) - 1) // 2, PADDING] = BELOW_ALL
        self._bias = np.concatenate([bias for _, bias in layer])
        self._filters = len(layer[0][1])
        self._margin = max(map(len, self._branches)) // 2

    def pooled(self, sequences: Sequences) -> Floats:
        """Each filter's highest activation in each text."""
        pooled = np.zeros((len(sequences), len(self._bias)), np.float32)
        capacity = max(BLOCK // self._filters, 1)
        buffers = np.empty((2, capacity, self._filters), np.float32)
        order = np.argsort(-sequences.lengths)[: np.count_nonzero(sequences.lengths)]
        while len(order):
            length = int(sequences.lengths[order[0]])
            count = max(capacity // length, 1)
            rows, order = order[:count], order[count:]
            # Position first, so that each tap reads one contiguous run and the maximum is over whole rows.
            ids = sequences.padded(rows, length + self._margin, -self._margin).T.astype(np.intp, order="C")
            parts = (ids[at : at + capacity + 2 * self._margin] for at in range(0, length, capacity))
            pooled[rows] = reduce(np.maximum, (self._highest(part, buffers) for part in parts)) + self._bias
        return np.maximum(pooled, 0, out=pooled)

    def _highest(self, ids: NDArray[np.intp], buffers: Floats) -> Floats:
        length, count = len(ids) - 2 * self._margin, ids.shape[1]
        total, part = buffers[:, : length * count].reshape(2, length, count, self._filters)
        highest = []
        for taps in self._branches:
            seen = ids[self._margin - (len(taps) - 1) // 2 :]
            # "clip" spares NumPy a bounds check and a second copy.
            taps[0].take(seen[:length], axis=0, out=total, mode="clip")
            for tap in range(1, len(taps)):
                total += taps[tap].take(seen[tap : tap + length], axis=0, out=part, mode="clip")
            highest.append(total.max(axis=0))
        return np.concatenate(highest, axis=1)
