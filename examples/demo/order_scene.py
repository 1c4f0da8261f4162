"""The part of the tour that is about orders."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from examples.demo import screen
from scripts.detent import Detent, Failure

SLOTS = 10
USERS = 100


def rush(detent: Detent) -> None:
    def book(number: int) -> Any:
        return detent.attempt("POST", "/v1/orders", {"user": f"user-{number}", "expert": "grace"})

    screen.heading(f"5. {USERS} users rush for {SLOTS} slots")
    screen.action(f'PUT /v1/quotas/grace {{"capacity": {SLOTS}}}')
    detent.call("PUT", "/v1/quotas/grace", {"capacity": SLOTS})

    screen.action(f'POST /v1/orders {{"user": "user-N", "expert": "grace"}}, {USERS} at once')
    with ThreadPoolExecutor(USERS) as users:
        codes = Counter(answer["code"] for answer in users.map(book, range(USERS)))
    for code, count in sorted(codes.items(), reverse=True):
        screen.answer(f"{count} {code}")

    screen.action("GET /v1/orders?expert=grace")
    orders = detent.call("GET", "/v1/orders?expert=grace")["orders"]
    remaining = detent.call("GET", "/v1/quotas/grace")["remaining"]
    screen.answer(f"{len(orders)} orders, and {remaining} slots left")
    if not len(orders) == codes["SUCCESS"] == SLOTS:
        raise Failure("the orders are not as many as the slots")
    screen.conclusion("Every slot was sold, and none twice.")
