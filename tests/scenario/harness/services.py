"""Imitations of the chat services and of PagerDuty, made from what they document.

Each enforces its service's signing, size and rate limits, fails as that service does, and records
whom a message would have mentioned and which links it would have had.
"""

import base64
import hmac
import html
import json
import re
from urllib.parse import parse_qs, urlsplit

from scripts.detent import wait_for
from tests.scenario.harness.receiver import Answer, Call, Receiver
from tests.scenario.harness.server import Json

TOKEN = "7f3c9a1e5b2d4f60a8c7e9d1b3f5a246"
SECRET = "SEC+5d1e/9c7b3a"
HOUR_MS = 3_600_000


def in_json(body: object, status: int = 200) -> Answer:
    return Answer(status, {"Content-Type": "application/json"}, json.dumps(body).encode())


def sign(key: str, message: str) -> str:
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


class Service:
    kind: str
    path: str
    limits: list[tuple[int, int]]  # so many calls in so many milliseconds
    mention: str  # a pattern

    def __init__(self, receiver: Receiver) -> None:
        self.receiver = receiver
        self.texts: list[str] = []  # as a reader sees them
        self.mentions: list[str] = []
        self.links: list[str] = []
        self.throttled_count = 0
        self.forbidden_word: str | None = None
        receiver.respond = self._respond

    def settings(self) -> Json:
        return {"url": self.receiver.url + self.path}

    def wrong_settings(self) -> Json:
        """With another token."""
        return {name: value.replace(TOKEN, TOKEN[::-1]) for name, value in self.settings().items()}

    def await_texts(self, count: int) -> list[str]:
        wait_for(f"{count} messages", lambda: len(self.texts) >= count)
        return list(self.texts)

    def _respond(self, call: Call) -> Answer:
        assert call.headers["Content-Type"] == "application/json"
        if refusal := self.check_sender(call):
            return refusal
        times = [each.received_ms for each in self.receiver.calls]
        if any(sum(time > call.received_ms - span_ms for time in times) > count
               for count, span_ms in self.limits):
            self.throttled_count += 1
            return self.throttle()

        text = self.text_of(call.json)
        if self.is_too_long(call, text) or self.forbidden_word and self.forbidden_word in text:
            return self.refuse_content()
        self.mentions += re.findall(self.mention, text)
        self.links += re.findall(r"\w+://\S+|\w+\.(?:com|example)\b|\]\(", text)
        self.texts.append(self.as_shown(text))
        return self.accept(call)

    def as_shown(self, text: str) -> str:
        return text

    def check_sender(self, call: Call) -> Answer | None:
        raise NotImplementedError

    def text_of(self, body: Json) -> str:
        raise NotImplementedError

    def is_too_long(self, call: Call, text: str) -> bool:
        raise NotImplementedError

    def throttle(self) -> Answer:
        raise NotImplementedError

    def refuse_content(self) -> Answer:
        raise NotImplementedError

    def accept(self, call: Call) -> Answer:
        raise NotImplementedError


class Slack(Service):
    kind = "slack"
    path = f"/services/T0/B0/{TOKEN}"
    limits = [(3, 3000)]
    mention = r"<[!@#][^>]*>"

    def check_sender(self, call: Call) -> Answer | None:
        return None if call.path == self.path else Answer(404, body=b"no_service")

    def text_of(self, body: Json) -> str:
        assert body["mrkdwn"] is False and not {"blocks", "link_names"} & set(body)
        assert not re.search("&(?!amp;|lt;|gt;)", body["text"])
        return str(body["text"])

    def as_shown(self, text: str) -> str:
        return html.unescape(text)

    def is_too_long(self, call: Call, text: str) -> bool:
        return len(text) > 4000

    def throttle(self) -> Answer:
        return Answer(429, {"Retry-After": "3"}, b"rate_limited")

    def refuse_content(self) -> Answer:
        return Answer(400, body=b"invalid_payload")

    def accept(self, call: Call) -> Answer:
        return Answer(body=b"ok")


class WeCom(Service):
    kind = "wecom"
    path = f"/cgi-bin/webhook/send?key={TOKEN}"
    limits = [(20, 60_000)]
    mention = r"<@[^>]*>|<a "

    def check_sender(self, call: Call) -> Answer | None:
        if call.path != self.path:
            return in_json({"errcode": 93000, "errmsg": f"invalid webhook url {call.path}"})
        return None

    def text_of(self, body: Json) -> str:
        assert body["msgtype"] == "text"
        assert (set(body), set(body["text"])) == ({"msgtype", "text"}, {"content"})  # no mentions
        return str(body["text"]["content"])

    def is_too_long(self, call: Call, text: str) -> bool:
        return len(text.encode()) > 2048

    def throttle(self) -> Answer:
        return in_json({"errcode": 45009, "errmsg": "api freq out of limit"})

    def refuse_content(self) -> Answer:
        return in_json({"errcode": 40058, "errmsg": "text.content exceed max length 2048"})

    def accept(self, call: Call) -> Answer:
        return in_json({"errcode": 0, "errmsg": "ok"})


