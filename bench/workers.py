#!/usr/bin/env python3
"""The ingestion rate of two workers on one core each, over that of one. PostgreSQL shares those cores."""

from __future__ import annotations

import argparse
import os
import time
from contextlib import ExitStack
from pathlib import Path

from servers import Postgres
from service import DEFAULT_COMMAND, Base, Service, conclude, read_jsonl

TARGET = 1.7


def documents_a_second(command: str, programs: Path, cores: list[int], corpus: list[dict[str, str]]) -> float:
    with ExitStack() as stack:
        settings = stack.enter_context(Postgres(programs)).settings | {"LOREBASE_ROLE": "ingest"}
        workers = [stack.enter_context(Service(f"taskset -c {core} {command}", settings)) for core in cores]
        # Enough for each worker to take some, and so to load its model.
        workers[0].create_base("warm", "english").add_corpus(corpus[:60])
        base: Base = workers[0].create_base("check", "english")
        started = time.perf_counter()
        base.add_corpus(corpus)
        seconds = time.perf_counter() - started
        return float(base.call("GET", base.path)["documents"]["ready"] / seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="an English set in BEIR layout")
    parser.add_argument("postgres", type=Path, help="the folder of PostgreSQL's programs")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--documents", type=int, default=1200)
    args = parser.parse_args()

    corpus = read_jsonl(args.folder / "corpus.jsonl")[: args.documents]
    cores = sorted(os.sched_getaffinity(0))
    one, two = (documents_a_second(args.command, args.postgres, cores[:count], corpus) for count in (1, 2))
    conclude(two >= TARGET * one, f"{one:.1f} documents/s with one worker and {two:.1f} with two, {two / one:.2f}x")


if __name__ == "__main__":
    main()
