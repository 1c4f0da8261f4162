"""Holds what passes between a test and the server against the OpenAPI document."""

import json
import re
import subprocess
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from scripts.detent import BINARY

METHODS = ("get", "post", "put", "delete")
DEFAULT_STATUSES = (400, 401, 403, 413, 429, 503)
UNROUTED_STATUSES = (400, 401, 403, 404, 405, 413, 429, 503)

# The validator is slow, and the thousandth element of an array is like the first.
ELEMENTS_CHECKED = 10
LEVELS_CHECKED = 8


@dataclass
class Content:
    """The body of a request or of an answer."""

    type: str | None
    data: bytes

    @property
    def media_type(self) -> str:
        return (self.type or "").partition(";")[0].strip().lower()


@cache
def document() -> Any:
    return json.loads(subprocess.check_output([BINARY, "openapi"]))


def resolved(node: Any) -> Any:
    """With each reference replaced, and each object closed to members that it does not declare."""
    if isinstance(node, list):
        return [resolved(element) for element in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        target = reduce(lambda parent, key: parent[key], node["$ref"].split("/")[1:], document())
        return resolved({key: value for key, value in node.items() if key != "$ref"} | target)
    closing = {"additionalProperties": False} if "properties" in node else {}
    return closing | {key: resolved(value) for key, value in node.items()}


@cache
def paths() -> Any:
    return resolved(document()["paths"])


@cache
def patterns() -> list[tuple[re.Pattern[str], Any]]:
    return [(re.compile(re.sub(r"\\{\w+\\}", "[^/]+", re.escape(path))), item)
            for path, item in paths().items()]


def find_operation(method: str, target: str) -> Any:
    """None if there is no such route."""
    name = "get" if method == "HEAD" else method.lower()
    for pattern, item in patterns():
        if name in item and pattern.fullmatch(target.partition("?")[0]):
            return item[name]
    return None


def sample(value: Any, keeps_nulls: bool, levels: int = LEVELS_CHECKED) -> Any:
    if levels > 0 and isinstance(value, list):
        ends = value[:ELEMENTS_CHECKED] + value[ELEMENTS_CHECKED:][-1:]
        return [sample(element, keeps_nulls, levels - 1) for element in ends]
    if levels > 0 and isinstance(value, dict):
        return {name: sample(member, keeps_nulls, levels - 1) for name, member in value.items()
                if keeps_nulls or member is not None}
    return value


def check_json(what: str, schema: Any, data: bytes, keeps_nulls: bool) -> None:
    value = sample(json.loads(data), keeps_nulls)
    fault = best_match(Draft202012Validator(schema).iter_errors(value))
    assert not fault, (f"{what} is not as src/server/openapi describes it, at "
                       f"{list(fault.absolute_path)}: {fault.message[:500]}")


def check_request(what: str, operation: Any, request: Content) -> None:
    """Of one that was accepted. Only a route that takes several types goes by the header."""
    content = operation.get("requestBody", {}).get("content", {})
    if len(content) > 1:
        assert request.media_type in content, f"{what} has a type that is not described"
    if request.data.strip() and (len(content) <= 1 or request.media_type == "application/json"):
        no_fields = {"schema": {"maxProperties": 0}}
        schema = content.get("application/json", no_fields)["schema"]
        check_json(what, schema, request.data, keeps_nulls=False)


def find_response(operation: Any, status: int) -> Any:
    if not operation:
        problem = resolved({"$ref": "#/components/responses/Problem"})
        return problem if status in UNROUTED_STATUSES else None
    responses = operation["responses"]
    return responses.get(str(status), responses["default"] if status in DEFAULT_STATUSES else None)


def check_exchange(method: str, target: str, request: Content, status: int,
                   answer: Content) -> None:
    operation = find_operation(method, target)
    what = f"the {status} to {method} {target[:200]}"
    response = find_response(operation, status)
    assert response, f"{what} is not described in src/server/openapi"

    content = response.get("content", {"": None})
    assert answer.media_type in content, f"{what} has the type {answer.type}"
    if answer.media_type.endswith("json") and method != "HEAD":
        check_json(what, content[answer.media_type]["schema"], answer.data, keeps_nulls=True)
    if status < 300:
        check_request(f"the request {method} {target[:200]}", operation, request)
