"""Annotators and a researcher who use a real server over HTTP, as the editor does."""

import http.client
import json
import secrets
import statistics
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from urllib3 import encode_multipart_formdata

from benchmarks.crowd_notes import notes_csv
from tests.installation import Installation
from tests.services import PostgreSQL, Redis

STACKS = ("sqlite", "postgresql")
_CSRF = secrets.token_hex(16)


def add_stack_option(parser):
    parser.add_argument("--stack", choices=STACKS, nargs="+", default=STACKS, help="postgresql has Redis too")


@contextmanager
def installation(stack, parent=None):
    """A new Goldnote, with `postgresql` and `redis` servers of its own on that stack."""
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(dir=parent)))
        site = Installation(folder / "home", GOLDNOTE_DAILY_BACKUPS="0")
        site.postgresql = site.redis = None
        if stack == "postgresql":
            site.postgresql = running.enter_context(PostgreSQL(durable=True, parent=parent))
            site.redis = running.enter_context(Redis())
            site.environment |= {"DATABASE_URL": site.postgresql.new_database(), "REDIS_URL": site.redis.url}
        yield site


def make_study(site, **sizes):
    return site.python(f"from benchmarks.crowd_study import make; make(**{sizes})")


def read_study(site):
    return site.python("from benchmarks.crowd_study import report; report()")


class Browser:
    """Like the editor, it sends a request again until the server takes it. Each failure is counted."""

    def __init__(self, url, project, session):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self.base = f"/api/projects/{project}/"
        self.headers = {"Cookie": f"goldnote={session}; csrftoken={_CSRF}", "X-CSRFToken": _CSRF}
        self.failures = Counter()
        self.seconds = []

    def call(self, method, path, body=None, content_type="application/json"):
        body = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        began = time.perf_counter()
        while time.perf_counter() - began < 600:
            try:
                self.connection.request(
                    method, self.base + path, body, self.headers | {"Content-Type": content_type}
                )
                response = self.connection.getresponse()
                answer = response.read()
            except (OSError, http.client.HTTPException):
                self.failures["no answer"] += 1
                self.connection.close()
            else:
                if response.status < 500:
                    assert response.status < 300, f"{method} {path}: {response.status} {answer[:300]}"
                    self.seconds.append(time.perf_counter() - began)
                    return json.loads(answer)
                self.failures[response.status] += 1
            time.sleep(0.5)
        raise TimeoutError(f"{method} {path}")


class Researcher(Browser):
    def import_notes(self, numbers):
        return self.call(
            "POST", "imports/notes/", *encode_multipart_formdata({"files": ("notes.csv", notes_csv(numbers))})
        )

    def train(self, model):
        return self.call("POST", f"models/{model}/train/", {})

    def busy(self):
        return [job for job in self.call("GET", "jobs/") if not job["is_over"]]


class Annotator(Browser):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        # What the server said it had saved: an assignment's id to [revision, span ids, submissions].
        self.saved = {}
        self.items_done = 0
        self.crash = None

    def work(self, stop, spans, pause):
        try:
            item = self.call("POST", "assignments/next/")["assignment"]
            while item and not stop.is_set():
                item = self._annotate(item, spans, pause)
                self.items_done += 1
        except Exception as error:
            self.crash = error

    def _annotate(self, item, spans, pause):
        path, markup, revision = f"assignments/{item['id']}/", {"spans": []}, item["revision"]

        def send(method, step, **more):
            nonlocal revision
            time.sleep(pause)
            edit = {"request": secrets.token_hex(8), "revision": revision, "markup": markup, **more}
            answer = self.call(method, path + step, edit)
            revision += 1
            self.saved[str(item["id"])] = [
                revision,
                [span["id"] for span in markup["spans"]],
                int(bool(more)),
            ]
            return answer

        for n in range(spans):
            markup["spans"].append({"id": f"T{n + 1}", "label": "Symptom", "ranges": [[20 * n, 20 * n + 5]]})
            send("PUT", "draft/")
        return send("POST", "submit/", take_next=True)["next"]["assignment"]


@contextmanager
def annotating(server, study, *, spans, pause):
    """The study's annotators at work, until the block ends."""
    crowd = [Annotator(server.url, study["project"], session) for session in study["sessions"][1:]]
    stop = threading.Event()
    threads = [threading.Thread(target=one.work, args=[stop, spans, pause], daemon=True) for one in crowd]
    for thread in threads:
        thread.start()
    try:
        yield crowd
    finally:
        stop.set()
    for thread in threads:
        thread.join()
    for one in crowd:
        if one.crash:
            raise one.crash


def tally(crowd, held):
    """What the annotators were told, against what the database holds. All but the first two must be 0."""
    saved = {key: state for one in crowd for key, state in one.saved.items()}
    submitted = sum(state[2] for state in saved.values())
    return {
        "edits saved": sum(state[0] for state in saved.values()),
        "items submitted": submitted,
        "items with a lost or doubled edit": sum(
            held["work"].get(key) != state for key, state in saved.items()
        ),
        "items over-assigned": held["over_assigned"],
        "submissions without one audit row": abs(held["audited_submissions"] - submitted),
    }


def is_sound(counts):
    worked, _, *faults = counts.values()
    return worked > 0 and not any(faults)


def waits(crowd):
    seconds = [each for one in crowd for each in one.seconds]
    cuts = statistics.quantiles(seconds, n=100)
    return f"median {cuts[49]:.3f} s, 99th percentile {cuts[98]:.2f} s, longest {max(seconds):.2f} s"


def show(title, lines):
    print(f"\n{title}")
    for name, value in lines.items():
        print(f"  {name:40}{value}", flush=True)
