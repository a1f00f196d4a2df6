"""The trained network in NumPy, which gives Keras's outputs without TensorFlow's time and memory."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from models_app.engines.cnn.vocabulary import PADDING, Ids, Sequences
from models_app.engines.protocol import Settings

Floats = NDArray[np.float32]
Weights = dict[str, Floats]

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
        logits = np.empty((len(sequences), len(self._dense[-1][1])))
        if len(self._convolutions) == 1 and self._tables:
            for rows, pooled in self._tables.pooled(sequences):
                logits[rows] = self._head(pooled)
        else:
            for row in range(len(sequences)):
                logits[row] = self.plain_logits(sequences[row])
        return logits

    def plain_logits(self, ids: Ids) -> NDArray[np.float64]:
        """The logits of one text, without building the look-up tables."""
        return self._head(
            self._maps(ids).max(axis=0) if len(ids) else np.zeros(len(self._dense[0][0]), np.float32)
        )

    def _head(self, pooled: Floats) -> NDArray[np.float64]:
        # In double precision from here, so that the size of a batch does not show in the last digits.
        values = pooled.astype(np.float64)
        for kernel, bias in self._dense[:-1]:
            values = np.maximum(values @ kernel + bias, 0)
        kernel, bias = self._dense[-1]
        return values @ kernel + bias

    def contributions(self, ids: Ids, direction: NDArray[np.float64]) -> Iterator[tuple[int, int, float]]:
        """Each pooled feature's first and last word, and its contribution to the logits along `direction`."""
        maps = self._maps(ids)
        pooled = values = maps.max(axis=0)
        slopes = np.eye(len(pooled), dtype=np.float32)
        for kernel, bias in self._dense[:-1]:
            values = np.maximum(values @ kernel + bias, 0)
            slopes = slopes @ kernel * (values > 0)
        # Measured from the text's typical position, since some filters fire on any word.
        weights = (pooled - np.median(maps, axis=0)) * (slopes @ self._dense[-1][0] @ direction)
        for feature, position in enumerate(maps.argmax(axis=0).tolist()):
            first, last = self._receptive_field(feature, position)
            yield max(first, 0), min(last, len(ids) - 1), float(weights[feature])

    def _receptive_field(self, feature: int, position: int) -> tuple[int, int]:
        first = last = position
        for depth, layer in reversed(list(enumerate(self._convolutions))):
            sizes = [len(kernel) for kernel, _ in layer]
            size = sizes[feature // len(layer[0][1])] if layer is self._convolutions[-1] else max(sizes)
            first, last = first - (size - 1) // 2, last + size // 2
            if depth:
                first, last = first * self._pool, (last + 1) * self._pool - 1
        return first, last

    @cached_property
    def _tables(self) -> "LookupTables | None":
        each_word = sum(len(kernel) * len(bias) for kernel, bias in self._convolutions[0])
        too_large = len(self._embedding) * each_word > LARGEST_TABLES
        return None if too_large else LookupTables(self._embedding, self._convolutions[0])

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


class LookupTables:
    """A convolution over embeddings as look-ups: what each word adds to each filter from each position."""

    def __init__(self, embedding: Floats, layer: Sequence[tuple[Floats, Floats]]) -> None:
        self._branches = [embedding @ kernel for kernel, _ in layer]
        for taps, (_, bias) in zip(self._branches, layer, strict=True):
            taps[0] += bias
        self._filters = len(layer[0][1])
        self._margin = max(map(len, self._branches)) // 2

    def pooled(self, sequences: Sequences) -> Iterator[tuple[NDArray[np.intp], Floats]]:
        """For each text length, the rows of that length and each filter's highest activation in them."""
        capacity, margin = max(BLOCK // self._filters, 1), self._margin
        buffers = _aligned(capacity * self._filters), _aligned(capacity * self._filters)
        ids, starts = sequences.spaced(margin)
        order = np.argsort(sequences.lengths)
        # Texts of one length go together, so that no work is spent on padding.
        lengths, firsts = np.unique(sequences.lengths[order], return_index=True)
        for length, alike in zip(lengths.tolist(), np.split(order, firsts[1:]), strict=False):
            # Position first, so that each tap reads one contiguous run and the maximum is over whole rows.
            positions = np.arange(-margin, length + margin)[:, None]
            count = max(capacity // max(length, 1), 1)
            # Starting from 0 is the ReLU.
            pooled = np.zeros((len(self._branches), len(alike), self._filters), np.float32)
            for first in range(0, len(alike), count):
                block = ids.take(positions + starts[alike[first : first + count]])
                for at in range(0, length, capacity):
                    self._update_maxima(
                        pooled[:, first : first + count], block[at : at + capacity + 2 * margin], buffers
                    )
            yield alike, np.concatenate(pooled, axis=1)

    def _update_maxima(self, pooled: Floats, ids: NDArray[np.intp], buffers: tuple[Floats, Floats]) -> None:
        length, count = len(ids) - 2 * self._margin, ids.shape[1]
        total, part = (each[: length * count * self._filters].reshape(length, count, -1) for each in buffers)
        for taps, highest in zip(self._branches, pooled, strict=True):
            seen = ids[self._margin - (len(taps) - 1) // 2 :]
            # "clip" spares NumPy a bounds check and a second copy.
            taps[0].take(seen[:length], axis=0, out=total, mode="clip")
            for tap in range(1, len(taps)):
                total += taps[tap].take(seen[tap : tap + length], axis=0, out=part, mode="clip")
            np.maximum(highest, np.maximum.reduce(total, axis=0, out=part[0]), out=highest)


def _aligned(size: int) -> Floats:
    """A buffer that starts on a cache line, where vector instructions run fastest."""
    spare = np.empty(size + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:size]
