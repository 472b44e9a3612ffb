#!/usr/bin/env python3
"""Ask as employees do, about a company's files among unrelated real ones, with default settings.

Each question is judged twice. Quoted: with no chat model, the answer holds `answer_holds`, lacks `answer_lacks` and is
at most `longest` characters (600 by default); or it is refused where the question says `refuse`. Prompted: a double's
last prompt holds `prompt_holds` within 14,000 characters, so that a good model could answer. A list within a list gives
alternatives.
"""

from __future__ import annotations

import argparse
import re
import statistics
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

from chat_double import ChatDouble
from service import DEFAULT_COMMAND, Base, Service, conclude, read_jsonl

LONGEST_PROMPT = 14_000


def squeeze(text: str) -> str:
    return re.sub(r"[\s,*]", "", unicodedata.normalize("NFKC", text).lower())


def held(text: str, facts: list[Any]) -> list[bool]:
    return [any(squeeze(one) in squeeze(text) for one in ([fact] if isinstance(fact, str) else fact)) for fact in facts]


def ask(base: Base, question: Any) -> Any:
    return base.call("POST", f"{base.path}/ask", {"question": question["text"], "history": question.get("history", [])})


def is_quoted_right(question: Any, reply: Any) -> bool:
    if question.get("refuse"):
        return bool(reply["refused"])
    if question["kind"] == "small_talk":
        return not reply["refused"] and not reply["citations"]
    answer = re.sub(r"\[\d+\]", "", reply["answer"])
    return (
        not reply["refused"]
        and all(held(answer, question["answer_holds"]))
        and not any(held(answer, question.get("answer_lacks", [])))
        and len(answer) <= question.get("longest", 600)
    )


def is_prompted_right(base: Base, question: Any, double: ChatDouble) -> bool:
    double.last_request = None
    ask(base, question)
    said = {turn["content"] for turn in question.get("history", [])}
    messages = double.last_request["messages"] if double.last_request else []
    prompt = "\n".join(str(message["content"]) for message in messages if str(message["content"]) not in said)
    return all(held(prompt, question["prompt_holds"])) and len(prompt) <= LONGEST_PROMPT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with `files/` and `questions.jsonl`")
    parser.add_argument("--beside", type=Path, nargs="*", default=[], help="unrelated files to add")
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--profile")
    parser.add_argument("--quoted", type=float, default=0.0, help="share that must be right with no chat model")
    parser.add_argument("--prompted", type=float, default=0.0, help="share whose facts must reach the prompt")
    parser.add_argument(
        "--may-refuse", type=float, default=1.0, help="share of the answerable questions, with no chat model"
    )
    parser.add_argument("--verbose", action="store_true", help="print each miss")
    args = parser.parse_args()

    questions = read_jsonl(args.folder / "questions.jsonl")
    quoted: dict[str, list[bool]] = defaultdict(list)
    prompted: dict[str, list[bool]] = defaultdict(list)
    wrongly_refused = []
    double = ChatDouble()
    double.reply = "Noted."
    with Service(args.command, {"LOREBASE_OCR": "off"}) as service:
        base = service.create_base("check", args.profile)
        for file in [*sorted((args.folder / "files").iterdir()), *args.beside]:
            base.upload(file)
        for question in questions:
            reply = ask(base, question)
            quoted[question["kind"]].append(right := is_quoted_right(question, reply))
            if not question.get("refuse"):
                wrongly_refused.append(reply["refused"])
            if args.verbose and not right:
                print(f"quoted, {question['kind']}: {question['text']} -> {reply['answer'][:160]!r}")
        service.kill()
        service.env |= double.settings
        service.start()
        for question in filter(lambda one: one.get("prompt_holds"), questions):
            prompted[question["kind"]].append(right := is_prompted_right(base, question, double))
            if args.verbose and not right:
                print(f"prompted, {question['kind']}: {question['text']}")
    for kind, results in quoted.items():
        print(
            f"{kind:14} quoted {sum(results):2} of {len(results):2}   prompted {sum(prompted[kind]):2} of {len(prompted[kind]):2}"
        )
    shares = [statistics.mean(right for results in tally.values() for right in results) for tally in (quoted, prompted)]
    conclude(
        shares[0] >= args.quoted and shares[1] >= args.prompted and statistics.mean(wrongly_refused) <= args.may_refuse,
        f"everyday: quoted right {shares[0]:.0%}, facts in the prompt {shares[1]:.0%}, "
        f"wrongly refused {statistics.mean(wrongly_refused):.0%}, of {len(questions)} questions",
    )


if __name__ == "__main__":
    main()
