#include "store/sql/diagnoses.h"

#include <set>

#include "common/core/json.h"

namespace meshci::store {
namespace {

// A pipeline that is no part of the history stands alone, except that rehearsals follow one another.
constexpr const char* kPipelinesOfHistory = R"sql(
SELECT p.id, p.commit_sha, p.created_at, p.position, p.scope, p.whole AND p.chosen_cluster = '', p.dirty, p.skipped
FROM pipelines now
JOIN pipelines p ON p.project = now.project AND p.branch = now.branch AND p.position BETWEEN ?2 AND ?3
WHERE now.id = ?1 AND p.dirty <= now.dirty
AND (p.id = now.id OR (p.rehearsal AND now.rehearsal) OR (SELECT count(*) FROM history WHERE id IN (p.id, now.id)) = 2)
ORDER BY p.position
)sql";

constexpr const char* kOutcomes = R"sql(
SELECT j.id, recipe, variant, cluster, name, j.status = 'passed', diagnosis,
       iif(a.id IS NULL, '{}', (SELECT plan FROM jobs WHERE id = j.id)), coalesce(ended_at - started_at, 0) / 3600e6
FROM jobs j LEFT JOIN attempts a ON job_id = j.id AND diagnosis IS NOT NULL
WHERE pipeline_id = ? ORDER BY j.id, number
)sql";

// Only a pipeline that was run late, at an older commit, has later failures.
constexpr const char* kLaterFailures = R"sql(
SELECT recipe, variant, cluster FROM history now
CROSS JOIN history later ON later.project = now.project AND later.branch = now.branch
       AND later.position > now.position AND later.created_at < now.created_at AND NOT later.dirty
CROSS JOIN jobs j ON pipeline_id = later.id
CROSS JOIN attempts a ON job_id = j.id AND diagnosis IS NOT NULL AND a.ended_at <= now.created_at
WHERE now.id = ?
)sql";

constexpr const char* kLedgerBefore = R"sql(
SELECT record FROM ledgers l JOIN history now USING (project, branch)
WHERE now.id = ? AND l.position <= ? AND NOT dirty ORDER BY l.position DESC LIMIT 1
)sql";

// These are enough to keep last night's report quick after the day's other runs.
constexpr int kLedgersKept = 16;

// `blank` has what all the jobs of one pipeline share.
void add_outcomes(const Database& database, const JobOutcome& blank, std::vector<JobOutcome>& history) {
  std::set<JobKey> failed_later;
  Statement later = database.query(kLaterFailures, blank.where.pipeline);
  for (JobKey key; later.step(); failed_later.insert(key)) later.read(key.recipe, key.variant, key.cluster);

  for (Statement row = database.query(kOutcomes, blank.where.pipeline); row.step();) {
    JobOutcome job = blank;
    std::optional<std::string> diagnosis;
    std::string plan;
    double hours = 0;
    row.read(job.job_id, job.key.recipe, job.key.variant, job.key.cluster, job.name, job.passed, diagnosis, plan,
             hours);
    job.failed_later = failed_later.contains(job.key);
    if (history.empty() || history.back().job_id != job.job_id) history.push_back(std::move(job));
    if (!diagnosis) continue;
    const auto planned = decode<JobPlan>(plan);
    if (planned.quarantine) continue;  // A job that is turned off is known to fail.
    const auto found = decode<Diagnosis>(*diagnosis);
    history.back().owner = planned.owner;
    history.back().planned_gpu_hours = planned.gpu_hours();
    history.back().failures.push_back(
        {found.signature, found.category, found.summary, hours * planned.world_size(), found.is_infrastructure()});
  }
}

}  // namespace

std::vector<JobOutcome> Diagnoses::history_of(std::int64_t pipeline_id, std::int64_t first, std::int64_t last) const {
  std::vector<JobOutcome> history;
  for (Statement row = database_.query(kPipelinesOfHistory, pipeline_id, first, last); row.step();) {
    JobOutcome blank;
    Milestone& where = blank.where;
    std::string skipped;
    row.read(where.pipeline, where.commit, where.time, where.position, blank.scope, blank.of_whole_scope, blank.dirty,
             skipped);
    add_outcomes(database_, blank, history);
    if (!blank.of_whole_scope) continue;
    for (SkippedRecipe& one : decode<std::vector<SkippedRecipe>>(skipped))
      history.emplace_back(blank).key = {std::move(one.recipe), std::move(one.variant)};
  }
  return history;
}

Ledger Diagnoses::ledger_for(std::int64_t pipeline_id, std::int64_t up_to) const {
  Statement row = database_.query(kLedgerBefore, pipeline_id, up_to);
  std::string record = "{}";
  if (row.step()) row.read(record);
  return decode<Ledger>(record);
}

void Diagnoses::keep_ledger(const Pipeline& pipeline, const std::function<Ledger()>& make) {
  Transaction transaction(database_);
  const Ledger ledger = make();
  database_.run("REPLACE INTO ledgers (pipeline_id, project, branch, position, record) VALUES (?, ?, ?, ?, ?)",
                pipeline.id, pipeline.project, pipeline.source.branch, ledger.position, encode(ledger));
  database_.run(
      "DELETE FROM ledgers WHERE pipeline_id IN (SELECT pipeline_id FROM ledgers WHERE project = ? AND branch = ? "
      "ORDER BY position DESC LIMIT -1 OFFSET ?)",
      pipeline.project, pipeline.source.branch, kLedgersKept);
  transaction.commit();
}

std::optional<std::int64_t> Diagnoses::last_failed_job(std::int64_t pipeline_id, const std::string& name,
                                                       const std::string& signature) const {
  const std::vector<std::int64_t> ids = read_ids(database_.query(R"sql(
SELECT j.id FROM pipelines now
CROSS JOIN pipelines p ON p.project = now.project AND p.branch = now.branch AND p.position <= now.position
CROSS JOIN jobs j ON pipeline_id = p.id AND name = ?2
CROSS JOIN attempts ON job_id = j.id AND json_extract(diagnosis, '$.signature') = ?3
WHERE now.id = ?1 AND (p.id = now.id OR (p.dirty <= now.dirty AND p.id IN (SELECT id FROM history)))
ORDER BY p.position DESC LIMIT 1
)sql",
                                                                 pipeline_id, name, signature));
  return ids.empty() ? std::nullopt : std::optional(ids.front());
}

std::vector<std::int64_t> Diagnoses::pipelines() const {
  return read_ids(
      database_.query("SELECT DISTINCT pipeline_id FROM jobs JOIN attempts ON job_id = jobs.id WHERE diagnosis IS NOT "
                      "NULL ORDER BY 1"));
}

void Diagnoses::replace(std::int64_t attempt_id, const Diagnosis& diagnosis) {
  Transaction transaction(database_);
  database_.run("UPDATE attempts SET diagnosis = ? WHERE id = ?", encode(diagnosis), attempt_id);
  database_.run("UPDATE quarantines SET signature = ? WHERE attempt_id = ?", diagnosis.signature, attempt_id);
  database_.run("UPDATE issue_failures SET signature = ? WHERE attempt_id = ?", diagnosis.signature, attempt_id);
  transaction.commit();
}

}  // namespace meshci::store
