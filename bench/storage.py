#!/usr/bin/env python3
"""Bytes per chunk in PostgreSQL, Qdrant and Tantivy, as the growth between two sizes of one base.

The corpus and its vectors are those of scale.py.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

from embedding_double import serve_double
from scale import CHUNKS_IN_A_DOCUMENT, Corpus
from servers import Postgres, Qdrant
from service import DEFAULT_COMMAND, Service

TABLES = ("vectors", "chunks", "file_parts", "block_parts")


def wait_for_graphs(rest_port: int, chunks: int) -> None:
    def get(path: str) -> Any:
        with urllib.request.urlopen(f"http://127.0.0.1:{rest_port}/collections{path}") as reply:
            return json.load(reply)["result"]

    while True:
        # Replaced segments are deleted at the next flush.
        time.sleep(12)
        info = get("/" + get("")["collections"][0]["name"])
        if info["status"] == "green" and info["indexed_vectors_count"] >= chunks - CHUNKS_IN_A_DOCUMENT:
            time.sleep(12)
            return


def bytes_on_disk(folder: Path, pattern: str) -> int:
    return sum(file.stat().st_blocks * 512 for file in folder.glob(pattern) if file.is_file())


def measure(postgres: Postgres, qdrant: Path, data: Path) -> dict[str, int]:
    def select(value: str) -> int:
        return int(subprocess.check_output([postgres.programs / "psql", postgres.url, "-XAtc", f"SELECT {value}"]))

    segments = "storage/collections/*/*/segments/*"
    return {
        "PostgreSQL": select("pg_database_size(current_database())"),
        **{f"  {table}": select(f"pg_total_relation_size('{table}')") for table in TABLES},
        "Qdrant, less its write-ahead log": bytes_on_disk(qdrant, f"{segments}/**/*"),
        "  int8 copies": bytes_on_disk(qdrant, f"{segments}/vector_storage/quantized*"),
        "  graph": bytes_on_disk(qdrant, f"{segments}/vector_index/**/*"),
        "  payload and its indexes": bytes_on_disk(qdrant, f"{segments}/payload_*/**/*"),
        "Tantivy": bytes_on_disk(data, "indexes/*/keyword-*/*"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("postgres", type=Path, help="the folder of PostgreSQL's programs")
    parser.add_argument("qdrant", type=Path, help="Qdrant's program")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--chunks", type=int, default=100_000, help="the larger size; the smaller is a tenth of it")
    args = parser.parse_args()

    corpus, postgres, qdrant = Corpus(args.chunks), Postgres(args.postgres), Qdrant(args.qdrant)
    # So that small sizes get graphs and int8 copies too.
    qdrant.env["QDRANT__STORAGE__OPTIMIZERS__INDEXING_THRESHOLD_KB"] = "100"
    environment = serve_double(corpus.vector_of)
    with postgres, qdrant, Service(args.command, environment | postgres.settings | qdrant.settings) as service:
        base, have, sizes = service.create_base("check", "double"), 0, []
        for size in (args.chunks // 10, args.chunks):
            base.add([corpus.document(n) for n in range(have // CHUNKS_IN_A_DOCUMENT, size // CHUNKS_IN_A_DOCUMENT)])
            base.settle()
            wait_for_graphs(qdrant.rest_port, size)
            checked = service.call("POST", f"{base.path}/check", {})
            assert checked["ok"] and checked["chunks"] == size, checked
            have = size
            sizes.append(measure(postgres, qdrant.folder, Path(service.scratch.name) / "data"))
    small, large = sizes
    for store, total in large.items():
        growth = (total - small[store]) / (args.chunks - args.chunks // 10)
        print(f"{store:34} {growth:7.0f} bytes a chunk {total / 1e6:9.1f} MB in all")


if __name__ == "__main__":
    main()
