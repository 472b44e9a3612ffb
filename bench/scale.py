#!/usr/bin/env python3
"""Ingestion, search, recall, memory and restart at two sizes of one base.

The vectors are seeded and clustered, and come from a double of an embedding server, so that embedding is not the cost.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from embedding_double import seeded, serve_double
from service import DEFAULT_COMMAND, Base, Service, conclude

DIMENSION = 384
CLUSTERS = 1000
CHUNKS_IN_A_DOCUMENT = 100
WORDS_IN_A_CHUNK = 50
WORDS_IN_A_QUERY = 5
VOCABULARY = 100_000
QUERIES = 200
ONE_IN_A_HUNDRED = {"key": "shelf", "type": "eq", "value": 7}


class Corpus:
    """Chunk n has vector n, and words drawn by Zipf's law less the 50 commonest, which would be stop words."""

    def __init__(self, chunks: int) -> None:
        self.random = np.random.default_rng(1)
        self.centres = self.random.standard_normal((CLUSTERS, DIMENSION), np.float32)
        self.vectors = np.concatenate([self.draw_vectors(10_000) for _ in range(0, chunks, 10_000)])
        letters = self.random.choice(list("bcdfghjklmnpqrtvwxz"), (VOCABULARY, 6))
        self.words = np.array(["".join(word) for word in letters])
        weights = np.cumsum(1 / np.arange(51, VOCABULARY + 51))
        self.cumulative = weights / weights[-1]
        self.queries = dict(zip(self.draw_texts(QUERIES, WORDS_IN_A_QUERY), self.draw_vectors(QUERIES)))

    def draw_vectors(self, count: int) -> NDArray[np.int8]:
        noise = self.random.standard_normal((count, DIMENSION), np.float32)
        vectors: NDArray[np.int8] = (
            (16 * (self.centres[self.random.integers(CLUSTERS, size=count)] + noise)).clip(-127, 127).astype(np.int8)
        )
        return vectors

    def draw_texts(self, count: int, words: int) -> list[str]:
        drawn = self.words[np.searchsorted(self.cumulative, self.random.random((count, words)))]
        return [" ".join(text) for text in drawn.tolist()]

    def document(self, number: int) -> dict[str, Any]:
        texts = enumerate(self.draw_texts(CHUNKS_IN_A_DOCUMENT, WORDS_IN_A_CHUNK), number * CHUNKS_IN_A_DOCUMENT)
        text = "".join(f"# Section {chunk}\n\n{words}.\n\n" for chunk, words in texts)
        return {"id": str(number), "text": text, "metadata": {"shelf": number % 100}}

    def vector_of(self, text: str) -> Any:
        section = re.search(r"Section (\d+)", text)
        vector = self.vectors[int(section[1])] if section else self.queries.get(text)
        return seeded(text, DIMENSION) if vector is None else vector.tolist()

    def nearest(self, chunks: NDArray[np.int64]) -> list[set[int]]:
        """The ten nearest of `chunks` to each query, by an exact scan."""
        queries = np.array(list(self.queries.values()), np.float32)
        blocks = (self.vectors[part].astype(np.float32) for part in np.array_split(chunks, 20))
        scores = np.concatenate([queries @ block.T / np.linalg.norm(block, axis=1) for block in blocks], axis=1)
        return [set(chunks[np.argpartition(-row, 10)[:10]].tolist()) for row in scores]


def cpu_seconds(service: Service) -> float:
    fields = Path(f"/proc/{service.process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / 100


def wait_for_rest(service: Service) -> float:
    """Returns the time at which background work ended."""
    while True:
        before, started = cpu_seconds(service), time.perf_counter()
        time.sleep(8)
        if cpu_seconds(service) - before < 0.3:
            return started


def heap_mb(service: Service) -> float:
    return int(Path(f"/proc/{service.process.pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024


def recall(base: Base, corpus: Corpus, chunks: NDArray[np.int64], **options: Any) -> float:
    shares = []
    for query, nearest in zip(corpus.queries, corpus.nearest(chunks)):
        hits = base.search(query, mode="vector", rerank=False, **options)
        shares.append(len(nearest & {int(hit["heading"][0].split()[1]) for hit in hits}) / 10)
    return statistics.mean(shares)


def search_ms(base: Base, corpus: Corpus) -> dict[str, float]:
    """Medians by the service's own clock. `search ms` leaves out the call to the double."""
    replies = [base.call("POST", f"{base.path}/search", {"query": query, "rerank": False}) for query in corpus.queries]
    timings = [
        {**reply["timings_ms"], "search": reply["timings_ms"]["total"] - reply["timings_ms"]["embed"]}
        for reply in replies
    ]
    return {f"{stage} ms": statistics.median(t[stage] for t in timings) for stage in ("search", "keyword", "vector")}


def measure(service: Service, base: Base, corpus: Corpus, size: int) -> dict[str, float]:
    everything = np.arange(size)
    shelved = everything[everything // CHUNKS_IN_A_DOCUMENT % 100 == ONE_IN_A_HUNDRED["value"]]
    figures = {
        "recall@10": recall(base, corpus, everything),
        "recall@10, 1% filter": recall(base, corpus, shelved, filter=ONE_IN_A_HUNDRED),
    }
    search_ms(base, corpus)
    figures |= search_ms(base, corpus) | {"heap MB": heap_mb(service)}
    files = Path(service.scratch.name).rglob("*")
    figures["disk MB"] = sum(file.stat().st_blocks for file in files) / 2048
    service.kill()
    started = time.perf_counter()
    service.start()
    base.search(next(iter(corpus.queries)), rerank=False)
    figures["kill to first search s"] = time.perf_counter() - started
    wait_for_rest(service)
    return figures | {"CPU s from restart to rest": cpu_seconds(service)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--chunks", type=int, default=1_000_000, help="the larger size; the smaller is a tenth of it")
    args = parser.parse_args()

    corpus, results = Corpus(args.chunks), []
    with Service(args.command, serve_double(corpus.vector_of)) as service:
        base, have, ready_s, rest_s = service.create_base("check", "double"), 0, 0.0, 0.0
        for size in (args.chunks // 10, args.chunks):
            documents = [corpus.document(n) for n in range(have // CHUNKS_IN_A_DOCUMENT, size // CHUNKS_IN_A_DOCUMENT)]
            started = time.perf_counter()
            base.add(documents)
            base.settle()
            ready_s += time.perf_counter() - started
            rest_s += wait_for_rest(service) - started
            have = service.call("GET", base.path)["chunks"]
            assert have == size, f"{have} chunks in place of {size}"
            results.append({"ingest s": ready_s, "with graphs s": rest_s} | measure(service, base, corpus, size))
            print(
                f"{size} chunks: {json.dumps({name: round(value, 3) for name, value in results[-1].items()})}",
                flush=True,
            )
    small, large = results
    growth = {name: large[name] / small[name] for name in ("ingest s", "with graphs s", "search ms")}
    least_recall = min(value for result in results for name, value in result.items() if name.startswith("recall"))
    rebuilt = large["CPU s from restart to rest"] > 0.05 * large["ingest s"]
    conclude(
        growth["ingest s"] <= 15
        and growth["search ms"] < 3
        and least_recall >= 0.95
        and large["heap MB"] <= 2000
        and not rebuilt,
        "ten times the chunks: " + ", ".join(f"{name} {ratio:.1f}x" for name, ratio in growth.items()),
    )


if __name__ == "__main__":
    main()
