#include "server/service/flat_json.h"

#include <charconv>

#include <nlohmann/json.hpp>

#include "common/core/json.h"

namespace meshci::service {
namespace {

constexpr std::size_t kLongestPath = 200;

// This is not core's Json, whose objects are searched key by key and so would take quadratic time.
void flatten(const nlohmann::json& json, const std::string& path, std::map<std::string, std::string>& values) {
  if (json.is_null() || path.size() > kLongestPath) return;
  if (!json.is_structured()) {
    values[path] = json.is_string() ? json.get<std::string>() : json.dump();
    return;
  }
  for (const auto& item : json.items())
    flatten(item.value(), path.empty() ? item.key() : path + "." + item.key(), values);
}

}  // namespace

bool is_shallow(std::string_view json) {
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < json.size() && depth <= kMostNesting; ++at) {
    const char letter = json[at];
    at += letter == '\\' ? 1 : 0;
    is_quoted = is_quoted != (letter == '"');
    if (!is_quoted && (letter == '{' || letter == '[')) ++depth;
    if (!is_quoted && (letter == '}' || letter == ']')) --depth;
  }
  return depth <= kMostNesting;
}

std::optional<FlatJson> FlatJson::parse(std::string_view json) {
  if (!is_shallow(json)) return std::nullopt;
  const auto parsed = nlohmann::json::parse(json, nullptr, false);
  if (!parsed.is_structured()) return std::nullopt;
  FlatJson flat;
  flatten(parsed, "", flat.values_);
  return flat;
}

std::string FlatJson::operator[](const std::string& path) const {
  const auto found = values_.find(path);
  return found == values_.end() ? "" : found->second;
}

std::int64_t FlatJson::number(const std::string& path) const {
  const std::string text = (*this)[path];
  std::int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

std::vector<FlatJson> FlatJson::items(const std::string& path) const {
  std::vector<FlatJson> all;
  while (true) {
    const std::string prefix = (path.empty() ? "" : path + ".") + std::to_string(all.size()) + ".";
    FlatJson item;
    for (auto at = values_.lower_bound(prefix); at != values_.end() && at->first.starts_with(prefix); ++at)
      item.set(at->first.substr(prefix.size()), at->second);
    if (item.values_.empty()) return all;
    all.push_back(std::move(item));
  }
}

std::string FlatJson::to_json() const { return to_text(values_); }

}  // namespace meshci::service
