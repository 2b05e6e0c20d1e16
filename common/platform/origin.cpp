#include <algorithm>

#include "common/core/text.h"
#include "common/platform/files.h"
#include "common/platform/git.h"
#include "common/platform/import_guard.h"

namespace meshci::platform {
namespace {

Path redirected_folder(const Path& folder, const Origin& origin, const Path& own) {
  if (!folder.is_absolute()) return folder;
  const Path real = real_path(folder);
  const Path inside = real.lexically_relative(origin.tree);
  const auto holds_it = [&](const std::string& ignored) { return is_within(inside, ignored); };
  if (!is_within(real, origin.tree) || is_within(real, real_path(own)) ||
      std::ranges::any_of(origin.ignored, holds_it)) {
    return folder;
  }
  return inside == "." ? own : own / inside;
}

}  // namespace

Origin origin_of(const Path& tree, const std::vector<Path>& own_folders) {
  Origin origin{.tree = real_path(tree)};
  for (const Path& path : git_ignored(tree)) {
    // Of the thousands that there may be, only these can be on a search path or be imported.
    const bool may_hold_code = is_folder(tree / path) && path.filename() != "__pycache__";
    if (may_hold_code || path.extension() == ".py" || path.extension() == ".so") origin.ignored.push_back(path);
  }
  // Outside git, nothing else says that these are not the project's code.
  for (const Path& path : entries_of(tree)) {
    if (is_present(path / "pyvenv.cfg") || is_present(path / "conda-meta")) origin.ignored.push_back(path.filename());
  }
  for (const Path& folder : own_folders) {
    const Path real = real_path(folder);
    if (real != origin.tree && is_within(real, origin.tree))
      origin.ignored.push_back(real.lexically_relative(origin.tree));
  }
  return origin;
}

std::string redirected(const std::string& folders, const Origin& origin, const Path& own) {
  std::string result;
  for (std::string_view rest = folders; !rest.empty();) {
    const bool has_next = rest.find(':') != std::string_view::npos;
    result += redirected_folder(take_until(rest, ':'), origin, own).string() + (has_next ? ":" : "");
  }
  return result;
}

}  // namespace meshci::platform
