"""Goldnote's YAML: a scheme, guideline and lexicon by names, for people to write and hospitals to share."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import msgspec
import yaml
from msgspec.structs import replace

from annotation.errors import UserError
from annotation.formats import limits
from annotation.text.guideline import Guideline
from annotation.text.lexicon import Lexicon
from annotation.text.markup import Record
from annotation.text.names import KIND_WORDS, GrowingScheme, loose, meaning_of
from annotation.text.question_kinds import QUESTION_KINDS, QuestionKind, kind_for
from annotation.text.scheme import (
    NO,
    YES,
    Attribute,
    Axis,
    Label,
    Question,
    RelationType,
    Scheme,
)

_SWITCHES = {"coarse", "retired", "required", "symmetric", "transitive"}
_KEYWORDS = {"kind", "meaning", "patient_rule", "axis", "action"}
_LISTS = {"labels", "unless", "values", "on", "from", "to", "answers", "phrases", "exclusions", "patterns"}
_USERS_OWN_KEYS = {"passages", "glossary", "event_roles"}


class SchemeFile(NamedTuple):
    scheme: Scheme
    guideline: Guideline
    lexicon: Lexicon


class _Label(Record, frozen=True):
    name: str
    key: str = ""
    colour: str = ""
    # By default a label is coarse if it has labels under it.
    coarse: bool | None = None
    unless: tuple[str, ...] | None = None
    patient_rule: Literal["any", "all"] = "any"
    event_roles: dict[str, tuple[str, ...]] | None = None
    retired: bool = False
    merged_into: str = ""
    labels: "tuple[_Label | str, ...]" = ()


class _Attribute(Record, frozen=True):
    name: str
    key: str = ""
    values: tuple[str, ...] = ()
    on: tuple[str, ...] = ()
    # By default the meaning is inferred from the attribute's name.
    meaning: Literal[Axis, "none", ""] = ""
    retired: bool = False


class _Pair(Record, frozen=True, rename={"source": "from"}):
    source: tuple[str, ...] = ()
    to: tuple[str, ...] = ()


class _Relation(Record, frozen=True):
    name: str
    between: tuple[_Pair, ...] = ()
    symmetric: bool = False
    transitive: bool = False
    retired: bool = False


class _Question(Record, frozen=True):
    name: str
    prompt: str = ""
    kind: QuestionKind | None = None
    answers: tuple[str, ...] = (YES, NO)
    required: bool = True
    retired: bool = False


class _File(Record, frozen=True):
    labels: tuple[_Label | str, ...] = ()
    attributes: tuple[_Attribute | str, ...] = ()
    relations: tuple[_Relation | str, ...] = ()
    questions: tuple[_Question | str, ...] = ()
    guideline: Guideline | str = ""
    lexicon: Lexicon = Lexicon()


def read_scheme_file(text: str, onto: Scheme | None = None) -> SchemeFile:
    """Parts that `onto` has by name keep their ids and take the file's settings; its other parts stay."""
    file = _parse(text)
    declared = _declared(file)
    growing = GrowingScheme(onto or Scheme())
    ids = growing.adopt(declared, overwrite=True)

    def target(name: str) -> str:
        part = declared.target(name)
        if part is None:
            raise UserError(f"The guideline or lexicon speaks of “{name}”, which is no label or question.")
        return ids[part.id]

    guideline = Guideline(file.guideline) if isinstance(file.guideline, str) else file.guideline
    terms = tuple(replace(entry, target=target(entry.target)) for entry in file.lexicon.terms)
    passages = {target(name): passage for name, passage in guideline.passages.items()}
    return SchemeFile(
        growing.scheme, replace(guideline, passages=passages), replace(file.lexicon, terms=terms)
    )


