#!/usr/bin/env python3
"""Time `lorebase extract` beside pypdf, or see how its time and memory grow with a file.

Comparing needs `pip install pypdf cryptography`. Every timing is of a whole process, its start included.
Peak memory is that of the largest process that a command starts.
"""

from __future__ import annotations

import argparse
import importlib.metadata
import os
import random
import shlex
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PYPDF = "import sys, pypdf\nfor page in pypdf.PdfReader(sys.argv[1]).pages: print(page.extract_text())"
WORDS = ["ferry", "harbour", "island", "ticket", "tide", "cargo", "pier", "crew", "sails", "waits", "the", "at", "for"]

# A child's peak memory starts from its parent's, so the parent is a fresh interpreter that has loaded next to nothing.
# On Linux it adopts the parser's process, whose memory would go uncounted if the command exits without waiting for it.
MEASURE = """
import contextlib, ctypes, os, resource, sys, time
PR_SET_CHILD_SUBREAPER = 36
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
start = time.perf_counter()
_, status = os.waitpid(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
seconds = time.perf_counter() - start
with contextlib.suppress(ChildProcessError):
    while os.wait():
        pass
print(status, seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def measure(command: list[str], repeats: int) -> Cost | None:
    """The quickest of several runs, or None if the command fails."""
    costs = []
    for _ in range(repeats):
        launcher = [sys.executable, "-I", "-S", "-c", MEASURE, *command]
        report = subprocess.check_output(launcher, env={**os.environ, "LOREBASE_OCR": "off"}, text=True)
        status, seconds, peak = report.split()
        if status != "0":
            return None
        costs.append(Cost(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6))
    return min(costs, key=lambda cost: cost.seconds)


def compare(command: list[str], folder: Path, repeats: int) -> None:
    print(f"{'file':40} {'lorebase':>10} {'pypdf ' + importlib.metadata.version('pypdf'):>14} {'ratio':>7}")
    timings = []
    for file in sorted(folder.glob("*.pdf")):
        ours = measure([*command, "extract", str(file)], repeats)
        theirs = measure([sys.executable, "-c", PYPDF, str(file)], repeats)
        if ours and theirs:
            timings.append((ours.seconds, theirs.seconds))
            print(comparison(file.name, ours.seconds, theirs.seconds), flush=True)
        else:
            print(f"{file.name:40} left out, since {'pypdf' if ours else 'lorebase'} does not read it")
    if not timings:
        sys.exit(f"no PDF in {folder} was read by both")
    print(comparison(f"all {len(timings)} files", sum(t[0] for t in timings), sum(t[1] for t in timings)))


def comparison(name: str, ours: float, theirs: float) -> str:
    return f"{name:40} {ours:9.3f}s {theirs:13.3f}s {theirs / ours:6.1f}x"


def write_pdf(path: Path, pages: int) -> None:
    """Two columns of text on each page, under a heading and above a page number."""
    chance = random.Random(0)
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(pages))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {pages} /Kids [{kids}] /MediaBox [0 0 595 842] >>".encode(),
        b"<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>",
    ]
    for page in range(1, pages + 1):
        text = f"BT /F 16 Tf 60 760 Td (Section {page}) Tj ET BT /F 9 Tf 290 40 Td ({page}) Tj ET "
        for left in (60, 310):
            lines = (" ".join(chance.choices(WORDS, k=7)) + ("." if line % 5 == 4 else "") for line in range(50))
            text += f"BT /F 10 Tf 12 TL {left} 730 Td " + " ".join(f"({line}) '" for line in lines) + " ET "
        packed = zlib.compress(text.encode())
        objects.append(b"<< /Type /Page /Parent 2 0 R /Resources 3 0 R /Contents %d 0 R >>" % (len(objects) + 2))
        objects.append(b"<< /Filter /FlateDecode /Length %d >>\nstream\n%b\nendstream" % (len(packed), packed))
    with path.open("wb") as file:
        file.write(b"%PDF-1.7\n")
        table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
        for number, body in enumerate(objects, 1):
            table += b"%010d 00000 n \n" % file.tell()
            file.write(b"%d 0 obj\n%b\nendobj\n" % (number, body))
        trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, file.tell())
        file.write(table + trailer)


def table_rows(count: int) -> Iterator[list[str | int]]:
    chance = random.Random(0)
    yield ["Order", "Port", "Crates", "Note"]
    for number in range(count):
        yield [f"A-{number}", chance.choice(WORDS), chance.randrange(1000), " ".join(chance.choices(WORDS, k=6))]


def write_csv(path: Path, rows: int) -> None:
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in table_rows(rows)))


def write_xlsx(path: Path, rows: int) -> None:
    schemas = "http://schemas.openxmlformats.org"
    main, kinds = f"{schemas}/spreadsheetml/2006/main", f"{schemas}/officeDocument/2006/relationships"
    media = "application/vnd.openxmlformats-"

    def cell(value: str | int) -> str:
        return f"<c><v>{value}</v></c>" if isinstance(value, int) else f'<c t="inlineStr"><is><t>{value}</t></is></c>'

    def link(kind: str, target: str) -> str:
        entry = f'<Relationship Id="rId1" Type="{kinds}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{schemas}/package/2006/relationships">{entry}</Relationships>'

    def declare(part: str, kind: str) -> str:
        return f'<Override PartName="{part}" ContentType="{media}officedocument.spreadsheetml.{kind}+xml"/>'

    data = "".join(f'<row r="{at}">{"".join(map(cell, row))}</row>' for at, row in enumerate(table_rows(rows), 1))
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{media}package.relationships+xml"/>'
        f"{declare('/xl/workbook.xml', 'sheet.main')}{declare('/xl/worksheets/sheet1.xml', 'worksheet')}</Types>",
        "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{kinds}">'
        '<sheets><sheet name="Orders" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{main}"><sheetData>{data}</sheetData></worksheet>',
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def growth(command: list[str], repeats: int) -> None:
    kinds: list[tuple[str, Callable[[Path, int], None], int, str]] = [
        ("pdf", write_pdf, 100, "pages"),
        ("xlsx", write_xlsx, 10_000, "rows"),
        ("csv", write_csv, 10_000, "rows"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for extension, write, smaller, unit in kinds:
            costs = []
            for size in (smaller, 10 * smaller):
                file = Path(folder, f"{size}.{extension}")
                write(file, size)
                cost = measure([*command, "extract", str(file), "--chunks"], repeats)
                if cost is None:
                    sys.exit(f"`extract --chunks` failed on the {extension} file of {size} {unit}")
                costs.append(cost)
                print(f"{extension:4} {size:7,} {unit:5} {cost.seconds:8.3f}s {cost.peak_mb:8.1f} MB", flush=True)
            small, large = costs
            print(f"{extension:4} {'ten times':13} {large.seconds / small.seconds:8.1f}x", end="")
            print(f" {large.peak_mb / small.peak_mb:8.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="PDFs to time beside pypdf")
    parser.add_argument("--command", default="target/release/lorebase", type=shlex.split)
    parser.add_argument("--growth", action="store_true", help="time files that it makes in two sizes")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each command, of which the quickest counts")
    args = parser.parse_args()
    if not (args.folder or args.growth):
        parser.error("give a folder of PDFs, --growth, or both")
    if args.folder:
        compare(args.command, args.folder, args.repeats)
    if args.growth:
        growth(args.command, args.repeats)


if __name__ == "__main__":
    main()
