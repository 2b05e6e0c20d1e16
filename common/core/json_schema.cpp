#include "common/core/json_schema.h"

#include <boost/core/demangle.hpp>
#include <cassert>

namespace meshci {

Json Schemas::reference_to(const std::type_info& type, const std::function<Json()>& describe) {
  constexpr std::string_view kSuffix = "Document";
  std::string name = boost::core::demangle(type.name());
  name.erase(0, name.rfind(':') + 1);
  if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
  return reference_to(name, type, describe);
}

Json Schemas::reference_to_real() {
  return reference_to("Real", typeid(double), [] {
    return codec::either_schema(codec::plain_schema("number"),
                                codec::enum_schema(name_list("NaN", "Infinity", "-Infinity")));
  });
}

Json Schemas::reference_to(const std::string& name, const std::type_info& type, const std::function<Json()>& describe) {
  const auto [known, is_new] = types_.emplace(name, type);
  assert(known->second == type && "two types of documents have one name");
  if (is_new) schemas_.emplace(name, describe());
  return {{"$ref", "#/components/schemas/" + name}};
}

Json Schemas::by_name() const { return schemas_; }

namespace codec {

Json plain_schema(const char* type, const char* format) {
  Json json = {{"type", type}};
  if (format != nullptr) json["format"] = format;
  return json;
}

Json enum_schema(std::span<const std::string_view> names) {
  return {{"type", "string"}, {"enum", std::vector<std::string>(names.begin(), names.end())}};
}

Json container_schema(const char* type, const char* keyword, Json of_each) {
  return {{"type", type}, {keyword, std::move(of_each)}};
}

Json either_schema(Json first, Json second) { return {{"anyOf", Json::array({std::move(first), std::move(second)})}}; }

void add_property(Json& object, const char* name, Json schema, bool is_required) {
  if (is_required && !object["properties"].contains(name)) object["required"].push_back(name);
  object["properties"][name] = std::move(schema);
}

}  // namespace codec
}  // namespace meshci