def write_scheme_file(
    scheme: Scheme, guideline: Guideline | None = None, lexicon: Lexicon | None = None
) -> str:
    name = {part.id: part.name for part in scheme.parts()}

    def names(ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(name[id] for id in ids if id in name)

    def label(part: Label) -> _Label | str:
        children = tuple(label(child) for child in scheme.labels if child.parent == part.id)
        roles = part.event_roles
        entry = _Label(
            part.name,
            part.key,
            part.colour,
            None if part.coarse == bool(children) else part.coarse,
            None if part.unless is None else names(part.unless),
            part.patient_rule,
            None if roles is None else {role: names(allowed) for role, allowed in roles},
            part.retired,
            name.get(part.merged_into, ""),
            children,
        )
        return part.name if entry == _Label(part.name) else entry

    guideline, lexicon = guideline or Guideline(), lexicon or Lexicon()
    file = _File(
        tuple(label(part) for part in scheme.labels if part.parent not in name),
        tuple(
            _Attribute(
                a.name,
                a.key,
                a.values,
                names(a.labels),
                a.meaning or ("none" if meaning_of(a.name) else ""),
                a.retired,
            )
            for a in scheme.attributes
        ),
        tuple(
            _Relation(
                r.name,
                tuple(_Pair(names(a), names(b)) for a, b in r.between),
                r.symmetric,
                r.transitive,
                r.retired,
            )
            for r in scheme.relations
        ),
        tuple(
            _Question(q.name, q.prompt, q.kind, q.answers, q.required, q.retired) for q in scheme.questions
        ),
        replace(
            guideline, passages={name[id]: text for id, text in guideline.passages.items() if id in name}
        ),
        replace(
            lexicon, terms=tuple(replace(t, target=name[t.target]) for t in lexicon.terms if t.target in name)
        ),
    )
    content = {key: value for key, value in file.to_json().items() if value}
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if re.search("[\x85\u2028\u2029]", value):
            return super().represent_scalar(tag, value, '"')
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


class _Loader(yaml.BaseLoader):
    """Everything is text, so that the answers no, 01 and 1.10 stay as they were typed."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise UserError("A scheme file cannot use YAML aliases (*name). Write the value out.")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise UserError(
                f"The scheme file repeats a key in the section at line {node.start_mark.line + 1}."
            )
        return mapping


def _parse(text: str) -> _File:
    if len(text) > limits.SCHEME_FILE_BYTES:
        raise UserError(
            f"The scheme file is over {limits.size(limits.SCHEME_FILE_BYTES)}, which is the limit."
        )
    try:
        content = yaml.load(text, _Loader)
        if not isinstance(content, dict):
            raise UserError(
                "A scheme file needs at least one of labels:, attributes:, relations: or questions:."
            )
        return msgspec.convert(_tidied(content), _File)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(f"The scheme file is not valid YAML at line {line}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise UserError("The scheme file is not valid YAML.") from None
    except msgspec.ValidationError as error:
        raise UserError(f"The scheme file has a mistake: {str(error).replace('`$.', '`')}.") from None


def _tidied(value: Any, key: str = "") -> Any:
    """Accept common variants: `Color:`, `required: no`, `kind: One of`, or one name in place of a list."""
    if isinstance(value, list):
        return [_tidied(item) for item in value]
    if isinstance(value, dict) and key not in _USERS_OWN_KEYS:
        keys = {old: re.sub(r"[\s-]+", "_", old.strip().lower()).replace("color", "colour") for old in value}
        return {keys[old]: _tidied(item, keys[old]) for old, item in value.items() if item != ""}
    if isinstance(value, str) and key in _SWITCHES:
        return {"true": True, "yes": True, "false": False, "no": False}.get(value.lower(), value)
    if isinstance(value, str) and key in _KEYWORDS:
        return re.sub(r"[\s/-]+", "_", value.strip().lower())
    return [value] if isinstance(value, str) and key in _LISTS else value


def _declared(file: _File) -> Scheme:
    """The file's scheme, with a provisional id for each part."""
    nested: list[tuple[_Label, str]] = []

    def flatten(entries: Iterable[_Label | str], parent: str) -> None:
        for entry in entries:
            entry = _Label(entry) if isinstance(entry, str) else entry
            nested.append((entry, parent))
            flatten(entry.labels, entry.name)

    flatten(file.labels, "")
    attributes = [_Attribute(entry) if isinstance(entry, str) else entry for entry in file.attributes]
    relations = [_Relation(entry) if isinstance(entry, str) else entry for entry in file.relations]
    questions = [_Question(entry) if isinstance(entry, str) else entry for entry in file.questions]
    known: dict[type, list[str]] = {
        Label: [entry.name for entry, _ in nested],
        Attribute: [entry.name for entry in attributes],
        RelationType: [entry.name for entry in relations],
        Question: [entry.name for entry in questions],
    }
    for names in (known[Label] + known[Question], known[Attribute], known[RelationType]):
        if len(set(names)) < len(names):
            raise UserError(f"The scheme file uses the name “{max(names, key=names.count)}” twice.")

    def id(kind: type, name: str) -> str:
        spelt = (
            name if name in known[kind] else next((n for n in known[kind] if loose(n) == loose(name)), None)
        )
        if spelt is None:
            raise UserError(f"The scheme file refers to the {KIND_WORDS[kind]} “{name}”, which it lacks.")
        return f"{KIND_WORDS[kind]}:{spelt}"

    def labels(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(id(Label, name) for name in names)

    def meaning(entry: _Attribute) -> Axis | None:
        if entry.meaning == "":
            return None if entry.values else meaning_of(entry.name)
        return None if entry.meaning == "none" else entry.meaning

    return Scheme(
        tuple(
            Label(
                id(Label, e.name),
                e.name,
                parent and id(Label, parent),
                bool(e.labels) if e.coarse is None else e.coarse,
                e.colour,
                e.key,
                None if e.unless is None else tuple(id(Attribute, name) for name in e.unless),
                e.patient_rule,
                None if e.event_roles is None else tuple((r, labels(to)) for r, to in e.event_roles.items()),
                e.retired,
                e.merged_into and id(Label, e.merged_into),
            )
            for e, parent in nested
        ),
        tuple(
            Attribute(id(Attribute, e.name), e.name, e.values, labels(e.on), e.key, meaning(e), e.retired)
            for e in attributes
        ),
        tuple(
            RelationType(
                id(RelationType, e.name),
                e.name,
                tuple((labels(pair.source), labels(pair.to)) for pair in e.between),
                e.symmetric,
                e.transitive,
                e.retired,
            )
            for e in relations
        ),
        tuple(_question(id(Question, entry.name), entry) for entry in questions),
    )


def _question(id: str, entry: _Question) -> Question:
    kind = entry.kind or kind_for(entry.answers)
    if not entry.answers or len({loose(answer) for answer in entry.answers}) < len(entry.answers):
        raise UserError(f"The question “{entry.name}” needs answers, and each only once.")
    if QUESTION_KINDS[kind].fixed_answers not in ((), entry.answers):
        raise UserError(f"The question “{entry.name}” has answers of its own, so its kind cannot be {kind}.")
    return Question(id, entry.name, kind, entry.answers, entry.prompt, entry.required, entry.retired)
