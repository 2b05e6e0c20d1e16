#include "store/sql/watch.h"

#include <algorithm>

namespace meshci::store {

const Pipeline& Watch::pipeline(std::int64_t id) {
  // These are read first, so a change that comes during this read is looked at again by the next.
  const std::int64_t edition = store_.listings.edition();
  const std::int64_t feed_id = store_.listings.feed_span().second;
  auto known = std::ranges::lower_bound(pipelines_, id, {}, &Pipeline::id);
  if (known == pipelines_.end() || known->id != id) {
    known = pipelines_.insert(known, store_.pipelines.find(id).value());
  } else {
    const Version& last = versions_[id];
    if (last.edition == edition) catch_up(*known, last.feed_id);
    if (last.edition != edition || known->ended()) *known = store_.pipelines.find(id).value();
  }
  versions_[id] = {edition, feed_id};
  return *known;
}

const std::vector<Pipeline>& Watch::running() {
  const auto ids = read_ids(store_.database().query("SELECT id FROM pipelines WHERE status = 'running' ORDER BY id"));
  for (const std::int64_t id : ids) pipeline(id);
  std::erase_if(pipelines_,
                [&](const Pipeline& one) { return one.ended() || !std::ranges::binary_search(ids, one.id); });
  std::erase_if(versions_, [&](const auto& entry) { return !std::ranges::binary_search(ids, entry.first); });
  return pipelines_;
}

void Watch::catch_up(Pipeline& old, std::int64_t feed_id) const {
  PipelineHeader fresh = store_.pipelines.header(old.id).value();
  std::vector<std::int64_t> ids =
      read_ids(store_.database().query("SELECT DISTINCT jobs.id FROM feed CROSS JOIN jobs USING (pipeline_id) "
                                       "WHERE feed.id > ? AND pipeline_id = ? AND name = job",
                                       feed_id, old.id));
  for (const Job& job : old.jobs) {
    if (job.status == JobStatus::running) ids.push_back(job.id);
  }
  for (Job& job : store_.pipelines.jobs_in(fresh, ids)) {
    const auto place = std::ranges::lower_bound(old.jobs, job.id, {}, &Job::id);
    *place = std::move(job);
  }
  static_cast<PipelineHeader&>(old) = std::move(fresh);
}

}  // namespace meshci::store
