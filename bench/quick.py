#!/usr/bin/env python3
"""The waits that users feel, with default settings, on long reports. Needs an idle machine.

First hit: the time until every report is found by a search, over the time until all are ready.
Search: the median default search, over the median time to rerank 20 whole passages, which is the usual recipe's cost.
Ask: the median answer with no chat model, by whether it searched for a second text.
"""

from __future__ import annotations

import argparse
import statistics
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from service import DEFAULT_COMMAND, Service, conclude, read_jsonl, spread

FIRST_HIT = 0.25
SEARCH = 0.4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="a line with `text` for each")
    parser.add_argument("reports", type=Path, nargs="+")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    args = parser.parse_args()

    with Service(args.command, {"LOREBASE_OCR": "off"}) as service:
        base, times = service.create_base("check"), defaultdict(list)
        base.add_corpus([{"_id": "warm-up", "text": "Loads the models."}])
        base.search("models")

        def timed(path: str, body: Any) -> tuple[Any, float]:
            started = time.perf_counter()
            return service.call("POST", path, body), (time.perf_counter() - started) * 1000

        started = time.perf_counter()
        for report in args.reports:
            base.upload(report, wait=False)
        for report in args.reports:
            own = {"key": "document_id", "type": "eq", "value": report.name}
            while not base.search("total assets", rerank=False, filter=own):
                time.sleep(0.2)
        found_s = time.perf_counter() - started
        base.settle()
        ready_s = time.perf_counter() - started

        for query in (question["text"] for question in spread(read_jsonl(args.questions), 40)):
            times["search"].append(timed(f"{base.path}/search", {"query": query})[1])
            passages = [hit["text"] for hit in base.search(query, top_k=20, rerank=False)]
            times["recipe"].append(timed("/v1/rerank", {"model": "check", "query": query, "documents": passages})[1])
            answer, took = timed(f"{base.path}/ask", {"question": query})
            times["ask, with a second hop" if len(answer["queries"]) > 1 else "ask"].append(took)
    for name, each in times.items():
        print(f"{name:24} median {statistics.median(each):.0f} ms of {len(each)}")
    first_hit, search = found_s / ready_s, statistics.median(times["search"]) / statistics.median(times["recipe"])
    figure = f"first hit {first_hit:.2f} ({found_s:.1f} of {ready_s:.1f} s); search {search:.2f}"
    conclude(first_hit <= FIRST_HIT and search <= SEARCH, figure)


if __name__ == "__main__":
    main()