class DingTalk(WeCom):
    kind = "dingtalk"
    path = f"/robot/send?access_token={TOKEN}"
    mention = r"@\w+"

    def settings(self) -> Json:
        return {**super().settings(), "secret": SECRET, "keyword": "告警"}

    @staticmethod
    def signature(secret: str, timestamp: str) -> str:
        return sign(secret, f"{timestamp}\n{secret}")

    def check_sender(self, call: Call) -> Answer | None:
        query = {name: value for name, (value,) in parse_qs(urlsplit(call.path).query).items()}
        if query["access_token"] != TOKEN:
            return in_json({"errcode": 300005, "errmsg": f"token {query} is not exist"})
        timestamp = query.get("timestamp", "0")
        if (abs(int(timestamp) - call.received_ms) > HOUR_MS
                or query.get("sign") != self.signature(SECRET, timestamp)):
            return in_json({"errcode": 310000, "errmsg": "sign not match"})
        if "告警" not in self.text_of(call.json):
            return in_json({"errcode": 310000, "errmsg": "keywords not in content"})
        return None

    def is_too_long(self, call: Call, text: str) -> bool:
        return len(call.body) > 20_000

    def throttle(self) -> Answer:
        return in_json({"errcode": 410100, "errmsg": "send too fast"})

    def refuse_content(self) -> Answer:
        return in_json({"errcode": 430102, "errmsg": "unsuitable text"})


class Feishu(Service):
    kind = "feishu"
    path = f"/open-apis/bot/v2/hook/{TOKEN}"
    limits = [(5, 1000), (100, 60_000)]
    mention = r"<at |<a "

    def settings(self) -> Json:
        return {**super().settings(), "secret": SECRET}

    @staticmethod
    def signature(secret: str, timestamp: str) -> str:
        return sign(f"{timestamp}\n{secret}", "")

    def check_sender(self, call: Call) -> Answer | None:
        if call.path != self.path:
            return in_json({"code": 19001, "msg": f"access token invalid: {call.path}"})
        timestamp = call.json.get("timestamp", "0")
        assert isinstance(timestamp, str)
        if (abs(int(timestamp) * 1000 - call.received_ms) > HOUR_MS
                or call.json.get("sign") != self.signature(SECRET, timestamp)):
            return in_json({"code": 19021, "msg": "sign match fail"})
        return None

    def text_of(self, body: Json) -> str:
        assert body["msg_type"] == "text"
        return str(body["content"]["text"])

    def is_too_long(self, call: Call, text: str) -> bool:
        return len(call.body) > 20_000

    def throttle(self) -> Answer:
        return in_json({"code": 11232, "msg": "frequency limited"})

    def refuse_content(self) -> Answer:
        return in_json({"code": 9499, "msg": "Bad Request"})

    def accept(self, call: Call) -> Answer:
        return in_json({"code": 0, "data": {}, "msg": "success"})


class Telegram(Service):
    kind = "telegram"
    path = f"/bot4711:{TOKEN}/sendMessage"
    limits = [(1, 1000), (20, 60_000)]
    mention = r"@\w+"

    def settings(self) -> Json:
        return {"url": self.receiver.url + "/", "token": f"4711:{TOKEN}", "chat": "-1001"}

    @staticmethod
    def failure(status: int, description: str, **more: object) -> Answer:
        body = {"ok": False, "error_code": status, "description": description, **more}
        return in_json(body, status)

    def check_sender(self, call: Call) -> Answer | None:
        if call.path != self.path:
            return self.failure(401, f"Unauthorized: {call.path}")
        if str(call.json["chat_id"]) != "-1001":
            return self.failure(400, "Bad Request: group chat was upgraded to a supergroup chat",
                                parameters={"migrate_to_chat_id": -1001})
        return None

    def text_of(self, body: Json) -> str:
        assert "parse_mode" not in body and body["link_preview_options"]["is_disabled"] is True
        return str(body["text"])

    def is_too_long(self, call: Call, text: str) -> bool:
        return len(text.encode("utf-16-le")) > 2 * 4096

    def throttle(self) -> Answer:
        return self.failure(429, "Too Many Requests", parameters={"retry_after": 2})

    def refuse_content(self) -> Answer:
        return self.failure(400, "Bad Request: message is too long")

    def accept(self, call: Call) -> Answer:
        return in_json({"ok": True, "result": {"message_id": 1, "text": call.json["text"]}})


class PagerDuty(Service):
    kind = "pagerduty"
    path = "/v2/enqueue"
    limits = [(120, 60_000)]
    mention = r"@\w+"

    def settings(self) -> Json:
        return {"url": self.receiver.url, "routing_key": TOKEN}

    def check_sender(self, call: Call) -> Answer | None:
        if call.path != self.path:
            return Answer(404)
        if call.json["routing_key"] != TOKEN:
            return Answer(400, body=f"Invalid routing key {call.json['routing_key']}".encode())
        return None

    def text_of(self, body: Json) -> str:
        if body["event_action"] == "resolve":
            return f"resolve {body['dedup_key']}"
        payload = body["payload"]
        assert body["event_action"] == "trigger" and 0 < len(body["dedup_key"]) <= 255
        assert 0 < len(payload["summary"]) <= 1024 and payload["source"]
        assert payload["severity"] in ("critical", "error", "warning", "info")
        assert payload["custom_details"]["alerts"].startswith(payload["summary"])
        return str(payload["custom_details"]["alerts"])

    def is_too_long(self, call: Call, text: str) -> bool:
        return len(call.body) > 512_000

    def throttle(self) -> Answer:
        return Answer(429)

    def refuse_content(self) -> Answer:
        return in_json({"status": "invalid event", "errors": ["'summary' is not valid"]}, 400)

    def accept(self, call: Call) -> Answer:
        return in_json({"status": "success", "dedup_key": call.json["dedup_key"]}, 202)


SERVICES = [Slack, DingTalk, WeCom, Feishu, Telegram, PagerDuty]
