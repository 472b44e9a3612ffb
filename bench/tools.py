"""Is the right tool among the five that are chosen from hundreds, and how many prompt tokens does choosing save?

DATA is the folder `berkeley-function-call-leaderboard/bfcl_eval/data` of github.com/ShishirPatil/gorilla.
"""

from __future__ import annotations

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from chat_double import ChatDouble
from service import DEFAULT_COMMAND, Service, conclude, read_jsonl, spread

TOKENIZER = "HuggingFaceTB/SmolLM2-360M-Instruct"
TYPES = {"dict": "object", "float": "number", "tuple": "array", "any": "string"}
METHODS: dict[str, dict[str, Any]] = {
    "cosine": {"mode": "vector", "rerank": False},
    "with keywords": {"rerank": False},
    "with keywords and reranker": {},
}


def as_schema(value: Any) -> Any:
    """The set names types as Python does."""
    if not isinstance(value, dict):
        return value
    schema = {key: as_schema(inner) for key, inner in value.items() if key != "default"}
    return schema | {"type": TYPES.get(kind, kind)} if isinstance(kind := value.get("type"), str) else schema


def as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_toml(key)} = {as_toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def load(data: Path, parts: list[str]) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """All tools by name, the first of each name, and each question with the name of its tool."""
    tools: dict[str, Any] = {}
    questions = []
    for file in (f"BFCL_v4_{part}.json" for part in parts):
        for case, answer in zip(read_jsonl(data / file), read_jsonl(data / "possible_answer" / file), strict=True):
            for tool in case["function"]:
                tools.setdefault(tool["name"].replace(".", "_"), tool)
            questions.append(
                (case["question"][0][-1]["content"], next(iter(answer["ground_truth"][0])).replace(".", "_"))
            )
    return tools, questions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--profile", default="granite")
    parser.add_argument("--parts", nargs="+", default=["simple_python", "multiple"])
    parser.add_argument("--questions", type=int, default=10_000)
    arguments = parser.parse_args()
    tools, questions = load(arguments.data, arguments.parts)
    questions = spread(questions, arguments.questions)
    chat, tokenizer = ChatDouble(), Tokenizer.from_pretrained(TOKENIZER)
    chat.reply = "NO_ANSWER"

    def declared(offered: list[Any]) -> int:
        functions = [{key: tool[key] for key in ("name", "description", "parameters")} for tool in offered]
        return len(tokenizer.encode(json.dumps([{"type": "function", "function": one} for one in functions])))

    with tempfile.NamedTemporaryFile("w", suffix=".toml", encoding="utf-8") as settings:
        settings.write("[tools]\nskills = []\n[tools.http]\n")
        for name, tool in tools.items():
            url, schema = chat.settings["LOREBASE_CHAT_URL"], as_schema(tool["parameters"])  # None is ever called.
            settings.write(
                f"{name} = {as_toml({'description': tool['description'], 'url': url, 'parameters': schema})}\n"
            )
        settings.flush()
        with Service(arguments.command, {**chat.settings, "LOREBASE_CONFIG": settings.name}) as service:
            base = service.create_base("tools", arguments.profile)
            service.call("PATCH", "/api/v1/bases/tools", {"allowed_tools": ["*"]})
            print(f"{len(tools)} tools, {len(questions)} questions, {arguments.profile}")
            found = {}
            for method, options in METHODS.items():
                choices = [
                    service.call("POST", "/api/v1/tools/search", {"query": question, "base": "tools", **options})
                    for question, _ in questions
                ]
                names = [[tool["name"] for tool in choice["tools"]] for choice in choices]
                first, found[method] = (
                    statistics.mean(
                        right in chosen[:depth] for chosen, (_, right) in zip(names, questions, strict=True)
                    )
                    for depth in (1, 5)
                )
                ms = statistics.median(choice["timings_ms"]["total"] for choice in choices)
                print(f"{method}: first {first:.1%}, in the top 5 {found[method]:.1%}, {ms:.0f} ms")
            request = {"question": questions[0][0], "tools": True, "debug": True}
            messages = service.call("POST", f"{base.path}/ask", request)["prompt"]
            around = sum(len(tokenizer.encode(message["content"])) for message in messages)
            everything = around + declared(service.call("GET", "/api/v1/tools")["tools"])
    chosen = around + statistics.mean(declared(choice["pinned"] + choice["tools"]) for choice in choices)
    share, saved = found["with keywords and reranker"], 1 - chosen / everything
    conclude(
        len(tools) >= 500 and share >= max(0.9, found["cosine"]) and saved >= 0.95,
        f"{share:.1%} in the top 5; {chosen:.0f} prompt tokens in place of {everything}, {saved:.1%} fewer",
    )


if __name__ == "__main__":
    main()
