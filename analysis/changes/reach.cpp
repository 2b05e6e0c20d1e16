#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "analysis/changes/changes.h"
#include "common/core/text.h"

namespace meshci::changes {
namespace {

const ImportedFile* file_in(const CodeRecord& record, const std::string& path) {
  const auto found = record.imported.find(path);
  return found == record.imported.end() ? nullptr : &found->second;
}

bool imported_under(const CodeRecord& record, const std::string& prefix) {
  const auto next = record.imported.lower_bound(prefix);
  return next != record.imported.end() && next->first.starts_with(prefix);
}

// A class's scope ends in a dot.
bool ran_in(const ImportedFile& file, const std::string& scope) {
  const auto next = file.functions.lower_bound(scope);
  return next != file.functions.end() && (scope.ends_with('.') ? next->starts_with(scope) : *next == scope);
}

// A file counts as imported even if that failed. If something that it defines has run, its first imports worked.
bool got_past_imports(const CodeRecord& record, const std::string& path) {
  const ImportedFile* file = file_in(record, path);
  return file != nullptr &&
         std::ranges::any_of(file->functions, [](const auto& name) { return !name.starts_with('<'); });
}

bool reaches_importer(const Change& change, const ImportedFile& file, const CodeRecord& record) {
  if (change.reaches_importers) return true;
  // Before Python 3.12 not even the standard library's names and the grammar are those that the reader assumes.
  if (!file.knows_functions && change.kind != Kind::docstring) return true;
  const auto imported = [&](const std::string& path) { return record.imported.contains(path); };
  const auto proves = [&](const std::string& path) { return got_past_imports(record, path); };
  if (std::ranges::any_of(change.seen_from, imported)) return true;
  // The job may have loaded that file under another name, or as a script.
  return !change.proven_by.empty() &&
         (!record.sought.contains(change.top_module) || std::ranges::none_of(change.proven_by, proves));
}

// Whether one of the paths is a folder that comes or goes with this file.
bool has_its_folder(const Change& change, const std::set<std::string>& paths) {
  const std::size_t start = change.folder == "." ? 0 : change.folder.size() + 1;
  for (std::size_t end = change.path.find('/', start); end != std::string::npos; end = change.path.find('/', end + 1)) {
    if (paths.contains(change.path.substr(0, end))) return true;
  }
  return false;
}

bool may_load(const Change& added, const CodeRecord& record) {
  // What is new to an import is the outermost new folder, or else the file.
  const std::string folder = added.folder == "." ? "" : added.folder + "/";
  std::string module = added.path.substr(0, std::min(added.path.find('/', folder.size()), added.path.size() - 3));
  const std::string name = module.substr(folder.size());
  if (name == "sitecustomize" || name == "usercustomize") return true;
  if (name == "__init__" || name == "conftest") {
    if (imported_under(record, folder)) return true;
    module = added.folder;
  }
  if (record.imported.contains(module + ".py") || imported_under(record, module + "/")) return true;
  // Any folder from which the job imported something may be on its path.
  for (std::size_t start = 0; start == 0 || imported_under(record, module.substr(0, start));) {
    if (record.sought.contains(replace_all(module.substr(start), "/", "."))) return true;
    start = module.find('/', start) + 1;
    if (start == 0) break;
  }
  return false;
}

// What is only compiled, as a Triton kernel is, is used without being seen to run.
bool may_be_used(const Change& change, const CodeRecord& record) {
  if (ran_function(change, record)) return true;
  const bool is_unseen = change.kind == Kind::at_import || (change.kind == Kind::body && change.reaches_importers);
  return is_unseen && record.imported.contains(change.path);
}

}  // namespace

std::optional<Why> reach_of(const Change& change, const CodeRecord& record) {
  if (const ImportedFile* file = file_in(record, change.path)) {
    if (std::ranges::any_of(change.scopes, [&](const auto& scope) { return ran_in(*file, scope); })) return Why::ran;
    if (change.kind == Kind::unreadable || reaches_importer(change, *file, record)) return Why::imported;
  }
  if (record.opened.contains(change.path)) return Why::opened;
  if (!change.folder.empty()) {
    if (record.listed.contains(change.folder) || has_its_folder(change, record.listed)) return Why::listed;
    if (has_its_folder(change, record.opened)) return Why::opened;
  }
  if (change.kind == Kind::new_file && may_load(change, record)) return Why::may_load;
  if (change.kind == Kind::unreadable || change.kind == Kind::other_file) return Why::unknown;
  return std::nullopt;
}

bool is_function(const Change& change) {
  return change.kind == Kind::body || change.kind == Kind::signature || change.kind == Kind::new_function;
}

bool ran_function(const Change& change, const CodeRecord& record) {
  const ImportedFile* file = file_in(record, change.path);
  return is_function(change) && file != nullptr && file->may_have_run(change.name);
}

std::vector<const Change*> untested(const std::vector<Change>& changes, std::span<const CodeRecord* const> records) {
  std::vector<const Change*> left;
  std::vector<const Change*> used;
  for (const Change& change : changes) {
    if (std::ranges::any_of(records, [&](const CodeRecord* record) { return may_be_used(change, *record); })) {
      used.push_back(&change);
    } else if (is_function(change)) {
      left.push_back(&change);
    }
  }
  // A function is named by its own name, or by that of its class.
  std::map<std::string_view, std::vector<const Change*>> by_name;
  for (const Change* function : left) {
    for (const std::string_view part : split(function->name, '.')) by_name[part].push_back(function);
  }
  std::set<const Change*> named;
  while (!used.empty()) {
    const Change* user = used.back();
    used.pop_back();
    for (const std::string& name : user->now_names) {
      const auto entry = by_name.extract(name);
      if (entry.empty()) continue;
      for (const Change* function : entry.mapped()) {
        if (named.insert(function).second) used.push_back(function);
      }
    }
  }
  std::erase_if(left, [&](const Change* function) { return named.contains(function); });
  return left;
}

std::string describe(const Change& change) {
  const std::string& name = change.name;
  switch (change.kind) {
    case Kind::body:
      return fmt::format("the body of {} changed", name);
    case Kind::signature:
      return fmt::format("the signature of {} changed", name);
    case Kind::new_function:
      return fmt::format("{} is new", name);
    case Kind::removed_function:
      return fmt::format("{} was removed", name);
    case Kind::new_import:
      return fmt::format("{} is now imported", name);
    case Kind::removed_import:
      return fmt::format("{} is no longer imported", name);
    case Kind::docstring:
      return name.empty() ? "its docstring changed" : fmt::format("the docstring of {} changed", name);
    case Kind::at_import:
      return name.empty() ? "code that runs at import changed" : fmt::format("{} changed", name);
    case Kind::new_file:
      return "it is new";
    case Kind::deleted_file:
      return "it was deleted";
    case Kind::unreadable:
      return change.detail;
    case Kind::other_file:
      break;
  }
  return "it changed";
}

}  // namespace meshci::changes
