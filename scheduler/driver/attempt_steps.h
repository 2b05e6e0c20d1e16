#pragma once

// What attempts.cpp does to one attempt, in the order in which it does it.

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
// log. Until the batch is stored, another call does the same again.
Ingested ingest(const store::Store& store, const Pipeline& pipeline, const Job& job, const AttemptDir& dir, Time now);

// hangs.cpp
enum class HangAction { none, kill };

// Call this just after the spools of a job's last attempt were read to their ends. If it seems to hang, this asks its
// agents for evidence, and on a later call orders them to stop it, unless that evidence shows work.
HangAction watch_for_hang(store::Store& store, const Job& job, const AttemptDir& dir, Time now);

// kernel_messages.cpp
// Stores the kernel messages that the nodes' daemons saw while a job's last attempt ran. Its agents must have ended.
// Returns false, and stores nothing, while the daemons should be given a moment more to report.
bool collect_kernel_messages(store::Store& store, const Pipeline& pipeline, const Job& job, Time now);

// conclude.cpp
// Judges a job's last attempt, once its agents have ended and their spools have been read.
store::Conclusion conclusion_of(const store::Store& store, const Pipeline& pipeline, const Job& job,
                                const AttemptDir& dir, Time now);

// Diagnoses a failed attempt from what is stored of it. Throws EnvironmentError if its log is gone or damaged.
Diagnosis rediagnose(const store::Store& store, const Cluster& cluster, const Job& job, const Attempt& attempt,
                     const triage::RuleBook& rules);

// For an attempt that meshci could not start or record. Without `advice` it gets triage's default.
store::Conclusion failure_to_start(const std::string& why, Time now, const std::string& advice = "");

// ending.cpp
// The conclusion of a job's last attempt, whether or not it got as far as its agents, and whether the job runs again.
store::Conclusion ending_of(const store::Store& store, const Pipeline& pipeline, const Job& job, const AttemptDir& dir,
                            Time now);

// For an attempt that was ended because its log or its spools could not be used.
store::Conclusion unrecorded_ending(const Pipeline& pipeline, const Job& job, const std::string& error, Time now);

}  // namespace meshci::driver
