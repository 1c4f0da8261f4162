"""Enrolled devices that report with their own tokens. There is no peer to compare with."""

import json
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench import load
from bench.rows import Scale
from bench.servers import Server, serve_detent
from scripts.detent import Failure

NAME = "devices"
CONNECTIONS = 256
P99_MS_TARGET = 10

# The limit is never reached, but the roster is patrolled for it all the while.
CONFIG = {"devices": {"watch": {"default": {"silence": "1h"}}}}


@dataclass(frozen=True)
class Fleet:
    """A store of enrolled devices."""

    folder: Path
    size: int

    @property
    def _options(self) -> list[str]:
        return [f"--tokens={self.folder / 'tokens'}", f"--connections={CONNECTIONS}"]

    @contextmanager
    def serve(self) -> Iterator[Server]:
        config = self.folder / "detent.yaml"
        config.write_text(json.dumps(CONFIG))
        with serve_detent(self.folder, config) as server:
            yield server

    def enrol(self) -> list[float]:
        """Gives the growth of resident memory in bytes: after enrolling, and after a restart."""
        self.folder.mkdir()
        with self.serve() as server:
            empty = server.resident_bytes()
            load.generate(server, "enrol", f"--count={self.size}", *self._options)
            enrolled = server.resident_bytes()
        with self.serve() as server:
            return [enrolled - empty, server.resident_bytes() - empty]

    def answer_ms(self, rate: int, seconds: int) -> list[float]:
        """The p50 and the p99."""
        with self.serve() as server:
            times_us = load.generate(server, "report", f"--count={rate * seconds}",
                                     f"--rate={rate}", *self._options)["answer_us"]
        if len(times_us) != rate * seconds:
            raise Failure(f"{len(times_us):,} of {rate * seconds:,} reports were answered")
        percentiles = statistics.quantiles(times_us, n=100)
        return [percentiles[50 - 1] / 1000, percentiles[99 - 1] / 1000]


@dataclass(frozen=True)
class Result:
    label: str
    values: list[float]  # one for each round
    decimals: int = 0
    target_max: float | None = None


def measure(parent: Path, scale: Scale) -> Iterator[Result]:
    whole = Fleet(parent / "fleet", scale.devices)
    tenth = Fleet(parent / "tenth", scale.devices // 10)
    growths = {fleet: fleet.enrol() for fleet in (tenth, whole)}
    for index, when in enumerate(["after enrolling", "after a restart"]):
        for fleet, growth in growths.items():
            yield Result(f"bytes each of {fleet.size:,}, {when}", [growth[index] / fleet.size])
        yield Result("  memory for ten times the devices",
                     [growths[whole][index] / growths[tenth][index]], decimals=1, target_max=10)

    p50s, p99s = zip(*(whole.answer_ms(scale.reports_a_second, scale.report_seconds)
                       for _ in range(scale.rounds)))
    load_name = f"{scale.reports_a_second:,} reports a second"
    yield Result(f"{load_name}, p50, ms", list(p50s), decimals=2)
    yield Result(f"{load_name}, p99, ms", list(p99s), decimals=2, target_max=P99_MS_TARGET)
