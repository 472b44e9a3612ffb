#!/usr/bin/env python3
"""Runs schemathesis on the OpenAPI description: no input may get a 5xx, or a reply outside its schema.

Generated input holds addresses that the service may call, so both run in a network namespace that has only
loopback. The models must be on disk (`lorebase models pull`). Further arguments go to `schemathesis run`.
"""

from __future__ import annotations

import argparse
import os
import socket
import subprocess
import sys
from pathlib import Path

from service import DEFAULT_COMMAND, Service, conclude

KEY = "fuzz-administrator"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Random names find nothing, so one round aims the routes at a base and a document that exist.
AT_REAL_DATA = r"""
[parameters]
"path.base" = "fuzz"

[[operations]]
include-name = ["DELETE /api/v1/bases/{base}", "DELETE /v1/vector_stores/{base}"]
enabled = false

[[operations]]
include-path-regex = '/(documents|conversations)/\{id\}'
exclude-method = "DELETE"
parameters = { "path.base" = "fuzz", "path.id" = "note" }

[[operations]]
include-path = ["/v1/chat/completions", "/v1/embeddings", "/v1/rerank", "/dify/retrieval"]
parameters = { "body.model" = "fuzz", "body.knowledge_id" = "fuzz" }
"""


def enter_namespace() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        if os.environ.get("FUZZ_API_UNSHARED"):
            sys.exit("the new network namespace has more than loopback")
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        command = ["unshare", "--net", *as_root, sys.executable, *sys.argv]
        os.execvpe(command[0], command, {**os.environ, "FUZZ_API_UNSHARED": "1"})
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def fill(service: Service) -> None:
    base = service.create_base("fuzz", "english")
    base.add([{"id": "note", "title": "Parking", "text": "Visitors park on level two."}])
    base.settle()
    service.call("POST", f"{base.path}/questions", {"question": "Where do I park?", "relevant": ["note"]})
    service.call("POST", f"{base.path}/ask", {"question": "Where do I park?", "conversation_id": "note"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", default=DEFAULT_COMMAND)
    parser.add_argument("--schemathesis", default="schemathesis")
    parser.add_argument("--examples", default="100", help="for each operation, in each round")
    args, further = parser.parse_known_args()
    enter_namespace()

    failed = []
    for name, settings in {"real data": AT_REAL_DATA, "any names": ""}.items():
        with Service(args.command, {"LOREBASE_OFFLINE": "true"}) as service:
            fill(service)
            service.kill()
            service.env["LOREBASE_API_KEY"] = KEY
            service.start()
            Path(service.scratch.name, "schemathesis.toml").write_text(settings)
            run = [args.schemathesis, "run", f"http://127.0.0.1:{service.port}/openapi.json", "--checks", CHECKS]
            run += ["--header", f"Authorization: Bearer {KEY}", "--max-examples", args.examples, *further]
            outcome = subprocess.run(run, cwd=service.scratch.name, env={**os.environ, "no_proxy": "*"}, check=False)
            if outcome.returncode != 0 or service.process.poll() is not None:
                failed.append(name)
            elif settings and not any(Path(service.scratch.name, "data/indexes").iterdir()):
                sys.exit("the base was deleted, so the round met no real data")
    conclude(not failed, f"faults in the rounds: {', '.join(failed)}" if failed else "no fault in either round")


if __name__ == "__main__":
    main()
