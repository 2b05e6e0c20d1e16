#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "common/platform/descriptor.h"
#include "scheduler/driver/attempts.h"
#include "scheduler/driver/pipeline_endings.h"
#include "scheduler/policy/moves.h"
#include "store/sql/watch.h"

namespace meshci::driver {

// The one process that moves a state directory's pipelines forward. All that it remembers between ticks can be found
// again, so taking over from a driver that died is no different from any other tick. Its thread touches no work_dir.
class Driver {
 public:
  struct Setup {
    MakeExecutor make_executor;
    platform::Path programs;  // The folder of ci-agent and meshci-probe.
    std::vector<std::string> gpus;
    bool has_threads = false;
  };

  // For this machine, and the engines that it talks to. Throws if ci-agent is not beside the running program.
  static Setup usual_setup();

  Driver(store::Store& store, Setup setup);

  // Observes, stores, decides and acts, once. While another process holds the lock it only passes on cancels, so those
  // take effect even if that process is suspended. Returns whether another tick would have something to do at once.
  bool tick(const Moment& now);

  // No new attempt starts while this is set. Those that have started go on.
  void hold_starts(bool is_held) { starts_are_held_ = is_held; }
  bool is_idle() const { return !running_ || running_->empty(); }

 private:
  bool drain();
  void read_running();
  void pass_on_cancels();
  const std::vector<Visit>& recent_visits(Time now);

  // Each returns whether it changed the store.
  bool act(const policy::StartAttempt& move, const Moment& now);
  bool act(const policy::KillAttempt& move, const Moment& now);
  bool act(const policy::NoteSharedGpus& move, const Moment& now);
  bool act(const policy::CancelJob& move, const Moment& now);
  bool act(const policy::SkipJob& move, const Moment& now);
  bool act(const policy::WithholdJob& move, const Moment& now);
  bool act(const policy::NoteExclusion& move, const Moment& now);
  bool act(const policy::EndPipeline& move, const Moment& now);

  store::Store& store_;
  std::shared_ptr<store::Watch> watch_ = std::make_shared<store::Watch>(store_);
  Setup setup_;
  std::optional<platform::Descriptor> lock_;
  bool starts_are_held_ = false;
  Snapshot running_;                     // It points into `watch_`, and this tick's moves point into it.
  store::Attempts::ByJob new_attempts_;  // Of this tick.
  std::vector<Visit> visits_;
  std::optional<Time> visits_since_;
  std::set<std::string> cancels_passed_on_;  // Keys of attempts.
  BackgroundTasks::Hangs hangs_;
  OpenAttempts attempts_;
  PipelineEndings endings_;
  BackgroundTasks tasks_;  // Last, so that its tasks end before the lock is let go.
};

}  // namespace meshci::driver
