#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/node_report.h"
#include "common/logs/xid.h"
#include "common/platform/files.h"

namespace meshci::agent {

struct KernelRecord {
  std::int64_t number = 0;
  std::chrono::microseconds since_boot{0};
  std::string text;
};

// Parses a line of /dev/kmsg. Returns nothing for a continuation line, or for one that a program wrote.
std::optional<KernelRecord> parse_kernel_record(std::string_view line);

// Returns the error of a GPU or NVSwitch that the text reports.
std::optional<logs::Xid> gpu_fault_in(std::string_view text);

// Returns whether the text reports such an error, or an out-of-memory kill.
bool is_fault_message(std::string_view text);

class KernelLog {
 public:
  // Starts at record `next_number` of this boot. Throws if the log cannot be opened.
  KernelLog(const platform::Path& path, std::int64_t next_number);

  // Returns the fault messages that have been logged since the last call.
  std::vector<NodeMessage> read(Time now);
  std::int64_t next_number() const { return next_number_; }

 private:
  platform::Descriptor file_;
  std::int64_t next_number_;
  std::string unread_;
  Time read_at_;
};

}  // namespace meshci::agent
