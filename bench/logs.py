"""A made-up log of a busy host, with attackers in it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from ipaddress import IPv4Address
from itertools import count, islice
from pathlib import Path

START = datetime(2024, 3, 1, tzinfo=timezone.utc)
LINES_A_SECOND = 100
FAILURES_TO_ALERT = 5

USERS = "root admin deploy git ada backup postgres oracle test www-data".split()
FAILURE = "sshd[{pid}]: Failed password for {user} from {source} port {port} ssh2"
OTHER_MESSAGES = [
    "sshd[{pid}]: Accepted publickey for {user} from {source} port {port} ssh2",
    "sshd[{pid}]: Connection closed by {source} port {port} [preauth]",
    "sshd[{pid}]: Invalid user {user} from {source} port {port}",
    "CRON[{pid}]: pam_unix(cron:session): session opened for user {user}(uid=0) by (uid=0)",
    "sudo[{pid}]: {user} : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/usr/bin/systemctl restart x",
    "kernel: [UFW BLOCK] IN=eth0 OUT= SRC={source} DST=192.0.2.1 PROTO=TCP SPT=80 DPT={port}",
    "systemd[1]: Started session-{pid}.scope - Session {pid} of User {user}.",
    "postfix/smtpd[{pid}]: disconnect from unknown[{source}] ehlo=1 quit=1 commands=2",
    'nginx: {source} - - "GET /api/items/{pid} HTTP/1.1" 200 {port} "-" "curl/7.88.1"',
]


@dataclass(frozen=True)
class Log:
    path: Path
    line_count: int
    attackers: frozenset[str]


def failing_sources(rng: random.Random) -> Iterator[str]:
    """Each source fails in one run, so a window finds the same whatever clock it goes by. One in
    ten is an attacker, and the others stop short of the threshold."""
    for number in count():
        is_attacker = rng.random() < 0.1
        failures = rng.randint(20, 200) if is_attacker else rng.randrange(1, FAILURES_TO_ALERT)
        yield from [str(IPv4Address("10.0.0.1") + number)] * failures


def write_log(path: Path, line_count: int) -> Log:
    """A fifth of the lines are failed passwords."""
    rng = random.Random(1)
    sources = failing_sources(rng)
    failures: dict[str, int] = {}

    def messages() -> Iterator[str]:
        while True:
            if rng.random() < 0.2:
                form, source = FAILURE, next(sources)
                failures[source] = failures.get(source, 0) + 1
            else:
                form, source = rng.choice(OTHER_MESSAGES), str(IPv4Address(rng.getrandbits(32)))
            yield form.format(pid=rng.randrange(300, 99999), user=rng.choice(USERS), source=source,
                              port=rng.randrange(1024, 65536))

    with path.open("w") as file:
        for number, message in enumerate(islice(messages(), line_count)):
            time = START + timedelta(seconds=number / LINES_A_SECOND)
            file.write(f"{time.isoformat(timespec='milliseconds')} host{number % 8} {message}\n")
    return Log(path, line_count,
               frozenset(source for source in failures if failures[source] >= FAILURES_TO_ALERT))
