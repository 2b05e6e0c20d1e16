#include "recipes/toml.h"

#include <toml++/toml.h>

#include <sstream>

#include <fmt/core.h>

#include "common/platform/encoding.h"
#include "common/yaml/yaml.h"

namespace meshci::recipes {
namespace {

Value to_value(const toml::node& node, std::size_t depth) {
  if (depth > yaml::kMaxDepth)
    throw toml::parse_error(fmt::format("values nest over {} deep", yaml::kMaxDepth).c_str(), node.source());
  Value value{.line = static_cast<int>(node.source().begin.line)};
  if (const toml::table* table = node.as_table()) {
    value.kind = Value::Kind::map;
    for (const auto& [key, child] : *table) value.children.emplace_back(to_value(child, depth + 1)).key = key.str();
  } else if (const toml::array* array = node.as_array()) {
    value.kind = Value::Kind::list;
    for (const toml::node& item : *array) value.children.push_back(to_value(item, depth + 1));
  } else if (const auto* text = node.as_string()) {
    value = Value::scalar(text->get(), true, value.line);
  } else if (const auto* real = node.as_floating_point()) {
    value = Value::scalar(fmt::format("{:#}", real->get()), false, value.line);
  } else if (const auto* integer = node.as_integer()) {
    value = Value::scalar(std::to_string(integer->get()), false, value.line);
  } else {
    std::ostringstream written;
    written << toml::node_view(node);
    value = Value::scalar(written.str(), false, value.line);
  }
  return value;
}

}  // namespace

Result<Value> read_toml(const platform::Path& path, const std::string& name) {
  const auto text = platform::read_text(path, kMaxTomlBytes);
  if (!text) return fail({name, text.error().line, text.error().message, text.error().fix});
  try {
    return to_value(toml::parse(*text), 0);
  } catch (const toml::parse_error& error) {
    return fail({name, static_cast<int>(error.source().begin.line),
                 fmt::format("not valid TOML: {}", error.description()),
                 "check the quotes and brackets up to this line"});
  }
}

}  // namespace meshci::recipes
