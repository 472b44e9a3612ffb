#!/usr/bin/env python3
"""Ask questions with no chat model set: are answers right, short and cited, and off-topic ones refused?"""

from __future__ import annotations

import argparse
import statistics
from pathlib import Path
from typing import Any

from service import DEFAULT_COMMAND, Service, conclude, read_jsonl, spread


def squeeze(text: str) -> str:
    return "".join(text.lower().split())


def is_cited(reply: Any) -> bool:
    """Every citation is marked in the answer, and its quote stands in the source that it names."""
    sources = {source["n"]: source["text"] for source in reply["sources"]}
    return bool(reply["citations"]) and all(
        f"[{c['n']}]" in reply["answer"] and c["quote"] and c["quote"] in sources.get(c["n"], "")
        for c in reply["citations"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="BEIR layout, with `answers` on each query")
    parser.add_argument("off_topic", type=Path, help="queries.jsonl about other subjects")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--profile", default="granite")
    parser.add_argument("--queries", type=int, default=150)
    parser.add_argument("--at-least", type=float, default=0.7, help="share of answers that must hold the labelled span")
    parser.add_argument("--longest", type=int, default=400, help="limit on the mean answer length, in characters")
    args = parser.parse_args()

    queries = spread(read_jsonl(args.folder / "queries.jsonl"), args.queries)
    with Service(args.command) as service:
        base = service.create_base("check", args.profile)
        base.add_corpus(read_jsonl(args.folder / "corpus.jsonl"))
        replies = [base.ask(q["text"]) for q in queries]
        strays = [base.ask(q["text"]) for q in spread(read_jsonl(args.off_topic), args.queries)]

    answered = [(q, r) for q, r in zip(queries, replies) if not r["refused"]]
    right = sum(any(squeeze(a) in squeeze(r["answer"]) for a in q["answers"]) for q, r in answered) / len(queries)
    wrongly_refused = 1 - len(answered) / len(queries)
    refused = statistics.mean(r["refused"] and not r["citations"] for r in strays)
    uncited = sum(not is_cited(r) for _, r in answered)
    length = statistics.mean([len(r["answer"]) for _, r in answered] or [0])
    conclude(
        right >= args.at_least
        and wrongly_refused <= 0.08
        and refused >= 0.9
        and not uncited
        and length <= args.longest,
        f"{args.folder.name}: right {right:.0%}, wrongly refused {wrongly_refused:.0%}, off-topic refused {refused:.0%}, "
        f"badly cited {uncited}, mean length {length:.0f}",
    )


if __name__ == "__main__":
    main()
