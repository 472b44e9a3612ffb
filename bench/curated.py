#!/usr/bin/env python3
"""Fit the weights by which a reworded question gets a curated answer, and measure how questions are grouped as gaps.

Each line of `curated.jsonl` (model-labelled) has a phrasing, its answer, rewordings (`same`), neighbouring questions
(`other`), some of each in the other language, and documents: one that the answer overrules, and two that answer
neighbours. Every question is asked in a base with those documents and in one without. The two languages have bases of
their own, since their entries overlap.
"""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from logistic import fit
from service import DEFAULT_COMMAND, Base, Service, read_jsonl

HERE = Path(__file__).resolve().parent
WEIGHTS = HERE.parent / "crates/answer/src/curated/weights.json"
FOLDS = 6
FOR = ("answered", "echoed", "answer_fits_as_well", "rival_is_overruled", "no_word_strange")
FREE = ("bias", "translated")


@dataclass
class Asked:
    entry: int
    group: str
    is_same: bool
    is_own_phrasing: bool
    signs: dict[str, float]


def collect(base: Base, entries: list[Any], setting: str) -> list[Asked]:
    for entry in entries:
        base.call("POST", f"{base.path}/curated", {"phrasings": [entry["phrasing"]], "answer": entry["answer"]})
    asked = []
    for number, entry in enumerate(entries):
        for kind in ("same", "other", "same translated", "other translated"):
            for question in entry[kind]:
                near = base.call("POST", f"{base.path}/ask", {"question": question, "debug": True}).get("nearness", {})
                is_own = near.get("phrasing") == entry["phrasing"]
                asked.append(Asked(number, f"{setting}, {kind}", "same" in kind, is_own, near.get("signs", {})))
    return asked


def weigh(asked: list[Asked]) -> dict[str, float]:
    """Prints the share of each group that gets a curated answer, and the same for entries left out of the fit."""
    names = sorted(next(one.signs for one in asked if one.signs))
    signs = np.array([[one.signs.get(name, 0.0) for name in names] for one in asked])
    is_weighed = np.array([bool(one.signs) for one in asked])
    is_right = np.array([float(one.is_same and one.is_own_phrasing) for one in asked])
    importance = is_weighed / len(asked)
    direction = np.array([0.0 if name in FREE else 1.0 if name in FOR else -1.0 for name in names])
    weights, held_out = fit(signs, is_right, importance, direction), np.zeros(len(asked))
    for fold in range(FOLDS):
        out = np.array([one.entry % FOLDS == fold for one in asked])
        held_out[out] = signs[out] @ fit(signs[~out], is_right[~out], importance[~out], direction)
    groups = np.array([one.group for one in asked])
    counts = is_weighed & np.array([one.is_own_phrasing or not one.is_same for one in asked])
    for group in sorted(set(groups)):
        own = groups == group
        won = [((scores >= 0) & counts)[own].mean() for scores in (signs @ weights, held_out)]
        print(f"{group:34} {own.sum():4} questions, curated {won[0]:4.0%}, held out {won[1]:4.0%}")
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def measure_gaps(base: Base, entries: list[Any]) -> None:
    entry_of = {text: number for number, entry in enumerate(entries) for text in [entry["phrasing"], *entry["same"]]}
    for question in entry_of:
        base.ask(question)
    gaps = [[entry_of[text] for text in gap["wordings"]] for gap in base.call("GET", f"{base.path}/insights")["gaps"]]
    joined = sum(gap.count(gap[0]) - 1 for gap in gaps)
    strays = sum(len(gap) - gap.count(gap[0]) for gap in gaps)
    print(f"gaps: of {len(entry_of) - len(entries)} rewordings {joined} joined their like, and {strays} another")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--write", action="store_true", help="put the weights in the source")
    args = parser.parse_args()

    asked = []
    with Service(args.command) as service:
        for language in ("english", "chinese"):
            entries = read_jsonl(HERE / "curated.jsonl")
            entries = [entry for entry in entries if entry["phrasing"].isascii() == (language == "english")]
            measure_gaps(service.create_base(f"{language}-empty"), entries)
            filled = service.create_base(f"{language}-filled")
            filled.add([{"text": " ".join(entry["documents"])} for entry in entries])
            filled.settle()
            asked += collect(filled, entries, "with documents")
            asked += collect(service.create_base(f"{language}-bare"), entries, "alone")
    weights = json.dumps(weigh(asked), indent=2) + "\n"
    print(weights)
    if args.write:
        WEIGHTS.write_text(weights, encoding="utf-8")


if __name__ == "__main__":
    main()
