"""Which stratum a note belongs to, and which of its sentences hold a key term."""

from bisect import bisect_right
from collections.abc import Collection, Sequence

from annotation.batches.recipe import SamplingRecipe
from annotation.errors import UserError
from annotation.text.lexicon import Lexicon
from annotation.text.markup import Range
from annotation.text.matching import Matcher
from annotation.text.scheme import Scheme
from annotation.text.scheme_editing import ancestors
from annotation.text.sentences import split_sentences


def with_descendants(scheme: Scheme, ids: Collection[str]) -> set[str]:
    under = (label for label in scheme.labels if any(above.id in ids for above in ancestors(scheme, label)))
    return {*ids, *(label.id for label in under)}


def listed_targets(scheme: Scheme, lexicon: Lexicon, chosen: Collection[str]) -> set[str]:
    """The chosen labels and questions, and the labels under them, that have phrases in the lexicon."""
    listed = {terms.target for terms in lexicon.terms if terms.phrases or terms.patterns}
    return listed & with_descendants(scheme, chosen)


class Stratifier:
    def __init__(self, recipe: SamplingRecipe, scheme: Scheme, lexicon: Lexicon) -> None:
        self._strata = recipe.strata
        self._targets = [listed_targets(scheme, lexicon, stratum.targets) for stratum in recipe.strata]
        self._key_targets = listed_targets(scheme, lexicon, recipe.key_targets)
        for stratum, targets in zip(recipe.strata, self._targets, strict=True):
            if stratum.kind == "lexicon" and not targets:
                raise UserError(f"The lexicon has no phrases for the stratum “{stratum.name}”.")
        # The whole lexicon is matched, as in a rule model, so that "no friends" hides "friends".
        self._lexicon = Matcher(lexicon if any(self._targets) or self._key_targets else Lexicon())
        self._key_terms = Matcher.for_phrases(recipe.key_terms) if recipe.key_terms else None
        self._phrases = [Matcher.for_phrases(s.phrases if s.kind == "phrase" else ()) for s in recipe.strata]
        # A template is matched by its words alone, since its punctuation and blanks vary with the export.
        self._templates = [
            Matcher(Lexicon(templates=tuple(p for p in s.phrases if len(p.split()) > 5)))
            for s in recipe.strata
        ]
        self._ids = [frozenset(s.phrases if s.kind == "ids" else ()) for s in recipe.strata]
        self.reads_text = recipe.is_of_sentences or any(
            s.kind in ("lexicon", "phrase") for s in recipe.strata
        )

    def stratum_of(self, key: str, text: str, meets: Sequence[bool]) -> int | None:
        """`meets` says, for each stratum, whether the note meets its column condition."""
        hits: set[str] | None = None
        for place, stratum in enumerate(self._strata):
            if stratum.kind == "lexicon":
                hits = {hit.target for hit in self._lexicon.find(text)} if hits is None else hits
                fits = not hits.isdisjoint(self._targets[place])
            elif stratum.kind == "phrase":
                fits = bool(self._phrases[place].find(text) or self._templates[place].template_ranges(text))
            else:
                fits = stratum.kind == "rest" or meets[place] or key in self._ids[place]
            if fits:
                return place
        return None

    def key_sentences(self, text: str) -> list[Range]:
        hits = self._key_terms.find(text) if self._key_terms else []
        if self._key_targets:
            hits += [hit for hit in self._lexicon.find(text) if hit.target in self._key_targets]
        if not hits:
            return []
        sentences = split_sentences(text)
        ends = [end for _, end in sentences]
        places = {min(bisect_right(ends, hit.start), len(ends) - 1) for hit in hits}
        return [sentences[place] for place in sorted(places)]
