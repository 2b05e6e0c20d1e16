#include "recipes/torchtitan_exports.h"

#include <utility>

#include "common/core/text.h"
#include "common/platform/import_guard.h"
#include "common/platform/process.h"
#include "common/platform/reach.h"
#include "common/yaml/yaml.h"

namespace meshci::recipes {
namespace {

constexpr const char* kRunGuard =
    "import sys; exec(sys.argv.pop(1) + 'make_guard().install()', {'__name__': 'guard'}); ";
constexpr const char* kExporter =
#include "torchtitan_export.py.inc"
    ;

}  // namespace

const std::optional<Value>& TorchtitanExports::answer(const std::string& python, const std::string& request) {
  if (!answers_.contains({python, request})) {
    std::set<std::string> requests = std::exchange(expected_[python], {});
    requests.insert(request);
    ask(python, requests);
    // Another request may have crashed it.
    if (requests.size() > 1 && !answers_.contains({python, request})) ask(python, {request});
  }
  return answers_[{python, request}];
}

void TorchtitanExports::ask(const std::string& python, const std::set<std::string>& requests) {
  const std::string guard = platform::import_guard(platform::origin_of(origin_.empty() ? tree_ : origin_), tree_);
  platform::Command command{.argv = {python, "-B", "-c", std::string(kRunGuard) + kExporter, guard, tree_}};
  command.argv.insert(command.argv.end(), requests.begin(), requests.end());
  const std::string output = platform::capture(platform::confined(std::move(command)), std::chrono::minutes(5)).output;
  std::string_view lines = output;
  for (const std::string& request : requests) {
    auto answer = yaml::parse(std::string(take_until(lines, '\n')), request);
    if (answer && answer->is(Value::Kind::map)) answers_[{python, request}] = answer->without_lines();
  }
}

}  // namespace meshci::recipes
