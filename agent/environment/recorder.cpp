#include "agent/environment/recorder.h"

#include <algorithm>
#include <mutex>

#include "agent/environment/software.h"
#include "agent/hook/record_lines.h"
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

struct Sources {
  platform::Command command;
  HookFolder hook;
  std::function<std::vector<JobPython>()> unhooked;

  // Installers are left out.
  std::vector<JobPython> pythons() const {
    std::vector<JobPython> all = unhooked();
    std::ranges::move(hooked_pythons(hook), std::back_inserter(all));
    std::erase_if(all, [](const JobPython& python) { return is_installer(python.call); });
    return all;
  }
};

}  // namespace

struct EnvironmentRecorder::Findings {
  std::mutex mutex;
  std::optional<Environment> software;
  Environment gpus;

  void read_software(const Sources& sources, const std::vector<JobPython>& pythons, const std::stop_token& stop) {
    Environment found = find_software(sources.command, pythons, sources.hook);
    const std::lock_guard lock(mutex);
    // A job may remove its virtual environment as it ends.
    const bool is_worse = software && software->versions.contains("python") && !found.versions.contains("python");
    if (!is_worse && !stop.stop_requested()) software = std::move(found);
  }

  void follow(const Sources& sources, const std::stop_token& ended, const std::stop_token& stop) {
    const auto began = Clock::now();
    for (bool has_read = false; pause_for(kFirstRecord, ended) && !stop.stop_requested();) {
      if (has_read) continue;
      const std::vector<JobPython> pythons = sources.pythons();
      has_read = !pythons.empty() || Clock::now() - began >= kFirstRecordWithoutPython;
      if (has_read) read_software(sources, pythons, stop);
    }
    if (!stop.stop_requested()) read_software(sources, sources.pythons(), stop);
  }

  void ask_for_gpus(const std::optional<std::string>& visible, const std::stop_token& stop) {
    Tool tool;
    Environment found = describe_gpus(ask_gpus(tool, kGpuTimeout, stop).gpus, visible);
    const std::lock_guard lock(mutex);
    gpus = std::move(found);
  }
};

EnvironmentRecorder::EnvironmentRecorder(SpoolWriter& spool, const HookFolder& hook, const platform::Command& command,
                                         const ImportCheck& imports)
    : spool_(spool), findings_(std::make_shared<Findings>()) {
  software_.emplace(
      [findings = findings_, sources = Sources{command, hook, imports.pythons()},
       ended = job_ended_.get_token()](const std::stop_token& stop) { findings->follow(sources, ended, stop); },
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
