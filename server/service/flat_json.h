#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/core/names.h"
#include "common/core/time.h"

namespace meshci::service {

constexpr int kMostNesting = 32;

// Whether JSON is shallow enough to be handed to a parser.
bool is_shallow(std::string_view json);

// The scalars of a JSON document, as text, by dotted path: "pull_request.head.sha", "0.user.login". What is
// missing, null or of another shape is empty, so a provider's document cannot make its reader throw.
class FlatJson {
 public:
  FlatJson() = default;
  FlatJson(std::initializer_list<std::pair<const std::string, std::string>> values) : values_(values) {}
  static std::optional<FlatJson> parse(std::string_view json);

  std::string operator[](const std::string& path) const;
  std::int64_t number(const std::string& path) const;  // 0 if it is none.
  // The objects in the list at `path`, or in the document if that is a list itself.
  std::vector<FlatJson> items(const std::string& path = "") const;

  void set(const std::string& path, std::string value) { values_[path] = std::move(value); }
  void set(const std::string& path, std::int64_t value) { set(path, std::to_string(value)); }
  void set(const std::string& path, Time value) { set(path, to_iso8601(value)); }
  void set(const std::string& path, NamedEnum auto value) { set(path, std::string(name_of(value))); }

  // These read what `set` wrote. A time or a name that is not there throws.
  void get(const std::string& path, std::string& value) const { value = (*this)[path]; }
  void get(const std::string& path, std::int64_t& value) const { value = number(path); }
  void get(const std::string& path, Time& value) const { value = parse_iso8601((*this)[path]).value(); }
  template <NamedEnum Enum>
  void get(const std::string& path, Enum& value) const {
    value = from_name<Enum>((*this)[path]).value();
  }

  // Returns one flat object of strings.
  std::string to_json() const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace meshci::service
