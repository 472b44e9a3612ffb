#!/usr/bin/env python3
"""Fit the weights by which a question is answered or refused, as a logistic regression on the service's own signs.

A set is a folder with `files/` or `corpus.jsonl`, and `questions.jsonl` or `queries.jsonl`. A question that says
`refuse`, or has empty `evidence`, should be refused. So should the questions of other sets, which are on other subjects.
Where a question names the words of its answer (`answer_holds`), it is also asked without the documents that have them.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from logistic import fit
from service import DEFAULT_COMMAND, Base, Service, read_jsonl, spread

WEIGHTS = Path(__file__).resolve().parent.parent / "crates/answer/src/decide/weights.json"
# What a whole group of questions weighs, whatever its size. A wrong refusal is the commonest complaint.
GROUP_WEIGHTS = {"answerable": 2.0, "unanswerable": 2.0, "withheld": 0.3, "off topic": 0.7}
FOLDS = 5
# The direction in which a sign may count, so that a chance of the sample cannot turn it round.
FOR = ("logit", "unit_logit", "unit_lead", "recalls_agree", "names_document")
AGAINST = ("words_missing", "crowd", "lacks_", "first_lacks_")


@dataclass
class Asked:
    set: str
    group: str
    signs: dict[str, float]


def questions_of(folder: Path, count: int) -> list[Any]:
    path = next(path for path in (folder / "questions.jsonl", folder / "queries.jsonl") if path.exists())
    return spread([question for question in read_jsonl(path) if question.get("kind") != "small_talk"], count)


def ask(base: Base, question: Any, **options: Any) -> Any:
    request = {"question": question["text"], "history": question.get("history", []), "debug": True}
    return base.call("POST", f"{base.path}/ask", request | options)


def holders(base: Base, question: Any) -> list[str]:
    """The documents that have the answer, with their other editions."""
    facts = [fact if isinstance(fact, str) else fact[0] for fact in question.get("answer_holds", [])]
    hits = [hit for fact in facts[:1] for hit in base.search(fact, mode="keyword", rerank=False) if fact in hit["text"]]
    found = {hit["document_id"] for hit in hits}
    documents = base.call("GET", f"{base.path}/documents?limit=100")["documents"]
    return sorted(found.union(*(document["editions"] for document in documents if document["id"] in found)))


def replies(base: Base, questions: list[Any], strays: list[Any]) -> Iterator[tuple[str, Any]]:
    for question in questions:
        has_no_answer = question.get("refuse") or question.get("evidence") == []
        yield "unanswerable" if has_no_answer else "answerable", ask(base, question)
        if withheld := "answer_holds" in question and holders(base, question):
            yield "withheld", ask(base, question, filter={"key": "document_id", "type": "nin", "value": withheld})
    for question in strays:
        yield "off topic", ask(base, question)


def collect(args: argparse.Namespace, keep: Path) -> list[Asked]:
    asked = []
    for folder in args.sets:
        strays = [one for other in args.sets if other != folder for one in questions_of(other, args.strays)]
        if far := dict(args.off_topic).get(folder.name):
            strays += questions_of(Path(far), args.queries)
        is_filled = (keep / folder.name).exists()
        with Service(args.command, {"LOREBASE_OCR": "off"}, keep / folder.name) as service:
            if not is_filled:
                base = service.create_base("check", dict(args.profile).get(folder.name))
                base.fill(folder)
                for file in (Path(file) for name, file in args.beside if name == folder.name):
                    base.upload(file)
            for group, reply in replies(Base(service, "check"), questions_of(folder, args.queries), strays):
                if signs := reply.get("decision", {}).get("signs"):
                    asked.append(Asked(folder.name, group, signs))
    return asked


def weigh(asked: list[Asked], set_weights: dict[str, float]) -> dict[str, float]:
    """Prints the share of each group that is refused: by these weights, and by ones that were fitted without it."""
    names = sorted(asked[0].signs)
    signs = np.array([[one.signs[name] for name in names] for one in asked])
    is_answerable = np.array([float(one.group == "answerable") for one in asked])
    groups = np.array([f"{one.set}, {one.group}" for one in asked])
    importance = np.array([GROUP_WEIGHTS[one.group] for one in asked]) / [(groups == group).sum() for group in groups]
    importance *= [set_weights.get(one.set, 1.0) if one.group == "answerable" else 1.0 for one in asked]
    direction = np.array([(name in FOR) - name.startswith(AGAINST) for name in names], dtype=float)
    weights, held_out = fit(signs, is_answerable, importance, direction), np.zeros(len(asked))
    for fold in range(FOLDS):
        out = np.arange(len(asked)) % FOLDS == fold
        held_out[out] = signs[out] @ fit(signs[~out], is_answerable[~out], importance[~out], direction)
    for group in sorted(set(groups)):
        own = groups == group
        refused = [(scores[own] < 0).mean() for scores in (signs @ weights, held_out)]
        print(f"{group:32} {own.sum():4} questions, refused {refused[0]:4.0%}, held out {refused[1]:4.0%}")
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    for flag, value, meaning in [
        ("--off-topic", "FOLDER", "further questions on other subjects"),
        ("--profile", "PROFILE", "in place of the default"),
        ("--weight", "FACTOR", "how much more a wrong refusal in it counts"),
        ("--beside", "FILE", "an unrelated file to add"),
    ]:
        parser.add_argument(flag, nargs=2, action="append", default=[], metavar=("SET", value), help=meaning)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--queries", type=int, default=150, help="of each set")
    parser.add_argument("--strays", type=int, default=6, help="how many of a set's questions each other set is asked")
    parser.add_argument("--keep", type=Path, help="a folder for the sets' data folders, to fill once and use again")
    parser.add_argument("--write", action="store_true", help="put the weights in the source")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        asked = collect(args, args.keep or Path(scratch))
    weights = json.dumps(weigh(asked, {name: float(factor) for name, factor in args.weight}), indent=2) + "\n"
    print(weights)
    if args.write:
        WEIGHTS.write_text(weights, encoding="utf-8")


if __name__ == "__main__":
    main()
