"""How far a cue reaches in its sentence. All positions here count tokens."""

from collections.abc import Mapping
from itertools import pairwise

from annotation.text.markup import Range
from models_app.engines.rules.cue_finder import Cue

# This limit keeps the time linear in the length of a sentence.
LONGEST_SCOPE = 100

_OPEN, _CLOSE = ("(", "["), (")", "]")
_HARD_STOPS = ("stop", "reset")


class Grammar:
    """The word classes that scopes depend on."""

    def __init__(self, classes: Mapping[str, str]) -> None:
        def members(name: str) -> frozenset[str]:
            # A model keeps the classes that it was trained with, so it may lack one added since.
            return frozenset(classes.get(name, "").split())

        self.joiners = members("joiner")
        self.ors = members("or")
        self.field_marks = members("field_mark")
        self.determiners = members("determiner")
        self.singulars = members("singular")
        self.auxiliaries = members("auxiliary")
        self.finite = members("finite")
        self.seen = members("seen")
        self.errands = members("errand") | members("possessive")
        self.arriving = members("arriving")
        self.qualifiers = members("qualifier")
        self.fillers = members("filler")
        self.clause_openers = members("clause_opener")
        self.structural = self.joiners | self.ors | self.finite | {*_OPEN, *_CLOSE, ":", ";", "|"}


def _is_aside(pause: Cue | None) -> bool:
    """An aside, such as "which was resected", has verbs of its own and lasts until the next comma."""
    return pause is not None and pause.rule.scope == "clause"


