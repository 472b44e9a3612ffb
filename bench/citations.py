#!/usr/bin/env python3
"""How many supported sentences the citation check accepts, and how many corrupted ones it flags.

A supported sentence is the first of a set's long answers (CLAPNQ), or a Chinese question with its answer in place
of the question word (CMRC 2018). A copy of each is corrupted by rule: a number or a name is changed, or it cites
another passage, the one that keyword search ranks next.
"""

from __future__ import annotations

import argparse
import random
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from chat_double import ChatDouble
from retrieval import read_grades
from service import DEFAULT_COMMAND, Base, Service, conclude, read_jsonl, spread

QUESTION_WORD = re.compile("什么时候|哪一年|哪年|哪里|哪儿|多少|什么|谁")
# A capitalised word within a sentence, or a Chinese question's subject.
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}|(?<=《)[^》]+|^[\u4e00-\u9fff·]{2,8}?(?=[的是在于])")
NUMBER = re.compile(r"\d+")


def statement(query: Any) -> str | None:
    answer: str = query["answers"][0]
    if query["text"].isascii():
        first = re.split(r"(?<=[a-z0-9)]{2}[.!?])\s+(?=[A-Z])|\n", answer)[0].strip()
        return first if 6 <= len(first.split()) <= 50 else None
    stated, count = QUESTION_WORD.subn(lambda _: answer.strip("。"), query["text"].rstrip("？? "))
    return f"{stated}。" if count == 1 and "为什么" not in query["text"] and "。" not in stated else None


def corrupted(sentence: str, passage: str, names: list[str], rng: random.Random) -> tuple[str, str]:
    """The kind of corruption, and the sentence. What is put in does not stand in the passage."""
    number, name = NUMBER.search(sentence), NAME.search(sentence)
    kind = rng.choice(["source"] + ["number"] * 2 * bool(number) + ["name"] * bool(name))
    match = {"number": number, "name": name}.get(kind)
    if not match:
        return kind, sentence
    choices = [str(int(match[0]) + step) for step in range(1, 99)] if kind == "number" else rng.sample(names, 20)
    other = next(choice for choice in choices if choice.lower() not in passage.lower())
    return kind, sentence[: match.start()] + other + sentence[match.end() :]


def is_accepted(base: Base, chat: ChatDouble, question: str, sentence: str, document: str) -> bool:
    chat.reply = f"{sentence} [1]"
    request = {"question": question, "filter": {"key": "document_id", "type": "eq", "value": document}}
    answer = base.call("POST", f"{base.path}/ask", request)
    assert answer["mode"] == "generated", answer
    return not answer["unsupported"]


def measure(base: Base, chat: ChatDouble, folder: Path, count: int, skip: int) -> dict[str, list[bool]]:
    corpus = {document["_id"]: document for document in read_jsonl(folder / "corpus.jsonl")}
    grades, rng = read_grades(folder / "qrels.tsv"), random.Random(1)
    stated = [(query, sentence) for query in read_jsonl(folder / "queries.jsonl") if (sentence := statement(query))]
    names = sorted({match[0] for _, sentence in stated if (match := NAME.search(sentence))})
    cases = spread(stated[skip::2], count)
    base.add_corpus(
        [corpus[passage] for passage in sorted({passage for query, _ in cases for passage in grades[query["_id"]]})]
    )
    right: dict[str, list[bool]] = defaultdict(list)
    for query, sentence in cases:
        passage = next(iter(grades[query["_id"]]))
        right["supported"].append(is_accepted(base, chat, query["text"], sentence, passage))
        kind, sentence = corrupted(sentence, corpus[passage]["title"] + corpus[passage]["text"], names, rng)
        if kind == "source":
            others = {"key": "document_id", "type": "ne", "value": passage}
            passage = base.search(sentence, mode="keyword", rerank=False, filter=others)[0]["document_id"]
        right[kind].append(not is_accepted(base, chat, query["text"], sentence, passage))
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="PROFILE=FOLDER", help="BEIR layout, with `answers` on each query")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--sentences", type=int, default=120, help="supported sentences from each set")
    parser.add_argument(
        "--other-half", action="store_true", help="the half of the queries that is kept for development"
    )
    args = parser.parse_args()

    chat, accepted, flagged = ChatDouble(), [], []
    never_refuse = {f"LOREBASE_PROFILES__{name}__REFUSE_BELOW": "-100" for name in ("ENGLISH", "MULTILINGUAL")}
    with Service(args.command, chat.settings | never_refuse) as service:
        for number, (profile, folder) in enumerate(given.split("=", 1) for given in args.sets):
            right = measure(
                service.create_base(f"set{number}", profile), chat, Path(folder), args.sentences, int(args.other_half)
            )
            print(Path(folder).name, *(f"{kind} {sum(of)}/{len(of)}" for kind, of in sorted(right.items())), flush=True)
            accepted += right.pop("supported")
            flagged += [verdict for verdicts in right.values() for verdict in verdicts]
    shares = sum(accepted) / len(accepted), sum(flagged) / len(flagged)
    conclude(
        shares[0] >= 0.9 and shares[1] >= 0.85,
        f"of {len(accepted)} each, accepted {shares[0]:.1%} and flagged {shares[1]:.1%}",
    )


if __name__ == "__main__":
    main()
