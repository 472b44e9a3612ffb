"""Time the sync of an unchanged source against its first ingest, and watch its memory.

    python bench/sync.py [--files 10000] [--profile english] [--rclone PROGRAM]

Each file is a seeded note of about 120 words, in a folder or, with --rclone, in a bucket that it serves on loopback. Both
times run from the request to the job's end, so they include the consistency check and the clean-up. The unchanged time is
the slowest of three runs. The target is under 1% for a folder, and under 2% for a bucket.

Memory is how far the heap of a restarted service grows in those three runs, for all of the files and for a tenth of
them. It counts as flat if the two lie within 10 MB.
"""

from __future__ import annotations

import argparse
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from service import DEFAULT_COMMAND, Base, Service, conclude, free_port

WORDS = """pump valve gasket invoice tenant refund budget meeting travel hotel contract supplier warranty delivery
engineer customer report policy quarter office checks replaces approves sends needs reviews before after every"""


def write_notes(folder: Path, count: int) -> None:
    chance, words = random.Random(1), WORDS.split()
    for number in range(count):
        path = folder / f"{number % 100:02}" / f"note-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        sentences = (" ".join(chance.choices(words, k=12)).capitalize() + "." for _ in range(10))
        path.write_text(f"# Note {number}\n\n{' '.join(sentences)}\n", encoding="utf-8")


@contextmanager
def bucket_server(rclone: str, folder: Path, port: int) -> Iterator[None]:
    flags = [f"--addr=127.0.0.1:{port}", "--config=", "--auth-key=reader,bench", "--quiet"]
    with subprocess.Popen([rclone, "serve", "s3", *flags, str(folder)]) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield
        finally:
            server.kill()


def heap_mb(service: Service) -> float:
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0]) / 1024


def timed_sync(service: Service, base: Base, outcome: str, count: int) -> tuple[float, float]:
    """The seconds, and the largest heap that was seen."""
    started, heap = time.monotonic(), 0.0
    job: Any = base.call("POST", f"{base.path}/sync", {})
    while job["finished_at"] is None:
        time.sleep(0.02 if outcome == "unchanged" else 0.25)
        heap = max(heap, heap_mb(service))
        job = base.call("GET", f"/api/v1/jobs/{job['id']}")
    seconds = time.monotonic() - started
    if job["status"] != "succeeded" or job["result"][outcome] != count:
        sys.exit(f"expected {count} files {outcome}: {str(job)[:1000]}")
    return seconds, heap


def measure(arguments: argparse.Namespace, count: int) -> tuple[float, float, float]:
    """The seconds of the first and of an unchanged sync, and the growth of the heap."""
    with ExitStack() as stack:
        top, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        write_notes(top / "notes", count)
        spec: dict[str, Any] = {"type": "folder", "path": str(top / "notes")}
        if arguments.rclone:
            stack.enter_context(bucket_server(arguments.rclone, top, port))
            key = {"access_key": "reader", "secret_key": "bench"}
            spec = {"type": "s3", "endpoint": f"http://127.0.0.1:{port}", "bucket": "notes", "credentials": key}
        settings = {
            "LOREBASE_SOURCES__ROOTS": str(top),
            "LOREBASE_SOURCES__ALLOWED_HOSTS": f"127.0.0.1:{port}",
            "LOREBASE_SOURCES__SETTLE_SECONDS": "0",
        }
        service = stack.enter_context(Service(arguments.command, settings))
        # Neither the wait for writers nor loading the model may lengthen the first ingest.
        service.create_base("warm", arguments.profile).add_corpus([{"_id": "a", "text": "Load the model."}])
        base = service.create_base("notes", arguments.profile)
        base.call("PUT", f"{base.path}/sources/notes", spec)
        first, _ = timed_sync(service, base, "added", count)
        # The heap that the ingest left would hide any growth. A search opens the indexes again.
        service.kill()
        service.start()
        base.search("pump")
        before = heap_mb(service)
        runs = [timed_sync(service, base, "unchanged", count) for _ in range(3)]
    return first, max(seconds for seconds, _ in runs), max(heap for _, heap in runs) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--profile", default="english")
    parser.add_argument("--rclone", metavar="PROGRAM")
    arguments = parser.parse_args()
    _, _, growth_of_a_tenth = measure(arguments, arguments.files // 10)
    first, again, growth = measure(arguments, arguments.files)
    figure = (
        f"{arguments.files} files: first {first:.1f} s, unchanged {again:.2f} s ({again / first:.2%}); "
        f"the heap grows by {growth:.1f} MB, and by {growth_of_a_tenth:.1f} MB for a tenth of them"
    )
    conclude(again / first < (0.02 if arguments.rclone else 0.01) and growth - growth_of_a_tenth < 10, figure)


if __name__ == "__main__":
    main()
