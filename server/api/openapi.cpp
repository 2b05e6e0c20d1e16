#include <re2/re2.h>

#include "common/core/json_schema.h"
#include "common/core/text.h"
#include "server/api/route.h"
#include "server/report/service_documents.h"

namespace meshci::api {
namespace {

constexpr const char* kFrame = R"({
  "openapi": "3.1.0",
  "info": {"title": "meshci", "version": "1",
           "description": "docs/api.md and docs/commands.md describe each document. Fields may be added."},
  "paths": {},
  "components": {
    "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
    "responses": {"problem": {"description": "What is wrong, and what to do"}}}
})";

const std::map<std::string, const char*> kInPath = {{"id", "A pipeline's number, `last`, `night` or `newest`"},
                                                    {"job", "A job's name"},
                                                    {"project", "A project's name"},
                                                    {"number", "Its id"}};

Json parameter_schema(const Parameter& parameter) {
  constexpr auto kTypes = name_list("string", "array", "integer", "number", "boolean");
  Json schema = {{"type", kTypes.at(static_cast<std::size_t>(parameter.type))}, {"description", parameter.description}};
  if (parameter.type == Type::texts) schema["items"]["type"] = "string";
  if (!parameter.choices.empty()) schema["enum"] = parameter.choices;
  if (parameter.type == Type::integer || parameter.type == Type::number)
    schema.update({{"minimum", parameter.least}, {"maximum", parameter.most}});
  return schema;
}

Json operation_of(const Route& route, Schemas& schemas) {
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
          {{"name", one.name}, {"in", "query"}, {"required", one.is_required}, {"schema", parameter_schema(one)}});
      continue;
    }
    Json& body = operation["requestBody"]["content"]["application/json"]["schema"];
    body.update({{"type", "object"}, {"additionalProperties", false}});
    body["properties"][one.name] = parameter_schema(one);
    if (one.is_required) body["required"].push_back(one.name);
  }
  const Json untyped = {{"type", std::string_view(route.traits.type) == kJson ? "object" : "string"}};
  Json success = {{"description", route.summary}};
  success["content"][route.traits.type]["schema"] =
      route.endpoint.schema != nullptr ? route.endpoint.schema(schemas) : untyped;
  // A route that creates or starts something answers 200 if there was nothing left to do.
  for (const int status : {200, route.traits.status}) operation["responses"][std::to_string(status)] = success;
  operation["responses"]["default"]["$ref"] = "#/components/responses/problem";
  return operation;
}

}  // namespace

std::string openapi_json(const std::string& prefix) {
  Json json = Json::parse(kFrame);
  if (!prefix.empty()) json["servers"][0]["url"] = prefix;
  Schemas schemas;
  for (const Route& route : all_routes()) {
    json["paths"][route.path][lower_case(route.method)] = operation_of(route, schemas);
  }
  Json& components = json["components"];
  components["responses"]["problem"]["content"]["application/problem+json"]["schema"] =
      report::schema_of<report::ProblemDetails>(schemas);
  components["schemas"] = schemas.by_name();
  return to_text(json, 2) + "\n";
}

}  // namespace meshci::api
