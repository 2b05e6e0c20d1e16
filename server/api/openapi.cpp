#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include "server/api/route.h"
#include "server/report/documents.h"

namespace meshci::api {
namespace {

constexpr const char* kFrame = R"({
  "openapi": "3.1.0",
  "info": {"title": "meshci", "version": "1",
           "description": "docs/api.md and docs/commands.md give each document's fields. Fields may be added."},
  "paths": {},
  "components": {
    "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    "responses": {"problem": {"description": "What is wrong, and what to do", "content": {"application/problem+json": {
      "schema": {"type": "object", "required": ["title", "status", "detail"], "properties": {
        "type": {"type": "string"}, "title": {"type": "string"}, "status": {"type": "integer"},
        "detail": {"type": "string"}, "fix": {"type": "string"}, "file": {"type": "string"},
        "line": {"type": "integer"}}}}}}}}
})";

const std::map<std::string, const char*> kInPath = {{"id", "A pipeline's number, `last`, `night` or `newest`"},
                                                    {"job", "A job's name"},
                                                    {"project", "A project's name"},
                                                    {"number", "Its id"}};

Json schema_of(const Parameter& parameter) {
  constexpr auto kTypes = name_list("string", "array", "integer", "number", "boolean");
  Json schema = {{"type", kTypes.at(static_cast<std::size_t>(parameter.type))}, {"description", parameter.description}};
  if (parameter.type == Type::texts) schema["items"]["type"] = "string";
  if (!parameter.choices.empty()) schema["enum"] = parameter.choices;
  if (parameter.type == Type::integer || parameter.type == Type::number)
    schema.update({{"minimum", parameter.least}, {"maximum", parameter.most}});
  return schema;
}

Json operation_of(const Route& route) {
  Json operation = {{"summary", route.summary}, {"parameters", Json::array()}, {"security", Json::array()}};
  if (route.role) operation["security"].push_back({{"token", Json::array({name_of(*route.role)})}});
  re2::StringPiece rest = route.path;
  for (std::string name; RE2::FindAndConsume(&rest, R"(\{(\w+)\})", &name);)
    operation["parameters"].push_back({{"name", name},
                                       {"in", "path"},
                                       {"required", true},
                                       {"description", kInPath.at(name)},
                                       {"schema", {{"type", "string"}}}});
  const std::string_view method = route.method;
  for (const Parameter& one : route.parameters) {
    if (method == "GET" || method == "DELETE") {
      operation["parameters"].push_back(
          {{"name", one.name}, {"in", "query"}, {"required", one.is_required}, {"schema", schema_of(one)}});
      continue;
    }
    Json& body = operation["requestBody"]["content"]["application/json"]["schema"];
    body.update({{"type", "object"}, {"additionalProperties", false}});
    body["properties"][one.name] = schema_of(one);
    if (one.is_required) body["required"].push_back(one.name);
  }
  Json& success = operation["responses"][std::to_string(route.status)];
  success["description"] = route.summary;
  success["content"][route.type]["schema"]["type"] =
      std::string_view(route.type) == "application/json" ? "object" : "string";
  operation["responses"]["default"]["$ref"] = "#/components/responses/problem";
  return operation;
}

}  // namespace

std::string openapi_json() {
  Json json = Json::parse(kFrame);
  for (const Route& route : all_routes()) {
    json["paths"][route.path][boost::to_lower_copy(std::string(route.method))] = operation_of(route);
  }
  return report::document(json);
}

}  // namespace meshci::api
