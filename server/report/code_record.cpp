#include "server/report/code_record.h"

#include <fmt/core.h>

#include "server/report/document_codec.h"

namespace meshci::report {
namespace {

const char* gap_text(RecordGap gap) {
  switch (gap) {
    case RecordGap::no_python:
      return "No Python process of a node was recorded";
    case RecordGap::unrecorded:
      return "A Python process ran without being recorded";
    case RecordGap::cut:
      return "A process's record was cut short";
    case RecordGap::recorder_failed:
      return "Recording failed";
    case RecordGap::too_large:
      return "The record was too large to keep";
    case RecordGap::node_missing:
      return "A node's record is missing";
  }
  return "";
}

// Empty if it is complete.
std::string why_incomplete(const CodeRecord& record) {
  if (!record.gap) return "";
  return gap_text(*record.gap) + (record.gap_detail.empty() ? "." : " (" + record.gap_detail + ").");
}

std::vector<std::vector<Cell>> rows_of_code(const CodeRecord& record, bool with_functions) {
  std::vector<std::vector<Cell>> rows;
  for (const auto& [path, file] : record.imported) {
    const std::string ran = file.knows_functions ? counted(std::ssize(file.functions), "function") : "unknown";
    rows.push_back({{"imported"}, {path}, {ran}});
    if (!with_functions) continue;
    for (const std::string& function : file.functions) rows.push_back({{"ran"}, {path}, {function}});
  }
  for (const std::string& path : record.opened) rows.push_back({{"opened"}, {path}, {}});
  for (const std::string& path : record.listed) rows.push_back({{"listed"}, {path}, {}});
  return rows;
}

}  // namespace

std::string code_text(const std::optional<CodeRecord>& record, bool with_functions, Style style) {
  if (!record) return "There is no record: the attempt has not ended, was not recorded, or has been pruned.\n";
  std::string text;
  if (!record->is_complete())
    text = style.paint(Tone::warning, why_incomplete(*record) + " So the job may have run more than this.") + "\n";
  const auto rows = rows_of_code(*record, with_functions);
  return text + (rows.empty() ? "No file of the tree was recorded.\n" : table({"USE", "PATH", "RAN"}, rows, style));
}

void fields(const CodeDocument& it, auto&& field) {
  const CodeRecord record = it.record.value_or(CodeRecord());
  field("recorded", it.record.has_value());
  field("complete", it.record && record.is_complete());
  field("gap", record.gap);
  field("why_incomplete", unless_empty(why_incomplete(record)));
  MESHCI_FIELDS(record, imported, opened, listed, sought);
}

MESHCI_API_DOCUMENT(CodeDocument);

}  // namespace meshci::report
