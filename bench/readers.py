#!/usr/bin/env python3
"""How long lists, counts and searches take for a user who may read a part of many documents, beside an administrator."""

from __future__ import annotations

import argparse
import statistics
import time
from typing import Any

from embedding_double import serve_double
from service import DEFAULT_COMMAND, Service, conclude

KEY = "the-benchmark's-key"
GROUPS = 200
MOST_SECONDS = 0.5
CALLS: dict[str, tuple[str, str, Any]] = {
    "first page": ("GET", "/documents", None),
    "counts": ("GET", "", None),
    "by title": ("GET", "/documents?title=no-such-title", None),
    "search": ("POST", "/search", {"query": "note on shelf 7", "rerank": False}),
}


def seconds(service: Service, method: str, path: str, body: Any) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        service.call(method, path, body)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--documents", type=int, default=100_000)
    args = parser.parse_args()

    with Service(args.command, serve_double() | {"LOREBASE_API_KEY": KEY}) as service:
        base = service.create_base("many", "double")
        notes: list[Any] = [
            {"id": f"note-{number}", "text": f"A note on shelf {number}.", "readers": [f"group:{number % GROUPS}"]}
            for number in range(args.documents)
        ]
        base.add(notes)
        base.settle()
        service.call("PUT", f"{base.path}/members/group:staff", {"level": "read"})
        callers = {"administrator": KEY}
        for name, count in (("none", 0), ("one-in-200", 1), ("half", GROUPS // 2)):
            user = {"name": name, "password": KEY}
            service.call("POST", "/api/v1/users", user | {"groups": ["staff", *map(str, range(count))]})
            callers[name] = service.call("POST", "/api/v1/sessions", user)["token"]
        slowest = 0.0
        for name, service.key in callers.items():
            times = {what: seconds(service, verb, base.path + path, body) for what, (verb, path, body) in CALLS.items()}
            print(f"{name:14}", "   ".join(f"{what} {1000 * took:4.0f} ms" for what, took in times.items()))
            slowest = max(slowest, *times.values())
    conclude(slowest < MOST_SECONDS, f"the slowest call takes {1000 * slowest:.0f} ms")


if __name__ == "__main__":
    main()
