#pragma once

// What the driver does next, as a pure function of what is stored and the time. So a driver that has just been
// restarted decides the same as the one that died.

#include <chrono>
#include <string>
#include <variant>
#include <vector>

#include "common/core/event.h"
#include "common/core/pipeline.h"
#include "scheduler/policy/placement.h"

namespace meshci::policy {

// How long agents get to end an attempt themselves, after a cancel or its time limit.
constexpr std::chrono::seconds kAgentPatience{30};

// A move points into the pipelines that it was decided from.
struct StartAttempt {
  const Pipeline* pipeline;
  const Job* job;
  Placement placement;
};
// The attempt's agents have not ended it when they should have.
struct KillAttempt {
  const Pipeline* pipeline;
  const Job* job;
  StopReason reason;
};
struct NoteSharedGpus {
  const Attempt* attempt;
};
struct CancelJob {
  const Job* job;
};
// The job that this one needs has ended without passing.
struct SkipJob {
  const Job* job;
  std::string reason;
};
struct WithholdJob {
  const Job* job;
  Withheld why;
  std::string reason;
};
struct NoteExclusion {
  const Pipeline* pipeline;
  Exclusion exclusion;
};
struct EndPipeline {
  const Pipeline* pipeline;
  PipelineStatus status;
};
using Move = std::variant<StartAttempt, KillAttempt, NoteSharedGpus, CancelJob, SkipJob, WithholdJob, NoteExclusion,
                          EndPipeline>;

// `running` is oldest first, which is the order in which nodes are given out. A job that does not fit lets later ones
// that do go ahead. An abandoned pipeline keeps the nodes that it has, and gets no more. `visits` are the
// attempts that ended lately, oldest first.
std::vector<Move> next_moves(const std::vector<Pipeline>& running, const std::vector<std::string>& gpus,
                             const Moment& now, const std::vector<Visit>& visits = {});

// A planned job as a new pipeline holds it: queued, unless it can never start or is in quarantine.
Job enqueue(const PlannedJob& plan, bool despite_quarantine);

// What becomes of a job whose attempt has ended with this status.
JobStatus status_after(AttemptStatus attempt);

// Whether a job goes back into the queue, now that its open attempt has failed with this diagnosis.
bool deserves_retry(const Pipeline& pipeline, const Job& job, const Diagnosis& diagnosis);

// starts.cpp
// The job that this one needs, if it needs one.
const Job* base_of(const Pipeline& pipeline, const Job& job);

// Adds the moves for one pipeline's queued jobs and excluded hosts. `occupancy` records the attempts that they start.
void add_starts(const Pipeline& pipeline, const std::vector<Visit>& visits, Time now, Occupancy& occupancy,
                std::vector<Move>& moves);

}  // namespace meshci::policy
