#pragma once

#include <map>
#include <string>

#include "common/platform/descriptor.h"
#include "server/operations/bisect.h"

namespace meshci::operations {

// Carries one bisection on, by adding pipelines for a Driver to run. Each step is worked out from the store alone.
class Bisector {
 public:
  // Stores the bisection if it has no id. Fails if another process is carrying it on. Of `served`, it takes what only
  // the service sets.
  static Result<Bisector> open(store::Store& store, Bisection bisection, const Request& served = {});

  // Call it until is_over().
  void advance(Time now);
  void cancel(Time now);

  // It has its answer or has stopped, and none of its pipelines is running.
  bool is_over() const { return bisection_.status != BisectionStatus::running && attended_.empty(); }
  const Bisection& bisection() const { return bisection_; }
  // Of what the trees that it has run lack. The list only grows.
  const std::vector<InputError>& warnings() const { return warnings_; }

 private:
  // All that is known of the candidates.
  struct Evidence {
    policy::Observations observations;
    std::vector<std::vector<std::int64_t>> pipelines;
    std::map<std::size_t, std::string> notes;     // How each last failed.
    std::map<std::size_t, std::int64_t> running;  // The pipeline of each.
    double promised_gpu_hours = 0;
  };

  Bisector(store::Store& store, Bisection bisection, Candidates candidates, platform::Descriptor lock, Request served);

  Evidence gather();
  void add_own(const Pipeline& pipeline, Evidence& evidence);
  void add_stored(Evidence& evidence);
  void observe(std::size_t candidate, std::int64_t pipeline, const Job& job, Evidence& evidence) const;
  std::set<std::size_t> likely(const policy::Judgement& judgement);
  // Returns whether another step is due at once.
  bool step(Time now);
  enum class Start { started, unplannable, over_budget };
  Start start(std::size_t candidate, double& promised_gpu_hours, Time now);
  void record(const Evidence& evidence, const policy::Judgement& judgement, const policy::Search& search);

  store::Store* store_;
  Bisection bisection_;
  Candidates candidates_;
  std::map<std::string, std::size_t> places_;
  platform::Descriptor lock_;
  Request served_;
  std::map<std::int64_t, platform::Descriptor> attended_;  // By pipeline.
  std::set<std::int64_t> stopped_;                         // The pipelines that it cancelled itself.
  std::vector<InputError> warnings_;
  bool is_cancelled_ = false;
  bool has_ranked_ = false;
};

}  // namespace meshci::operations
