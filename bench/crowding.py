#!/usr/bin/env python3
"""How long others wait while one base or client does something large. Each case sets a wait against that work's own time.

All but `questions` and `queue` take their vectors from a double, so that embedding is not the cost.
"""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from embedding_double import serve_double
from servers import Postgres
from service import DEFAULT_COMMAND, Base, Service, conclude, read_jsonl

Outcome = tuple[bool, str]
LINE = {"documents": [{"text": "Lunch is at noon."}]}


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def add_line(base: Base, query: str = "?wait=true") -> object:
    return base.call("POST", f"{base.path}/documents{query}", LINE)


def beside(what: str, work: Callable[[], object], probe: Callable[[], object]) -> Outcome:
    """Repeats `probe` for as long as `work` runs."""
    probe()
    with ThreadPoolExecutor(1) as pool:
        took, waits = pool.submit(seconds, work), []
        while not took.done():
            waits.append(seconds(probe))
            time.sleep(0.05)
    share = max(waits) / took.result()
    return share <= 0.25, f"{what} takes {took.result():.1f} s; the longest wait is {max(waits):.2f} s, {share:.2f}"


@contextmanager
def with_double(args: argparse.Namespace, settings: dict[str, str] | None = None) -> Iterator[Service]:
    with Service(args.command, serve_double() | (settings or {})) as service:
        yield service


def questions(args: argparse.Namespace) -> Iterator[Outcome]:
    asked = [query["text"] for query in read_jsonl(args.folder / "queries.jsonl")[:32]]
    with Service(args.command) as service, ThreadPoolExecutor(len(asked)) as clients:
        base = service.create_base("check")
        base.add_corpus(read_jsonl(args.folder / "corpus.jsonl")[:200])
        base.ask(asked[-1])
        ends = clients.map(lambda question: seconds(partial(base.ask, question)), asked)
        time.sleep(0.5)
        keyword = max(seconds(partial(base.search, query, mode="keyword", rerank=False)) for query in asked[:10])
        first, *_, last = waits = sorted(ends)
    share = statistics.mean(waits) / last
    figure = f"of 32 questions the first ends after {first:.1f} s, the last after {last:.1f} s, the mean at {share:.2f}"
    yield share <= 0.65 and keyword <= 0.05 * last, f"{figure}; a keyword search waits {keyword:.2f} s at most"


def queue(args: argparse.Namespace) -> Iterator[Outcome]:
    corpus = read_jsonl(args.folder / "corpus.jsonl")
    with Service(args.command) as service:
        bulk, other = service.create_base("bulk"), service.create_base("other")
        for part, (whose, base) in enumerate({"another": other, "the same": bulk}.items()):
            load = partial(bulk.add_corpus, corpus[400 * part : 400 * part + 400])
            yield beside(f"beside a line for {whose} base, a load of 400", load, partial(add_line, base))


def long_document(args: argparse.Namespace) -> Iterator[Outcome]:
    text = "".join(f"# Section {n}\n\nValve {n} is checked in week {n % 52}.\n\n" for n in range(100_000))
    with with_double(args) as service:
        long, other = service.create_base("long", "double"), service.create_base("other", "double")
        load = partial(long.add_corpus, [{"_id": "long", "text": text}])
        yield beside("a document of 100,000 chunks", load, partial(add_line, other))


def large_base(args: argparse.Namespace) -> Iterator[Outcome]:
    texts = [document["text"] for document in read_jsonl(args.folder / "corpus.jsonl")]
    corpus = [{"_id": str(n), "text": f"{n} {texts[n % len(texts)][:700]}"} for n in range(20_000)]
    with with_double(args) as service:
        large, other = service.create_base("large", "double"), service.create_base("other", "double")
        large.add_corpus(corpus)
        write = partial(add_line, other, "")

        def clean_up() -> None:
            service.call("DELETE", f"{large.path}/documents/7")
            job = service.call("POST", f"{large.path}/sync", {})
            while job["status"] in ("queued", "running"):
                time.sleep(0.05)
                job = service.call("GET", f"/api/v1/jobs/{job['id']}")
            assert job["status"] == "succeeded", job

        yield beside("clean-up after a delete", clean_up, write)
        rechunk = partial(service.call, "PATCH", large.path, {"chunk_tokens": 128})
        yield beside("another chunk size for 20,000 documents", rechunk, write)
        yield beside("deleting them", partial(service.call, "DELETE", large.path), write)


def many_bases(args: argparse.Namespace) -> Iterator[Outcome]:
    with with_double(args) as service:
        bases: list[Base] = []
        usage = {}
        for count in (200, 2_000):
            while len(bases) < count:
                bases.append(service.create_base(f"base{len(bases)}", "double"))
                add_line(bases[-1])
            assert all(base.search("lunch") for base in bases[:: count // 100])
            process = Path(f"/proc/{service.process.pid}")
            threads, maps = len(list((process / "task").iterdir())), len((process / "maps").read_text().splitlines())
            usage[count] = (threads, maps, round(service.peak_memory_mb()))
    holds = all(later <= 1.5 * earlier for earlier, later in zip(*usage.values(), strict=True))
    yield holds, f"threads, memory maps and peak MB, by the number of bases: {usage}"


def writers(args: argparse.Namespace) -> Iterator[Outcome]:
    """Each commit waits 5 ms, as for a network or a slow disk, or else two cores would be the limit."""
    with Postgres(args.postgres) as postgres:
        url = f"{postgres.url}?options=-c%20commit_delay%3D5000%20-c%20commit_siblings%3D0"
        with with_double(args, {"LOREBASE_DATABASE_URL": url, "LOREBASE_ROLE": "serve"}) as service:
            bases, rates = [service.create_base(f"base{n}", "double") for n in range(4)], []
            for count in (1, 4):
                with ThreadPoolExecutor(count) as clients:
                    started = time.perf_counter()
                    list(clients.map(lambda base: [add_line(base, "") for _ in range(300)], bases[:count]))
                    rates.append(300 * count / (time.perf_counter() - started))
    one, four = rates
    yield four >= 2 * one, f"one writer stores {one:.0f} uploads a second, and four {four:.0f}: {four / one:.1f}x"


CASES = {case.__name__: case for case in (questions, queue, long_document, large_base, many_bases, writers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="an English set in BEIR layout")
    parser.add_argument("postgres", type=Path, help="the folder of PostgreSQL's programs")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    args = parser.parse_args()

    short = 0
    for name in args.cases:
        for holds, figure in CASES[name](args):
            print(("" if holds else "short: ") + figure, flush=True)
            short += not holds
    conclude(not short, f"{short} figures fall short")


if __name__ == "__main__":
    main()
