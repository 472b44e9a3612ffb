#!/usr/bin/env python3
"""Checks that the docs name only paths that exist, and that relative links in Markdown files resolve."""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).resolve().parents[2]
LISTED = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, encoding="utf-8")
TRACKED = [Path(name) for name in LISTED.split("\0") if name]
FOLDERS = tuple({f"{path.parts[0]}/" for path in TRACKED if len(path.parts) > 1})


@cache
def blocks(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """As GitHub makes them: lower case, no punctuation, and a number after a repeat."""
    found: set[str] = set()
    for opening, heading in zip(blocks(page), blocks(page)[1:], strict=False):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children or [] if part.type in ("text", "code_inline"))
            anchor = stem = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{stem}-{repeats}"
            found.add(anchor)
    return found


def resolves(page: Path, link: str) -> bool:
    url = urlsplit(link)
    if url.scheme or url.netloc:
        return True
    path = unquote(url.path)
    target = ROOT / path[1:] if path.startswith("/") else page.parent / (path or page.name)
    if not target.exists():
        return False
    return not url.fragment or target.suffix != ".md" or unquote(url.fragment) in anchors(target)


def faults(name: Path) -> Iterator[str]:
    names_paths = str(name) in ("ARCHITECTURE.md", "CONTRIBUTING.md") or name.parent == Path("docs")
    for block in blocks(ROOT / name):
        place = f"{name}:{block.map[0] + 1}" if block.map else name
        for token in block.children or []:
            link = token.attrGet("href") or token.attrGet("src")
            if link and not resolves(ROOT / name, str(link)):
                yield f"{place}: broken link {unquote(str(link))}"
            if names_paths and token.type == "code_inline" and token.content.startswith(FOLDERS):
                # What follows a space is a command's arguments.
                path = token.content.split()[0]
                if not any(ROOT.glob(path)):
                    yield f"{place}: no such path {path}"


if __name__ == "__main__":
    if found := [fault for name in TRACKED if name.suffix == ".md" for fault in faults(name)]:
        sys.exit("\n".join(found))
    print("ok: paths and links in the docs")
