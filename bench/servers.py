"""PostgreSQL and Qdrant on scratch folders and loopback, which a benchmark can kill and start again."""

from __future__ import annotations

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

from service import free_port


class Server:
    def __init__(self) -> None:
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="lorebase-server-")), free_port()
        self.command: list[str] = []
        self.env = dict(os.environ)
        self.user: str | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=self.env, user=self.user, stdout=log, stderr=log
            )
        while not self.is_up():
            if self.process.poll() is not None:
                raise RuntimeError((self.folder / "log").read_text()[-600:])
            time.sleep(0.1)

    def is_up(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self) -> None:
        """Without warning, and with every process that it started."""
        if self.process.poll() is not None:
            return
        self.process.send_signal(signal.SIGSTOP)
        subprocess.run(["pkill", "-KILL", "-P", str(self.process.pid)], check=False)
        self.process.kill()
        self.process.wait()


class Postgres(Server):
    def __init__(self, programs: Path) -> None:
        super().__init__()
        self.programs = programs
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        create = [str(programs / "initdb"), "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8"]
        subprocess.run(create, cwd=self.folder, user=self.user, check=True, capture_output=True)
        self.command = [str(programs / "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.settings = {"LOREBASE_DATABASE_URL": self.url}

    def is_up(self) -> bool:
        ask = [str(self.programs / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.run(ask, check=False).returncode == 0


class Qdrant(Server):
    def __init__(self, program: Path) -> None:
        super().__init__()
        self.rest_port = free_port()
        self.command = [str(program.resolve()), "--disable-telemetry"]
        self.env |= {
            "QDRANT__SERVICE__HOST": "127.0.0.1",
            "QDRANT__SERVICE__HTTP_PORT": str(self.rest_port),
            "QDRANT__SERVICE__GRPC_PORT": str(self.port),
        }
        self.settings = {"LOREBASE_QDRANT_URL": f"http://127.0.0.1:{self.port}"}
