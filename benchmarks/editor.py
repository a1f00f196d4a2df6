"""The annotator's waits in Chromium, beside doccano and Label Studio.

GOLDNOTE_PEERS=FOLDER python -m benchmarks.editor [--repeats 5] [--only Goldnote]

Each time is taken inside the page, from the navigation or the input event to the end of the first frame
that shows the result. Every tool is measured with its scripts in the browser's cache.
"""

import argparse
import gzip
import json
import shutil
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import peers, transfer_notes
from benchmarks.transfer_notes import LABELS, Spans
from tests.browser.gestures import drag, edges_of

LONG_NOTE, LONG_NOTE_SPANS = 100_000, 2_000
OPEN, NEXT, LONG = (
    "a 3 KB note, from navigation",
    "the next note, fetched on request",
    "a 100 KB note with 2,000 spans",
)
TARGETS = {OPEN: 5, NEXT: 4, LONG: 3}

# `shown` resolves once each [selector, pattern] has a match, with the time at which that frame was drawn.
_WATCH = """
for (const name of ["keydown", "mouseup"]) {
    addEventListener(name, (event) => { window.acted = event.timeStamp; }, true);
}
window.watch = (wanted) => {
    const isMet = ([selector, pattern]) =>
        [...document.querySelectorAll(selector)].some((one) => new RegExp(pattern).test(one.textContent));
    window.shown = new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error(`${location} never showed ${wanted}`)), 120000);
        const channel = new MessageChannel();
        channel.port1.onmessage = () => resolve(performance.now());
        const look = () => (wanted.every(isMet) ? channel.port2.postMessage(0) : requestAnimationFrame(look));
        requestAnimationFrame(look);
    });
};
if (sessionStorage.wanted) watch(JSON.parse(sessionStorage.wanted));
"""


@dataclass
class Screen:
    """How to work one tool's annotation page."""

    short_url: str
    long_url: str
    # What holds the note's words, and the [selector, pattern] of a span that is drawn.
    words: str
    span: tuple[str, str]
    next_key: str


def short_notes(count: int) -> list[str]:
    return [f"note{number}x {text}" for number, (_, _, text, _) in enumerate(transfer_notes.notes(count))]


