"""brat's annotation.conf, visual.conf and kb_shortcuts.conf, to and from a scheme."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from annotation.errors import UserError
from annotation.formats.records import TransferReport
from annotation.text.guideline import Guideline
from annotation.text.names import loose, meaning_of
from annotation.text.scheme import Attribute, Label, RelationType, Scheme

FILES = ("annotation.conf", "visual.conf", "kb_shortcuts.conf")
_SECTION = re.compile(r"\s*\[([a-z]+)\]\s*")
_SECTIONS = ("entities", "spans", "relations", "attributes", "events")
_ANY = {"<ANY>", "<ENTITY>", "<EVENT>"}
# A long display name is kept as the heading of the label's passage in the guideline.
_HEADING = "#### "


def is_brat_conf(text: str) -> bool:
    return re.search(r"^\W*\[(entities|spans|events)\]\s*$", text, re.MULTILINE) is not None


def read_conf(files: Mapping[str, str], report: TransferReport, folder: str = "") -> tuple[Scheme, Guideline]:
    """Read a scheme from the texts of FILES. Its ids are provisional until a project adopts it."""
    labels: dict[str, Label] = {}
    declared: dict[str, list[tuple[str, dict[str, list[str]]]]] = defaultdict(list)
    macros: dict[str, str] = {}
    parents: dict[int, str] = {}
    for number, section, line in _lines(files.get(FILES[0], "")):
        if macro := re.fullmatch(r"\s*(<[\w-]+>)\s*=\s*(.*?)\s*", line):
            macros[macro[1]] = _expanded(macro[2], macros)
            continue
        term, _, rest = re.sub(r"\s+", " ", _expanded(line, macros).strip()).partition(" ")
        name = term.lstrip("!").partition("|")[0]
        pairs = [argument.strip().partition(":") for argument in rest.split(",") if argument.strip()]
        if name in ("<OVERLAP>", "ENTITY-NESTING") or re.fullmatch("-+", name):
            continue
        if section not in _SECTIONS or not name or not all(colon for _, colon, _ in pairs):
            report.left_out(f"{folder}/{FILES[0]}".lstrip("/"), number, "This line is not in brat's syntax.")
            continue
        arguments = {re.sub(r"[?*+]$|\{.*\}$", "", role): to.strip().split("|") for role, _, to in pairs}
        declared[section].append((name, arguments))
        if section not in ("relations", "attributes"):
            depth = len(line) - len(line.lstrip("\t"))
            parent = parents.get(depth - 1, "")
            # Each label keeps its first place, so that no label ends up under itself.
            label = Label(name, name, parent if parent != name else "", coarse=term[0] == "!")
            labels.setdefault(name, label)
            parents = {level: above for level, above in parents.items() if level < depth} | {depth: name}

    def among(names: Iterable[str]) -> tuple[str, ...]:
        return () if _ANY & set(names) else tuple(name for name in names if name in labels)

    for name, arguments in declared["events"]:
        if not labels[name].coarse:
            roles = tuple((role, among(to)) for role, to in arguments.items())
            labels[name] = replace(labels[name], event_roles=roles)
    relations: dict[str, RelationType] = {}
    for name, arguments in declared["relations"]:
        flags = "-".join(arguments.pop("<REL-TYPE>", ()))
        if len(ends := [among(to) for role, to in arguments.items() if not role.startswith("<")]) == 2:
            between = (*(relations[name].between if name in relations else ()), (ends[0], ends[1]))
            symmetric, transitive = "symmetric" in flags, "transitive" in flags
            relations[name] = RelationType(f"\tR{name}", name, between, symmetric, transitive)
    attributes: dict[str, Attribute] = {}
    for name, arguments in declared["attributes"]:
        values, on = tuple(arguments.get("Value", ())), among(arguments.get("Arg", ()))
        if before := attributes.get(name):
            values = tuple(dict.fromkeys(before.values + values))
            on = on and before.labels and before.labels + on
        meaning = None if values else meaning_of(name)
        attributes[name] = Attribute(f"\tA{name}", name, values, on, meaning=meaning)
    passages = _apply_looks(files, labels, attributes)
    open_ended = (replace(r, between=()) if ((), ()) in r.between else r for r in relations.values())
    scheme = Scheme(tuple(labels.values()), tuple(attributes.values()), tuple(open_ended))
    return scheme, Guideline(passages=passages)


def _lines(text: str) -> Iterator[tuple[int, str, str]]:
    section = ""
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if heading := _SECTION.fullmatch(line):
            section = heading[1]
        elif line.strip() and not line.lstrip().startswith("#"):
            yield number, section, line


def _expanded(line: str, macros: Mapping[str, str]) -> str:
    if len(line) + sum(len(macros.get(name, "")) for name in re.findall(r"<[\w-]+>", line)) > 100_000:
        raise UserError("A line of annotation.conf is over 100,000 characters once its macros are filled in.")
    return re.sub(r"<[\w-]+>", lambda found: macros.get(found[0], found[0]), line)


def _apply_looks(
    files: Mapping[str, str], labels: dict[str, Label], attributes: dict[str, Attribute]
) -> dict[str, str]:
    passages = {}
    for _, section, line in _lines(files.get(FILES[1], "")):
        name, *shown = (part.strip() for part in line.split("|"))
        if section == "labels" and name in labels and shown and shown[0] and loose(shown[0]) != loose(name):
            passages[name] = _HEADING + shown[0]
        colour = re.match(r"\s*(\S+)\s.*?\bbgColor\s*:\s*(#?\w+)", line)
        if section == "drawing" and colour and colour[1] in labels:
            labels[colour[1]] = replace(labels[colour[1]], colour=_hex(colour[2].lower()))
    keys: set[str] = set()
    for _, _, line in _lines(files.get(FILES[2], "")):
        key, name, *_ = (*line.split(), "")
        tables: list[dict[str, Any]] = [labels, attributes]
        for table in tables:
            # brat matches these names in any letter case.
            own = name if name in table else next((own for own in table if own.lower() == name.lower()), None)
            if own and len(key) == 1 and key.lower() not in keys:
                keys.add(key.lower())
                table[own] = replace(table[own], key=key.lower())
    return passages


def _hex(colour: str) -> str:
    if re.fullmatch(r"#([0-9a-f]{3}){1,2}", colour):
        return colour if len(colour) == 7 else "#" + "".join(digit * 2 for digit in colour[1:])
    from matplotlib.colors import CSS4_COLORS

    return str(CSS4_COLORS.get(colour, "")).lower()


def brat_name(name: str) -> str:
    """brat's names hold only letters, digits, hyphens and underscores."""
    return re.sub(r"[^\w-]", "_", name)


