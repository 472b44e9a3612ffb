#!/usr/bin/env python3
"""The time to a stream's first token that is neither retrieval nor the chat model's own, over retrieval's."""

from __future__ import annotations

import argparse
import http.client
import json
import statistics
import time
from pathlib import Path

from chat_double import ChatDouble
from service import DEFAULT_COMMAND, Base, Service, conclude, read_jsonl, spread


def time_question(service: Service, base: Base, chat: ChatDouble, question: str) -> tuple[float, float] | None:
    """Milliseconds of retrieval, by the service's clock, and of the rest. None for a refusal."""
    connection = http.client.HTTPConnection("127.0.0.1", service.port)
    started = time.perf_counter()
    connection.request("POST", f"{base.path}/ask", json.dumps({"question": question, "stream": True}).encode())
    response = connection.getresponse()
    while response.readline() not in (b"event: text\n", b""):
        pass
    first_token_s = time.perf_counter() - started
    answer = json.loads(response.read().split(b"event: answer\ndata: ")[1])
    connection.close()
    if answer["refused"]:
        return None
    took = answer["timings_ms"]
    retrieval = max(took["keyword"], took["embed"] + took["vector"]) + took["confirm"] + took["rerank"]
    return retrieval, (first_token_s - chat.busy_s) * 1000 - retrieval


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="an English set in BEIR layout")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    args = parser.parse_args()

    chat = ChatDouble()
    chat.reply = "This is the first token."
    with Service(args.command, chat.settings) as service:
        base = service.create_base("check", "english")
        base.add_corpus(read_jsonl(args.folder / "corpus.jsonl"))
        queries = spread(read_jsonl(args.folder / "queries.jsonl"), 60)
        timings = [timing for query in queries if (timing := time_question(service, base, chat, query["text"]))]
    retrieval, rest = (statistics.median(column) for column in zip(*timings))
    conclude(rest < 0.1 * retrieval, f"{rest:.1f} ms beside {retrieval:.1f} ms of retrieval, {rest / retrieval:.1%}")


if __name__ == "__main__":
    main()
