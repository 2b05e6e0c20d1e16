#pragma once

// A spool is the file to which one node appends its events. docs/architecture.md gives the bytes of a record.

#include <cstdint>
#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/platform/files.h"

namespace meshci::logs {

// No record is larger, so a read of this size always makes progress.
constexpr std::size_t kMaxRecordBytes = 2 << 20;

std::string encode_record(const Event& event);
// The same, with no copy in between.
void append_record(std::string& records, const Event& event);

// Returns a record that fits a spool. One that is too large loses the names of its functions, so that any of them may
// have run. If that is not enough, it is empty and incomplete.
CodeRecord fitted(CodeRecord record);

struct SpoolBatch {
  std::vector<Event> events;
  std::int64_t next_offset = 0;
  bool has_more = false;  // It was the limit that ended the read.
};

// The whole records among the `limit` bytes from `offset`. A record that is cut short or fails its checksum is taken as
// not yet written. One of a kind or version that is newer than this program is passed over.
SpoolBatch read_spool(const platform::Path& path, int node, std::int64_t offset, std::size_t limit = kMaxRecordBytes);

}  // namespace meshci::logs
