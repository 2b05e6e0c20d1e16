#include "agent/observation/sampler.h"

#include <algorithm>

#include "agent/system/job_processes.h"
#include "agent/system/nvidia_smi.h"
#include "common/core/text.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kScanPause = 1s;
// These three are counted in scans. Samples come more often at first, so that a short job has some.
constexpr int kSamplePeriod = 10;
constexpr int kGpuWait = 3;
// Flushing a large checkpoint can move no counter for minutes, so a wait for a device counts as activity. But a dead
// file system never ends that wait, so it counts only this long.
constexpr int kLongestFlush = 300;
// Smaller writes are ignored, since the count includes pipes and sockets, and PyTorch's ranks poll their store each
// second.
constexpr std::int64_t kLeastBulkWrite = 64 << 10;

// The sums over all of the job's processes. A parent takes over the counts of a child that it waits for.
struct Totals {
  double resident_gib = 0;
  double cpu_s = 0;
  std::int64_t storage_bytes = 0;  // The page cache counts these, so tmpfs and GPFS are missed.
  std::int64_t written_bytes = 0;  // This counts writes to any descriptor.
  bool in_device = false;
};

Totals totals_of(const std::vector<Process>& processes) {
  Totals totals;
  for (const Process& process : processes) {
    totals.resident_gib += process.resident_gib;
    totals.cpu_s += process.cpu_s;
    totals.in_device = totals.in_device || process.state == 'D';
    const std::string counters = read_proc(process.pid, "io");
    for (const std::string_view line : split(counters, '\n')) {
      const std::int64_t count = parse_number<std::int64_t>(trimmed(line.substr(line.find(':') + 1))).value_or(0);
      if (line.starts_with("read_bytes:") || line.starts_with("write_bytes:")) totals.storage_bytes += count;
      if (line.starts_with("wchar:")) totals.written_bytes += count;
    }
  }
  return totals;
}

class Sampler {
 public:
  Sampler(std::optional<std::string> visible_gpus, RankPeaks rank_peaks, Mailbox& mailbox)
      : visible_gpus_(std::move(visible_gpus)), rank_peaks_(std::move(rank_peaks)), mailbox_(mailbox) {
    if (visible_gpus_ == "") return;
    gpus_.emplace([](Tool& tool, const std::stop_token& stop) { return ask_gpus(tool, kGpuTimeout, stop); });
  }

  void scan() {
    const Totals totals = totals_of(job_processes_.scan());
    report_traffic(totals);
    sample_.host_mem_gib = std::max(sample_.host_mem_gib, totals.resident_gib);
    cpu_s_ += std::max(totals.cpu_s - last_.cpu_s, 0.0);
    last_ = totals;

    if (++scans_ == due_ && gpus_) gpus_->request();
    const bool has_answer = take_gpus();
    if (scans_ < due_ || (gpus_ && !has_answer && scans_ < due_ + kGpuWait)) return;
    sample_.rank_peaks = rank_peaks_.take_risen();
    post();
    due_ = scans_ + std::min(scans_, kSamplePeriod);
  }

  void finish() {
    take_gpus();
    sample_.rank_peaks = rank_peaks_.take_risen();
    if (sample_.host_mem_gib > 0 || !sample_.gpus.empty() || !sample_.rank_peaks.empty()) post();
  }

 private:
  void report_traffic(const Totals& totals) {
    const std::int64_t written = totals.written_bytes - last_.written_bytes;
    const std::int64_t bytes =
        std::max(totals.storage_bytes - last_.storage_bytes, written >= kLeastBulkWrite ? written : 0);
    scans_in_device_ = totals.in_device && bytes == 0 ? scans_in_device_ + 1 : 0;
    if (bytes > 0 || (totals.in_device && scans_in_device_ <= kLongestFlush)) mailbox_.post(Busy{.file_bytes = bytes});
  }

  bool take_gpus() {
    const auto answer = gpus_ ? gpus_->take() : std::nullopt;
    if (!answer) return false;
    sample_.gpus = visible_samples(answer->gpus, visible_gpus_);
    if (!answer->installed) gpus_.reset();
    return true;
  }

  void post() {
    const auto now = Clock::now();
    sample_.cpu_cores = std::exchange(cpu_s_, 0) / std::chrono::duration<double>(now - posted_at_).count();
    posted_at_ = now;
    mailbox_.post(std::exchange(sample_, {}));
  }

  std::optional<std::string> visible_gpus_;
  RankPeaks rank_peaks_;
  Mailbox& mailbox_;
  JobProcesses job_processes_;
  std::optional<GpuWatch> gpus_;
  Totals last_;
  Sample sample_;
  double cpu_s_ = 0;
  Clock::time_point posted_at_ = Clock::now();
  int scans_ = 0;
  int due_ = 1;
  int scans_in_device_ = 0;
};

}  // namespace

void sample_until_stopped(const std::optional<std::string>& visible_gpus, RankPeaks rank_peaks, Mailbox& mailbox,
                          const std::stop_token& stop) {
  Sampler sampler(visible_gpus, std::move(rank_peaks), mailbox);
  while (pause_for(kScanPause, stop)) sampler.scan();
  sampler.finish();
}

}  // namespace meshci::agent
