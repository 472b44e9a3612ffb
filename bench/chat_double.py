"""A double of an OpenAI-compatible chat server that at once says what it is told to."""

from __future__ import annotations

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class ChatDouble:
    def __init__(self) -> None:
        self.reply = ""
        self.busy_s = 0.0  # From the last request's arrival to its first token.
        self.last_request: Any = None
        double = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def log_message(self, *_: object) -> None:
                pass

            def do_POST(self) -> None:
                started = time.perf_counter()
                double.last_request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                is_streamed = double.last_request["stream"]
                choice = {"delta" if is_streamed else "message": {"content": double.reply}, "finish_reason": "stop"}
                reply = json.dumps({"choices": [choice]})
                body = (f"data: {reply}\n\ndata: [DONE]\n\n" if is_streamed else reply).encode()
                double.busy_s = time.perf_counter() - started
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.settings = {"LOREBASE_CHAT_URL": f"http://127.0.0.1:{server.server_port}/v1"}
