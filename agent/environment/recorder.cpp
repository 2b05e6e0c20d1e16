#include "agent/environment/recorder.h"

#include <algorithm>
#include <mutex>

#include "agent/environment/import_check.h"
#include "agent/environment/seen_pythons.h"
#include "agent/environment/software.h"
#include "agent/system/nvidia_smi.h"
#include "agent/system/variables.h"

namespace meshci::agent {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

// A shorter job's environment is read only at its end. A job that runs no Python yet may still be installing it.
constexpr auto kFirstRecord = 2s;
constexpr auto kFirstRecordWithoutPython = 30s;
// This is enough for a thread to kill its tool.
constexpr auto kStopTimeout = 1s;
constexpr std::size_t kLongestName = 100;

// The job's processes are scanned often at first, so that a Python which soon dies is seen.
milliseconds scan_pause(Clock::duration age, bool has_seen_one) {
  return std::clamp<milliseconds>(std::chrono::duration_cast<milliseconds>(age / 20), 5ms, has_seen_one ? 5s : 250ms);
}

Environment describe_gpus(const std::vector<GpuState>& gpus, const std::optional<std::string>& visible) {
  std::vector<GpuSample> used = visible_samples(gpus, visible);
  // Under a cgroup or MIG the job's names for its GPUs are not nvidia-smi's.
  if (used.empty()) used = visible_samples(gpus, std::nullopt);
  const GpuState* smallest = nullptr;
  for (const GpuState& gpu : gpus) {
    if (std::ranges::count(used, gpu.sample.index, &GpuSample::index) == 0) continue;
    if (smallest == nullptr || gpu.capacity_gib < smallest->capacity_gib) smallest = &gpu;
  }
  if (smallest == nullptr) return {};
  Environment found{.versions = {{"driver", smallest->driver_version.substr(0, kLongestName)},
                                 {"gpu", smallest->name.substr(0, kLongestName)}},
                    .gpu_memory_gib = smallest->capacity_gib};
  std::erase_if(found.versions, [](const auto& entry) { return entry.second.empty(); });
  return found;
}

}  // namespace

struct EnvironmentRecorder::Findings {
  std::mutex mutex;
  std::optional<Environment> software;
  Environment gpus;
  std::optional<AgentFailed> import_failure;
  bool is_checking_imports = false;

  void set_import_check(std::optional<AgentFailed> failure, bool is_under_way) {
    const std::lock_guard lock(mutex);
    import_failure = std::move(failure);
    is_checking_imports = is_under_way;
  }

  // The calls count as unchecked until all have answered, so a job that ends meanwhile cannot pass.
  void check_imports(ImportCheck& check, std::vector<PythonCall> calls, const std::stop_token& stop) {
    std::erase_if(calls, [&](const PythonCall& call) { return !check.is_new_and_unguarded(call); });
    if (import_failure) return;  // Only this thread writes it.
    for (const PythonCall& call : calls) {
      set_import_check(unchecked_imports(call), true);
      if (auto failure = check.check_running(call, stop)) return set_import_check(std::move(failure), false);
    }
    set_import_check(std::nullopt, false);
  }

  void read_software(const platform::Command& command, const SeenPythons& seen, const std::stop_token& stop) {
    Environment found = find_software(command, seen.calls(), stop);
    const std::lock_guard lock(mutex);
    // A job may remove its virtual environment as it ends.
    const bool is_worse = software && software->versions.contains("python") && !found.versions.contains("python");
    if (!is_worse && !stop.stop_requested()) software = std::move(found);
  }

  void follow(const AttemptDir& dir, const platform::Command& command, pid_t rank, const std::stop_token& ended,
              const std::stop_token& stop) {
    SeenPythons seen(rank);
    ImportCheck check(dir);
    const auto began = Clock::now();
    for (bool has_read = false; pause_for(scan_pause(Clock::now() - began, !seen.empty()), ended);) {
      if (stop.stop_requested()) return;
      seen.scan();
      check_imports(check, seen.calls(), stop);
      if (has_read || Clock::now() - began < (seen.empty() ? kFirstRecordWithoutPython : kFirstRecord)) continue;
      read_software(command, seen, stop);
      has_read = true;
    }
    read_software(command, seen, stop);
  }

  void ask_for_gpus(const std::optional<std::string>& visible, const std::stop_token& stop) {
    Tool tool;
    Environment found = describe_gpus(ask_gpus(tool, kGpuTimeout, stop).gpus, visible);
    const std::lock_guard lock(mutex);
    gpus = std::move(found);
  }
};

EnvironmentRecorder::EnvironmentRecorder(SpoolWriter& spool, const AttemptDir& dir, const platform::Command& command,
                                         pid_t rank)
    : spool_(spool), findings_(std::make_shared<Findings>()) {
  software_.emplace([findings = findings_, dir, command, rank, ended = job_ended_.get_token()](
                        const std::stop_token& stop) { findings->follow(dir, command, rank, ended, stop); },
                    kStopTimeout);
  const auto visible = value_of(*command.variables, "CUDA_VISIBLE_DEVICES");
  if (visible == "") return;
  gpus_.emplace([findings = findings_, visible](const std::stop_token& stop) { findings->ask_for_gpus(visible, stop); },
                kStopTimeout);
}

void EnvironmentRecorder::record() {
  if (written_ || (gpus_ && !gpus_->done())) return;
  std::unique_lock lock(findings_->mutex);
  if (!findings_->software) return;
  lock.unlock();
  write();
}

bool EnvironmentRecorder::done(milliseconds limit) const {
  return software_->done(limit) && (!gpus_ || gpus_->done(limit));
}

void EnvironmentRecorder::finish() {
  software_.reset();
  gpus_.reset();
  write();
}

bool EnvironmentRecorder::is_checking_imports() const {
  const std::lock_guard lock(findings_->mutex);
  return findings_->is_checking_imports;
}

std::optional<AgentFailed> EnvironmentRecorder::import_failure() const {
  const std::lock_guard lock(findings_->mutex);
  return findings_->import_failure;
}

void EnvironmentRecorder::write() {
  const std::lock_guard lock(findings_->mutex);
  Environment whole = findings_->software.value_or(Environment{});
  whole.versions.insert(findings_->gpus.versions.begin(), findings_->gpus.versions.end());
  whole.gpu_memory_gib = findings_->gpus.gpu_memory_gib;
  if (whole == written_) return;
  written_ = whole;
  spool_.append(std::move(whole));
}

}  // namespace meshci::agent
