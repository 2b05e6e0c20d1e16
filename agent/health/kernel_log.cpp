#include "agent/health/kernel_log.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "common/core/text.h"

namespace meshci::agent {
namespace {

constexpr int kFirstUserPriority = 8;  // The facility is above the lowest three bits, and only the kernel's is 0.
constexpr std::size_t kLongestText = 400;
constexpr int kMostKernelReads = 100'000;

}  // namespace

std::optional<KernelRecord> parse_kernel_record(std::string_view line) {
  const std::size_t end = line.find(';');
  const std::vector<std::string_view> fields = split(line.substr(0, end), ',');
  if (end == std::string_view::npos || line.starts_with(' ') || fields.size() < 3) return std::nullopt;
  const auto priority = parse_number<int>(fields[0]);
  const auto number = parse_number<std::int64_t>(fields[1]);
  const auto microseconds = parse_number<std::int64_t>(fields[2]);
  if (!priority || priority >= kFirstUserPriority || !number || !microseconds) return std::nullopt;
  return KernelRecord{*number, std::chrono::microseconds(*microseconds),
                      std::string(line.substr(end + 1, kLongestText))};
}

std::optional<logs::Xid> gpu_fault_in(std::string_view text) {
  if (const auto xid = logs::xid_in(text)) return xid;
  // This can come without an Xid, as for a GPU that was gone before the driver loaded.
  if (!text.starts_with("NVRM: ") || !has(text, "fallen off the bus")) return std::nullopt;
  return logs::Xid{.device = text, .kind = logs::XidKind::broken};
}

bool is_fault_message(std::string_view text) {
  return gpu_fault_in(text) || has(text, "ut of memory: Kill") || text.starts_with("oom-kill:");
}

KernelLog::KernelLog(const platform::Path& path, std::int64_t next_number)
    : file_(platform::open_file(path, O_RDONLY | O_NONBLOCK)), next_number_(next_number) {}

std::vector<NodeMessage> KernelLog::read(Time now) {
  const auto uptime = std::chrono::duration_cast<Time::duration>(std::chrono::steady_clock::now().time_since_epoch());
  std::vector<NodeMessage> messages;
  std::array<char, 8192> buffer{};  // The device refuses a read that is shorter than its record.
  for (int reads = 0; reads < kMostKernelReads; ++reads) {
    const ssize_t got = ::read(file_.get(), buffer.data(), buffer.size());
    if (got < 0 && errno == EPIPE) continue;  // Records were overwritten. The next read gives the oldest one left.
    if (got <= 0) break;
    unread_.append(buffer.data(), got);
    const std::size_t whole = unread_.rfind('\n') + 1;
    for (const std::string_view line : split(std::string_view(unread_).substr(0, whole), '\n')) {
      auto record = parse_kernel_record(line);
      if (!record || record->number < next_number_) continue;
      next_number_ = record->number + 1;
      // The log's clock drifts by minutes over a long uptime, but a new record must be later than the last read.
      const Time time = std::clamp(now - uptime + record->since_boot, std::min(read_at_, now), now);
      if (is_fault_message(record->text)) messages.push_back({time, std::move(record->text)});
    }
    unread_.erase(0, unread_.size() - whole > buffer.size() ? unread_.size() : whole);
  }
  read_at_ = now;
  return messages;
}

}  // namespace meshci::agent
