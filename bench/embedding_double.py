"""A double of an embedding server, so that embedding is not the cost."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


def seeded(text: str, dimension: int = 32) -> list[int]:
    return [byte - 128 for byte in hashlib.shake_128(text.encode()).digest(dimension)]


def serve_double(vector_of: Callable[[str], Any] = seeded) -> dict[str, str]:
    """Returns the settings of a profile named `double`."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            body = json.dumps({"embeddings": [vector_of(text) for text in texts]}).encode()
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    embedding = {
        "PROVIDER": "ollama",
        "URL": f"http://127.0.0.1:{server.server_port}",
        "MODEL": "double",
        "BATCH": "100",
    }
    return {f"LOREBASE_PROFILES__DOUBLE__EMBEDDING__{name}": value for name, value in embedding.items()}
