#!/usr/bin/env python3
"""Bytes per chunk in PostgreSQL, Qdrant and Tantivy, as the growth between two sizes of one base.

The corpus and its vectors are those of scale.py. It starts a Qdrant of its own, and needs `psql` and an empty database.
"""

from __future__ import annotations

import argparse
import json
import os
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scale import CHUNKS_IN_A_DOCUMENT, Corpus, serve_double
from service import DEFAULT_COMMAND, Service

TABLES = ("vectors", "chunks", "file_parts", "block_parts")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def qdrant_server(program: str, rest_port: int, grpc_port: int) -> Iterator[Path]:
    settings = {
        "TELEMETRY_DISABLED": "true",
        "SERVICE__HOST": "127.0.0.1",
        "SERVICE__HTTP_PORT": rest_port,
        "SERVICE__GRPC_PORT": grpc_port,
        # So that small sizes get graphs and int8 copies too.
        "STORAGE__OPTIMIZERS__INDEXING_THRESHOLD_KB": 100,
    }
    environment = {**os.environ, **{f"QDRANT__{name}": str(value) for name, value in settings.items()}}
    with tempfile.TemporaryDirectory() as folder:
        process = subprocess.Popen([program], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        try:
            yield Path(folder)
        finally:
            process.kill()
            process.wait()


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


def measure(database: str, qdrant: Path, data: Path) -> dict[str, int]:
    def select(value: str) -> int:
        return int(subprocess.check_output(["psql", database, "-XAtc", f"SELECT {value}"]))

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
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--qdrant", required=True, help="the Qdrant program")
    parser.add_argument("--database", required=True, help="the address of an empty PostgreSQL database")
    parser.add_argument("--chunks", type=int, default=100_000, help="the larger size; the smaller is a tenth of it")
    args = parser.parse_args()

    corpus, rest_port, grpc_port = Corpus(args.chunks), free_port(), free_port()
    embedding = {"PROVIDER": "ollama", "URL": serve_double(corpus), "MODEL": "double", "BATCH": "100"}
    environment = {f"LOREBASE_PROFILES__DOUBLE__EMBEDDING__{name}": value for name, value in embedding.items()}
    environment |= {"LOREBASE_DATABASE_URL": args.database, "LOREBASE_QDRANT_URL": f"http://127.0.0.1:{grpc_port}"}
    with qdrant_server(args.qdrant, rest_port, grpc_port) as qdrant, Service(args.command, environment) as service:
        base, have, sizes = service.create_base("check", "double"), 0, []
        for size in (args.chunks // 10, args.chunks):
            base.add([corpus.document(n) for n in range(have // CHUNKS_IN_A_DOCUMENT, size // CHUNKS_IN_A_DOCUMENT)])
            base.settle()
            wait_for_graphs(rest_port, size)
            checked = service.call("POST", f"{base.path}/check", {})
            assert checked["ok"] and checked["chunks"] == size, checked
            have = size
            sizes.append(measure(args.database, qdrant, Path(service.scratch.name) / "data"))
    small, large = sizes
    for store, total in large.items():
        growth = (total - small[store]) / (args.chunks - args.chunks // 10)
        print(f"{store:34} {growth:7.0f} bytes a chunk {total / 1e6:9.1f} MB in all")


if __name__ == "__main__":
    main()
