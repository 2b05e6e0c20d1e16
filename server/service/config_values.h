#pragma once

// Kinds of value that several blocks of the service's file have.

#include <string>
#include <vector>

#include "common/platform/files.h"
#include "recipes/fields.h"

namespace meshci::service {

constexpr const char* kRepository = R"([\w.-]+(/[\w.-]+)+)";
constexpr const char* kWebUrl = R"(https?://[^\s]+)";

// The text of `key`, which must match `pattern`. The value is left out of the error, since it may be a secret.
std::string matching(recipes::Fields& fields, const std::string& key, const char* pattern, const char* what,
                     bool is_required = false);

// The service's file, and the secrets' files that it names. No pull request may see any of them.
class OwnFiles {
 public:
  explicit OwnFiles(const std::string& config_file);

  // Relative paths in the service's file start here.
  const platform::Path& folder() const { return folder_; }
  const std::vector<std::string>& paths() const { return paths_; }

  // Each reads the file that `key` must name. A secret must be fit to be masked.
  std::string secret_in(recipes::Fields& fields, const std::string& key);
  std::string private_text_in(recipes::Fields& fields, const std::string& key);
  std::string public_text_in(recipes::Fields& fields, const std::string& key, std::size_t most_bytes) const;

 private:
  platform::Path folder_;
  std::vector<std::string> paths_;
};

}  // namespace meshci::service
