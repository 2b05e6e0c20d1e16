#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/node_report.h"
#include "common/platform/files.h"

namespace meshci::agent {

struct KernelRecord {
  std::int64_t number = 0;
  std::chrono::microseconds since_boot{0};
  std::string text;
};

// Reads a line of /dev/kmsg. Nothing for one that continues a record, or that a program wrote and not the kernel.
std::optional<KernelRecord> parse_kernel_record(std::string_view line);

// Whether it tells of a GPU's or NVSwitch's fault, or of an out-of-memory kill.
bool is_evidence(std::string_view text);

// 79 for "NVRM: Xid (PCI:0000:3b:00): 79, ..."
std::optional<int> xid_in(std::string_view text);

class KernelLog {
 public:
  // Starts at record `next_number` of this boot. Throws if the log cannot be opened.
  KernelLog(const platform::Path& path, std::int64_t next_number);

  // The evidence that has come since the last call.
  std::vector<NodeMessage> read(Time now);
  std::int64_t next_number() const { return next_number_; }

 private:
  platform::Descriptor file_;
  std::int64_t next_number_;
  std::string unread_;
  Time read_at_;
};

}  // namespace meshci::agent
