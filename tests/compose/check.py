#!/usr/bin/env python3
"""Checks compose.yaml with no Docker engine. The argument is the `docker-compose` program."""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def config(environment):
    command = [sys.argv[1], "--env-file", "/dev/null", "--profile", "*", "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)


keyless = config({})
assert keyless.returncode != 0 and "LOREBASE_API_KEY" in keyless.stderr, "the key must be required"

keyed = config({"LOREBASE_API_KEY": "key"})
assert keyed.returncode == 0, keyed.stderr
services = json.loads(keyed.stdout)["services"]
assert {name for name, service in services.items() if "profiles" not in service} == {"lorebase", "postgres", "qdrant"}
for name, service in services.items():
    is_lorebase = "build" in service
    assert ("ports" in service) == is_lorebase, f"only Lorebase publishes a port: {name}"
    assert service["volumes"], f"{name} keeps nothing"
    assert is_lorebase or "healthcheck" in service, f"{name} has no health check"
    assert is_lorebase or re.search(r":v?\d+\.\d+", service["image"]), f"the image of {name} is not pinned"

dockerfile = (ROOT / "Dockerfile").read_text()
rust = re.search(r'rust-version = "(.+)"', (ROOT / "Cargo.toml").read_text())[1]
assert f"FROM rust:{rust}." in dockerfile, "the image is built with another Rust than the project's"
print("ok: compose.yaml")
