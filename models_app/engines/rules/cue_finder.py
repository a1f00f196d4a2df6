"""Finds every cue in a sentence in one pass, at the cost of a dictionary look-up a token.

The cues form a trie whose edges are words and word classes. Sets of its nodes become the states of a
deterministic automaton, which is built lazily.
"""

from collections.abc import Collection, Iterable
from itertools import chain
from operator import attrgetter, itemgetter
from typing import NamedTuple

from msgspec import Struct

from models_app.engines.rules.cue_screen import CueScreen
from models_app.engines.rules.cues import Action, CueAxis, Cues, Rule, spellings

START, END = "^", "$"
_TRIGGERS = ("forward", "backward", "both")
# The classes that a token is in by its shape, the narrowest first.
_KINDS = (("<word>",), ("<past>", "<word>"), ("<number>",), ("<year>", "<number>"), ("<mark>",))
_WORD, _PAST, _NUMBER, _YEAR, _MARK = _KINDS
_YEARS = frozenset(map(str, range(1920, 2100)))


class Cue(Struct, frozen=True, gc=False):
    """A cue's place, in tokens."""

    start: int
    end: int
    action: Action
    rule: Rule


class _Ending(NamedTuple):
    # Lower wins where cues overlap.
    rank: tuple[int, ...]
    # From the token after the match back to the cue's start, and to its end.
    to_start: int
    to_end: int
    axis: CueAxis
    action: Action
    rule: Rule


class _Node:
    __slots__ = ("children", "endings")

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.endings: list[_Ending] = []


class _State:
    __slots__ = ("endings", "following", "nodes", "triggers")

    def __init__(self, nodes: frozenset[_Node]) -> None:
        self.nodes = nodes
        self.following: dict[str, _State] = {}
        self.endings: dict[CueAxis, list[_Ending]] = {}
        self.triggers: set[CueAxis] = set()
        for ending in chain.from_iterable(node.endings for node in nodes):
            self.endings.setdefault(ending.axis, []).append(ending)
            if ending.action in _TRIGGERS:
                self.triggers.add(ending.axis)


class CueFinder:
    def __init__(self, cues: Cues) -> None:
        self._root = _Node()
        classes: dict[str, list[str]] = {}
        for name, members in cues.classes.items():
            for word in members.split():
                classes.setdefault(word, []).append(f"<{name}>")
        # The first words of the backward cues. A form's answer must start with one of them.
        self.answer_openers: set[str] = set()
        triggers = []
        for order, rule in enumerate(cues.rules):
            for tokens, before, after in spellings(rule):
                self._add(rule, order, tokens, before, after)
                if rule.action in _TRIGGERS:
                    triggers.append(tokens)
                if rule.action in ("backward", "both"):
                    self.answer_openers.update(cues.classes.get(tokens[before][1:-1], tokens[before]).split())
                for token in tokens:
                    classes.setdefault(token, [])
        self._edges = {word: {word, *names, *_kinds(word)} for word, names in classes.items()}
        self._edges.update({kinds[0]: set(kinds) for kinds in _KINDS})
        self._states: dict[frozenset[_Node], _State] = {}
        self._start = self._state(frozenset())
        self.screen = CueScreen(triggers, _forms(classes, cues))

    def find(self, tokens: list[str], every_axis: bool = False) -> dict[CueAxis, list[Cue]]:
        """The cues in order, on each axis that has a trigger. The longest wins, within an axis only."""
        state, known = self._start, self._edges
        reached = []
        axes: set[CueAxis] = set()
        for position, token in enumerate(tokens, 1):
            if token not in known:
                # Most unknown tokens are plain words, so that case is tested first.
                token = "<word>" if token[-1] != "d" and token.isalpha() else _kinds(token)[0]
            state = state.following.get(token) or self._follow(state, token)
            if state.endings:
                reached.append((position, state.endings))
                axes.update(state.endings if every_axis else state.triggers)
        return {axis: _pruned(axis, reached) for axis in axes}

    def _add(self, rule: Rule, order: int, tokens: list[str], before: int, after: int) -> None:
        node = self._root
        for token in tokens:
            node = node.children.get(token) or node.children.setdefault(token, _Node())
        roles: list[tuple[CueAxis, Action]] = [(axis, rule.action) for axis in rule.axes]
        roles += [(axis, "pseudo") for axis in rule.masks]
        for axis, action in roles:
            own_length = len(tokens) - before - after
            rank = (
                -own_length,
                not rule.own,
                -len(tokens),
                action != "pseudo",
                action == "forward",
                order,
                before,
            )
            node.endings.append(_Ending(rank, len(tokens) - before, after, axis, action, rule))

    def _state(self, nodes: frozenset[_Node]) -> _State:
        return self._states.get(nodes) or self._states.setdefault(nodes, _State(nodes))

    def _follow(self, state: _State, token: str) -> _State:
        edges = self._edges.get(token, ())
        nodes = (node.children.get(edge) for node in (self._root, *state.nodes) for edge in edges)
        state.following[token] = self._state(frozenset(filter(None, nodes)))
        return state.following[token]


def _forms(pieces: Iterable[str], cues: Cues) -> dict[str, Collection[str]]:
    """The tokens that each piece of notation stands for, if a text must hold one of them."""
    forms: dict[str, Collection[str]] = {piece: [piece] for piece in pieces if piece[0] != "<"}
    forms |= {f"<{name}>": members.split() for name, members in cues.classes.items()} | {"<year>": _YEARS}
    return {piece: tokens for piece, tokens in forms.items() if START not in tokens and END not in tokens}


def _kinds(token: str) -> tuple[str, ...]:
    if token[0].isdigit():
        return _YEAR if token in _YEARS else _NUMBER
    if token.isalpha():
        return _PAST if len(token) > 4 and token.endswith("ed") else _WORD
    return _MARK


def _pruned(axis: CueAxis, reached: list[tuple[int, dict[CueAxis, list[_Ending]]]]) -> list[Cue]:
    candidates = [
        (ending.rank, at, ending) for at, endings in reached if axis in endings for ending in endings[axis]
    ]
    taken: set[int] = set()
    kept = []
    for _, position, ending in sorted(candidates, key=itemgetter(0, 1)):
        start, end = position - ending.to_start, position - ending.to_end
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            if ending.action != "pseudo":
                kept.append(Cue(start, end, ending.action, ending.rule))
    return sorted(kept, key=attrgetter("start"))
