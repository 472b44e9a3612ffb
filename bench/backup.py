#!/usr/bin/env python3
"""Back up a base while it is served, restore it elsewhere, and compare the top 10, at two sizes.

The corpus and the double of an embedding server are those of scale.py, so the first ingest holds no real embedding.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import time
from pathlib import Path

from embedding_double import serve_double
from scale import CHUNKS_IN_A_DOCUMENT, Corpus, heap_mb
from service import DEFAULT_COMMAND, Base, Service, conclude, spread

QUERIES = 50


def run(service: Service, *arguments: str) -> tuple[float, float]:
    """Returns the command's seconds, and the most that the service's heap grew meanwhile, in MB."""
    command = [*service.command, *arguments, "--data", f"{service.scratch.name}/data"]
    before = most = heap_mb(service)
    started = time.perf_counter()
    with subprocess.Popen(command, env=service.env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            most = max(most, heap_mb(service))
            time.sleep(0.02)
    if process.returncode:
        conclude(False, f"`{arguments[0]}` failed")
    return time.perf_counter() - started, most - before


def top_tens(base: Base, corpus: Corpus) -> list[list[str]]:
    return [
        [hit["text"] for hit in base.search(query, rerank=False)] for query in spread(list(corpus.queries), QUERIES)
    ]


def measure(command: str, env: dict[str, str], corpus: Corpus, chunks: int) -> dict[str, float]:
    documents = [corpus.document(number) for number in range(chunks // CHUNKS_IN_A_DOCUMENT)]
    with Service(command, env) as old, Service(command, env) as new:
        base, started = old.create_base("check", "double"), time.perf_counter()
        base.add(documents)
        base.settle()
        figures = {"ingest s": time.perf_counter() - started}
        before = top_tens(base, corpus)
        # A new process has no freed memory to reuse, which would hide what the backup needs.
        old.kill()
        old.start()
        file = Path(old.scratch.name) / "backup"
        figures["backup s"], figures["backup heap MB"] = run(old, "backup", str(file))
        figures["restore s"], figures["restore heap MB"] = run(new, "restore", str(file))
        after = top_tens(Base(new, "check"), corpus)
        figures["same top 10"] = sum(one == other for one, other in zip(before, after)) / len(before)
        return figures | {"bytes a chunk": file.stat().st_size / chunks}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--chunks", type=int, default=100_000, help="the larger size; the smaller is a tenth of it")
    args = parser.parse_args()

    corpus, results = Corpus(args.chunks), []
    env = serve_double(corpus.vector_of)
    for chunks in (args.chunks // 10, args.chunks):
        results.append(measure(args.command, env, corpus, chunks))
        print(f"{chunks} chunks: {json.dumps({name: round(value, 2) for name, value in results[-1].items()})}")
    small, large = results
    growth = {name: large[name] / small[name] for name in ("backup s", "restore s")}
    more_heap = large["backup heap MB"] - small["backup heap MB"]
    conclude(
        max(growth.values()) <= 15 and more_heap <= 30 and small["same top 10"] == 1,
        "ten times the chunks: "
        + ", ".join(f"{name} {ratio:.1f}x" for name, ratio in growth.items())
        + f", backup heap {more_heap:+.0f} MB",
    )


if __name__ == "__main__":
    main()
