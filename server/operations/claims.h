#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/plan.h"
#include "common/platform/files.h"

namespace meshci::operations {

// A job claims the files that it is planned from. This says which of them have changed.
class Claims {
 public:
  Claims(platform::Path tree, std::set<std::string> changed) : tree_(std::move(tree)), changed_(std::move(changed)) {}

  // Each returns changed files by git's names for them, which for a link may be the file behind it.
  std::optional<std::string> claim(const std::string& path);
  std::vector<std::string> claim(const PlannedJob& job);

  const std::set<std::string>& claimed() const { return claimed_; }

 private:
  platform::Path tree_;
  std::set<std::string> changed_;
  std::set<std::string> claimed_;
  std::map<std::string, std::optional<std::string>> known_;  // Many jobs share most of their inputs.
};

// A record has only what Python opened, and a command or recipe may give a file to any program.
bool names_file(const Work& work, const platform::Path& path);

// The runs of letters, digits, underscores and these marks.
std::set<std::string> names_in(std::string_view text, std::string_view marks);

}  // namespace meshci::operations
