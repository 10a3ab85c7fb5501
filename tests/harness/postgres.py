"""A Postgres of the test's own, for nodes to share."""

import base64
import glob
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from .service import eventually, free_port


class Postgres:
    def __init__(self):
        self.programs = (
            Path(max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=shutil.which("initdb"))).resolve().parent
        )
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="errand-test-postgres-")), free_port()
        self.user = "postgres" if os.geteuid() == 0 else None
        self.url = f"postgres://errand@127.0.0.1:{self.port}/postgres"
        self.settings = {"DATABASE_URL": self.url, "ERRAND_SECRET_KEY": base64.b64encode(b"k" * 32).decode()}

    def __enter__(self):
        self.folder.chmod(0o777)
        initdb = [
            self.programs / "initdb",
            "-U",
            "errand",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
            self.folder / "data",
        ]
        subprocess.run(initdb, user=self.user, cwd="/", check=True, capture_output=True)
        return self.start()

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        command = [
            self.programs / "postgres",
            "-D",
            self.folder / "data",
            "-p",
            str(self.port),
            "-k",
            self.folder,
            "-h",
            "127.0.0.1",
        ]
        self.process = subprocess.Popen(command, user=self.user, cwd="/", stderr=subprocess.DEVNULL)
        eventually(lambda: subprocess.run([self.programs / "pg_isready", "-q", "-d", self.url]).returncode == 0)
        return self

    def crash(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def sql(self, statement):
        command = [self.programs / "psql", "-XAt", "-v", "ON_ERROR_STOP=1", "-d", self.url, "-c", statement]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def dump(self):
        command = [self.programs / "pg_dump", "--no-owner", "--no-privileges", "--exclude-table-data=nodes", self.url]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines(keepends=True)
        # Older versions of psql do not know these commands.
        return "".join(line for line in lines if not line.startswith(("\\restrict", "\\unrestrict")))

    def restore(self, dump):
        command = [self.programs / "psql", "-Xq", "-vON_ERROR_STOP=1", "-d", self.url]
        subprocess.run(command, input=dump, check=True, capture_output=True, text=True)

    @contextmanager
    def locked(self, table):
        """Holds up whoever writes to the table."""
        command = [self.programs / "psql", "-XAtq", "-vON_ERROR_STOP=1", "-d", self.url]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:
            print(f"BEGIN; LOCK {table} IN SHARE MODE; SELECT 'held';", file=psql.stdin, flush=True)
            assert psql.stdout.readline() == "held\n"
            yield
