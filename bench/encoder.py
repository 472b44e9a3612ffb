#!/usr/bin/env python3
"""Races the encoder against fastembed and ONNX Runtime on all-MiniLM-L6-v2.

    cargo build --release --example embed
    pip install fastembed
    bench/encoder.py BEIR_FOLDER

Every engine embeds the same texts on the same number of threads, tokenising included. The engines take turns, and
each one's best round counts. Exits with 1 if the encoder misses a target.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
ONNX_INT8 = "onnx/model_quantized.onnx"
TEXT_TOKENS = 254

TIMES_FASTEMBED = 2.7
TIMES_ONNX_INT8 = 1.0
LEAST_MEAN_COSINE = 0.998

# From texts to the seconds taken and the vectors.
Engine = Callable[[list[str]], tuple[float, Any]]


def timed(embed: Callable[[list[str]], Any]) -> Engine:
    def run(texts: list[str]) -> tuple[float, Any]:
        start = time.perf_counter()
        vectors = embed(texts)
        return time.perf_counter() - start, vectors

    return run


def fastembed(folder: str, threads: int) -> Engine:
    TextEmbedding.add_custom_model(ONNX_MODEL, PoolingType.MEAN, True, ModelSource(hf=ONNX_MODEL), dim=384)
    model = TextEmbedding(ONNX_MODEL, specific_model_path=folder, threads=threads)
    return timed(lambda texts: list(model.embed(texts, batch_size=32)))


def onnx_int8(folder: str, tokenizer: Tokenizer, threads_per_text: int, texts_at_once: int) -> Engine:
    """One text a call, which spares ONNX Runtime the padding."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads_per_text
    session = onnxruntime.InferenceSession(f"{folder}/{ONNX_INT8}", options)

    def embed_one(text: str) -> Any:
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return session.run(None, inputs)[0][0].mean(axis=0)

    def embed(texts: list[str]) -> Any:
        with ThreadPoolExecutor(texts_at_once) as pool:
            return list(pool.map(embed_one, texts))

    return timed(embed)


def encoder(binary: Path, folder: str, precision: str, threads: int) -> Engine:
    def run(texts: list[str]) -> tuple[float, Any]:
        command = [str(binary), folder, precision, str(threads)]
        output = subprocess.run(command, input=json.dumps(texts), stdout=subprocess.PIPE, text=True, check=True)
        result = json.loads(output.stdout)
        return result["seconds"], result["vectors"]

    return run


def read_texts(file: Path, count: int, tokenizer: Tokenizer) -> list[str]:
    """Evenly spaced records, cut so that no engine has to truncate."""
    records = [json.loads(line) for line in file.read_bytes().splitlines()]
    texts = []
    for record in records[:: max(1, len(records) // count)][:count]:
        text = f"{record.get('title', '')} {record['text']}".strip()
        offsets = tokenizer.encode(text, add_special_tokens=False).offsets
        texts.append(text[: offsets[TEXT_TOKENS][0]] if len(offsets) > TEXT_TOKENS else text)
    return texts


def unit(vectors: Any) -> Any:
    return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl and queries.jsonl")
    parser.add_argument("--binary", type=Path, default=Path("target/release/examples/embed"))
    parser.add_argument("--texts", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    threads = arguments.threads

    folder = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    onnx_folder = snapshot_download(ONNX_MODEL, allow_patterns=["*.json", "onnx/model.onnx", ONNX_INT8])
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    texts = read_texts(arguments.data / "corpus.jsonl", arguments.texts, tokenizer)
    queries = read_texts(arguments.data / "queries.jsonl", 100, tokenizer)
    tokens = sum(len(tokenizer.encode(text).ids) for text in texts)

    baseline, ours = "fastembed f32, batches of 32", "encoder int8"
    rivals = {
        "ONNX Runtime int8, threads share a text": onnx_int8(onnx_folder, tokenizer, threads, 1),
        "ONNX Runtime int8, a text to a thread": onnx_int8(onnx_folder, tokenizer, 1, threads),
    }
    engines = {
        baseline: fastembed(onnx_folder, threads),
        **rivals,
        "encoder f32": encoder(arguments.binary, folder, "f32", threads),
        ours: encoder(arguments.binary, folder, "int8", threads),
    }
    rates = dict.fromkeys(engines, 0.0)
    vectors = {}
    for _ in range(arguments.rounds):
        for name, engine in engines.items():
            seconds, vectors[name] = engine(texts)
            rates[name] = max(rates[name], tokens / seconds)
    cosines = {name: (unit(vectors[name]) * unit(vectors[baseline])).sum(axis=1) for name in engines}

    print(f"{len(texts)} texts, {tokens:,} tokens, {threads} threads, best of {arguments.rounds}\n")
    print("| Engine | Tokens/s | Times fastembed | Mean cosine to f32 | Least |\n|---|---|---|---|---|")
    for name, rate in rates.items():
        cosine = cosines[name]
        print(f"| {name} | {rate:,.0f} | {rate / rates[baseline]:.2f} | {cosine.mean():.4f} | {cosine.min():.4f} |")

    alone = encoder(arguments.binary, folder, "int8", 1)
    query_seconds = min(alone(queries)[0] for _ in range(arguments.rounds)) / len(queries)
    query_tokens = sum(len(tokenizer.encode(query).ids) for query in queries) / len(queries)
    print(f"\nA query of {query_tokens:.0f} tokens on average takes {query_seconds * 1000:.2f} ms on one thread.\n")

    targets = [
        ("times fastembed", rates[ours] / rates[baseline], TIMES_FASTEMBED),
        ("times ONNX Runtime int8", rates[ours] / max(rates[name] for name in rivals), TIMES_ONNX_INT8),
        ("mean cosine", cosines[ours].mean(), LEAST_MEAN_COSINE),
    ]
    for name, value, least in targets:
        print(f"{'ok' if value >= least else 'MISSED'}: {value:.4f} {name}, at least {least}")
    return int(any(value < least for _, value, least in targets))


if __name__ == "__main__":
    raise SystemExit(main())
