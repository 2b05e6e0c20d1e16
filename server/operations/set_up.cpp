#include "server/operations/set_up.h"

#include <utility>

#include "common/core/text.h"
#include "common/platform/git_diff.h"
#include "server/operations/claims.h"

namespace meshci::operations {
namespace {

constexpr std::string_view kFileNameMarks = ".-+";

bool may_be_shell(const platform::Path& path) {
  return !path.has_extension() || path.extension() == ".sh" || path.extension() == ".bash";
}

bool leads_to_more(const platform::Path& path) {
  return may_be_shell(path) || path.extension() == ".py" || path.filename() == "pyproject.toml" ||
         path.filename() == "setup.cfg";
}

}  // namespace

SetUp::SetUp(const std::vector<std::string>& lines, const Comparison& comparison) {
  if (lines.empty()) return;
  for (const std::string& line : lines) add_shell(line);
  auto unread = platform::git_listing(comparison.repository, comparison.older).files;
  std::erase_if(unread, [](const auto& entry) {
    return entry.second.size > changes::kMaxSourceBytes || !leads_to_more(entry.first);
  });
  while (true) {
    std::vector<std::pair<std::string, std::string>> named;  // Each path, and its object.
    std::set<std::string> objects;
    for (const auto& [path, file] : unread) {
      if (!names(path)) continue;
      named.emplace_back(path, file.object);
      objects.insert(file.object);
    }
    if (named.empty()) return;
    const auto texts = platform::git_objects(comparison.repository, objects);
    for (const auto& [path, object] : named) {
      unread.erase(path);
      if (may_be_shell(path)) {
        add_shell(texts.at(object));
      } else {
        add_python(texts.at(object), comparison.documentation);
      }
    }
  }
}

bool SetUp::names(const platform::Path& path) const {
  if (files_.contains(path.filename().string())) return true;
  if (path.extension() != ".py") return false;
  const bool is_package = path.stem() == "__init__" || path.stem() == "__main__";
  return modules_.contains((is_package ? path.parent_path().filename() : path.stem()).string());
}

void SetUp::add_shell(std::string_view text) {
  files_.merge(names_in(text, kFileNameMarks));
  add_modules(text);
  // `pip install .` and `uv sync` run the build without naming it.
  if (files_.contains("install") || files_.contains("sync"))
    files_.insert({"setup.py", "setup.cfg", "pyproject.toml", "hatch_build.py"});
}

// Most words of Python are no module's, so only those of its imports count. A build only copies its README.
void SetUp::add_python(std::string_view text, const std::vector<std::string>& documentation) {
  for (const std::string& name : names_in(text, kFileNameMarks)) {
    if (has(name, ".") && !is_under_any(documentation, name)) files_.insert(name);
  }
  bool is_in_brackets = false;
  bool is_continued = false;
  for (const std::string_view line : split(text, '\n')) {
    if (!is_in_brackets && !is_continued && !has(line, "import")) continue;
    add_modules(line);
    is_in_brackets = (is_in_brackets || has(line, "import (")) && !has(line, ")");
    is_continued = trimmed(line).ends_with('\\');
  }
}

void SetUp::add_modules(std::string_view text) { modules_.merge(names_in(text, "")); }

}  // namespace meshci::operations