def brat_value(value: str) -> str:
    return re.sub(r"[\s|,]", "_", value)


def brat_names(scheme: Scheme) -> dict[tuple[type, str], str]:
    """Map each (kind, name) to a spelling that brat allows and that is unique within its kind."""
    spelt: dict[tuple[type, str], str] = {}
    taken: set[tuple[type, str]] = set()
    for part in sorted(scheme.parts(), key=lambda part: brat_name(part.name) != part.name):
        if (type(part), part.name) not in spelt:
            name = brat_name(part.name)
            while (type(part), name) in taken:
                name += "_"
            taken.add((type(part), name))
            spelt[type(part), part.name] = name
    return spelt


def write_conf(scheme: Scheme, guideline: Guideline) -> dict[str, str]:
    """The texts of FILES, by name."""
    spelt = brat_names(scheme)
    name = {part.id: spelt[type(part), part.name] for part in scheme.parts()}
    labels = [label for label in scheme.labels if not label.merged_into]
    live = {label.id for label in labels}

    def any_of(ids: Iterable[str]) -> str:
        return "|".join(name[id] for id in ids if id in live) or "<ANY>"

    def tree(parent: str, events: bool, depth: int) -> Iterator[str]:
        for label in labels:
            if (label.parent if label.parent in live else "") == parent:
                below = list(tree(label.id, events, depth + 1))
                here = (label.event_roles is not None) == events and not (label.coarse and (below or events))
                roles = ", ".join(f"{brat_name(role)}*:{any_of(to)}" for role, to in label.event_roles or ())
                if here and not label.coarse:
                    yield "\t" * depth + f"{name[label.id]}\t{roles}".rstrip()
                elif below or (here and not any(other.parent == label.id for other in labels)):
                    yield "\t" * depth + f"!{name[label.id]}"
                yield from below

    def relation_lines(relation: RelationType) -> Iterator[str]:
        flags = "-".join(["symmetric"] * relation.symmetric + ["transitive"] * relation.transitive)
        kind = f", <REL-TYPE>:{flags}" if flags else ""
        for source, target in relation.between or (((), ()),):
            yield f"{name[relation.id]}\tArg1:{any_of(source)}, Arg2:{any_of(target)}{kind}"

    def shown(label: Label) -> str:
        heading = guideline.passages.get(label.id, "").partition("\n")[0]
        title = heading.removeprefix(_HEADING) if heading.startswith(_HEADING) else label.name
        return " ".join(title.replace("|", "/").split())

    annotation = [
        *("[entities]", *tree("", False, 0), ""),
        *("[relations]", "<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>"),
        *(line for relation in scheme.relations for line in relation_lines(relation)),
        *("", "[events]", *tree("", True, 0), "", "[attributes]"),
        *(
            f"{name[a.id]}\tArg:{any_of(a.labels)}"
            + (f", Value:{'|'.join(map(brat_value, a.values))}" if a.values else "")
            for a in scheme.attributes
        ),
    ]
    visual = [
        *("[labels]", *(f"{name[label.id]} | {shown(label)}" for label in labels), "", "[drawing]"),
        *(f"{name[label.id]}\tbgColor:{label.colour}" for label in labels if label.colour),
    ]
    keyed: list[Label | Attribute] = [*labels, *scheme.attributes]
    keys = [f"{part.key.upper()}\t{name[part.id]}" for part in keyed if part.key]
    texts = ("".join(f"{line}\n" for line in lines) for lines in (annotation, visual, keys))
    return dict(zip(FILES, texts, strict=True))
