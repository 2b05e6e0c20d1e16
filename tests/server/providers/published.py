"""What GitHub publishes about its API and its webhooks. scripts/test installs it, and each process reads it once."""

import functools
import json
import os
import re
from pathlib import Path

import pytest
from server.providers.description import Description

FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "meshci/octokit"
ERROR = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/basic-error"}}}}


def need_published():
    if not (FOLDER / "meshci-packages").exists():
        pytest.skip("needs GitHub's description of its API, which scripts/test installs with npm")


def read(name):
    return json.loads((FOLDER / f"{name}.json").read_bytes())


@functools.cache
def api():
    return Description(read("openapi"))


@functools.cache
def webhooks():
    return Description(read("openapi-webhooks"))


@functools.cache
def webhook_examples():
    """The payloads of each event."""
    return {event["name"]: event["examples"] for event in read("webhooks-examples")}


def checked_operation(method, target, body):
    # A repository that has been renamed redirects to its number, which the description does not mention.
    return api().check_request(method, re.sub(r"^/repositories/\d+", "/repos/acme/train", target), body)


def whole_reply(operation, status, document):
    """Any route may refuse, though few of them say so."""
    assert status >= 300 or str(status) in operation["responses"], f"it never answers {status}"
    return api().whole_reply(operation["responses"].get(str(status), ERROR), document)


def whole_payload(event, given):
    """The published example of that event and action, with the fields that are given."""
    action = given.get("action")
    name = "-".join(filter(None, [event, action])).replace("_", "-")
    schema = webhooks().document["webhooks"][name]["post"]["requestBody"]["content"]["application/json"]["schema"]
    example = max(webhook_examples()[event], key=lambda one: one.get("action") == action)
    return webhooks().whole(schema, given, example)
