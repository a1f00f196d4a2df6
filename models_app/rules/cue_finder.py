"""Finds every cue in a sentence in one pass, at the cost of a dictionary look-up a token.

The cues form a trie whose edges are words and word classes. Sets of its nodes become the states of a
deterministic automaton, which is built as text calls for it.
"""

from typing import NamedTuple

from models_app.rules.cues import Action, CueAxis, Cues, Rule, spellings

START, END = "^", "$"
_TRIGGERS = ("forward", "backward", "both")


class Cue(NamedTuple):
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
        self.endings = [ending for node in nodes for ending in node.endings]
        self.triggers = {ending.axis for ending in self.endings if ending.action in _TRIGGERS}


class CueFinder:
    def __init__(self, cues: Cues) -> None:
        self._root = _Node()
        classes: dict[str, list[str]] = {}
        for name, members in cues.classes.items():
            for word in members.split():
                classes.setdefault(word, []).append(f"<{name}>")
        for order, rule in enumerate(cues.rules):
            for tokens, before, after in spellings(rule):
                self._add(rule, order, tokens, before, after)
                for token in tokens:
                    classes.setdefault(token, [])
        self._edges = {word: {word, *names, *_kinds(word)} for word, names in classes.items()}
        self._edges.update({"<word>": {"<word>"}, "<number>": {"<number>"}, "<year>": {"<year>", "<number>"}})
        self._states: dict[frozenset[_Node], _State] = {}
        self._start = self._state(frozenset())

    def find(self, tokens: list[str], every_axis: bool = False) -> dict[CueAxis, list[Cue]]:
        """The cues in order, on each axis that has a trigger. The longest wins, within an axis only."""
        state, known = self._start, self._edges
        reached = []
        for position, token in enumerate(tokens, 1):
            if token not in known:
                token = "<word>" if token.isalpha() else (_kinds(token) or ("<mark>",))[0]
            state = state.following.get(token) or self._follow(state, token)
            if state.endings:
                reached.append((position, state))
        found: dict[CueAxis, list[tuple[tuple[int, ...], int, _Ending]]] = {}
        for _, state in reached:
            for axis in {ending.axis for ending in state.endings} if every_axis else state.triggers:
                found[axis] = []
        if not found:
            return {}
        for position, state in reached:
            for ending in state.endings:
                if ending.axis in found:
                    found[ending.axis].append((ending.rank, position, ending))
        return {axis: _pruned(candidates) for axis, candidates in found.items()}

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


def _kinds(token: str) -> tuple[str, ...]:
    if token[0].isdigit():
        return ("<year>", "<number>") if len(token) == 4 and "1920" <= token <= "2099" else ("<number>",)
    return ("<word>",) if token.isalpha() else ()


def _pruned(candidates: list[tuple[tuple[int, ...], int, _Ending]]) -> list[Cue]:
    taken: set[int] = set()
    kept = []
    for _, position, ending in sorted(candidates, key=lambda candidate: candidate[:2]):
        start, end = position - ending.to_start, position - ending.to_end
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            if ending.action != "pseudo":
                kept.append(Cue(start, end, ending.action, ending.rule))
    return sorted(kept)
