"""Start the service on a scratch folder and talk to it over loopback."""

from __future__ import annotations

import http.client
import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any, Self

DEFAULT_COMMAND = "target/release/lorebase"


class Refused(Exception):
    """The service answered with a status of 400 or more."""

    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"HTTP {status}: {body[:300]}")
        self.status, self.body = status, body


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Service:
    """One `COMMAND serve` process with its own data folder and port."""

    def __init__(
        self, command: str = DEFAULT_COMMAND, env: dict[str, str] | None = None, data: Path | None = None
    ) -> None:
        self.command = shlex.split(command)
        self.env = {**os.environ, **(env or {})}
        self.key = self.env.get("LOREBASE_API_KEY")
        self.scratch = tempfile.TemporaryDirectory(prefix="lorebase-check-")
        self.log = Path(self.scratch.name) / "log"
        self.data = data or Path(self.scratch.name) / "data"

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.scratch.cleanup()

    def start(self) -> None:
        self.port = free_port()
        flags = ["serve", "--data", str(self.data), "--listen", f"127.0.0.1:{self.port}"]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command + flags, stdout=log, stderr=log, env=self.env)
        deadline = time.monotonic() + 600  # A first start may download models.
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.call("GET", "/readyz")
                return
            except (OSError, Refused):
                time.sleep(0.05)
        self.kill()
        sys.exit(f"the service did not become ready: {self.log.read_text()[-600:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def peak_memory_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def call(self, method: str, path: str, body: Any = None, content_type: str = "application/json") -> Any:
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=1800)
        try:
            headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
            connection.request(method, path, body, headers | ({"Content-Type": content_type} if body else {}))
            response = connection.getresponse()
            raw = response.read()
        finally:
            connection.close()
        if response.status >= 400:
            raise Refused(response.status, raw.decode(errors="replace"))
        return json.loads(raw) if raw and "json" in response.getheader("Content-Type", "") else None

    def create_base(self, name: str, profile: str | None = None) -> Base:
        self.call("POST", "/api/v1/bases", {"name": name, "profile": profile})
        return Base(self, name)


class Base:
    """The routes of one knowledge base."""

    def __init__(self, service: Service, name: str) -> None:
        self.call, self.path = service.call, f"/api/v1/bases/{name}"

    def add(self, documents: list[dict[str, str]]) -> None:
        for start in range(0, len(documents), 200):
            self.call("POST", f"{self.path}/documents", {"documents": documents[start : start + 200]})

    def add_corpus(self, corpus: list[dict[str, str]]) -> None:
        self.add(
            [{"id": d["_id"], "title": d.get("title", ""), "text": d["text"]} for d in corpus if d["text"].strip()]
        )
        self.settle()

    def upload(self, file: Path, wait: bool = True) -> None:
        boundary = uuid.uuid4().hex
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{file.name}"\r\n\r\n'
        body = head.encode() + file.read_bytes() + f"\r\n--{boundary}--\r\n".encode()
        self.call(
            "POST", f"{self.path}/documents?wait={json.dumps(wait)}", body, f"multipart/form-data; boundary={boundary}"
        )

    def fill(self, folder: Path) -> None:
        """From its `corpus.jsonl` or its `files/`."""
        if (folder / "corpus.jsonl").exists():
            return self.add_corpus(read_jsonl(folder / "corpus.jsonl"))
        for file in sorted((folder / "files").iterdir()):
            self.upload(file)
        return self.settle()

    def settle(self, limit_s: float = 3600) -> None:
        deadline = time.monotonic() + limit_s
        while time.monotonic() < deadline:
            counts = self.call("GET", self.path)["documents"]
            if counts["queued"] + counts["processing"] == 0:
                return
            time.sleep(0.1)
        sys.exit(f"documents are still unfinished after {limit_s} s: {counts}")

    def search(self, query: str, **options: Any) -> Any:
        return self.call("POST", f"{self.path}/search", {"query": query, **options})["results"]

    def ask(self, question: str) -> Any:
        return self.call("POST", f"{self.path}/ask", {"question": question})


def read_jsonl(path: Path) -> list[Any]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def spread(items: list[Any], limit: int) -> list[Any]:
    """At most `limit` items, evenly spaced, so that every run takes the same ones."""
    return items if len(items) <= limit else [items[i * len(items) // limit] for i in range(limit)]


def conclude(holds: bool, figure: str) -> None:
    print(("ok: " if holds else "short: ") + figure)
    sys.exit(0 if holds else 1)
