#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executors/executor.h"
#include "platform/descriptor.h"
#include "scheduler/moves.h"
#include "store/store.h"

namespace meshci::driver {

// The one process that moves a state directory's pipelines forward. It remembers nothing between ticks, so taking over
// from a driver that died is no different from any other tick.
class Driver {
 public:
  struct Setup {
    std::unique_ptr<executors::Executor> executor;
    platform::Path programs;  // The folder of ci-agent and meshci-probe.
    std::vector<std::string> gpus;
  };

  // For this machine. Throws if ci-agent is not beside the running program.
  static Setup local_setup();

  Driver(store::Store& store, Setup setup);

  // Observes, stores, decides and acts, once. While another process holds the lock it only passes on cancels, which so
  // take effect even if that process is suspended. Returns whether another tick would have something to do at once.
  bool tick(Time now);

 private:
  void pass_on_cancels(const std::vector<Pipeline>& running) const;
  bool observe_or_give_up(const Pipeline& pipeline, const Job& job, Time now);
  bool observe(const Pipeline& pipeline, const Job& job, Time now);
  bool has_lost_a_node(const Job& job, const std::vector<int>& live) const;
  void submit(const Pipeline& pipeline, const Job& job, Time now);
  executors::Allocation allocation_of(const Pipeline& pipeline, const Job& job) const;

  // Each returns whether it changed the store.
  bool act(const scheduler::StartAttempt& move, Time now);
  bool act(const scheduler::KillAttempt& move, Time now);
  bool act(const scheduler::NoteSharedGpus& move, Time now);
  bool act(const scheduler::CancelJob& move, Time now);
  bool act(const scheduler::SkipJob& move, Time now);
  bool act(const scheduler::EndPipeline& move, Time now);

  store::Store& store_;
  Setup setup_;
  std::optional<platform::Descriptor> lock_;
};

}  // namespace meshci::driver
