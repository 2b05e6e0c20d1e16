"""Holds the API's responses to the schemas of its OpenAPI document."""

import re

import jsonschema


def closed(schema):
    """The published schemas let later versions add keys. This version must send none that it does not declare."""
    if isinstance(schema, list):
        return [closed(one) for one in schema]
    if not isinstance(schema, dict):
        return schema
    is_record = schema.get("type") == "object" and "properties" in schema
    return ({"additionalProperties": False} if is_record else {}) | {key: closed(one) for key, one in schema.items()}


class Schemas:
    def __init__(self, openapi):
        self.components = closed(openapi["components"])
        self.problem = self.components["responses"]["problem"]["content"]["application/problem+json"]["schema"]
        self.responses = {
            (method.upper(), path): operation["responses"]
            for path, operations in openapi["paths"].items()
            for method, operation in operations.items()
        }

    def json_routes(self):
        return {route for route, known in self.responses.items() if "application/json" in known["200"]["content"]}

    def route_of(self, method, target):
        path = target.partition("?")[0].rstrip("/")
        (route,) = (
            (verb, template)
            for verb, template in self.responses
            if verb == method and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path)
        )
        return route

    def validator(self, schema):
        return jsonschema.Draft202012Validator({**schema, "components": self.components})

    def check_reply(self, method, target, reply):
        """Returns the route, if the reply was its JSON document."""
        kind = reply.headers["Content-Type"]
        if kind == "application/problem+json" and reply.text:
            self.validator(self.problem).validate(reply.json)
        if kind != "application/json" or not reply.text:
            return None
        route = self.route_of(method, target)
        status = str(reply.status) if reply.status < 300 else "200"  # /healthz has the same document with a 503.
        self.validator(self.responses[route][status]["content"][kind]["schema"]).validate(reply.json)
        return route
