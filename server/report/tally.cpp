#include "server/report/tally.h"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace meshci::report {
namespace {

using CountsByKind = std::map<std::pair<JobStatus, std::optional<Excused>>, int>;

JobTally in_order_of_attention(CountsByKind counts) {
  using enum JobStatus;
  constexpr JobsAlike kOrder[] = {{failed},
                                  {blocked},
                                  {passed},
                                  {failed, Excused::allowed},
                                  {failed, Excused::quarantined},
                                  {blocked, Excused::allowed},
                                  {cancelled},
                                  {skipped},
                                  {running},
                                  {queued}};
  JobTally tally;
  for (JobsAlike some : kOrder) {
    some.count = counts[{some.status, some.excused}];
    if (some.count > 0) tally.push_back(some);
  }
  return tally;
}

}  // namespace

JobTally tally_of(const std::vector<Job>& jobs) {
  CountsByKind counts;
  for (const Job& job : jobs) ++counts[{job.status, job.excused()}];
  return in_order_of_attention(std::move(counts));
}

JobTally tally_of(const std::map<JobStatus, int>& counts, const std::vector<store::ExcusedJob>& excused) {
  CountsByKind by_kind;
  for (const auto& [status, count] : counts) by_kind[{status, std::nullopt}] = count;
  for (const store::ExcusedJob& job : excused) {
    --by_kind[{job.status, std::nullopt}];
    ++by_kind[{job.status, job.why}];
  }
  return in_order_of_attention(std::move(by_kind));
}

std::string tally_text(const JobTally& tally) {
  std::vector<std::string> parts;
  parts.reserve(tally.size());
  for (const auto& [status, excused, count] : tally)
    parts.push_back(fmt::format("{} {}", count, status_text(status, excused)));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string tally(const Pipeline& pipeline) { return tally_text(tally_of(pipeline.jobs)); }

const char* excused_text(std::optional<Excused> excused) {
  if (!excused) return "";
  return excused == Excused::allowed ? " (allowed)" : " (in quarantine)";
}

std::string status_text(JobStatus status, std::optional<Excused> excused) {
  return std::string(name_of(status)) + excused_text(excused);
}

std::string status_text(const Job& job) { return status_text(job.status, job.excused()); }

}  // namespace meshci::report
