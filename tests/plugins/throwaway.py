"""A PostgreSQL server or a PgBouncer of one's own, on loopback, which is gone afterwards."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

PASSWORD = "tr0ub4dor-and-3"


def binaries() -> Path | None:
    """NUCMON_PG_BIN, or the newest in Debian's place, or the one on the PATH."""
    if chosen := os.environ.get("NUCMON_PG_BIN"):
        return Path(chosen)
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda path: int(re.findall(r"\d+", str(path))[0]), default=None)
    found = newest or shutil.which("initdb")
    return Path(found).resolve().parent if found else None


def pgbouncer() -> str | None:
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Throwaway:
    def __init__(self, folder: Path, primary: "Throwaway | None" = None) -> None:
        """With `primary`, this is a standby of that server."""
        self.bin, self.data, self.port = binaries(), folder / "data", _free_port()
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody", "cwd": folder} if os.geteuid() == 0 else {}
        (folder / "password").write_text(PASSWORD)
        for path in (folder, folder / "password") if self._as else ():
            shutil.chown(path, "nobody")
        if primary:
            options = ("-d", primary.dsn(), "--write-recovery-conf", "--checkpoint=fast")
            self._run("pg_basebackup", "-D", self.data, *options, "--no-sync", "--no-manifest")
        else:
            options = ("-U", "postgres", "-A", "scram-sha-256", "--pwfile", folder / "password")
            self._run("initdb", "-D", self.data, *options, "-E", "UTF8", "--no-locale", "--no-sync")
        self.configure(port=self.port, listen_addresses="127.0.0.1", unix_socket_directories="")

    def configure(self, **settings) -> None:
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def dsn(self, user: str = "postgres", database: str = "postgres") -> str:
        return f"host=127.0.0.1 port={self.port} dbname={database} user={user} password={PASSWORD}"

    def overrides(self) -> list[str]:
        """The settings in postgresql.auto.conf."""
        lines = (self.data / "postgresql.auto.conf").read_text().splitlines()
        return sorted(line for line in lines if not line.startswith("#"))

    def control(self, action: str, mode: str = "fast") -> None:
        self._run("pg_ctl", action, "-D", self.data, "-l", self.data / "log", "-m", mode, "-w")

    def connect(self) -> psycopg.Connection:
        return psycopg.connect(self.dsn(), autocommit=True)

    def ask(self, statement: str):
        """The first value of the answer, in a session of its own."""
        with self.connect() as connection:
            cursor = connection.execute(statement)
            return (cursor.fetchone() or [None])[0] if cursor.description else None

    def pgbench(self, *options) -> subprocess.Popen:
        command = [self.bin / "pgbench", *map(str, options), self.dsn()]
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    @contextmanager
    def pooled(self) -> Iterator[str]:
        """The DSN of a PgBouncer that passes one connection from transaction to transaction."""
        folder, port = self.data.parent, _free_port()
        (folder / "users").write_text(f'"postgres" "{PASSWORD}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder / 'users'}\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
            "log_connections = 0\nlog_disconnections = 0\n"
        )
        command = [pgbouncer(), folder / "pgbouncer.ini"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **self._as) as process:
            try:
                assert any("process up" in line for line in process.stderr)
                yield f"{self.dsn()} port={port}"
            finally:
                process.kill()

    def _run(self, program: str, *arguments) -> None:
        command = [self.bin / program, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **self._as)
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def throwaway_server(primary: Throwaway | None = None, **settings) -> Iterator[Throwaway]:
    with tempfile.TemporaryDirectory(prefix="nucmon-pg") as folder:
        server = Throwaway(Path(folder), primary)
        server.configure(**settings)
        server.control("start")
        try:
            yield server
        finally:
            if (server.data / "postmaster.pid").exists():
                server.control("stop", "immediate")
