#!/usr/bin/env python3
"""Fit the weights by which a claim counts as supported, as logistic regressions on the service's own signs.

A set has a line for each claim: `question`, `claim`, `source` and `supported`. A double of a chat model says the claim,
with its source as the question's document. The office claims beside this script are always among the sets: they are
model-labelled, and hold the paraphrases and translations that the public sets lack.
"""

from __future__ import annotations

import argparse
import base64
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from chat_double import ChatDouble
from logistic import Floats, fit
from service import DEFAULT_COMMAND, Service, read_jsonl

OFFICE = Path(__file__).with_name("office-claims.jsonl")
WEIGHTS = Path(__file__).resolve().parent.parent / "crates/answer/src/check/weights.json"
FOLDS = 5
RIDGE = 0.00005
WORDS = ["words_in_best", "words_in_quotes", "words_nearby", "words_in_passages", "weakest_clause"]
PAIRS = ["pairs_in_quotes", "pairs_in_passages"]
SENSE = ["logit", "clause_logit", "mutual_logit"]
AGAINST = ["added_words", "added_names", "added_length", "scattered", "unused_words"]


@dataclass
class Way:
    signs: list[str]
    # What the supported claims and the others weigh together, in the office set and in the public ones.
    office: tuple[float, float]
    public: tuple[float, float]


WAYS = {
    "inferred": Way(["inference", "close_inference", *WORDS, *SENSE, *AGAINST], (0.25, 0.25), (1, 1)),
    "copied_chinese": Way([*WORDS, *PAIRS, *SENSE, *AGAINST], (0, 0.1), (1, 1.1)),
    "copied_english": Way([*WORDS, *SENSE, *AGAINST], (0, 0.2), (1, 1)),
    "restated": Way([*SENSE, *AGAINST, "words_in_best", "weakest_clause"], (0.2, 0.2), (0, 2)),
    "translated": Way([*SENSE, "added_length"], (1, 1), (0, 0)),
}


@dataclass
class Sentence:
    claim: int
    set: str
    is_supported: bool
    is_alone: bool
    conflict: str | None
    ways: list[str]
    signs: dict[str, float]


def collect(command: str, sets: list[Path]) -> list[Sentence]:
    chat, sentences = ChatDouble(), []
    with Service(command, chat.settings) as service:
        base = service.create_base("check")
        rows = [(path.stem, row) for path in sets for row in read_jsonl(path)]
        for number, (name, row) in enumerate(rows):
            chat.reply = f"{row['claim']} [1]"
            document = {"name": "source.txt", "base64": base64.b64encode(row["source"].encode()).decode()}
            request = {"question": row["question"], "document": document, "debug": True}
            weighings: list[Any] = base.call("POST", f"{base.path}/ask", request).get("weighings", [])
            for one in weighings:
                found = one["conflict"], one["ways"], one["signs"]
                sentences.append(Sentence(number, name, row["supported"], len(weighings) == 1, *found))
    return sentences


def teaches(sentence: Sentence, way: str) -> bool:
    """An English claim also teaches the ways that stand in where there is no inference model."""
    ways = [*sentence.ways, *(["copied_english", "restated"] if "inferred" in sentence.ways else [])]
    return way in ways and sentence.is_alone


def fit_way(sentences: list[Sentence], name: str) -> dict[str, float]:
    way, names = WAYS[name], ["bias", *WAYS[name].signs]
    taught = [one for one in sentences if teaches(one, name)]
    groups = Counter((one.set == OFFICE.stem, one.is_supported) for one in taught)
    # A conflict settles a claim, so the signs have only the others to tell apart.
    own = [one for one in taught if not one.conflict]

    def importance(one: Sentence) -> float:
        is_office = one.set == OFFICE.stem
        return (way.office if is_office else way.public)[not one.is_supported] / groups[is_office, one.is_supported]

    signs: Floats = np.array([[one.signs[name] for name in names] for one in own])
    labels = np.array([float(one.is_supported) for one in own])
    direction = np.array([0.0 if name == "bias" else -1.0 if name in AGAINST else 1.0 for name in names])
    weights = fit(signs, labels, np.array([importance(one) for one in own]), direction, RIDGE)
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True) if weight}


def passes(one: Sentence, weights: dict[str, dict[str, float]]) -> bool:
    """A sentence with no way stands in its source to the letter."""
    scores = [sum(weight * one.signs[name] for name, weight in weights[way].items()) for way in one.ways]
    return not one.conflict and max(scores, default=0) >= 0


def report(sentences: list[Sentence]) -> None:
    """Each claim is judged by weights that were fitted without it."""
    accepted: dict[int, bool] = {}
    for fold in range(FOLDS):
        weights = {way: fit_way([one for one in sentences if one.claim % FOLDS != fold], way) for way in WAYS}
        for one in (one for one in sentences if one.claim % FOLDS == fold):
            accepted[one.claim] = accepted.get(one.claim, True) and passes(one, weights)
    groups: dict[str, list[list[bool]]] = {}
    for one in {one.claim: one for one in sentences}.values():
        name = f"{one.set}, {one.ways[0]}" if one.set == OFFICE.stem and one.ways else one.set
        groups.setdefault(name, [[], []])[one.is_supported].append(accepted[one.claim] == one.is_supported)
    for name, (others, supported) in sorted(groups.items()):
        flagged, kept = np.mean(others), np.mean(supported)
        print(f"{name:32} held out {(kept + flagged) / 2:.3f}: accepted {kept:.0%}, others flagged {flagged:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--write", action="store_true", help="put the weights in the source")
    args = parser.parse_args()

    sentences = collect(args.command, [*args.sets, OFFICE])
    report(sentences)
    weights = json.dumps({way: fit_way(sentences, way) for way in WAYS}, indent=2) + "\n"
    print(weights)
    if args.write:
        WEIGHTS.write_text(weights, encoding="utf-8")


if __name__ == "__main__":
    main()
