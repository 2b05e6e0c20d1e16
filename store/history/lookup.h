#pragma once

// From the words that a user gives to the pipelines, jobs and bisections that they name.

#include <set>
#include <string>
#include <vector>

#include "store/sql/store.h"

namespace meshci::history {

// `word` is a number, `last`, `night` or `newest`. The last two are looked for in `line`.
Result<std::int64_t> find_pipeline(const store::Store& store, const std::string& word, const store::Line& line = {});

Result<Job> find_job(const Pipeline& pipeline, const std::string& name);

Result<Bisection> find_bisection(const store::Store& store, std::int64_t id);

// Splits each list, such as "a, b*", at its commas and spaces, but not at those within a job's name: "moe_ep=2,tp=1".
// A text in which nothing names a job stays whole.
std::vector<std::string> patterns_in(const std::vector<std::string>& lists, const std::set<std::string>& names);

// An exact name is never a pattern, so the command that a report prints works for any name. A list matches only if all
// of it does.
std::set<std::string> names_matching(const std::set<std::string>& names, const std::vector<std::string>& lists);

// The start of the day "2026-03-01" in UTC, or nothing if the word is no date.
std::optional<Time> day_in(const std::string& word);

// Where a word may also be a branch or a commit: whether it is taken for a pipeline.
bool names_a_pipeline(const std::string& word);

// Whether a branch that has never run in the project that is asked for may be another project's.
enum class OtherProjects { searched, left_out };

// How far each date's time zone is ahead of UTC. Summer time may end between the two.
struct UtcOffsets {
  std::chrono::minutes before{};
  std::chrono::minutes after{};
};

// The pipelines before and after. Each word is a pipeline, or else stands for the latest night of a branch, a date or a
// commit: `after` for one in `line`, and `before` for one of the same project and scope as `after`.
Result<std::pair<Pipeline, Pipeline>> find_pair(const store::Store& store, const std::string& before,
                                                const std::string& after, const store::Line& line, OtherProjects others,
                                                UtcOffsets offsets = {});

}  // namespace meshci::history
