// A YAML or JSON file of settings, read as PyYAML and Automodel's loader would read it. Faults are Refusals.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "common/yaml/value.h"

namespace meshci::probes {

// Keys are dotted. One that is absent, null or `none` has no value.
class Document {
 public:
  explicit Document(std::string path);

  const std::string& path() const { return path_; }
  const yaml::Value& root() const { return root_; }
  std::optional<std::string> text(const std::string& key) const;
  std::optional<bool> flag(const std::string& key) const;
  // A number below 1 counts as no value.
  std::optional<std::size_t> size(const std::string& key, std::size_t most) const;

 private:
  const yaml::Value* find(const std::string& key) const;
  [[noreturn]] void refuse(const yaml::Value& value, const std::string& key, const std::string& wanted) const;

  std::string path_;
  yaml::Value root_;
};

}  // namespace meshci::probes
