#!/usr/bin/env python3
"""Writes values.json: what sentence-transformers computes for the texts below. Needs that package and torch."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

EMBEDDERS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "intfloat/e5-small-v2",
]
RERANKERS = ["cross-encoder/ms-marco-MiniLM-L6-v2", "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"]
POSITIONS = 512
# Vectors are stored as whole multiples of 1 / SCALE, which costs less than 1e-6 of cosine.
SCALE = 10_000

FERRY = (
    "The night ferry leaves the north pier at 22:40 and reaches the island shortly after six. Bicycles travel free, "
    "but cars must be booked two days ahead. When the wind is above force seven the crossing is cancelled, and "
    "passengers may choose between a refund and a seat on the next boat. Dogs stay on the upper deck, where there is "
    "a heated shelter. The kitchen serves soup until midnight and opens again for breakfast an hour before arrival."
)
LIBRARY = (
    "社区图书馆每周二至周日开放，周一闭馆整理书架。读者凭借书证一次最多可借八本书，借期三十天，到期前可以在网上续借一次。"
    "逾期未还的，每本每天收取两角钱。三楼的自习室需要提前预约，儿童阅览区周末上午有讲故事活动。"
    "如果图书丢失或者严重损坏，读者可以购买同一版本赔偿，也可以按定价的两倍付款。"
)
TEXTS = [
    "",
    "ferry",
    "What happens if the crossing is cancelled?",
    "一次最多可以借几本书？",
    "型號 XR-200 的保固期是２４個月，详见 Appendix B（第３页）。",
    "Café naïve Straße İstanbul ﬁne e\u0301 ½ 한국어 ไทย 🙂🦀\tzero\u200bwidth\x07  two\u00a0spaces\r\nend",
    f"𠀀𪚥 {'x' * 120} snake_case a+b=c don't https://example.org/a?b=1",
    FERRY,
    LIBRARY,
    # Longer than the position table.
    " ".join([FERRY, LIBRARY] * 3),
]
# Positions in TEXTS. The last two pairs are cut on one side and on both.
PAIRS = [(2, 7), (2, 8), (3, 8), (3, 7), (1, 0), (4, 4), (3, 9), (9, 9)]


def embeddings(name: str) -> dict[str, Any]:
    model = SentenceTransformer(name, device="cpu")
    model.max_seq_length = POSITIONS
    vectors = model.encode(TEXTS, batch_size=1, normalize_embeddings=True)
    return {
        "counts": [len(model.tokenizer(text, add_special_tokens=False)["input_ids"]) for text in TEXTS],
        "vectors": [[round(float(value) * SCALE) for value in vector] for vector in vectors],
    }


def logits(name: str) -> list[float]:
    model = CrossEncoder(name, device="cpu", max_length=POSITIONS, activation_fn=torch.nn.Identity())
    scores = model.predict([(TEXTS[query], TEXTS[passage]) for query, passage in PAIRS], batch_size=1)
    return [round(float(score), 4) for score in scores]


def main() -> None:
    values = {
        "texts": TEXTS,
        "pairs": PAIRS,
        "embedders": {name: embeddings(name) for name in EMBEDDERS},
        "rerankers": {name: logits(name) for name in RERANKERS},
    }
    text = json.dumps(values, ensure_ascii=False, separators=(",", ":"))
    Path(__file__).with_name("values.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