def long_note() -> tuple[str, Spans]:
    text = " ".join(["longnote", *(text for _, _, text, _ in transfer_notes.notes(40))])[:LONG_NOTE]
    spans = []
    for number in range(LONG_NOTE_SPANS):
        start = text.index(" ", number * (LONG_NOTE - 100) // LONG_NOTE_SPANS) + 1
        spans.append((start, start + len(text[start : start + 40].split()[0]), LABELS[number % len(LABELS)]))
    return text, spans


_GOLDNOTE_PROJECT = """
import json
from pathlib import Path
from annotation.assignments.actions import Edit, save_draft
from annotation.batches.actions import Pick, create_batch
from annotation.assignments.allocation import next_assignment
from annotation.transfer.note_import import import_notes
from annotation.projects.actions import create_project
from annotation.formats.records import NoteRecord, TransferReport
from annotation.batches.staffing import Staffing
from annotation.text.scheme import Label, Scheme

given = json.loads(Path({file!r}).read_text())
scheme = Scheme(labels=tuple(map(Label, given["labels"], given["labels"])))
projects = []
for name, texts, spans in given["projects"]:
    by = create_project(user=User.objects.get(), name=name, scheme=scheme)
    by.member.is_annotator = True
    by.member.save()
    other = Member.objects.create(project=by.project, name="second", is_annotator=True)
    records = list(map(NoteRecord, map(str, range(len(texts))), "p" * len(texts), texts))
    import_notes(by=by, records=records, report=TransferReport())
    picks = list(map(Pick, by.project.notes.order_by("pk").values_list("pk", flat=True)))
    create_batch(by=by, name="", picks=picks, staffing=Staffing(annotators=(by.member.pk, other.pk)))
    save_draft(by=by, assignment_id=next_assignment(by=by).pk, edit=Edit("first", 0, dict(spans=spans)))
    projects.append(by.project.pk)
print(projects)
"""


def prepare_goldnote(server: peers.Goldnote, page: Page, folder: Path, texts: list[str]) -> Screen:
    text, spans = long_note()
    marked = [{"id": f"T{n}", "label": label, "ranges": [ends]} for n, (*ends, label) in enumerate(spans, 1)]
    file = folder / "notes.json"
    file.write_text(
        json.dumps({"labels": LABELS, "projects": [("short", texts, []), ("long", [text], marked)]})
    )
    short, long = server.site.python(_GOLDNOTE_PROJECT.format(file=str(file)))
    sign_in(page, "/accounts/login/", "login")
    return Screen(
        f"/projects/{short}/annotate/", f"/projects/{long}/annotate/", ".words", (".chip", ""), "Enter"
    )


def prepare_doccano(server: peers.Doccano, page: Page, folder: Path, texts: list[str]) -> Screen:
    urls = []
    for notes in ([(text, []) for text in texts], [long_note()]):
        project, file = server.new_project(LABELS), folder / "notes.jsonl"
        file.write_text("".join(json.dumps({"text": text, "label": spans}) + "\n" for text, spans in notes))
        server.import_file(project, file)
        urls.append(f"/projects/{project}/sequence-labeling?page=1")
    sign_in(page, "/auth", "username")
    return Screen(urls[0], urls[1], "svg text", ("svg text", f"^\\s*({'|'.join(LABELS)})\\s*$"), "ArrowRight")


def prepare_label_studio(server: peers.LabelStudio, page: Page, folder: Path, texts: list[str]) -> Screen:
    text, spans = long_note()
    regions = [
        {"id": f"r{start}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
        for start, end, label in spans
        for value in [{"start": start, "end": end, "text": text[start:end], "labels": [label]}]
    ]
    short, long, file = server.new_project(LABELS), server.new_project(LABELS), folder / "notes.json"
    file.write_text(json.dumps([{"data": {"text": text}} for text in texts]))
    server.import_file(short, file)
    task = {"project": long, "data": {"text": text}}
    task_id = server.call("POST", "/api/tasks/", task)["id"]
    server.call("POST", f"/api/tasks/{task_id}/annotations/", {"result": regions})
    sign_in(page, "/user/login/", "email")
    urls = (f"/projects/{short}/data?labeling=1", f"/projects/{long}/data?task={task_id}")
    return Screen(*urls, ".lsf-htx-richtext", (".htx-highlight", ""), "Control+Enter")


def sign_in(page: Page, path: str, name_field: str) -> None:
    page.goto(path)
    page.fill(f"input[name={name_field}]", peers.USER)
    page.fill("input[name=password]", peers.PASSWORD)
    page.press("input[name=password]", "Enter")
    page.wait_for_url(lambda url: path not in url)


def navigate(page: Page, url: str, *wanted: tuple[str, str]) -> float:
    page.evaluate("(wanted) => { sessionStorage.wanted = JSON.stringify(wanted); }", wanted)
    # Once the last page has come to rest, so that its work is not counted.
    page.wait_for_timeout(1000)
    page.goto(url, wait_until="commit")
    return float(page.evaluate("shown"))


def respond(page: Page, act: Callable[[], object], wanted: tuple[str, str]) -> float:
    page.wait_for_timeout(1000)
    page.evaluate("(wanted) => watch([wanted])", wanted)
    act()
    return float(page.evaluate("shown.then((time) => time - acted)"))


def next_notes(page: Page, screen: Screen, numbers: range) -> float:
    return statistics.median(
        respond(page, lambda: page.keyboard.press(screen.next_key), (screen.words, f"note{number}x"))
        for number in numbers
    )


def adding_a_span(page: Page, text: str, repeats: int) -> float:
    """From letting go of the mouse, with a label armed, to the label on screen."""
    page.keyboard.press("1")
    times = []
    for line in [line for line in text.splitlines() if len(line.split()) > 4][:repeats]:
        edges = edges_of(page, " ".join(line.split()[1:4]))
        wanted = (f'.chip.lit[aria-label$="{line.split()[3].rstrip(".,")}"]', "")
        times.append(respond(page, lambda edges=edges: drag(page, *edges), wanted))  # type: ignore[misc]
    return statistics.median(times)


def script_sizes(browser: Browser, page: Page, url: str, words: str) -> tuple[int, int]:
    """Bytes of JavaScript for a first visit: as they are sent, and gzipped."""
    context = browser.new_context(storage_state=page.context.storage_state())
    context.set_default_timeout(300_000)
    replies: list[Any] = []
    context.on("response", lambda reply: replies.append(reply))
    fresh = context.new_page()
    fresh.goto(url)
    fresh.wait_for_selector(words)
    scripts = [reply for reply in replies if "javascript" in reply.headers.get("content-type", "")]
    sent = sum(reply.request.sizes()["responseBodySize"] for reply in scripts)
    packed = sum(len(gzip.compress(reply.body())) for reply in scripts)
    context.close()
    return sent, packed


def measure(name: str, browser: Browser, folder: Path, repeats: int) -> dict[str, float]:
    tools: dict[str, tuple[Any, Any]] = {
        "Goldnote": (peers.goldnote, prepare_goldnote),
        "doccano": (peers.doccano, prepare_doccano),
        "Label Studio": (peers.label_studio, prepare_label_studio),
    }
    start, prepare = tools[name]
    steps = 2 * repeats
    texts = short_notes(2 * steps + 20)
    with start(folder / "data") as server:
        context = browser.new_context(base_url=server.url, viewport={"width": 1440, "height": 900})
        context.set_default_timeout(300_000)
        context.add_init_script(_WATCH)
        page = context.new_page()
        screen = prepare(server, page, folder, texts)
        first = (screen.words, "note0x")
        opening = [navigate(page, screen.short_url, first) for _ in range(repeats + 1)][1:]
        # The peers fetch a note when it is asked for, so Goldnote's prefetch is blocked for the comparison.
        network = context.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.setBlockedURLs", {"urls": ["*/upcoming/"]})
        figures = {OPEN: statistics.median(opening), NEXT: next_notes(page, screen, range(1, steps + 1))}
        network.detach()
        if name == "Goldnote":
            figures["prefetched"] = next_notes(page, screen, range(steps + 1, 2 * steps + 1))
            figures["span, short"] = adding_a_span(page, texts[2 * steps], steps)
        wanted = ((screen.words, "longnote"), screen.span)
        figures[LONG] = statistics.median(
            navigate(page, screen.long_url, *wanted) for _ in range(min(repeats, 3))
        )
        if name == "Goldnote":
            figures["span, long"] = adding_a_span(page, long_note()[0][LONG_NOTE // 2 :], steps)
        figures["sent"], figures["gzipped"] = script_sizes(
            browser, page, server.url + screen.short_url, screen.words
        )
        context.close()
    return figures


def report(figures: dict[str, dict[str, float]]) -> None:
    ours = figures.get("Goldnote")
    others = [theirs for name, theirs in figures.items() if name != "Goldnote"]
    print(f"{'':34}" + "".join(f"{name:>14}" for name in figures))
    for row, target in TARGETS.items():
        line = f"{row:34}" + "".join(f"{one[row]:11,.0f} ms" for one in figures.values())
        if ours and others:
            ratio = min(theirs[row] for theirs in others) / ours[row]
            line += f"   {ratio:.1f}x the faster peer (target {target}x)"
        print(line)
    for row in ("sent", "gzipped"):
        print(
            f"{f'JavaScript, {row}':34}" + "".join(f"{one[row] / 1000:11,.0f} KB" for one in figures.values())
        )
    if ours:
        print(f"With its prefetch, Goldnote shows the next note in {ours['prefetched']:.0f} ms.")
        short, long = ours["span, short"], ours["span, long"]
        print(
            f"Adding a span takes {short:.0f} ms in a 3 KB note, and {long:.0f} ms in the long one: ", end=""
        )
        print(f"{long / short:.2f}x (target: at most 2x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", action="append", choices=["Goldnote", "doccano", "Label Studio"])
    options = parser.parse_args()
    peers.enter_private_network()
    figures = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for name in options.only or ["Goldnote", "doccano", "Label Studio"]:
            with tempfile.TemporaryDirectory() as folder:
                figures[name] = measure(name, browser, Path(folder), options.repeats)
    report(figures)


if __name__ == "__main__":
    main()
