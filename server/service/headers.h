#pragma once

#include <map>
#include <string>

#include "common/core/text.h"

namespace meshci::service {

// The headers of a request or a reply that has come in.
class Headers {
 public:
  void set(const std::string& name, std::string value) { values_[lower_case(name)] = std::move(value); }

  // `name` is in lower case. A header that is missing is empty.
  std::string operator()(const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? "" : found->second;
  }

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace meshci::service
