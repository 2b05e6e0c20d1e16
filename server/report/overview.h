#pragma once

// The documents that span many nights. docs/dashboard.md describes each.

#include "common/core/suspects.h"
#include "server/report/documents.h"
#include "store/sql/store.h"

namespace meshci::report {

struct BranchList : List<"branches", store::Branch> {};

struct Night {
  Milestone where;
  PipelineStatus status = PipelineStatus::running;
};

// One job's row in the grid of nights.
struct JobNights {
  store::JobInShort newest;
  std::string owner;
  std::string stage;
  std::vector<std::pair<std::string, std::string>> earlier_names;  // By pipeline, where it had another name.
  std::vector<std::pair<std::string, Excused>> excused;            // By pipeline.
  std::vector<std::optional<std::string>> cells;  // "status" or "status:category", in the order of the nights.
};

struct NightsDocument {
  std::vector<Night> nights;
  std::optional<std::int64_t> earlier;  // The night before them.
  std::vector<JobNights> jobs;
};

// `pipelines` are newest first.
NightsDocument nights_document(const store::Store& store, const std::vector<std::int64_t>& pipelines,
                               std::optional<std::int64_t> earlier);

struct CommitsDocument {
  std::optional<Suspects> suspects;  // Empty if git lacks either end.
};

}  // namespace meshci::report
