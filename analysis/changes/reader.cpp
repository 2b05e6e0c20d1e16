#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "analysis/changes/changes.h"
#include "common/core/json_codec.h"
#include "common/core/text.h"
#include "common/platform/process.h"
#include "common/platform/reach.h"

namespace meshci::changes {

void fields(Is<Change> auto& it, auto&& field) {
  MESHCI_FIELDS(it, kind, name, line, detail, scopes, reaches_importers, seen_from, proven_by, top_module, now_names);
}

namespace {

constexpr std::chrono::seconds kTimeLimit{30};
constexpr std::size_t kMaxInputBytes = std::size_t{256} << 20;

// Its arguments are the names and sources of modules, each after those that it imports.
constexpr const char* kLoader = R"(
import sys
for name, source in zip(sys.argv[1::2], sys.argv[2::2]):
    module = sys.modules[name] = type(sys)(name)
    exec(compile(source, name, "exec"), vars(module))
module.main()
)";

std::vector<std::string> reader_words() {
  // clang-format off
  return {"python3", "-I", "-S", "-c", kLoader,
    "outline",
#include "outline.py.inc"
    , "inert",
#include "inert.py.inc"
    , "neighbours",
#include "neighbours.py.inc"
    , "compare",
#include "compare.py.inc"
    , "read_diff",
#include "read_diff.py.inc"
  };
  // clang-format on
}

bool fits(const std::optional<std::string>& text) { return !text || text->size() <= kMaxSourceBytes; }

bool is_comparable(const ChangedFile& file) { return file.comparable && fits(file.old_text) && fits(file.new_text); }

bool is_parsed(const ChangedFile& file) { return is_python(file.path) && is_comparable(file) && file.new_text; }

std::string input_for(const Diff& diff) {
  std::string input;
  const auto add = [&](std::string_view role, const std::string& path, const std::string& text) {
    if (input.size() > kMaxInputBytes) return;
    fmt::format_to(std::back_inserter(input), "{} {} {}\n", role, path.size(), text.size());
    input.append(path).append(text);
  };
  for (const ChangedFile& file : diff.files) {
    if (!is_python(file.path) || !is_comparable(file)) continue;
    if (file.old_text) add("old", file.path, *file.old_text);
    if (file.new_text) add("new", file.path, *file.new_text);
  }
  for (const auto& [path, text] : diff.unchanged) add("unchanged", path, text);
  return input;
}

// One line for each parsed file, as far as it got.
platform::Captured run_reader(const Diff& diff) {
  if (std::ranges::none_of(diff.files, is_parsed)) return {};
  const std::string text = input_for(diff);
  if (text.size() > kMaxInputBytes) return {.errors = "the change is too large"};
  const platform::Descriptor input(::memfd_create("diff", MFD_CLOEXEC));
  if (!input || !platform::write_at(input, 0, text)) platform::throw_errno("make a file in memory");
  // The text may be a stranger's, and the parser is written in C.
  return platform::capture(platform::confined({.argv = reader_words(), .input = input.get()}), kTimeLimit);
}

std::string failure_of(const platform::Captured& reader) {
  const std::string_view errors = trimmed(reader.errors);
  const std::string_view last_line = errors.substr(errors.rfind('\n') + 1);
  return fmt::format("python3 could not compare it{}{}", last_line.empty() ? "" : ": ", last_line.substr(0, 200));
}

// The innermost of the folders that holds `path`.
std::string folder_among(const std::set<std::string>& folders, const std::string& path) {
  platform::Path folder = platform::Path(path).parent_path();
  while (folder.has_relative_path() && !folders.contains(folder)) folder = folder.parent_path();
  return folder.empty() ? "." : folder.string();
}

// What can be said without reading it. Nothing for a Python file that was edited.
std::optional<Change> change_of_file(const ChangedFile& file, const Diff& diff) {
  Change change{.path = file.path, .reaches_importers = true};
  if (!file.old_text || !file.new_text)
    change.folder = folder_among(file.new_text ? diff.old_folders : diff.new_folders, file.path);
  if (!is_python(file.path)) return change;
  if (!is_comparable(file)) {
    change.kind = Kind::unreadable;
    change.detail = "it is a link, is too large, or has another mode";
  } else if (change.folder.empty()) {
    return std::nullopt;
  } else {
    change.kind = file.new_text ? Kind::new_file : Kind::deleted_file;
  }
  return change;
}

}  // namespace

std::vector<Change> read_changes(const Diff& diff) {
  const platform::Captured reader = run_reader(diff);
  std::string_view lines = reader.output;
  lines = lines.substr(0, lines.rfind('\n') + 1);  // A line without its end was cut.
  std::vector<Change> changes;
  for (const ChangedFile& file : diff.files) {
    if (auto change = change_of_file(file, diff)) changes.push_back(std::move(*change));
    if (!is_parsed(file)) continue;
    auto found = lines.empty() ? std::vector<Change>{{.kind = Kind::unreadable, .detail = failure_of(reader)}}
                               : decode<std::vector<Change>>(take_until(lines, '\n'));
    for (Change& change : found) {
      change.path = file.path;
      changes.push_back(std::move(change));
    }
  }
  return changes;
}

}  // namespace meshci::changes
