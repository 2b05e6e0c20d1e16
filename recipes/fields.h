#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/core/error.h"
#include "common/core/names.h"
#include "common/core/problem.h"
#include "common/yaml/value.h"

namespace meshci::recipes {

using yaml::Value;

// Reads the typed fields of one map. A field that is absent or null gives nothing. So does one of the wrong type, which
// also adds a problem: the caller reads on, and the user hears of every fault at once.
class Fields {
 public:
  // `map` may be null. `path` is its dotted key, for messages.
  Fields(const Value* map, std::string path, std::vector<Problem>& problems);

  const Value* value(const std::string& key);
  std::optional<std::string> text(const std::string& key);
  std::string required_text(const std::string& key);
  std::optional<std::int64_t> integer(const std::string& key, std::int64_t least, std::int64_t most);
  // A whole number from 1 to `most`.
  std::optional<int> count(const std::string& key, int most);
  std::optional<double> positive_number(const std::string& key);
  std::optional<bool> flag(const std::string& key);
  std::optional<std::chrono::seconds> duration(const std::string& key);
  // One text counts as a list of one.
  std::vector<std::string> texts(const std::string& key);
  Fields section(const std::string& key);
  // A list of maps.
  std::vector<Fields> sections(const std::string& key);

  // The index of the option that was chosen.
  std::optional<std::size_t> choice(const std::string& key, std::span<const std::string_view> options);
  template <NamedEnum Enum>
  std::optional<Enum> choice(const std::string& key) {
    const auto index = choice(key, names_of(Enum{}));
    return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
  }

  std::span<const Value> entries() const;
  // The key's line, or else the map's.
  int line_of(const std::string& key) const;
  void error(const std::string& key, const std::string& complaint, std::string fix);
  void warn(ProblemCode code, const std::string& key, const std::string& complaint, std::string fix);
  // Warns of each key that nothing has asked for, with the nearest one that something has.
  void warn_of_unread_keys();

 private:
  std::string path_of(const std::string& key) const;
  std::nullopt_t wrong_type(const Value& found, const std::string& wanted, const std::string& example);

  const Value* map_;
  std::string path_;
  std::vector<Problem>* problems_;
  std::set<std::string> asked_;
};

// Use this for a file in which any error ends the command.
Result<void> first_error(const std::vector<Problem>& problems, const std::string& file);

// Use this for a file in which an error blocks only its own jobs.
Problem to_problem(const InputError& error);

// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> nearest(const std::string& word, const std::set<std::string>& candidates);

}  // namespace meshci::recipes