class Scopes:
    """The scopes of one axis's cues. `tokens` starts and ends with a marker."""

    def __init__(self, tokens: list[str], cues: list[Cue], grammar: Grammar) -> None:
        self._tokens = tokens
        self._grammar = grammar
        self._starting = {cue.start: cue for cue in cues}
        self._ending = {cue.end - 1: cue for cue in cues}

    def forward(self, cue: Cue) -> list[Range]:
        tokens, words, scope = self._tokens, self._grammar, cue.rule.scope
        if scope == "self":
            return [(cue.start, cue.end)]
        if scope == "word":
            return [(cue.end, cue.end + 1)]
        if scope == "subject" and not self._opens_clause(cue):
            scope = "list"
        limit = min(len(tokens) - 1, cue.end + LONGEST_SCOPE)
        ranges: list[Range] = []
        start, depth = cue.end, 0
        if scope == "background" and not self._complaint_ahead(start, limit):
            return []
        if scope == "instruction":
            scope, start = "clause", self._start_of_reasons(cue.end, limit)
            if start == limit:
                return []
        # The comma or "and" that may turn out to have begun a new clause.
        joiner: int | None = None
        paused: Cue | None = None
        after_verb = after_colon = after_semicolon = False
        for at in range(start, limit):
            token = tokens[at]
            if (other := self._starting.get(at)) and not depth and self._interrupts(other, cue, limit):
                if other.action != "pause":
                    limit = at
                    break
                if not paused:
                    ranges.append((start, at))
                paused = paused or other
            if token not in words.structural:
                continue
            end = None
            if token in _OPEN:
                depth += 1
            elif token in _CLOSE:
                if depth:
                    depth -= 1
                elif not (after_colon and tokens[at - 1].isdigit()):
                    end = at
            elif depth:
                continue
            elif token == ":":
                if scope != "clause" and not words.fillers.issuperset(tokens[cue.end : at]):
                    end = joiner or at
                after_colon = True
            elif token in (";", "|"):
                after_semicolon = after_semicolon or (token == ";" and self._entries_ahead(at, limit))
                end = None if scope == "clause" and (after_colon or after_semicolon) else at
                if paused and end is None:
                    start, paused = at + 1, None
            elif token in words.ors:
                joiner = None
                if paused and paused.rule.scope == "phrase":
                    start, paused = at + 1, None
            elif token in words.joiners:
                listing = self._or_ahead(at, limit)
                if (scope == "phrase" or after_verb) and not (listing and token == ","):
                    end = at
                elif paused and (token == "," if _is_aside(paused) else listing or scope == "clause"):
                    start, paused = at + 1, None
                joiner = joiner if joiner == at - 1 else at
            elif scope != "clause" and not _is_aside(paused) and not self._is_cues_own_verb(cue, at):
                if joiner and (after_verb or scope != "subject" or not self._ends_subject(joiner, at)):
                    end = joiner
                elif scope != "subject" and "that" not in tokens[cue.end : at]:
                    end = at
                after_verb, joiner = True, None
            if end is not None:
                limit = end
                break
        return ranges if paused else [*ranges, (start, limit)]

    def backward(self, cue: Cue) -> list[Range]:
        tokens, words, scope = self._tokens, self._grammar, cue.rule.scope
        end = cue.start
        if scope == "word":
            return [(end - 1, end)]
        while tokens[end - 1] in words.auxiliaries:
            end -= 1
        verbs = tokens[end : cue.start]
        end -= tokens[end - 1] in ("which", "that")
        is_answer = tokens[end - 1] in words.field_marks
        while tokens[end - 1] in words.field_marks or tokens[end - 1] in (",", "(", "."):
            end -= 1
        start, joiners, clean = self._clause_before(cue, end)
        if joiners:
            # "Fever and rash were absent" is one subject; "Has a cough and fever is absent" is not.
            nearest = tokens[joiners[0]]
            is_list = nearest != "," or bool(verbs) or not words.ors.isdisjoint(tokens[joiners[0] : end])
            one_subject = is_list and words.singulars.isdisjoint(verbs)
            one_subject = one_subject or (nearest != "," and "for" in tokens[start : joiners[-1]])
            if scope == "phrase" or not (clean and (one_subject or is_answer)):
                start = joiners[0] + 1
        elif cue.rule.scope == "clause" and (stop := self._ending.get(start - 1)) and stop.action == "reset":
            # "Presents with a cough for three months" is about the present.
            return []
        pauses = (at for at in range(start + 1, end) if at in self._starting)
        return [(start, next((at for at in pauses if self._starting[at].action == "pause"), end))]

    def _clause_before(self, cue: Cue, end: int) -> tuple[int, list[int], bool]:
        """Where the words before `end` begin, their joiners (last first), and if they are a bare list."""
        tokens, words = self._tokens, self._grammar
        joiners: list[int] = []
        depth, clean = 0, True
        for at in range(end - 1, max(end - LONGEST_SCOPE, 0), -1):
            token = tokens[at]
            other = self._ending.get(at)
            if other and not depth and other.action in (*_HARD_STOPS, "backward"):
                return at + 1, joiners, other.action in _HARD_STOPS and token in words.clause_openers
            if token in _CLOSE:
                depth += 1
            elif token in _OPEN:
                if not depth:
                    return at + 1, joiners, clean
                depth -= 1
            elif depth:
                continue
            elif token in (";", "|", ":"):
                return at + 1, joiners, clean and (token != ":" or tokens[end] != ":")
            elif token in words.joiners:
                joiners.append(at)
            elif token in words.finite:
                if joiners or cue.rule.scope != "clause":
                    return at + 1, joiners, False
                clean = False
            elif joiners and token in ("with", "+", "positive"):
                clean = False
        return max(end - LONGEST_SCOPE, 0) + 1, joiners, clean

    def _interrupts(self, other: Cue, cue: Cue, limit: int) -> bool:
        if other.action in _HARD_STOPS:
            # "History of recent falls" and the like: a stop word right after the cue does not end its scope.
            return other.start > cue.end or other.action == "reset" or cue.rule.scope == "clause"
        if other.action == "pause":
            if _is_aside(other):
                return other.start > cue.end
            return not self._grammar.fillers.issuperset(self._tokens[cue.end : other.end])
        if other.action != "soft stop":
            return False
        if cue.rule.scope in ("clause", "instruction"):
            return self._grammar.ors.isdisjoint(self._tokens[other.start : limit])
        return not self._or_ahead(other.start, limit)

    def _start_of_reasons(self, start: int, limit: int) -> int:
        """Where an instruction's reasons begin. "Any" or a list tells them from the purpose of a visit."""
        tokens, words = self._tokens, self._grammar
        for at in range(start, min(limit, start + 25)):
            if tokens[at] in words.finite or tokens[at] in (";", "if", "appointment"):
                break
            if tokens[at] in ("for", "with", "of") and tokens[at + 1] not in words.errands:
                rest = tokens[at + 1 : limit]
                is_open = tokens[at + 1] == "any" or rest.count(",") > 1 or not words.ors.isdisjoint(rest)
                return at + 1 if is_open else limit
        return limit

    def _complaint_ahead(self, start: int, limit: int) -> bool:
        rest = self._tokens[start:limit]
        at = next((at for at, token in enumerate(rest) if token in self._grammar.arriving), None)
        if at is None or not ("who" in rest[:at] or "," in rest[:at]):
            return False
        # If the patient comes "for evaluation", what was named before is the complaint itself.
        return any(
            word in ("with", "after", "complaining", "because")
            or (word == "for" and following not in self._grammar.errands)
            for word, following in pairwise(rest[at : at + 10])
        )

    def _entries_ahead(self, semicolon: int, limit: int) -> bool:
        """Whether semicolons separate a list's entries ("asthma; gout; and acne"), and not clauses."""
        rest = self._tokens[semicolon + 1 : limit]
        return ";" in rest and self._grammar.finite.isdisjoint(rest)

    def _or_ahead(self, start: int, limit: int) -> bool:
        """Whether this is a list that goes on to "or", as in "fever, chills or rash"."""
        for at in range(start, min(limit, start + 40)):
            token = self._tokens[at]
            if token in self._grammar.ors:
                return True
            other = self._starting.get(at)
            if (
                token in self._grammar.finite
                or token == ";"
                or (other and other.action in (*_HARD_STOPS, "forward"))
            ):
                break
        return False

    def _is_cues_own_verb(self, cue: Cue, at: int) -> bool:
        """Whether the verb belongs to the cue, as in "denies having had" or "no longer feels"."""
        before = self._tokens[at - 1]
        return at == cue.end or before in self._grammar.auxiliaries or before in self._grammar.ors

    def _opens_clause(self, cue: Cue) -> bool:
        before = self._tokens[cue.start - 1]
        return not before.isalpha() or before in self._grammar.clause_openers

    def _ends_subject(self, joiner: int, verb: int) -> bool:
        """Whether the verb belongs to the whole list, as in "No mass, cyst and stone were seen"."""
        tokens, words = self._tokens, self._grammar
        return (
            verb > joiner + 1
            and tokens[joiner + 1] not in words.determiners
            and tokens[verb] not in words.singulars
            and not words.seen.isdisjoint(tokens[verb + 1 : verb + 3])
        )
