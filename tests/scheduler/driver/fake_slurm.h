#pragma once

// A Slurm that exists only as answers to sbatch, squeue, scancel and sacct, with every fault that the real one has
// shown. It plays the batch script and the agents too, on real attempt directories, and notes each command that it
// starts.

#include <map>
#include <random>
#include <string>
#include <vector>

#include "common/core/event.h"
#include "common/core/launch.h"
#include "common/platform/process.h"

namespace meshci::driver {

class Dice {
 public:
  explicit Dice(std::uint32_t seed) : engine_(seed) {}
  // The standard distributions differ between libraries, and a seed must not.
  int below(int bound) { return static_cast<int>(engine_() % bound); }
  bool percent(int chance) { return below(100) < chance; }

 private:
  std::mt19937 engine_;
};

// One start of a job's command.
struct Start {
  enum class End { not_yet, passed, bug, hardware, interrupted };

  std::string job;
  std::string key;
  End end = End::not_yet;
  int steps = 0;
  bool was_stopped = false;  // By meshci, while Slurm still knew of it.
  bool overlapped = false;   // An earlier start of the job was still running, and had not been told to stop.
};

class FakeSlurm {
 public:
  explicit FakeSlurm(Dice& dice) : dice_(dice), has_accounting_(dice.percent(50)) {}

  platform::Captured run(const std::vector<std::string>& argv);
  void advance(Time now);

  int fault_percent = 0;
  std::vector<Start> starts;
  std::map<std::string, int> seen;  // How often each fault has happened.

 private:
  struct BatchJob {
    std::int64_t id = 0;
    std::string name;
    AttemptDir dir;
    std::string state = "PENDING";
    Time quiet_until;
    bool is_listed = true;
    bool is_lost = false;              // By the controller, and so by accounting too.
    int start = -1;                    // In `starts`.
    std::vector<std::int64_t> events;  // By node: how many it has written.
  };

  bool fault(const char* name);
  platform::Captured sbatch(const std::vector<std::string>& argv);
  std::string listing(bool of_accounting) const;
  void scancel(const std::vector<std::string>& argv);
  void begin(BatchJob& job);
  void go_on(BatchJob& job);
  void end(BatchJob& job, const char* state, Start::End how, const Fact& last, int lost_node = -1);
  void write(BatchJob& job, int node, Fact fact) const;
  bool is_running(const BatchJob& job) const { return job.start >= 0 && starts[job.start].end == Start::End::not_yet; }

  Dice& dice_;
  bool has_accounting_;
  Time now_;
  Time away_until_;
  std::int64_t next_id_ = 1;
  std::vector<BatchJob> jobs_;
};

}  // namespace meshci::driver
