"""The rule that both products run, and made-up Sigma rules of the kinds that people load."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.logs import FAILURES_TO_ALERT, USERS

RULE_NAME = "brute-force"
RULE = {
    "match": {"process.name|startswith": "sshd", "message|startswith": "Failed password"},
    "threshold": {"count": FAILURES_TO_ALERT, "within": "60s", "by": ["source.ip"]},
}
SEC_RULE = rf"""
type=SingleWithThreshold
ptype=RegExp
pattern= sshd\S*: Failed password for .* from (\S+) port \d+ ssh2$
desc=$1
action=write - $1
thresh={FAILURES_TO_ALERT}
window=60
"""

# Many are in the log too, so that a rule often comes close to matching.
WORDS = """failed password invalid user session opened closed connection unknown started root block
    error fatal corrupted denied overflow segfault module loaded shell reverse history shadow passwd
    curl wget chmod base64 python crontab systemctl restart tunnel proxy token secret""".split()

Document = dict[str, Any]


def phrases(rng: random.Random, words: int = 3) -> list[str]:
    return [" ".join(rng.sample(WORDS, words)) for _ in range(rng.randint(2, 8))]


def detection(source: Document, selection: object, exception: Document | None = None) -> Document:
    selections = {"selection": selection, **({"filter": exception} if exception else {})}
    condition = "selection and not filter" if exception else "selection"
    return {"logsource": source, "detection": {**selections, "condition": condition}}


def keywords(rng: random.Random) -> Document:
    service = rng.choice(["sshd", "auth", "syslog", "cron"])
    return detection({"product": "linux", "service": service}, phrases(rng))


def program_message(rng: random.Random) -> Document:
    program = rng.choice(["sshd", "kernel", "nginx", "systemd"])
    return detection({}, {"process.name": program, "message|contains|all": phrases(rng, 2)[:2]})


def pattern(rng: random.Random) -> Document:
    first, second, third = rng.sample(WORDS, 3)
    return detection({}, {"message|re|i": rf"{first} {second} \S+ ({third}|\d+)$"})


def command(rng: random.Random) -> Document:
    return detection({"product": "linux", "service": "sudo"},
                     {"process.command_line|contains": phrases(rng, 2)},
                     {"user.name": rng.choice(USERS)})


def block_list(rng: random.Random) -> Document:
    networks = [f"{rng.randrange(11, 224)}.{rng.randrange(256)}.{rng.randrange(256)}.0/24"
                for _ in range(10)]
    return detection({}, {"source.ip|cidr": networks})


def watched_port(rng: random.Random) -> Document:
    return detection({"category": "firewall"},
                     {"event.action": "connection_denied", "dst_port": rng.sample(range(65536), 3)},
                     {"src_ip|cidr": "10.0.0.0/8"})


def watched_user(rng: random.Random) -> Document:
    names = [phrase.replace(" ", "_") for phrase in phrases(rng, 2)]
    return detection({}, {"event.category": "authentication", "user.name": names})


def windows_process(rng: random.Random) -> Document:
    return detection({"product": "windows", "category": "process_creation"},
                     {"Image|endswith": f"\\{rng.choice(WORDS)}.exe",
                      "CommandLine|contains|windash": [f" -{each}" for each in phrases(rng, 1)]})


KINDS: list[Callable[[random.Random], Document]] = [
    keywords, program_message, pattern, command, block_list, watched_port, watched_user,
    windows_process,
]


def sigma_rules(rule_count: int) -> str:
    """Every ninth is a correlation, over a detection that raises no alerts of its own."""
    rng = random.Random(1)
    documents: list[Document] = []
    for number in range(rule_count):
        name = f"rule-{number}"
        documents.append({"name": name, **KINDS[number % len(KINDS)](rng)})
        if number % 9 == 0:
            documents.append({"name": f"many-{number}", "correlation": {
                "type": "event_count", "rules": [name], "group-by": ["host.name"],
                "timespan": "5m", "condition": {"gte": 3}}})
    return "\n---\n".join(map(json.dumps, documents))


def write_config(folder: Path, rule_count: int) -> Path:
    (folder / "sigma.yml").write_text(sigma_rules(rule_count - 1))
    path = folder / "detent.yaml"
    path.write_text(
        json.dumps({"builtin_rules": False, "rules": {RULE_NAME: RULE}, "sigma": "sigma.yml"}))
    return path
