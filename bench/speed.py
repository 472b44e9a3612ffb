#!/usr/bin/env python3
"""The service and the Python peer, in turn, on the same documents, model and queries; prints ratios."""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from service import DEFAULT_COMMAND, Service, conclude, read_jsonl

# Figure: (whether more is better, how many times better than the peer it must be).
TARGETS = {
    "documents/s": (True, 2.0),
    "median search ms": (False, 2.0),
    "searches/s, 8 clients": (True, 3.0),
    "peak MB": (False, 2.0),
}


def measure(command: str, folder: Path, documents: int) -> dict[str, float]:
    corpus = read_jsonl(folder / "corpus.jsonl")[:documents]
    queries = [q["text"] for file in sorted(folder.glob("queries*.jsonl")) for q in read_jsonl(file)]
    with Service(command) as service:
        base = service.create_base("check", "english")
        base.add_corpus([{"_id": "warm-up", "text": "Loads the models."}])

        def timed_search(query: str) -> float:
            started = time.perf_counter()
            assert base.search(query, top_k=10, rerank=False), f"nothing found for {query}"
            return time.perf_counter() - started

        started = time.perf_counter()
        base.add_corpus(corpus)
        timed_search(queries[-1])
        ingest_s = time.perf_counter() - started
        latencies = [timed_search(query) for query in queries[:200]]
        started = time.perf_counter()
        with ThreadPoolExecutor(8) as clients:
            done = len(list(clients.map(timed_search, queries[200:800])))
        rate = done / (time.perf_counter() - started)
        figures = [len(corpus) / ingest_s, statistics.median(latencies) * 1000, rate, service.peak_memory_mb()]
    return dict(zip(TARGETS, figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="BEIR layout, with at least 800 queries")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--documents", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    peer = f"{sys.executable} {Path(__file__).with_name('peer.py')}"
    pairs = [[measure(side, args.folder, args.documents) for side in (args.command, peer)] for _ in range(args.rounds)]
    ratios = {}
    for name, (more_is_better, target) in TARGETS.items():
        ours, theirs = (statistics.median(pair[side][name] for pair in pairs) for side in (0, 1))
        ratios[name] = statistics.median((a[name] / b[name]) ** (1 if more_is_better else -1) for a, b in pairs)
        print(f"{name:22} service {ours:8.1f}  peer {theirs:8.1f}  {ratios[name]:.2f}x better, wanted {target}x")
    holds = all(ratios[name] >= target for name, (_, target) in TARGETS.items())
    conclude(holds, "; ".join(f"{name} {ratio:.1f}x" for name, ratio in ratios.items()))


if __name__ == "__main__":
    main()
