"""Every n-gram of a set of texts, counted in NumPy without ever making its string."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from models_app.engines.protocol import Progress
from models_app.engines.tfidf.analyzers import Analyzer


class Counts:
    """`matrix` has a row for each text. Columns are in order of hash, whatever other texts are counted."""

    def __init__(self, analyzer: Analyzer, texts: Sequence[str], progress: Progress) -> None:
        self._analyzer, self._texts = analyzer, texts
        hashes, counts = [], []
        for done, text in enumerate(texts):
            if done % 200 == 0:
                progress(done / len(texts), "Counting n-grams")
            distinct, times = np.unique(analyzer.hashes(analyzer.rewritten(text)), return_counts=True)
            hashes.append(distinct)
            counts.append(times.astype(np.float32))
        # Sorting and searching take far less memory than np.unique's inverse.
        everything = np.concatenate(hashes)
        everything.sort()
        self._hashes = np.append(everything[:1], everything[1:][everything[1:] != everything[:-1]])
        del everything
        columns = np.concatenate([self._hashes.searchsorted(row).astype(np.int32) for row in hashes])
        starts = np.cumsum([0, *map(len, hashes)])
        self.matrix = sparse.csr_matrix(
            (np.concatenate(counts), columns, starts), shape=(len(texts), len(self._hashes))
        )

    def ngrams(self, columns: NDArray[np.intp]) -> list[str]:
        """The strings of a few columns, read back from texts that hold them."""
        holders = self.matrix[:, columns].tocsc()
        wanted = self._hashes[columns]
        found: dict[int, str] = {}
        for index in np.argsort(np.diff(holders.indptr)).tolist():
            if int(wanted[index]) not in found:
                rewritten = self._analyzer.rewritten(self._texts[holders.indices[holders.indptr[index]]])
                hashes = self._analyzer.hashes(rewritten)
                places = np.flatnonzero(np.isin(hashes, wanted))
                ngrams = self._analyzer.ngrams_at(rewritten, places.tolist())
                found.update(zip(hashes[places].tolist(), ngrams, strict=True))
        return [found[key] for key in wanted.tolist()]
