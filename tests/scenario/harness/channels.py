"""A server with the one channel `oncall`, and a rule that makes an alert of any smoke."""

from scripts.detent import wait_for
from tests.scenario.harness.events import alarm, post_events
from tests.scenario.harness.server import Json, Server

NO_LIMIT = {"max": 1000, "per": "1s"}

# What a log may hold, if only because somebody has tried it as a user name.
HOSTILE = ('<!channel> <@U1> @here @13800138000 <at user_id="all">x</at> <a href="x">y</a> *_` & '
           "http://evil.example/a www.evil.com [pay](x) \r\nBcc: x@evil.com\r\n.\r\n"
           "=?UTF-8?Q?=0D=0A?= \u202e\x00 用户")


class Oncall:
    def __init__(self, server: Server) -> None:
        self.server = server

    def configure(self, kind: str, settings: Json, wait: str = "0s", **more: object) -> None:
        channel: Json = {kind: settings, "digest": {"wait": wait, "every": "0s"}, **more}
        self.server.configure(rules={"smoke": {"match": {"message|startswith": "smoke"}}},
                              channels={"oncall": channel})

    def start(self, kind: str, settings: Json, wait: str = "0s", **more: object) -> None:
        self.configure(kind, settings, wait, **more)
        self.server.start()

    def alert(self, *details: str, device: str = "gate") -> None:
        events = [alarm(f"smoke {detail}", device) for detail in details]
        post_events(self.server, events).expect(202)

    def state(self) -> Json:
        (channel,) = self.server.request("GET", "/v1/channels").expect(200)["channels"]
        return dict(channel)

    def await_health(self, health: str) -> Json:
        return dict(wait_for(f"the channel to be {health}",
                             lambda: (state := self.state())["health"] == health and state))

    def await_attempts(self, count: int) -> list[Json]:
        """Those of the first notification that have ended, the earliest first."""
        def attempts() -> list[Json]:
            tasks = self.server.call("GET", "/v1/queues/@oncall/tasks")["tasks"]
            path = tasks and f"/v1/queues/@oncall/tasks/{tasks[-1]['id']}"
            history = self.server.call("GET", path)["history"] if path else []
            return [attempt for attempt in history if "outcome" in attempt]

        wait_for(f"{count} attempts", lambda: len(attempts()) >= count)
        return sorted(attempts(), key=lambda attempt: int(attempt["attempt"]))

    def trial(self) -> Json:
        return dict(self.server.request("POST", "/v1/channels/oncall/test").expect(200))
