#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/platform/files.h"

namespace meshci::recipes {

// The words in a package's Python source. A key that is not among them cannot be one that the package reads.
class Vocabulary {
 public:
  // Files are read in the order of `patterns`, and only until a word is found.
  Vocabulary(platform::Path tree, std::vector<std::string> patterns)
      : tree_(std::move(tree)), patterns_(std::move(patterns)) {}

  bool has(const std::string& word);

 private:
  bool read_more();

  platform::Path tree_;
  std::vector<std::string> patterns_;
  std::size_t patterns_read_ = 0;
  std::vector<std::string> texts_;  // Of the files that have been read.
  std::map<std::string, bool> answers_;
};

}  // namespace meshci::recipes
