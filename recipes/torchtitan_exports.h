#pragma once

// What the project's own Python says of torchtitan's configurations. To import torchtitan takes seconds, so many
// requests share one start of it.

#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/platform/files.h"
#include "recipes/fields.h"

namespace meshci::recipes {

class TorchtitanExports {
 public:
  // `origin` is the user's own tree, if `tree` is an export of it.
  TorchtitanExports(platform::Path tree, platform::Path origin) : tree_(std::move(tree)), origin_(std::move(origin)) {}

  bool is_unused() const { return answers_.empty() && expected_.empty(); }

  // A request is a file's path, or MODULE:FUNCTION. It is queued until `python` is next started.
  void expect(const std::string& python, const std::string& request) { expected_[python].insert(request); }

  // torchtitan_export.py describes the answer. There is none if `python` could not be run, or did not finish.
  const std::optional<Value>& answer(const std::string& python, const std::string& request);

 private:
  void ask(const std::string& python, const std::set<std::string>& requests);

  platform::Path tree_;
  platform::Path origin_;
  std::map<std::string, std::set<std::string>> expected_;                        // By Python.
  std::map<std::pair<std::string, std::string>, std::optional<Value>> answers_;  // By Python and request.
};

}  // namespace meshci::recipes
