#!/usr/bin/env python3
"""The 95th percentile of search time during a bulk ingest, over the same at rest."""

from __future__ import annotations

import argparse
import statistics
import time
from pathlib import Path

from service import DEFAULT_COMMAND, Base, Service, conclude, read_jsonl

TARGET = 3.0
PAUSE_S = 0.05  # Between searches, so that the ingest does have the cores to take.


def slow_ms(base: Base, queries: list[str], rerank: bool) -> float:
    seconds = []
    for query in queries:
        time.sleep(PAUSE_S)
        started = time.perf_counter()
        base.search(query, rerank=rerank)
        seconds.append(time.perf_counter() - started)
    return statistics.quantiles(seconds, n=20)[-1] * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="BEIR layout, with at least 5,000 documents")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    args = parser.parse_args()

    corpus = read_jsonl(args.folder / "corpus.jsonl")
    queries = [query["text"] for query in read_jsonl(args.folder / "queries.jsonl")]
    ways = {"no rerank": (queries[:300], False), "default": (queries[:60], True)}
    with Service(args.command) as service:
        base = service.create_base("check", "english")
        base.add_corpus(corpus[:1000])
        base.search(queries[-1])
        idle = {name: slow_ms(base, *way) for name, way in ways.items()}
        base.add([{"id": document["_id"], "text": document["text"]} for document in corpus[1000:]])
        busy = {name: slow_ms(base, *way) for name, way in ways.items()}
        counts = service.call("GET", base.path)["documents"]
    if not counts["queued"] + counts["processing"]:
        conclude(False, "the ingest ended before the searches did; give a larger corpus")
    for name in ways:
        print(f"{name:10} idle {idle[name]:6.1f} ms  busy {busy[name]:6.1f} ms  {busy[name] / idle[name]:.2f}x")
    worst = max(busy[name] / idle[name] for name in ways)
    conclude(worst <= TARGET, f"{worst:.2f}x at worst, while {counts['ready'] - 1000} documents came in")


if __name__ == "__main__":
    main()
