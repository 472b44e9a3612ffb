#!/usr/bin/env python3
"""Three replicas under uploads, deletes and searches, while one of them, then Qdrant, then PostgreSQL is killed."""

from __future__ import annotations

import argparse
import http.client
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from servers import Postgres, Qdrant, Server
from service import DEFAULT_COMMAND, Base, Refused, Service, conclude

LOST_REPLY = (OSError, http.client.HTTPException)


class Traffic:
    """Each document is one word of its own. A call that got no success may or may not have taken effect."""

    def __init__(self, bases: list[Base]) -> None:
        self.bases, self.is_over = bases, threading.Event()
        self.stored: list[str] = []
        self.deleted: list[str] = []
        self.faults: list[str] = []
        self.outcomes: Counter[str] = Counter()

    def repeat(self, step: Callable[[random.Random], None], seed: int) -> None:
        chance = random.Random(seed)
        while not self.is_over.wait(0.05):
            try:
                step(chance)
                self.outcomes["ok"] += 1
            except Refused as refusal:
                self.outcomes[str(refusal.status)] += 1
                if refusal.status != 503:
                    self.faults.append(str(refusal))
            except LOST_REPLY:
                self.outcomes["no reply"] += 1

    def write(self, chance: random.Random) -> None:
        base = chance.choice(self.bases)
        if len(self.stored) > 10 and chance.random() < 0.35:
            word = self.stored.pop(-chance.randint(1, 10))
            base.call("DELETE", f"{base.path}/documents/{word}")
            self.deleted.append(word)
        else:
            word = "".join(chance.choices("bcdfghklmnprstvz", k=12))
            base.add([{"id": word, "text": text_of(word)}])
            self.stored.append(word)

    def read(self, chance: random.Random) -> None:
        gone = self.deleted.copy()
        hits = chance.choice(self.bases).search(text_of(chance.choice(gone[-5:] or ["none"])), rerank=False)
        self.faults += [f"deleted {hit['document_id']} was shown" for hit in hits if hit["document_id"] in gone]

    def check(self, base: Base) -> None:
        for mode in ("keyword", "vector"):
            for word, is_wanted in [(word, True) for word in self.stored] + [(word, False) for word in self.deleted]:
                hits = base.search(text_of(word), mode=mode, rerank=False)
                if any(hit["document_id"] == word for hit in hits) != is_wanted:
                    self.faults.append(f"{word} is {'lost to' if is_wanted else 'back in'} {mode} search")


def text_of(word: str) -> str:
    return f"The parcel {word} has arrived."


def wait_for_vectors(base: Base, limit_s: float = 120) -> None:
    deadline = time.monotonic() + limit_s
    while time.monotonic() < deadline and base.call("POST", f"{base.path}/search", {"query": "parcel"})["degraded"]:
        time.sleep(0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("postgres", type=Path, help="the folder of PostgreSQL's programs")
    parser.add_argument("qdrant", type=Path, help="Qdrant's program")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--seconds", type=float, default=10, help="of each outage, and of the calm between them")
    args = parser.parse_args()

    with ExitStack() as stack:
        postgres, qdrant = stack.enter_context(Postgres(args.postgres)), stack.enter_context(Qdrant(args.qdrant))
        settings = postgres.settings | qdrant.settings | {"LOREBASE_LEASE_SECONDS": "5"}
        replicas = [stack.enter_context(Service(args.command, settings)) for _ in range(3)]
        replicas[0].create_base("check", "english").add_corpus([{"_id": "first", "text": text_of("first")}])
        traffic = Traffic([Base(replica, "check") for replica in replicas])
        with ThreadPoolExecutor() as pool:
            steps = (traffic.write, traffic.read, traffic.read)
            clients = [pool.submit(traffic.repeat, step, seed) for seed, step in enumerate(steps)]
            victims: list[Service | Server] = [replicas[0], qdrant, postgres]
            try:
                for victim in victims:
                    time.sleep(args.seconds)
                    victim.kill()
                    time.sleep(args.seconds)
                    victim.start()
                time.sleep(args.seconds)
            finally:
                traffic.is_over.set()
        for client in clients:
            client.result()
        traffic.bases[0].settle(limit_s=120)
        for base in traffic.bases:
            wait_for_vectors(base)
            traffic.check(base)
    print(*traffic.faults[:20], dict(traffic.outcomes), sep="\n")
    counts = f"{len(traffic.stored)} live and {len(traffic.deleted)} deleted documents"
    conclude(bool(traffic.deleted) and not traffic.faults, f"{len(traffic.faults)} faults, {counts}")


if __name__ == "__main__":
    main()
