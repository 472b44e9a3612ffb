#!/usr/bin/env python3
"""The stack that a Python team would assemble: FastAPI, fastembed, Qdrant's local mode, bm25s, rank fusion.

It serves the routes that speed.py and retrieval.py call, in English only and with no reranker.
It keeps everything in memory and nothing on disk, which favours it in a race.
"""

from __future__ import annotations

import argparse
from collections import Counter
from typing import Any

import bm25s
import Stemmer
import uvicorn
from fastapi import FastAPI
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub import snapshot_download
from qdrant_client import QdrantClient, models
from semantic_text_splitter import TextSplitter
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
CHUNK_TOKENS = 254
RECALL_DEPTH = 50


class Index:
    def __init__(self) -> None:
        folder = snapshot_download(MODEL)
        TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), dim=384)
        self.embedder = TextEmbedding(MODEL, specific_model_path=folder)
        tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.splitter = TextSplitter.from_huggingface_tokenizer(tokenizer, CHUNK_TOKENS)
        self.stemmer = Stemmer.Stemmer("english")
        self.qdrant = QdrantClient(":memory:")
        self.qdrant.create_collection("chunks", models.VectorParams(size=384, distance=models.Distance.COSINE))
        self.chunks: list[dict[str, Any]] = []
        self.bm25: bm25s.BM25 | None = None

    def terms(self, texts: list[str]) -> Any:
        return bm25s.tokenize(texts, stopwords="en", stemmer=self.stemmer, return_ids=False, show_progress=False)

    def add(self, documents: list[dict[str, str]]) -> None:
        new: list[dict[str, Any]] = [
            {"document_id": d["id"], "text": text, "also_in": []}
            for d in documents
            for text in self.splitter.chunks(f"{d.get('title', '')} {d['text']}")
        ]
        vectors = self.embedder.embed([chunk["text"] for chunk in new], batch_size=32)
        points = [models.PointStruct(id=n, vector=v.tolist()) for n, v in enumerate(vectors, len(self.chunks))]
        self.qdrant.upsert("chunks", points)
        self.chunks += new
        self.bm25 = None

    def by_keyword(self, query: str) -> list[int]:
        if self.bm25 is None:
            self.bm25 = bm25s.BM25()
            self.bm25.index(self.terms([chunk["text"] for chunk in self.chunks]), show_progress=False)
        ids, _ = self.bm25.retrieve(self.terms([query]), k=min(RECALL_DEPTH, len(self.chunks)), show_progress=False)
        return [int(number) for number in ids[0]]

    def by_vector(self, query: str) -> list[int]:
        vector = next(iter(self.embedder.query_embed(query)))
        return [
            int(p.id) for p in self.qdrant.query_points("chunks", vector, limit=RECALL_DEPTH, with_payload=False).points
        ]

    def search(self, request: dict[str, Any]) -> list[dict[str, Any]]:
        recalls = {
            "keyword": [self.by_keyword],
            "vector": [self.by_vector],
            "hybrid": [self.by_keyword, self.by_vector],
        }
        fused: Counter[int] = Counter()
        for recall in recalls[request.get("mode", "hybrid")]:
            fused.update({chunk: 1 / (61 + rank) for rank, chunk in enumerate(recall(request["query"]))})
        taken: Counter[str] = Counter()
        hits = []
        for number, _ in fused.most_common():
            chunk = self.chunks[number]
            taken[chunk["document_id"]] += 1
            if taken[chunk["document_id"]] <= request.get("per_document", len(fused)):
                hits.append(chunk)
        return hits[: request.get("top_k", 10)]


index = Index()
app = FastAPI()


@app.get("/readyz")
@app.post("/api/v1/bases")
@app.get("/api/v1/bases/{base}")
def status() -> dict[str, Any]:
    return {"documents": {"queued": 0, "processing": 0}}


@app.post("/api/v1/bases/{base}/documents")
def add(request: dict[str, Any]) -> None:
    index.add(request["documents"])


@app.post("/api/v1/bases/{base}/search")
def search(request: dict[str, Any]) -> dict[str, Any]:
    return {"results": index.search(request)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--listen")
    host, port = parser.parse_known_args()[0].listen.split(":")
    uvicorn.run(app, host=host, port=int(port), log_level="warning")
