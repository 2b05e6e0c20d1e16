#pragma once

// What attempts.cpp does to one attempt, in the order in which it does it. Each touches the work_dir, and so is a task.

#include <stop_token>
#include <string>

#include "analysis/triage/rules/rules.h"
#include "common/core/launch.h"
#include "common/core/pipeline.h"
#include "store/sql/store.h"

namespace meshci::driver {

// ingest.cpp
struct Ingested {
  std::optional<store::Batch> batch;  // To be stored. Empty if nothing was new.
  bool has_more = false;
};

// Moves a bounded amount of what is new in the spools of a job's last attempt, and in its batch job's output, into its
// log. Until the batch is stored, another call does the same again. Once `dropped` is set, the log is left alone.
Ingested ingest(const store::Store& store, const Pipeline& pipeline, const Job& job, const AttemptDir& dir, Time now,
                const std::stop_token& dropped);

// hangs.cpp
struct HangAction {
  std::optional<Pace> pace;  // To be stored, if it has changed.
  bool kills = false;
};

// Call this just after the spools of a job's last attempt were read to their ends. If it seems to hang, this asks its
// agents for evidence, and on a later call orders them to stop it, unless that evidence shows work.
HangAction watch_for_hang(const store::Store& store, const Job& job, const AttemptDir& dir, Time now);

// kernel_messages.cpp
// The kernel messages that the nodes' daemons saw while a job's last attempt ran. Its agents must have ended.
// Returns nothing while the daemons should be given a moment more to report.
std::optional<store::MessagesByNode> read_kernel_messages(const store::Store& store, const Pipeline& pipeline,
                                                          const Job& job, Time now);

// conclude.cpp
// Judges a job's last attempt, once its agents have ended and their spools have been read.
store::Conclusion conclusion_of(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                const AttemptDir& dir, Time now);

// Diagnoses a failed attempt from what is stored of it. Throws EnvironmentError if its log is gone or damaged.
Diagnosis rediagnose(const store::Store& store, const Cluster& cluster, const Job& job, const Attempt& attempt,
                     const triage::RuleBook& rules);

// For an attempt that meshci could not start or record. Without `advice` it gets triage's default.
store::Conclusion failure_to_start(const std::string& why, Time now, const std::string& advice = "");

// absent_agents.cpp
// For a batch job that ended before any of its agents had started.
store::Conclusion ending_without_agents(const store::Store& store, const Cluster& cluster, const Attempt& attempt,
                                        Time now);

// For one whose agents waited in vain for others. Returns nothing if that is not why it failed.
std::optional<Diagnosis> diagnose_absent_agents(const store::Store& store, const Cluster& cluster, const Job& job,
                                                const Attempt& attempt, const std::vector<Event>& events);

// ending.cpp
// The conclusion of a job's last attempt, whether or not it got as far as its agents, and whether the job runs again.
store::Conclusion ending_of(const store::Store& store, const Pipeline& pipeline, const Job& job, const AttemptDir& dir,
                            Time now);

// For an attempt that was ended because its log or its spools could not be used.
store::Conclusion unrecorded_ending(const Pipeline& pipeline, const Job& job, const std::string& error, Time now);

}  // namespace meshci::driver
