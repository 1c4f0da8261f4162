"""Quotas, claims, flows and published changes."""

import json
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import pytest

from scripts.detent import wait_for
from tests.scenario.harness.orders import Expert, Order
from tests.scenario.harness.server import Json, Server, read_reply
from tests.scenario.harness.shell import Shell
from tests.scenario.harness.tasks import Queue

TICKETS: Json = {
    "states": {
        "HELD": {"actions": {"pay": {"to": "PAID", "by": "user"}}, "on_timeout": "LAPSED"},
        "PAID": {}, "LAPSED": {"releases": True}}}


def at_once(server: Server, path: str, bodies: list[Json]) -> list[Json]:
    connections = [server.send("POST", path, body) for body in bodies]
    return [json.loads(read_reply(connection).body) for connection in connections]


def listed(server: Server, query: str) -> list[Json]:
    return list(server.request("GET", f"/v1/orders?limit=1000&{query}").expect(200)["orders"])


def test_a_hundred_users_get_exactly_ten_slots(shared_server: Server) -> None:
    expert = Expert(shared_server, "张 医生/1", 10)
    with ThreadPoolExecutor(100) as users:
        replies = list(users.map(expert.claim, (f"user-{n}" for n in range(100))))
    codes = Counter((reply.status, json.loads(reply.body)["code"]) for reply in replies)
    assert codes == {(201, "SUCCESS"): 10, (409, "NO_QUOTA"): 90}
    assert expert.quota()["remaining"] == 0


def test_a_double_click_is_locked_and_a_repeat_is_the_same_order(server: Server) -> None:
    server.start(flows={"consult": {"user_lock": "1h"}})
    expert = Expert(server, "grace", 10)
    answers = at_once(server, "/v1/orders", [{"user": "ada", "expert": "grace"}] * 5)
    assert Counter(answer["code"] for answer in answers) == {"SUCCESS": 1, "USER_LOCKED": 4}

    first = expert.claim("bob", "key").expect(201)
    server.crash_and_restart()
    assert expert.claim("bob", "key").expect(201) == first
    expert.claim("bob").expect_problem(409, "USER_LOCKED")
    expert.claim("eve", "key").expect_problem(422, "IDEMPOTENCY_KEY_REUSED")
    Expert(server, "alan", 1).claim("eve", "key").expect(201)
    assert expert.quota()["used"] == 2


def test_of_many_experts_exactly_one_wins_an_open_order(shared_server: Server) -> None:
    experts = [Expert(shared_server, f"bidder-{n}", 1) for n in range(30)]
    order = Order(shared_server, shared_server.request("POST", "/v1/orders", {"user": "ada"}))
    answers = at_once(shared_server, f"{order.path}/accept", [{"actor": e.name} for e in experts])

    outcomes = Counter(answer.get("code") or answer["state"] for answer in answers)
    assert outcomes == {"ACCEPTED": 1, "ILLEGAL_TRANSITION": 29}
    assert [e.name for e in experts if e.quota()["used"]] == [order.get()["expert"]]


def test_kills_in_mid_sale_lose_no_order_and_no_slot(server: Server) -> None:
    server.start(flows={"consult": {"publish": "events"}})
    expert = Expert(server, "grace", 100000)
    acknowledged: dict[str, int] = {}
    is_over = threading.Event()

    def shop(shopper: int) -> None:
        for number in range(100000):
            if is_over.is_set():
                return
            with suppress(OSError, HTTPException):
                body = {"user": f"{shopper}-{number}", "expert": "grace" if number % 2 else None}
                order = Order(server, server.request("POST", "/v1/orders", body))
                acknowledged[order.id] = 1
                for action in ("accept", "cancel")[:number % 3]:
                    acknowledged[order.id] = order.post(action, "grace").expect(200)["version"]
                continue
            is_over.wait(0.02)

    with ThreadPoolExecutor(8) as pool:
        shoppers = pool.map(shop, range(8))
        try:
            for count in 30, 60, 90:
                wait_for("more orders", lambda: len(acknowledged) >= count)
                server.crash_and_restart()
        finally:
            is_over.set()
        list(shoppers)

    orders = {order["id"]: order for order in listed(server, "")}
    assert all(orders[name]["version"] >= version for name, version in acknowledged.items())
    held_count = sum(order["holds_slot"] for order in orders.values())
    wait_for("the slots to add up", lambda: bool(expert.quota()["used"] == held_count))
    Queue(server, "events").await_counts(PENDING=sum(o["version"] for o in orders.values()))


def test_a_timeout_that_passed_while_the_server_was_dead_frees_the_slot(server: Server) -> None:
    server.start(flows={"consult": {"timeouts": {"CREATED": "1s"}, "publish": ["events"]}})
    expert = Expert(server, "grace", 1)
    order = expert.book("ada")
    server.crash_and_restart()
    wait_for("the slot", lambda: bool(expert.quota()["remaining"] == 1))
    order.post("accept", "grace").expect_problem(409, "ILLEGAL_TRANSITION")

    events = Queue(server, "events")
    created = events.take()
    events.fail(created, retry=False)
    assert created["key"] == order.id
    assert events.lease() == []
    events.cancel(created["id"]).expect(200)
    assert events.take()["payload"] == {
        "type": "OrderCancelled", "order": order.id, "state": "CANCELLED", "version": 2,
        "user": "ada", "expert": "grace", "action": "timeout"}


