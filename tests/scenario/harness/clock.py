"""Wall-clock times in whole milliseconds, as the server has them."""

import time
from datetime import datetime

# How long to watch for something that must not happen, where nothing can prove that it will not.
QUIET_S = 0.3


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(rfc_3339: str) -> int:
    return round(datetime.strptime(rfc_3339, "%Y-%m-%dT%H:%M:%S.%f%z").timestamp() * 1000)


def sleep_past(time_ms: int) -> None:
    while now_ms() <= time_ms:
        time.sleep(0.01)
