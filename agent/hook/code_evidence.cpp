#include "agent/hook/code_evidence.h"

#include <filesystem>
#include <utility>

#include "agent/hook/record_lines.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

// "a/__pycache__/b.cpython-312.pyc" stands for "a/b.py". Any other path stands for itself.
std::string source_of(const std::string& path) {
  const std::filesystem::path file = path;
  if (file.parent_path().filename() != "__pycache__") return path;
  const std::string name = file.filename();
  return file.parent_path().parent_path() / (name.substr(0, name.find('.')) + ".py");
}

}  // namespace

CodeEvidence::CodeEvidence(const TreeListing& listing, FollowLinks follow_links)
    : listing_(listing), follow_links_(std::move(follow_links)) {}

void CodeEvidence::add(std::string_view text) {
  // NFS gives NULs for a part that was never stored.
  if (!text.empty() && (!text.ends_with('\n') || text.find('\0') != std::string_view::npos))
    written_.add_gap(RecordGap::cut, "a Python's record was cut short");
  for (const std::string_view line : split(text.substr(0, text.rfind('\n') + 1), '\n')) add_line(line);
}

void CodeEvidence::add_line(std::string_view line) {
  const std::vector<std::string> fields = fields_of(line);
  const std::string& kind = fields[0];
  if (fields.size() < 2) return written_.add_gap(RecordGap::cut, "a Python's record is damaged");
  if (kind == "sought") return written_.sought.insert(fields.begin() + 1, fields.end());
  if (kind == "unrecorded") return written_.add_gap(RecordGap::unrecorded, fields[1].substr(0, 200));
  const std::string path = real_name(fields[1]);
  if (kind == "function" && fields.size() == 3) {
    written_.imported[path].functions.insert(fields[2]);
  } else if (kind == "module") {
    written_.imported.try_emplace(path);
  } else if (kind == "whole_module") {
    written_.imported[path].knows_functions = false;
  } else if (kind == "loaded") {
    ++loads_[path];
    loaded_.insert(source_of(path));
    explained_.insert(path);
  } else if (kind == "read") {
    written_.opened.insert(source_of(path));
    explained_.insert(path);
  } else if (kind == "listed") {
    written_.listed.insert(path);
  } else if (kind == "looked_for") {
    looked_for_.insert(path);
  } else {
    written_.add_gap(RecordGap::cut, "a Python's record is damaged");
  }
}

void CodeEvidence::add_neighbours(std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("loaded\t") && !line.starts_with("read\t")) continue;
    const std::vector<std::string> fields = fields_of(line);
    const std::string path = real_name(fields[1]);
    if (fields[0] == "loaded") ++loads_[path];
    explained_.insert(path);
  }
}

CodeRecord CodeEvidence::record(const std::map<std::string, int>& openings) const {
  CodeRecord record = written_;
  std::erase_if(record.imported, [&](const auto& entry) { return !is_committed(entry.first); });
  // What an importer read and did not run is data, as from pkgutil.get_data, or a module that failed to compile.
  for (const std::string& path : loaded_) {
    if (listing_.files.contains(path) && !record.imported.contains(path)) record.opened.insert(path);
  }
  for (const std::string& path : looked_for_) {
    if (!record.imported.contains(source_of(path)) && path != ".") record.opened.insert(path);
  }
  for (const auto& [path, count] : openings) add_openings(path, count, record);
  // The watch sees only where a link leads, so any link may have been followed.
  record.opened.insert(listing_.links.begin(), listing_.links.end());
  return record;
}

void CodeEvidence::add_openings(const std::string& path, int count, CodeRecord& record) const {
  const auto loads = loads_.find(path);
  if (loads != loads_.end() && count <= loads->second) return;
  if (listing_.folders.contains(path)) {
    record.listed.insert(path);
    return;
  }
  const std::string source = source_of(path);
  record.opened.insert(source);
  if (source.ends_with(".py") && !explained_.contains(path))
    record.add_gap(RecordGap::unrecorded, source + " was read by a process that is not recorded");
}

std::string CodeEvidence::real_name(const std::string& path) const {
  return is_under_a_link(path) ? follow_links_(path).value_or(path) : path;
}

bool CodeEvidence::is_under_a_link(const std::string& path) const {
  if (listing_.links.empty()) return false;
  for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    if (listing_.links.contains(path.substr(0, end))) return true;
  }
  return listing_.links.contains(path);
}

bool CodeEvidence::is_committed(const std::string& path) const {
  return listing_.files.contains(path) || is_under_a_link(path);
}

}  // namespace meshci::agent
