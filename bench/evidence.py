#!/usr/bin/env python3
"""Ask hard questions with no chat model set: does the labelled evidence reach the answer's first five sources?

A folder holds `files/` or `corpus.jsonl`, and `questions.jsonl`. A question needs all of its `evidence`, or one piece
where it says `any`. One with no evidence has no answer in the folder, and should be refused.
"""

from __future__ import annotations

import argparse
import statistics
import time
from pathlib import Path
from typing import Any

from service import DEFAULT_COMMAND, Base, Service, conclude, read_jsonl, spread

SOURCES = 5
WIDEST_SOURCE_PAGES = 3


def holds(source: Any, piece: Any) -> bool:
    if "page" not in piece:
        return piece["document"] in [source["document_id"], *source["also_in"]]
    first, last = source["page"] or 0, source["page_end"] or 0
    return piece["document"] == source["document_id"] and first <= piece["page"] <= last < first + WIDEST_SOURCE_PAGES


def share_found(question: Any, sources: list[Any]) -> float:
    found = [any(holds(source, piece) for source in sources[:SOURCES]) for piece in question["evidence"]]
    return float(any(found)) if question.get("any") else statistics.mean(found)


def measure(base: Base, questions: list[Any]) -> tuple[float, float, float | None, str]:
    found, refused, declined, right_document, seconds = [], [], [], [], []
    for question in questions:
        started = time.perf_counter()
        reply = base.call(
            "POST", f"{base.path}/ask", {"question": question["text"], "history": question.get("history", [])}
        )
        seconds.append(time.perf_counter() - started)
        if not question["evidence"]:
            declined.append(reply["refused"])
            continue
        refused.append(reply["refused"])
        found.append(0.0 if reply["refused"] else share_found(question, reply["sources"]))
        wanted = {piece["document"] for piece in question["evidence"]}
        right_document.append(any(source["document_id"] in wanted for source in reply["sources"][:1]))
    mean = statistics.mean
    figure = (
        f"evidence {mean(found):.3f}, all of it {mean(f == 1 for f in found):.0%}, wrongly refused {mean(refused):.0%}, "
        + (f"unanswerable refused {mean(declined):.0%}, " if declined else "")
        + f"first source from a right document {mean(right_document):.0%}, median {statistics.median(seconds) * 1000:.0f} ms"
    )
    return mean(found), mean(refused), mean(declined) if declined else None, figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--profile")
    parser.add_argument("--queries", type=int, default=200)
    parser.add_argument("--at-least", type=float, default=0.0, help="share of the evidence that must be found")
    parser.add_argument("--may-refuse", type=float, default=0.08, help="share of the answerable questions")
    parser.add_argument("--must-refuse", type=float, default=0.0, help="share of the unanswerable questions")
    parser.add_argument(
        "--keep", type=Path, help="a data folder to fill once and use again, while ingestion stays the same"
    )
    args = parser.parse_args()

    is_filled = bool(args.keep and args.keep.exists())
    with Service(args.command, {"LOREBASE_OCR": "off"}, args.keep) as service:
        base, started = Base(service, "check"), time.perf_counter()
        if not is_filled:
            service.create_base("check", args.profile).fill(args.folder)
        print(f"{base.call('GET', base.path)['chunks']} chunks in {time.perf_counter() - started:.0f} s", flush=True)
        found, refused, declined, figure = measure(
            base, spread(read_jsonl(args.folder / "questions.jsonl"), args.queries)
        )
    conclude(
        found >= args.at_least and refused <= args.may_refuse and (declined is None or declined >= args.must_refuse),
        f"{args.folder.name}: {figure}",
    )


if __name__ == "__main__":
    main()
