"""medspaCy's side of `benchmarks.rules`. It runs in the peer's environment, and imports nothing of ours."""

import json
import sys
import time

import medspacy
import spacy
from medspacy.ner import TargetRule


def main() -> None:
    task = json.load(sys.stdin)
    # Its faster set-up has spaCy's sentencizer in place of its own splitter.
    pipeline = spacy.blank("en") if task["bare"] else medspacy.load(medspacy_enable=["medspacy_tokenizer"])
    pipeline.add_pipe("sentencizer")
    pipeline.add_pipe("medspacy_target_matcher").add([TargetRule(term, "TERM") for term in task["terms"]])
    pipeline.add_pipe("medspacy_context")

    def asserted(texts: list[str]) -> list[bool]:
        return [
            not (mention._.is_negated or mention._.is_hypothetical or mention._.is_family)
            for document in pipeline.pipe(texts)
            for mention in document.ents
        ]

    asserted(task["warm_up"])
    started = time.process_time()
    mentions = asserted(task["texts"])
    seconds = time.process_time() - started
    print(json.dumps({"seconds": seconds, "mentions": len(mentions), "asserted": sum(mentions)}))


if __name__ == "__main__":
    main()
