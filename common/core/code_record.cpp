#include "common/core/code_record.h"

#include <utility>

namespace meshci {

std::size_t CodeRecord::function_count() const {
  std::size_t count = 0;
  for (const auto& entry : imported) count += entry.second.functions.size();
  return count;
}

void CodeRecord::add(const CodeRecord& other) {
  for (const auto& [path, theirs] : other.imported) {
    ImportedFile& file = imported[path];
    file.functions.insert(theirs.functions.begin(), theirs.functions.end());
    file.knows_functions = file.knows_functions && theirs.knows_functions;
  }
  opened.insert(other.opened.begin(), other.opened.end());
  listed.insert(other.listed.begin(), other.listed.end());
  sought.insert(other.sought.begin(), other.sought.end());
  if (other.gap) add_gap(*other.gap, other.gap_detail);
}

void CodeRecord::add_gap(RecordGap kind, std::string detail) {
  if (gap) return;
  gap = kind;
  gap_detail = std::move(detail);
}

}  // namespace meshci
