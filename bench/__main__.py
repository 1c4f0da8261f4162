"""Measures Detent beside beanstalkd, with a sync before every acknowledgement on both sides."""

import argparse
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import report
from bench.rows import FULL, QUICK, ROWS, Row, Scale
from bench.servers import BEANSTALKD, DETENT, Product
from bench.stores import Stores
from scripts.detent import BINARY, Failure


def measure(row: Row, sides: dict[Product, Stores], scale: Scale) -> None:
    """A machine's speed drifts, so the sides take turns, also at going first."""
    rounds: dict[Product, list[list[float]]] = {product: [] for product in sides}
    order = list(sides)
    for _ in range(scale.rounds if row.is_timed else 1):
        for product in order:
            rounds[product].append(row.play(product, sides[product], scale))
        order.reverse()
    for figure, own, peer in zip(row.figures, zip(*rounds[DETENT]), zip(*rounds[BEANSTALKD])):
        report.print_figure(figure, own, peer)


def run(rows: list[Row], scale: Scale) -> None:
    # Not in the system's temporary folder: that may be in memory, where a sync costs nothing.
    with TemporaryDirectory(prefix="bench-", dir=BINARY.parent) as folder:
        sides = {product: Stores(product, Path(folder), scale.waiting_tasks)
                 for product in (DETENT, BEANSTALKD)}
        report.print_head(DETENT.name, BEANSTALKD.name, scale)
        for row in rows:
            measure(row, sides, scale)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", default=list(ROWS),
                        help=f"any of {', '.join(ROWS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="one small round, as a check")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.rows if name not in ROWS]:
        parser.error(f"there is no row '{unknown[0]}'; there are {', '.join(ROWS)}")

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run([ROWS[name] for name in arguments.rows], QUICK if arguments.quick else FULL)
    except (Failure, OSError) as failure:
        sys.exit(f"bench: {failure}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
