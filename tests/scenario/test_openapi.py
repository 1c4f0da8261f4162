"""The OpenAPI document itself. Every other scenario holds its own answers against it."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pytest
from jsonschema import Draft202012Validator

from tests.scenario.harness.contract import (
    METHODS, Content, check_exchange, document, paths, resolved)
from tests.scenario.harness.server import Server

KEYWORDS = {*Draft202012Validator.VALIDATORS, "description", "default", "examples", "then", "else"}


def operations() -> Iterator[tuple[str, Any, Any]]:
    for path, item in paths().items():
        yield from ((path, item, item[method]) for method in METHODS if method in item)


def schemas(node: Any) -> Iterator[Any]:
    """Those that parameters, headers and bodies have."""
    if isinstance(node, dict) and "schema" in node:
        yield node["schema"]
    elif isinstance(node, (dict, list)):
        for child in node.values() if isinstance(node, dict) else node:
            yield from schemas(child)


def parts(schema: Any) -> Iterator[Any]:
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("oneOf", []), schema.get("items")]
    yield from (innermost for part in inner if part for innermost in parts(part))


def test_the_server_gives_the_document_to_who_has_a_token(shared_server: Server) -> None:
    assert shared_server.request("GET", "/v1/openapi.json").expect(200) == document()
    assert f"detent {document()['info']['version']}\n" == shared_server.run("version").stdout
    anonymous = shared_server.request("GET", "/v1/openapi.json", headers={"Authorization": None})
    anonymous.expect_problem(401)


def test_each_object_has_the_fields_that_openapi_3_1_gives_it() -> None:
    def assert_fields(node: Any, required: str, optional: str = "") -> None:
        assert set(required.split()) <= set(node) <= {*required.split(), *optional.split()}, node

    assert_fields(document(), "openapi info paths components")
    for _, item, operation in operations():
        assert_fields(item, "", "parameters " + " ".join(METHODS))
        assert_fields(operation, "operationId summary tags security responses",
                      "description parameters requestBody")
        for parameter in item.get("parameters", []) + operation.get("parameters", []):
            assert_fields(parameter, "name in schema", "description required")
        for status, response in operation["responses"].items():
            assert re.fullmatch(r"default|[2-5]\d\d", status)
            assert_fields(response, "description", "content headers")
            for content in response.get("content", {}).values():
                assert_fields(content, "schema")
        if body := operation.get("requestBody"):
            assert_fields(body, "content", "description required")


def test_the_schemas_are_sound() -> None:
    """A comma in a YAML sentence that is not quoted makes a keyword of its second half."""
    for schema in [*schemas(paths()), *resolved(document()["components"]["schemas"]).values()]:
        Draft202012Validator.check_schema(schema)
        for part in parts(schema):
            assert set(part) <= KEYWORDS, part
            assert set(part.get("required", [])) <= set(part.get("properties", [])), part


def test_each_operation_has_a_name_of_its_own_and_declares_its_path() -> None:
    names = [operation["operationId"] for _, _, operation in operations()]
    assert len(set(names)) == len(names)
    for path, item, operation in operations():
        parameters = item.get("parameters", []) + operation.get("parameters", [])
        declared = [parameter["name"] for parameter in parameters if parameter["in"] == "path"]
        assert declared == re.findall(r"{(\w+)}", path), path


@pytest.mark.parametrize("target, asked, status, answer, complaint", [
    ("release", {"token": "t"}, 200, {"name": "a", "fence": 1, "more": 1}, "'more' was unexpected"),
    ("release", {"token": "t"}, 200, {"name": "a"}, "'fence' is a required"),
    ("release", {"token": "t"}, 200, {"name": "a", "fence": "1"}, "not of type 'integer'"),
    ("release", {"token": "t"}, 404, {}, "not described"),
    ("release", {"token": 1}, 200, {"name": "a", "fence": 1}, "the request"),
    ("steal", {}, 200, {}, "not described"),
])
def test_the_harness_notices_what_is_not_described(target, asked, status, answer, complaint):
    request, reply = (Content("application/json", json.dumps(body).encode())
                      for body in (asked, answer))
    with pytest.raises(AssertionError, match=complaint):
        check_exchange("POST", f"/v1/locks/a/{target}", request, status, reply)
