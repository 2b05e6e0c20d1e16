#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace meshci::service {

constexpr int kMostNesting = 32;

// Whether JSON is shallow enough to be handed to a parser.
bool is_shallow(std::string_view json);

// The scalars of someone else's JSON, as text, by dotted path: "pull_request.head.sha", "0.user.login". What is
// missing, null or of another shape is empty, so no document can make its reader throw.
class FlatJson {
 public:
  FlatJson() = default;
  FlatJson(std::initializer_list<std::pair<const std::string, std::string>> values) : values_(values) {}
  static std::optional<FlatJson> parse(std::string_view json);

  std::string operator[](const std::string& path) const;
  std::int64_t number(const std::string& path) const;  // 0 if it is none.

  void set(const std::string& path, std::string value) { values_[path] = std::move(value); }

  // As one flat object of texts.
  std::string to_json() const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace meshci::service
