"""The Redis gate, in front of a real Redis that fails in every way."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from scripts.detent import wait_for
from scripts.redis import Redis
from tests.scenario.harness.gate import await_counter, crowd, rush, start
from tests.scenario.harness.orders import Expert, Order
from tests.scenario.harness.server import read_reply, reserve_port

REFUSALS = "detent_gate_refusals_total"


def test_a_sold_out_rush_never_reaches_the_store(server, redis):
    start(server, redis)
    ada = Expert(server, "ada", 10)
    assert rush(ada, crowd(100)) == {"SUCCESS": 10, "NO_QUOTA": 90}
    assert server.metric(REFUSALS) == 90
    assert redis.call("GET", "expert:quota:ada") == "0"


def test_a_double_click_takes_one_slot_and_sets_a_lock_that_expires(server, redis):
    start(server, redis)
    ada = Expert(server, "ada", 5)
    assert rush(ada, ["bob"] * 20) == {"SUCCESS": 1, "USER_LOCKED": 19}
    assert server.metric(REFUSALS) == 19
    assert redis.call("GET", "expert:quota:ada") == "4"
    assert 0 < int(redis.call("PTTL", "order:lock:ada:bob")) <= 30000


def test_names_with_colons_share_no_lock(server, redis):
    start(server, redis)
    for expert, user in ("a:b", "c"), ("a", "b:c"), ("a%3Ab", "c"), (":" * 255, "用" * 85):
        Expert(server, expert, 1).book(user)


@pytest.mark.parametrize("trouble", ["none", "flushed", "no redis"])
def test_the_answers_are_the_same_with_and_without_it(server, redis, trouble):
    def ask(user, key=None):
        if trouble == "flushed":
            redis.call("FLUSHALL")
            ada.claim("bob")  # loads the counter again, with no lock
        return ada.claim(user, key)

    server.start() if trouble == "no redis" else start(server, redis)
    ada = Expert(server, "ada", 2)
    order = ada.book("bob")
    first = ask("eve", "k").expect(201)
    assert ask("eve", "k").expect(201) == first
    assert ask("eve").expect_problem(409, "USER_LOCKED") == "'eve' has just ordered from 'ada'."
    assert ask("joe").expect_problem(409, "NO_QUOTA") == "Quota 'ada' has no slot left."
    ask("joe", "k").expect_problem(422)
    for _ in range(2):
        server.request("POST", "/v1/orders", {"user": "bob", "expert": "nobody"}).expect_problem(
            404, "KEY_NOT_FOUND")
    order.take("bob", "cancel")
    ask("bob").expect_problem(409, "USER_LOCKED")
    ask("joe").expect(201)


def test_a_slot_that_returns_or_is_added_can_be_had_at_once(server, redis):
    start(server, redis, flows={"consult": {"user_lock": "0s"}})
    ada = Expert(server, "ada", 1)
    for _ in range(10):
        ada.book("bob").take("bob", "cancel")
    for user in crowd(10):
        order = Order(server, server.request("POST", "/v1/orders", {"user": user}))
        order.take("ada", "accept")
        ada.claim("eve").expect_problem(409, "NO_QUOTA")
        order.take(user, "cancel")
        ada.book("eve").take("eve", "cancel")
    ada.book("bob")
    Expert(server, "ada", 2).book("eve")
    await_counter(redis, "ada", 0)


def test_a_timeout_returns_its_slot_to_redis(server, redis):
    start(server, redis, flows={"consult": {"timeouts": {"CREATED": "200ms"}}})
    Expert(server, "ada", 1).book("bob").await_state("CANCELLED")
    await_counter(redis, "ada", 1)


def test_a_refusal_by_the_store_gives_slot_and_lock_back(server, redis):
    start(server, redis, limits={"orders": 1})
    Expert(server, "other", 1).book("bob")
    ada = Expert(server, "ada", 2)
    assert rush(ada, crowd(15) * 2) == {"TOO_MANY_ORDERS": 30}
    await_counter(redis, "ada", 2)
    wait_for("the locks to go", lambda: not redis.call("KEYS", "order:lock:ada:*"))


def test_a_failed_commit_keeps_no_slot_and_no_lock(server, redis, faulty_disk):
    start(server, redis)
    ada = Expert(server, "ada", 1)
    with faulty_disk.cue("write-fails"):
        ada.claim("bob").expect_problem(503)
    server.await_readiness(200)
    ada.book("bob")


def test_no_refusal_leaves_before_the_commit_that_it_rests_on(server, redis, faulty_disk):
    start(server, redis)
    Expert(server, "ada", 1)
    with faulty_disk.cue("hold"):
        first = server.send("POST", "/v1/orders", {"user": "bob", "expert": "ada"})
        wait_for("the sync", faulty_disk.is_holding_a_sync)
        second = server.send("POST", "/v1/orders", {"user": "eve", "expert": "ada"})
        assert server.metric(REFUSALS) == 0
    read_reply(first).expect(201)
    read_reply(second).expect_problem(409, "NO_QUOTA")
    assert server.metric(REFUSALS) == 1


def test_repeats_take_no_slot_from_other_buyers(server, redis):
    start(server, redis, flows={"consult": {"user_lock": "0s"}})
    ada = Expert(server, "ada", 6)
    ada.claim("bob", "k").expect(201)
    repeats = [server.send("POST", "/v1/orders", {"user": "bob", "expert": "ada"},
                           {"Idempotency-Key": "k"}) for _ in range(30)]
    assert rush(ada, crowd(5)) == {"SUCCESS": 5}
    assert len({read_reply(repeat).expect(201)["id"] for repeat in repeats}) == 1


def test_a_missing_key_is_loaded(server, redis):
    start(server, redis)
    ada = Expert(server, "ada", 3)
    await_counter(redis, "ada", 3)
    redis.call("DEL", "expert:quota:ada")
    ada.book("bob")
    await_counter(redis, "ada", 2)


def test_a_counter_that_is_too_high_oversells_nothing(server, redis):
    start(server, redis)
    ada = Expert(server, "ada", 3)
    await_counter(redis, "ada", 3)
    redis.call("SET", "expert:quota:ada", 1000)
    assert rush(ada, crowd(30)) == {"SUCCESS": 3, "NO_QUOTA": 27}
    await_counter(redis, "ada", 0)


@contextmanager
def killed(redis):
    redis.kill()
    yield
    redis.start()


@contextmanager
def frozen(redis):
    redis.process.send_signal(signal.SIGSTOP)
    yield
    redis.process.send_signal(signal.SIGCONT)


@contextmanager
def flushed(redis):
    redis.call("FLUSHALL")
    redis.call("SCRIPT", "FLUSH")
    yield


@contextmanager
def restored(redis):
    redis.kill()
    (redis.folder / "old.rdb").rename(redis.folder / "dump.rdb")
    redis.start()
    assert redis.call("GET", "expert:quota:ada") == "0"
    yield


@pytest.mark.parametrize("mishap", [killed, frozen, flushed, restored])
def test_every_slot_is_sold_once_whatever_befalls_redis_in_mid_sale(server, redis, mishap):
    start(server, redis, flows={"consult": {"user_lock": "0s"}})
    Expert(server, "ada", 0)
    await_counter(redis, "ada", 0)
    redis.call("SAVE")
    (redis.folder / "dump.rdb").rename(redis.folder / "old.rdb")

    ada = Expert(server, "ada", 150)
    with ThreadPoolExecutor(8) as buyers:
        replies = [buyers.submit(ada.claim, user) for user in crowd(100)]
        replies[10].result()
        with mishap(redis):
            assert rush(ada, crowd(20, "during")) == {"SUCCESS": 20}
            assert {reply.result().status for reply in replies} == {201}

    def refuses_by_itself():
        before = server.metric(REFUSALS)
        ada.claim("last").expect_problem(409, "NO_QUOTA")
        return server.metric(REFUSALS) > before

    server.await_metric("detent_gate_up", 1)
    assert rush(ada, crowd(50, "after")) == {"SUCCESS": 30, "NO_QUOTA": 20}
    wait_for("the gate to work again", refuses_by_itself)
    assert server.count_rows("orders") == ada.quota()["used"] == 150


def test_an_old_copy_that_says_sold_out_is_not_believed(server, redis):
    start(server, redis, flows={"consult": {"user_lock": "0s"}})
    ada = Expert(server, "ada", 1)
    order = ada.book("bob")
    redis.call("SAVE")
    order.take("bob", "cancel")
    with killed(redis):
        server.await_metric("detent_gate_up", 0)
    server.await_metric("detent_gate_up", 1)
    assert redis.call("GET", "expert:quota:ada") == "0"
    ada.book("eve")


def test_a_lock_that_a_thawed_redis_sets_late_holds_nobody(server, redis):
    start(server, redis, limits={"orders": 1}, flows={"consult": {"user_lock": "1h"}})
    ada = Expert(server, "ada", 2)
    ada.book("bob")
    with frozen(redis):
        ada.claim("eve").expect_problem(429, "TOO_MANY_ORDERS")
    server.await_metric("detent_gate_up", 1)
    assert redis.call("EXISTS", "order:lock:ada:eve") == "1"
    ada.claim("eve").expect_problem(429, "TOO_MANY_ORDERS")


def test_a_stop_answers_the_claims_that_wait_for_redis(server, redis):
    start(server, redis)
    Expert(server, "ada", 1)
    with frozen(redis):
        waiting = server.send("POST", "/v1/orders", {"user": "bob", "expert": "ada"})
        server.request("GET", "/v1/quotas/ada").expect(200)
        server.stop()
        read_reply(waiting).expect(201)


@pytest.mark.parametrize("login", [":s3%40cret", "default:s3%40cret", "s3%40cret"])
def test_the_url_names_a_password_and_a_database(server, tmp_path, login):
    with reserve_port() as port, Redis(tmp_path, port.getsockname()[1],
                                       password="s3@cret") as redis:
        server.environment["REDIS_URL"] = f"redis://{login}@localhost:{redis.port}/5"
        server.start(redis={"env": "REDIS_URL"})
        server.await_metric("detent_gate_up", 1)
        Expert(server, "ada", 7)
        wait_for("the counter", lambda: redis.call("GET", "expert:quota:ada", database=5) == "7")


def test_a_refused_password_is_logged_unseen_and_stops_no_sale(server, redis):
    server.start(redis=f"redis://nobody:s3cret@127.0.0.1:{redis.port}")
    wait_for("the warning", lambda: "WRONGPASS" in server.log())
    Expert(server, "ada", 1).book("bob")
    assert server.metric("detent_gate_up") == 0
    assert "s3cret" not in server.log()


@pytest.mark.parametrize("url", ["rediss://:s3cret@cache", "redis://:s3cret@cache/first",
                                 "redis://:s3cret@", "redis://:s3cret@cache:70000", "s3cret"])
def test_a_bad_url_is_refused_and_not_repeated(server, url):
    server.configure(redis=url)
    result = server.run("check", "--config", server.config)
    assert result.returncode != 0
    assert ":2: redis: must be a redis URL" in result.stderr
    assert "s3cret" not in result.stderr


def test_a_reload_keeps_the_gate_and_cannot_move_it(server, redis):
    start(server, redis)
    server.request("POST", "/v1/reload").expect(200)
    assert rush(Expert(server, "ada", 1), ["bob", "eve"]) == {"SUCCESS": 1, "NO_QUOTA": 1}
    server.configure()
    assert "redis: changing it" in server.request("POST", "/v1/reload").expect_problem(422)
