#!/usr/bin/env python3
"""Many clients send mixed requests at once. Reports their statuses, and the service's memory over time."""

from __future__ import annotations

import argparse
import http.client
import json
import random
import statistics
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from service import DEFAULT_COMMAND, Service, conclude, read_jsonl, spread

ADMIN_KEY = "load-administrator"
BASE = "/api/v1/bases/load"
# Uploads and deletes share these ids, so that the base does not grow and flat memory can be expected.
CHANGING_IDS = 200
MIX = {"search": 30, "quick search": 25, "ask": 10, "list": 10, "read": 8, "upload": 10, "delete": 6, "metrics": 1}
MOST_GROWTH = 1.10


class Outcome(NamedTuple):
    kind: str
    status: int  # 0 if the connection failed.
    seconds: float


class Client:
    """One connection that is kept alive, and obeys `Retry-After`."""

    def __init__(self, port: int, key: str) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)
        self.key = key

    def send(self, method: str, path: str, body: Any = None) -> tuple[int, bytes, float]:
        """The status, the body, and how long to wait before the next request."""
        try:
            payload = None if body is None else json.dumps(body).encode()
            self.connection.request(method, path, payload, {"Authorization": f"Bearer {self.key}"})
            response = self.connection.getresponse()
            return response.status, response.read(), float(response.getheader("Retry-After", "0"))
        except (OSError, http.client.HTTPException):
            self.connection.close()
            return 0, b"", 1

    def run(self, dice: random.Random, queries: list[str], texts: list[str], until: float) -> list[Outcome]:
        outcomes = []
        while (started := time.monotonic()) < until:
            [kind] = dice.choices(list(MIX), list(MIX.values()))
            status, _, wait = self.send(*request_of(kind, dice, queries, texts))
            outcomes.append(Outcome(kind, status, time.monotonic() - started))
            time.sleep(wait)
        return outcomes


def request_of(kind: str, dice: random.Random, queries: list[str], texts: list[str]) -> tuple[str, str, Any]:
    query, name = dice.choice(queries), f"changing-{dice.randrange(CHANGING_IDS)}"
    document = {"id": name, "text": f"{dice.choice(texts)} Revision {dice.getrandbits(32)}."}
    requests: dict[str, tuple[str, str, Any]] = {
        "search": ("POST", f"{BASE}/search", {"query": query}),
        "quick search": ("POST", f"{BASE}/search", {"query": query, "rerank": False}),
        "ask": ("POST", f"{BASE}/ask", {"question": query, "stream": dice.random() < 0.5}),
        "list": ("GET", f"{BASE}/documents?limit=50", None),
        "read": ("GET", f"{BASE}/documents/{name}/chunks", None),
        "upload": ("POST", f"{BASE}/documents", {"documents": [document]}),
        "delete": ("DELETE", f"{BASE}/documents/{name}", None),
        "metrics": ("GET", "/metrics", None),
    }
    return requests[kind]


def memory_mb(service: Service) -> float:
    """Leaves out mapped files, which the system takes back when it needs to."""
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1024


def report(outcomes: list[Outcome], memory: list[float]) -> None:
    by_kind = defaultdict(list)
    for outcome in outcomes:
        by_kind[outcome.kind].append(outcome)
    for kind, some in sorted(by_kind.items()):
        seconds = sorted(outcome.seconds for outcome in some)
        statuses = dict(sorted(Counter(outcome.status for outcome in some).items()))
        print(f"{kind:13} median {statistics.median(seconds):6.2f} s  slowest {seconds[-1]:6.2f} s  {statuses}")
    print("memory in MB, over the run:", *(f"{sample:.0f}" for sample in spread(memory, 15)))
    third = len(memory) // 3
    middle, last = statistics.median(memory[third : 2 * third]), statistics.median(memory[2 * third :])
    faults = sum(outcome.status == 0 or outcome.status >= 500 for outcome in outcomes)
    conclude(
        faults == 0 and last / middle <= MOST_GROWTH,
        f"{faults} of {len(outcomes)} requests got a 5xx or no reply; "
        f"{last:.0f} MB in the last third is {last / middle:.2f}x the middle third",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="BEIR layout")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--profile", default="english")
    parser.add_argument("--documents", type=int, default=500)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=int, default=300)
    args = parser.parse_args()

    corpus = spread(read_jsonl(args.folder / "corpus.jsonl"), args.documents)
    queries = [query["text"] for query in read_jsonl(args.folder / "queries.jsonl")]
    texts = [document["text"] for document in corpus]
    with Service(args.command) as service, ThreadPoolExecutor(args.clients) as pool:
        service.create_base("load", args.profile).add_corpus(corpus)
        service.kill()
        service.env["LOREBASE_API_KEY"] = ADMIN_KEY
        service.start()
        created = Client(service.port, ADMIN_KEY).send("POST", "/api/v1/keys", {"name": "load", "level": "write"})
        key = json.loads(created[1])["key"]

        until = time.monotonic() + args.seconds
        runs = [
            pool.submit(Client(service.port, key).run, random.Random(seed), queries, texts, until)
            for seed in range(args.clients)
        ]
        memory = []
        while time.monotonic() < until:
            if service.process.poll() is not None:
                conclude(False, f"the service ended: {service.log.read_text()[-600:]}")
            memory.append(memory_mb(service))
            time.sleep(args.seconds / 150)
        outcomes = [outcome for run in runs for outcome in run.result()]
    report(outcomes, memory)


if __name__ == "__main__":
    main()
