"""brat files with every kind of line."""

import re

TEXT = "Aspirin (ASA) eased the chest pain."
EVERY_LINE = """T1\tDrug 0 7\tAspirin
T2\tDrug 9 12\tASA
T3\tEasing 14 19\teased
T4\tFinding 24 34\tchest pain
E1\tEasing:T3 Cause:T1 Theme:T4
R1\tTreats Drug:T1 Problem:T4
*\tAlias T1 T2
N1\tReference T1 RxNorm:1191\taspirin
A1\tSeverity T4 mild
#1\tAnnotatorNotes T4\tcheck this
#2\tLemma T4\tpain
A2\tSpeculated E1
"""
CONF = {
    "annotation.conf": """[entities]
!Clinical
\tDrug
\tFinding
[events]
<THING>=Drug|Finding
Easing\tCause?:<THING>, Theme+:Finding
[relations]
<OVERLAP>\tArg1:<ANY>, Arg2:<ANY>, <OVL-TYPE>:<ANY>
Treats Arg1:Drug, Arg2:Finding
Alias Arg1:<ENTITY>, Arg2:<ENTITY>, <REL-TYPE>:symmetric-transitive
[attributes]
Negation Arg:<ANY>
Severity Arg:Finding, Value:mild|severe
""",
    "visual.conf": "[labels]\nDrug | Medication | Med\n"
    "[drawing]\nDrug bgColor:lightgreen\nFinding\tbgColor:#F0A\n",
    "kb_shortcuts.conf": "D drug\n",
}


def annotations(path):
    """A brat file's lines, each id replaced by what it stands for. No product code is used."""
    lines = [line.split("\t") for line in re.split("[\r\n]+", path.read_bytes().decode("utf-8-sig")) if line]
    for line in lines:
        if line[0][0] == "T" and ";" in line[1]:
            # A span's fragments come back in the order of the text.
            label, _, places = line[1].partition(" ")
            line[1:] = [f"{label} {';'.join(sorted(places.split(';')))}", " ".join(sorted(line[2].split()))]
    bodies = {line[0]: line[1].strip() for line in lines}

    def spelt(body, depth=0):
        return re.sub(
            r"(?<=[ :])[TER]\d+\b",
            lambda id: f"({spelt(bodies[id[0]], depth + 1) if depth < 2 else ''})",
            body,
        )

    def words(line):
        kind, body = line[0][0].replace("M", "A"), line[1].split()
        body = sorted(body) if kind == "R" else body
        return kind, spelt(" " + " ".join(body)), " ".join(line[2:]).strip()

    return set(map(words, lines))
