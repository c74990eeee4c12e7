"""The servers on this machine that a project's tests seem to use. Nothing is connected to."""

import re
from collections.abc import Iterator
from contextlib import suppress

from onrecord import limits, text
from onrecord.box.environment import manifests
from onrecord.box.sandbox.published import listening_ports
from onrecord.git import Repo

# A server's usual port -> its clients, as manifests name them.
_SERVICES = {
    5432: r"psycopg2?|asyncpg|pg|postgres|pgx|pq",
    3306: r"mysqlclient|pymysql|mysql2?",
    6379: r"redis|ioredis|valkey|rq",
    27017: r"pymongo|motor|mongodb|mongoose",
    5672: r"pika|amqplib",
    9200: r"elasticsearch",
    11211: r"pymemcache|memcached",
}
_SCHEMES = {"postgres": 5432, "mysql": 3306, "redis": 6379, "mongodb": 27017, "amqp": 5672}
_URL = re.compile(
    rf"\b({'|'.join(_SCHEMES)})[\w+]*://(?:[^@/\s]*@)?(?:localhost|127\.0\.0\.1)(?::(\d+))?"
)
_MAPPING = re.compile(r"(\d{2,5}):(\d{4,5})\b")
_COMPOSE = ("compose*.y*ml", "docker-compose*.y*ml")
_VARIABLES = (".env", ".env.test", ".env.local")


def used_by(repo: Repo, commit: str) -> dict[int, str]:
    """Each port, with the reason to think so."""
    found = dict(_of_clients(repo, commit))
    for name, written in _files(repo, _COMPOSE):
        for outer, inner in _MAPPING.findall(written):
            if int(inner) in _SERVICES:
                found[int(outer)] = f"{name} publishes it"
    for name, written in _files(repo, _VARIABLES):
        for scheme, port in _URL.findall(written):
            found[int(port or _SCHEMES[scheme])] = f"{name} names it"
    return {port: reason for port, reason in found.items() if 0 < port < 2**16}


def _of_clients(repo: Repo, commit: str) -> Iterator[tuple[int, str]]:
    """Only where a server is up: a project's tests may start their own, in the box."""
    up = listening_ports("self") & _SERVICES.keys()
    if not up:
        return
    names = [name for name in manifests.of(repo, commit) if not manifests.is_lock(name)]
    declared = "\n".join(text.decode(repo.file(commit, name) or b"") for name in names)
    for port in sorted(up):
        if client := re.search(rf"(?im)(?:^|[\"'/])({_SERVICES[port]})(?![a-z0-9])", declared):
            yield port, f"the project uses {client[1]}, and a server listens there"


def _files(repo: Repo, patterns: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for file in (file for pattern in patterns for file in sorted(repo.root.glob(pattern))):
        with suppress(OSError):
            if file.is_file() and file.stat().st_size <= limits.SETTINGS:
                yield file.name, text.decode(file.read_bytes())
