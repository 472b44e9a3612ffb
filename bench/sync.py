"""Time the sync of an unchanged folder against its first ingest.

    python bench/sync.py [--files 10000] [--profile english]

Each file is a seeded note of about 120 words. Both times run from the request to the job's end, so they include the
consistency check and the clean-up. The unchanged time is the slowest of three runs. The target is under 1%.
"""

from __future__ import annotations

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from service import DEFAULT_COMMAND, Base, Service, conclude

WORDS = """pump valve gasket invoice tenant refund budget meeting travel hotel contract supplier warranty delivery
engineer customer report policy quarter office checks replaces approves sends needs reviews before after every"""


def write_notes(folder: Path, count: int) -> None:
    chance, words = random.Random(1), WORDS.split()
    for number in range(count):
        path = folder / f"{number % 100:02}" / f"note-{number}.md"
        path.parent.mkdir(exist_ok=True)
        sentences = (" ".join(chance.choices(words, k=12)).capitalize() + "." for _ in range(10))
        path.write_text(f"# Note {number}\n\n{' '.join(sentences)}\n", encoding="utf-8")


def timed_sync(base: Base, outcome: str, count: int) -> float:
    started = time.monotonic()
    job: Any = base.call("POST", f"{base.path}/sync", {})
    while job["finished_at"] is None:
        time.sleep(0.02 if outcome == "unchanged" else 0.25)
        job = base.call("GET", f"/api/v1/jobs/{job['id']}")
    seconds = time.monotonic() - started
    if job["status"] != "succeeded" or job["result"][outcome] != count:
        sys.exit(f"expected {count} files {outcome}: {str(job)[:1000]}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--profile", default="english")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_notes(Path(folder), arguments.files)
        # Neither the wait for writers nor loading the model may lengthen the first ingest.
        settings = {"LOREBASE_SOURCES__ROOTS": folder, "LOREBASE_SOURCES__SETTLE_SECONDS": "0"}
        with Service(arguments.command, settings) as service:
            service.create_base("warm", arguments.profile).add_corpus([{"_id": "a", "text": "Load the model."}])
            base = service.create_base("notes", arguments.profile)
            base.call("PUT", f"{base.path}/sources/notes", {"type": "folder", "path": folder})
            first = timed_sync(base, "added", arguments.files)
            again = max(timed_sync(base, "unchanged", arguments.files) for _ in range(3))
    figure = f"{arguments.files} files: first {first:.1f} s, unchanged {again:.2f} s ({again / first:.2%})"
    conclude(again < first / 100, figure)


if __name__ == "__main__":
    main()
