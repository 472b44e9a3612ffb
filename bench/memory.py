#!/usr/bin/env python3
"""How much memory does a file of very short blocks take while it is read and chunked?

Each kind of file goes to a new service, after a small one that loads the model. The figures are the growth of the
service's heap and of its parser's, over the file's size.
"""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path

from service import DEFAULT_COMMAND, Base, Service, conclude

MOST_TIMES = 6
# Only the first three are read as a stream. The others are there to show what a whole tree or table costs.
KINDS = {
    "paragraphs.txt": ("", "ab\n\n"),
    "paragraphs.md": ("", "ab\n\n"),
    "sentences.txt": ("", "Ab. "),
    "list.md": ("", "- ab\n"),
    "rows.csv": ("a,b\n", "1,2\n"),
    "paragraphs.html": ("<html><body>", "<p>ab"),
}
STREAMED = list(KINDS)[:3]


def heap_mb(process: int) -> float:
    try:
        status = Path(f"/proc/{process}/status").read_text()
        return int(status.split("RssAnon:")[1].split()[0]) / 1000
    except (OSError, IndexError):
        return 0  # It has just ended.


def parsers_mb(service: int) -> float:
    try:
        lists = [path.read_text() for path in Path(f"/proc/{service}/task").glob("*/children")]
    except OSError:
        return 0
    return sum(heap_mb(int(child)) for children in lists for child in children.split())


def take_in(service: Service, base: Base, name: str, text: str) -> tuple[float, float, str]:
    """Returns the most that the service's heap and the parser's reached, and the document's status."""
    part = f'--cut\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n{text}\r\n--cut--\r\n'
    base.call("POST", f"{base.path}/documents", part.encode(), "multipart/form-data; boundary=cut")
    own = parser = 0.0
    while (status := base.call("GET", f"{base.path}/documents/{name}")["status"]) in ("queued", "processing"):
        for _ in range(50):
            own, parser = max(own, heap_mb(service.process.pid)), max(parser, parsers_mb(service.process.pid))
            time.sleep(0.005)
    return own, parser, status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--megabytes", type=int, default=16)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    worst = 0.0
    for name in options.kinds:
        start, unit = KINDS[name]
        with Service(options.command) as service:
            base = service.create_base("memory", "english")
            own_before, parser_before, _ = take_in(service, base, f"small-{name}", start + unit * 20_000)
            text = start + unit * (options.megabytes * 1_000_000 // len(unit))
            own, in_parser, status = take_in(service, base, name, text)
        times = [max(0, grown) / options.megabytes for grown in (own - own_before, in_parser - parser_before)]
        print(json.dumps({"file": name, "status": status, "service": round(times[0], 1), "parser": round(times[1], 1)}))
        worst = max(worst, times[0], times[1] if name in STREAMED else 0, MOST_TIMES + 1 if status != "ready" else 0)
    conclude(worst <= MOST_TIMES, f"the service, and a parser that streams, grow by at most {worst:.1f} times the file")


if __name__ == "__main__":
    main()
