"""Holds requests and replies to an OpenAPI description, and makes whole documents from a few fields."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

import jsonschema

Plain = jsonschema.Draft202012Validator
FORMATS = jsonschema.FormatChecker([])
A_TIME = "2026-01-01T00:00:00Z"
BLANKS = {"integer": 1, "number": 1, "boolean": False}


@FORMATS.checks("date-time")
def is_time(value):
    return not isinstance(value, str) or re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", value)


def unless_null(check):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a type."""
    return lambda validator, wanted, value, schema: (
        () if value is None and schema.get("nullable") else check(validator, wanted, value, schema)
    )


def types_of(schema):
    kind = schema.get("type", "object" if "properties" in schema else [])
    return [kind] if isinstance(kind, str) else kind


def merged(one, other):
    def both(first, second):
        return {"allOf": [first, second]} if first and second else first or second

    ours, theirs = one.get("properties", {}), other.get("properties", {})
    whole = other | one | {"required": one.get("required", []) + other.get("required", [])}
    if ours or theirs:
        whole["properties"] = {name: both(ours.get(name, {}), theirs.get(name, {})) for name in ours | theirs}
    if "items" in whole:
        whole["items"] = both(one.get("items", {}), other.get("items", {}))
    return whole


class Description:
    def __init__(self, document):
        self.document = document
        checks = {name: unless_null(Plain.VALIDATORS[name]) for name in ("type", "enum", "allOf", "anyOf")}
        # GitHub's alternatives overlap. And the library's own references cannot be followed by two threads at once.
        checks["oneOf"] = checks["anyOf"]
        checks["$ref"] = lambda validator, _, value, schema: validator.descend(value, self.resolved(schema))
        self.validator = jsonschema.validators.extend(Plain, checks)

    def resolved(self, node):
        while "$ref" in node:
            path, node = node["$ref"], self.document
            for key in path.split("/")[1:]:
                node = node[key]
        return node

    def errors(self, schema, value):
        return self.validator(schema, format_checker=FORMATS).iter_errors(value)

    def check(self, schema, value):
        error = jsonschema.exceptions.best_match(self.errors(schema, value))
        assert not error, f"{error.json_path}: {error.message[:500]}"

    def joined(self, schema, value):
        """One schema in place of those that it combines. Of alternatives, it takes the first that has all the keys."""
        schema = self.resolved(schema)
        parts = [self.joined(one, value) for one in schema.get("allOf", [])]
        if choices := [self.joined(one, value) for one in schema.get("oneOf", schema.get("anyOf", []))]:
            keys = set(value) if isinstance(value, dict) else set()
            kind = {dict: "object", list: "array"}.get(type(value))
            like = [one for one in choices if not kind or kind in types_of(one)] or choices
            parts.append(next((one for one in like if keys <= set(one.get("properties", {}))), like[0]))
        whole = {key: one for key, one in schema.items() if key not in ("allOf", "oneOf", "anyOf")}
        for part in parts:
            whole = merged(whole, part)
        return whole

    def check_keys(self, schema, value, place="$"):
        """The schemas allow any other key, so they would let a misspelt one pass."""
        schema = self.joined(schema, value)
        if isinstance(value, list):
            for one in value:
                self.check_keys(schema.get("items", {}), one, f"{place}[]")
        elif isinstance(value, dict) and schema.get("properties"):
            for name, one in value.items():
                known = schema["properties"].get(name, schema.get("additionalProperties", False))
                assert known is not False, f"{place}.{name} is not described"
                self.check_keys(known if isinstance(known, dict) else {}, one, f"{place}.{name}")

    def whole(self, schema, given, example):
        """`given`, with all else that the example has or the schema requires. A field that is `...` is left out."""
        self.check_keys(schema, given)
        document = self.filled(schema, given, example)
        self.check(schema, document)
        return document

    def filled(self, schema, given, example):
        """Here `...` stands for no value. The examples are older than the schemas, and do not always fit them."""
        if given is not ... and not isinstance(given, dict | list):
            return given
        if given is ... and not isinstance(example, dict | list):
            for plain in (example, None):
                if plain is not ... and not any(self.errors(schema, plain)):
                    return plain
        schema = self.joined(schema, example if given is ... else given)
        if isinstance(given, list) or (given is ... and "array" in types_of(schema)):
            examples = example if isinstance(example, list) else []
            if given is ...:
                return [self.filled(schema.get("items", {}), ..., one) for one in examples]
            return [self.filled(schema.get("items", {}), one, examples[0] if examples else ...) for one in given]
        if given is ... and "object" not in types_of(schema):
            return self.blank(schema)
        given, example = ({} if not isinstance(one, dict) else one for one in (given, example))
        known = schema.get("properties", {})
        names = dict.fromkeys([*(name for name in example if name in known), *schema.get("required", []), *given])
        return {
            name: self.filled(known.get(name, {}), given.get(name, ...), example.get(name, ...))
            for name in names
            if given.get(name) is not ...
        }

    @staticmethod
    def blank(schema):
        text = A_TIME if schema.get("format") == "date-time" else "text"
        return schema["enum"][0] if "enum" in schema else BLANKS.get(next(iter(types_of(schema)), None), text)

    def operations(self, method, path):
        """Each that fits, with its parameters and the values in the path."""
        for template, methods in self.document["paths"].items():
            operation = methods.get(method.lower())
            if not operation or not path.startswith(template.partition("{")[0]):
                continue
            parameters = [self.resolved(one) for one in operation.get("parameters", [])]
            long = {one["name"] for one in parameters if one.get("x-multi-segment")}
            names = re.findall(r"\{(.+?)\}", template)
            pattern = template.format_map({name: "(.+)" if name in long else "([^/]+)" for name in names})
            if found := re.fullmatch(pattern, path):
                yield operation, parameters, dict(zip(names, map(unquote, found.groups()), strict=True))

    def check_request(self, method, target, body):
        """Returns the operation. Of several that fit, it is the one that spells out most of the path."""
        url = urlsplit(target)
        fitting = list(self.operations(method, url.path))
        assert fitting, "there is no such route"
        operation, parameters, values = min(fitting, key=lambda one: sum(map(len, one[2].values())))
        values |= dict(parse_qsl(url.query, keep_blank_values=True))
        for parameter in parameters:
            text, schema = values.pop(parameter["name"], None), self.resolved(parameter["schema"])
            assert text is not None or not parameter.get("required"), f"{parameter['name']} is missing"
            if text is not None:
                self.check(schema, int(text) if schema.get("type") == "integer" else text)
        assert not values, f"{list(values)} is not described"
        taken = operation.get("requestBody", {})
        assert body is not None or not taken.get("required"), "the body is missing"
        if body is not None:
            schema = taken["content"]["application/json"]["schema"]
            self.check_keys(schema, body)
            self.check(schema, body)
        return operation

    def whole_reply(self, response, given):
        content = self.resolved(response).get("content", {}).get("application/json")
        if not content:
            assert not given, "this reply has no document"
            return given
        example = next((self.resolved(one)["value"] for one in content.get("examples", {}).values()), ...)
        return self.whole(content["schema"], given, example)
