#include "store/sql/quarantines.h"

namespace meshci::store {

std::int64_t Quarantines::add(const Quarantine& quarantine) {
  const auto& [recipe, variant, cluster] = quarantine.key;
  database_.run(
      "UPDATE quarantines SET lifted_at = ? WHERE lifted_at IS NULL AND project = ? AND recipe = ? AND variant IS ? "
      "AND cluster = ? AND signature = ? AND ? = (SELECT branch FROM attempts a JOIN jobs j ON j.id = job_id "
      "JOIN pipelines p ON p.id = pipeline_id WHERE a.id = attempt_id)",
      quarantine.created_at, quarantine.project, recipe, variant, cluster, quarantine.signature, quarantine.branch);
  return database_.insert(
      "INSERT INTO quarantines (project, job, recipe, variant, cluster, attempt_id, signature, summary, reason, link, "
      "owner, every, created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      quarantine.project, quarantine.job, recipe, variant, cluster, quarantine.attempt_id, quarantine.signature,
      quarantine.summary, quarantine.reason, quarantine.link, quarantine.owner, quarantine.every, quarantine.created_at,
      quarantine.expires_at);
}

void Quarantines::lift(std::int64_t id, Time now) {
  database_.run("UPDATE quarantines SET lifted_at = ? WHERE id = ? AND lifted_at IS NULL", now, id);
}

std::vector<Quarantine> Quarantines::all() const {
  Statement row = database_.query(
      "SELECT q.id, q.project, job, q.recipe, q.variant, q.cluster, attempt_id, signature, summary, q.reason, link, "
      "owner, "
      "every, q.created_at, expires_at, lifted_at, coalesce(job_id, 0), coalesce(branch, '') FROM quarantines q "
      "LEFT JOIN attempts a ON a.id = attempt_id LEFT JOIN jobs j ON j.id = job_id "
      "LEFT JOIN pipelines p ON p.id = pipeline_id ORDER BY q.id");
  std::vector<Quarantine> all;
  while (row.step()) {
    Quarantine& one = all.emplace_back();
    row.read(one.id, one.project, one.job, one.key.recipe, one.key.variant, one.key.cluster, one.attempt_id,
             one.signature, one.summary, one.reason, one.link, one.owner, one.every, one.created_at, one.expires_at,
             one.lifted_at, one.job_id, one.branch);
  }
  return all;
}

}  // namespace meshci::store
