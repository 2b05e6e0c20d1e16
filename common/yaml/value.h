#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace meshci::yaml {

// A YAML value that keeps its line and its quoting. A scalar stays text, so that it is written back as it was read:
// "900" remains a string and 1e-3 is never respelt.
struct Value {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string text;
  bool quoted = false;
  std::string tag;  // Empty unless one was written.
  int line = 0;     // From 1; for a map's child, the line of its key. 0 if it comes from another file.

  std::string key;  // For a map's child.
  bool key_quoted = false;
  std::string key_tag;
  int replaced_line = 0;  // Of an earlier, equal key in the same map.
  std::vector<Value> children;

  static Value scalar(std::string text, bool quoted, int line = 0);

  bool is(Kind wanted) const { return kind == wanted; }

  const Value* child(std::string_view name) const;
  Value* child(std::string_view name);
  // By a dotted key, such as "distributed.pipeline.pp_microbatch_size".
  const Value* find(std::string_view dotted) const;
  // Replaces whatever on the way there is not a map.
  void set(std::string_view dotted, Value value);

  // Maps are merged key by key, and anything else is replaced.
  void merge(Value other);
  // Visits every value but non-empty maps, with its dotted key.
  void for_each_leaf(const std::function<void(const std::string&, const Value&)>& visit,
                     const std::string& prefix = "") const;
  // Use it to copy a value into another file's document, since a problem's line can refer to only one file.
  Value without_lines() const;

  // Null, or the `none` that Automodel's loader takes for it.
  bool is_none() const;
  // Whether two scalars say the same, as 1 and 1.0 do, or true and yes.
  bool means(const Value& other) const;

  // Quoted forms count too: `nodes: "2"` is 2.
  std::optional<std::int64_t> as_integer() const;
  std::optional<double> as_number() const;
  std::optional<bool> as_flag() const;

  // For messages: "a list", "'two'".
  std::string describe() const;
};

// scalar_type.cpp
enum class ScalarType { null, flag, integer, real, date, text };

// What PyYAML makes of a scalar that is written so.
ScalarType type_of(const std::string& text, bool quoted, const std::string& tag);

}  // namespace meshci::yaml
