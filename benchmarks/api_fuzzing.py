"""Schemathesis against a real server, in each of the three roles: python -m benchmarks.api_fuzzing

It needs a virtual environment named `schemathesis` in the folder that GOLDNOTE_PEERS names.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks import crowd

SET_UP = """
import json
from goldnote.accounts.tokens import create_token
from tests.whole_study import WholeStudy, arguments_in
study = WholeStudy()
roles = {"researcher": study.researcher, "annotator": study.first, "adjudicator": study.adjudicator}
ids = {name: value for name, value in arguments_in(study).items() if name.endswith("_id") and " " not in name}
tokens = {role: create_token(user=by.member.user, name="fuzzing", days=1) for role, by in roles.items()}
print(json.dumps({"ids": ids, "tokens": tokens}))
"""
# Each role gets the calls that it may make, as the others stop at the door.
_ANNOTATING, _ADJUDICATING = "/assignments/|/setup/", "/disputes/|/guideline/"
_CALLS = {
    "annotator": ["--include-path-regex", _ANNOTATING],
    "adjudicator": ["--include-path-regex", _ADJUDICATING],
    # Deleting the model would leave the later calls nothing to work on.
    "researcher": ["--exclude-path-regex", f"{_ANNOTATING}|{_ADJUDICATING}", "--exclude-method", "DELETE"],
}


def run(stack, program, examples):
    with crowd.installation(stack) as site:
        study, folder, passed = site.python(SET_UP), site.home.parent, True
        # Real ids, so that requests get past "not found".
        ids = "\n".join(f'"path.{name}" = {json.dumps(value)}' for name, value in study["ids"].items())
        (folder / "schemathesis.toml").write_text(f"[parameters]\n{ids}\n")
        with site.serving() as server:
            for role, calls in [*_CALLS.items(), ("researcher", ["--include-method", "DELETE"])]:
                print(f"\n{stack}, as the {role}", flush=True)
                options = ["--checks", "not_a_server_error", "--phases", "coverage,fuzzing", "--seed", "1"]
                options += ["--max-examples", str(examples), "--suppress-health-check", "all"]
                options += ["--header", f"Authorization: Bearer {study['tokens'][role]}"]
                command = [program, "run", f"{server.url}/api/schema/", *options, *calls]
                passed &= subprocess.run(command, cwd=folder).returncode == 0
        lines = [
            json.loads(line) for log in site.home.glob("logs/*") for line in log.read_text().splitlines()
        ]
    faults = [line for line in lines if "errors" in line]
    for fault in faults:
        print(
            fault.get("route", fault["message"]),
            fault["errors"][0]["type"],
            *fault["errors"][0]["frames"][-4:],
            sep="\n  ",
        )
    print(f"{stack}: {len(faults)} errors in the log of the server and its workers")
    return passed and not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    crowd.add_stack_option(parser)
    parser.add_argument("--examples", type=int, default=25, help="random requests for each call")
    options = parser.parse_args()
    program = Path(os.environ.get("GOLDNOTE_PEERS", "peers")).absolute() / "schemathesis/bin/schemathesis"
    results = [run(stack, program, options.examples) for stack in options.stack]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
