#include "probes/program/document.h"

#include <utility>

#include <fmt/format.h>

#include "common/yaml/yaml.h"
#include "probes/program/refusal.h"

namespace meshci::probes {

Document::Document(std::string path) : path_(std::move(path)) {
  auto root = yaml::read_file(path_, path_);
  if (!root) {
    const auto& [file, line, message, fix] = root.error();
    throw Refusal(fmt::format("{}{}: {}{}", file, line > 0 ? fmt::format(":{}", line) : "", message,
                              fix.empty() ? "" : "; " + fix));
  }
  root_ = std::move(*root);
}

const yaml::Value* Document::find(const std::string& key) const {
  const std::size_t dot = key.rfind('.');
  const yaml::Value* parent = dot == std::string::npos ? &root_ : find(key.substr(0, dot));
  if (parent == nullptr || parent->is_none()) return nullptr;
  if (!parent->is(yaml::Value::Kind::map)) refuse(*parent, key.substr(0, dot), "a map");
  const yaml::Value* value = parent->child(key.substr(dot + 1));
  return value != nullptr && value->is_none() ? nullptr : value;
}

void Document::refuse(const yaml::Value& value, const std::string& key, const std::string& wanted) const {
  throw Refusal(fmt::format("{}:{}: {} is {}; it must be {}", path_, value.line, key, value.describe(), wanted));
}

std::optional<std::string> Document::text(const std::string& key) const {
  const yaml::Value* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is(yaml::Value::Kind::scalar)) refuse(*value, key, "text");
  return value->text;
}

std::optional<bool> Document::flag(const std::string& key) const {
  const yaml::Value* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->as_flag()) refuse(*value, key, "true or false");
  return value->as_flag();
}

std::optional<std::size_t> Document::size(const std::string& key, std::size_t most) const {
  const yaml::Value* value = find(key);
  if (value == nullptr) return std::nullopt;
  const auto number = value->as_integer();
  if (!number || std::cmp_greater(*number, most)) refuse(*value, key, fmt::format("a whole number up to {}", most));
  return *number < 1 ? std::nullopt : std::optional(static_cast<std::size_t>(*number));
}

}  // namespace meshci::probes