def test_an_order_keeps_its_flow_across_reloads_and_restarts(server: Server) -> None:
    server.start(flows={"tickets": TICKETS})
    hall = Expert(server, "hall", 9)
    old = hall.book("ada", flow="tickets")

    server.configure(flows={"tickets": TICKETS | {"timeouts": {"HELD": "1ms"}}})
    server.request("POST", "/v1/reload").expect(200)
    new = hall.book("bob", flow="tickets")
    new.await_state("LAPSED")
    assert new.get()["flow_version"] != old.get()["flow_version"]

    server.configure()
    server.crash_and_restart()
    assert "'flow'" in hall.claim("eve", flow="tickets").expect_problem(400)
    assert old.post("pay", "ada").expect(200)["state"] == "PAID"
    assert hall.quota()["used"] == 1


def test_ratings_add_up_and_documents_come_back_as_they_went(shared_server: Server) -> None:
    expert = Expert(shared_server, "rated", 9)
    document = b'{"z": 12345678901234567890123, "a": 1.50}'
    for user, rating in ("ada", 5), ("bob", 2):
        body = b'{"user": "%s", "payload": %s}' % (user.encode(), document)
        order = Order(shared_server, shared_server.request("POST", "/v1/orders", body))
        order.take("rated", "accept", "start")
        finished = shared_server.request("POST", f"{order.path}/finish",
                                         b'{"actor": "rated", "deliverable": %s}' % document)
        assert finished.body.count(document) == 2
        assert "'rating'" in order.post("evaluate", user).expect_problem(400)
        order.post("evaluate", user, rating=rating).expect(200)
        order.post("evaluate", user, rating=1).expect_problem(409, "ILLEGAL_TRANSITION")
    assert expert.quota()["ratings"] == {"count": 2, "sum": 7, "average": 3.5}
    assert expert.quota()["used"] == 2


def test_orders_are_listed_by_user_expert_and_state(server: Server) -> None:
    server.start()
    grace, alan = Expert(server, "grace", 9), Expert(server, "alan", 9)
    ids = [grace.book("ada").id, alan.book("ada").id, (last := grace.book("bob")).id]
    last.take("bob", "cancel")
    assert listed(server, "flow=other") == []
    for query, places in {"user=ada": [1, 0], "expert=grace": [2, 0], "state=CANCELLED": [2],
                          "expert=grace&state=created": [0]}.items():
        assert [order["id"] for order in listed(server, query)] == [ids[n] for n in places]


@pytest.mark.parametrize("what, fields, status, named", [
    ("accept", {}, 400, "'actor'"),
    ("accept", {"actor": "picky", "rating": 3}, 400, "'rating'"),
    ("accept", {"actor": "picky", "deliverable": 1}, 400, "'deliverable'"),
    ("accept", {"actor": "picky", "comment": "x" * 4097}, 400, "'comment'"),
    ("evaluate", {"actor": "ada", "rating": 6}, 400, "'rating'"),
    ("dance", {"actor": "ada"}, 404, "'dance'"),
    ("cancel", {"actor": "eve"}, 403, "'eve'"),
    ("messages", {"actor": "eve", "text": "hi"}, 403, "'eve'"),
    ("messages", {"actor": "ada", "text": ""}, 400, "'text'"),
    ("messages", {"actor": "ada", "text": "a\0b"}, 400, "'text'"),
    ("messages", {"actor": "ada", "text": "x" * 8193}, 400, "'text'"),
    ("read", {"actor": "ada", "seq": 1}, 400, "'seq'"),
])
def test_a_bad_request_is_named_and_changes_nothing(shared_server, what, fields, status, named):
    order = Order(shared_server, shared_server.request("POST", "/v1/orders", {"user": "ada"}))
    before = order.get()
    reply = shared_server.request("POST", f"{order.path}/{what}", fields)
    assert named in reply.expect_problem(status)
    assert order.get() == before


def test_the_commands_take_an_order_from_booking_to_rating(server: Server, shell: Shell) -> None:
    server.start()
    assert shell.output("quota set grace 2") == "Quota grace has 2 of 2 slots left.\n"
    order = shell.output("order create ada --expert grace", '{"topic": 1}').strip()
    assert "just ordered" in shell.refusal(1, "order create ada --expert grace")
    assert shell.output(f"order say {order} --actor ada", "hi \x1b[2J") == "1\n"
    for action in "accept", "start", "finish --deliverable 42":
        shell.output(f"order do {order} {action} --actor grace")
    shell.output(f"order do {order} evaluate --actor ada --rating 4 --comment Thanks")

    assert shell.record(f"order show {order}")["deliverable"] == "42"
    assert "Thanks" in shell.output(f"order show {order}")
    assert "hi " in (messages := shell.output(f"order messages {order}")) and "\x1b" not in messages
    assert [row["ID"] for row in shell.table("order list --state evaluated")] == [order]
    assert shell.record("quota show grace")["average"] == "4.00"
    assert shell.table("quota list")[0]["REMAINING"] == "1"
    assert [server.metric(f"detent_order{name}_total")
            for name in ("s_created", "_actions", "_messages")] == [1, 4, 1]


def test_the_example_plays_a_consultation() -> None:
    output = subprocess.check_output([sys.executable, "-m", "examples.consultation"], text=True,
                                     cwd=Path(__file__).parents[2], timeout=120)
    assert "grace: Look in relay 70." in output
    assert "Ada sees FINISHED with {'cause': 'a moth'}" in output
    assert "2 slots left, and a rating of 5.0" in output
    assert output.endswith("Published 4: OrderFinished\nPublished 5: OrderEvaluated\n")
