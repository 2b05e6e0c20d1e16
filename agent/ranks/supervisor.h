#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/environment/import_check.h"
#include "agent/environment/recorder.h"
#include "agent/hook/code_recorder.h"
#include "agent/observation/flight_recorder.h"
#include "agent/observation/observer.h"
#include "agent/output/output_stream.h"
#include "agent/output/spool_writer.h"
#include "agent/ranks/control_files.h"
#include "agent/ranks/launcher.h"
#include "common/core/launch.h"
#include "common/logs/mask.h"
#include "common/platform/signals.h"

namespace meshci::agent {

// Runs the processes of one node, records what they do, and leaves none behind. It makes this process their subreaper,
// so even one that called setsid and lost its parent remains a descendant, to be found and ended.
class Supervisor {
 public:
  Supervisor(AttemptDir dir, SpoolWriter& spool, const platform::SignalQueue& signals);

  // Waits for `pause`, and says why the attempt has been stopped, if it has.
  std::optional<StopReason> stopped_before_start(std::chrono::milliseconds pause);

  // Records that no rank starts for want of these nodes, and stops the others.
  void give_up_on(PeersAbsent peers);

  // Returns when every process has exited, by itself or by force.
  void run(Launch launch, int node, const Master& master, const HookFolder& hook);

  // Records that the agent itself could not go on.
  void fail(AgentFailed why);

  // Ends whatever is left, and records the node's last event. Returns whether all went well.
  bool finish();

 private:
  using Clock = std::chrono::steady_clock;

  struct Child {
    std::optional<int> rank;
    pid_t pid = 0;
    bool running = true;
    platform::Descriptor pipe;  // Standard output and error share it, which keeps their order.
    OutputStream output;
    std::string held;  // The end of its output, held back while that may be the start of a secret.
  };

  void start(const ProcessPlan& plan);
  void wait_and_record(std::chrono::milliseconds limit);
  bool read_output(Child& child);
  void record_output(const Child& child, std::string lines);
  void drain_output(Child& child);
  void reap();
  void check_oom();
  void observe();

  std::optional<StopReason> reason_to_stop(Clock::time_point deadline);
  void stop(StopReason reason);
  bool is_cancelled() const;
  void await_flight_recorder();
  void start_recording(const Launch& launch, int node, const platform::Command& command, const HookFolder& hook);
  void await_recorder(const std::function<bool()>& is_done, std::chrono::milliseconds limit_if_passed);
  void finish_import_check();
  void finish_environment();
  void finish_code_record();
  int end_descendants(std::chrono::milliseconds grace);

  AttemptDir dir_;
  SpoolWriter& spool_;
  const platform::SignalQueue& signals_;
  ControlFiles control_files_;
  std::optional<FlightRecorder> flight_recorder_;
  std::optional<Observer> observer_;
  std::optional<CodeRecorder> code_;
  std::optional<ImportCheck> imports_;
  std::optional<EnvironmentRecorder> recorder_;
  std::optional<logs::Mask> mask_;  // It is set if the job has secrets.
  std::vector<Child> children_;
  StepLineFilter step_lines_;  // Each child gets a copy, and so its own limits.
  std::int64_t oom_kills_;
  std::optional<Clock::time_point> failure_seen_at_;
  bool torchrun_is_closing_ = false;
  bool is_under_slurm_ = false;
  bool signalled_ = false;
  bool stopping_ = false;
  bool has_children_ = false;
  bool passed_ = true;
};

}  // namespace meshci::agent
