#include "store/sql/watch.h"

#include <algorithm>

namespace meshci::store {

const Pipeline& Watch::pipeline(std::int64_t id) {
  // These are read first, so a change that comes during this read is looked at again by the next.
  const std::int64_t edition = store_.listings.edition();
  const std::int64_t feed_id = store_.listings.feed_span().second;
  Known& known = known_[id];
  if (known.edition == edition) catch_up(known);
  if (known.edition != edition || known.pipeline.ended()) known.pipeline = store_.pipelines.find(id).value();
  known.edition = edition;
  known.feed_id = feed_id;
  return known.pipeline;
}

std::vector<Pipeline> Watch::running() {
  const auto ids = read_ids(store_.database().query("SELECT id FROM pipelines WHERE status = 'running' ORDER BY id"));
  std::erase_if(known_, [&](const auto& entry) { return !std::ranges::binary_search(ids, entry.first); });
  std::vector<Pipeline> all;
  for (const std::int64_t id : ids) {
    if (const Pipeline& one = pipeline(id); !one.ended()) all.push_back(one);
  }
  return all;
}

void Watch::catch_up(Known& known) const {
  Pipeline& old = known.pipeline;
  Pipeline fresh = store_.pipelines.with_job(old.id, std::nullopt).value();
  std::vector<std::int64_t> ids =
      read_ids(store_.database().query("SELECT DISTINCT jobs.id FROM feed CROSS JOIN jobs USING (pipeline_id) "
                                       "WHERE feed.id > ? AND pipeline_id = ? AND name = job",
                                       known.feed_id, old.id));
  for (const Job& job : old.jobs) {
    if (job.status == JobStatus::running) ids.push_back(job.id);
  }
  fresh = store_.pipelines.with_jobs(std::move(fresh), ids);
  for (Job& job : fresh.jobs) {
    const auto place = std::ranges::lower_bound(old.jobs, job.id, {}, &Job::id);
    *place = std::move(job);
  }
  fresh.jobs = std::move(old.jobs);
  fresh.skipped = std::move(old.skipped);
  old = std::move(fresh);
}

}  // namespace meshci::store
