#include "store/sql/schema.h"

#include <fmt/core.h>

namespace meshci::store {
namespace {

constexpr int kApplicationId = 0x6D657368;  // "mesh"

// A released migration is never edited: a change is a new entry. Times are microseconds since 1970, in UTC. Columns
// marked JSON hold the forms of common/core/json.h.
constexpr std::string_view kMigrations[] = {R"sql(
CREATE TABLE pipelines (
  id                  INTEGER PRIMARY KEY AUTOINCREMENT,
  key                 TEXT NOT NULL UNIQUE,
  project             TEXT NOT NULL,
  scope               TEXT NOT NULL,
  tree                TEXT NOT NULL,
  project_file        TEXT NOT NULL,
  chosen_cluster      TEXT NOT NULL,
  commit_sha          TEXT NOT NULL,
  branch              TEXT NOT NULL,
  dirty               INTEGER NOT NULL,
  status              TEXT NOT NULL,
  created_at          INTEGER NOT NULL,
  cancel_requested_at INTEGER,
  ended_at            INTEGER,
  clusters            TEXT NOT NULL,  -- JSON
  skipped             TEXT NOT NULL   -- JSON
);
CREATE INDEX pipelines_by_status ON pipelines (status);

CREATE TABLE jobs (
  id          INTEGER PRIMARY KEY,
  pipeline_id INTEGER NOT NULL REFERENCES pipelines ON DELETE CASCADE,
  name        TEXT NOT NULL,
  recipe      TEXT NOT NULL,
  variant     TEXT,
  cluster     TEXT NOT NULL,
  status      TEXT NOT NULL,
  reason      TEXT NOT NULL,
  plan        TEXT NOT NULL,  -- JSON
  work        TEXT NOT NULL,  -- JSON
  UNIQUE (pipeline_id, name)
);

CREATE TABLE attempts (
  id           INTEGER PRIMARY KEY,
  job_id       INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
  number       INTEGER NOT NULL,
  key          TEXT NOT NULL UNIQUE,
  status       TEXT NOT NULL,
  placement    TEXT NOT NULL,  -- JSON
  created_at   INTEGER NOT NULL,
  started_at   INTEGER,
  ended_at     INTEGER,
  step_count   INTEGER NOT NULL DEFAULT 0,
  last_loss    REAL,
  peak_mem_gib REAL,
  findings     TEXT NOT NULL DEFAULT '[]',  -- JSON
  diagnosis    TEXT,                        -- JSON
  UNIQUE (job_id, number)
);

-- Every event but output, which goes to the log.
CREATE TABLE events (
  attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  node       INTEGER NOT NULL,
  number     INTEGER NOT NULL,
  time       INTEGER NOT NULL,
  kind       TEXT NOT NULL,
  fact       TEXT NOT NULL,  -- JSON
  log_line   INTEGER NOT NULL,
  PRIMARY KEY (attempt_id, node, number)
) WITHOUT ROWID;

-- One row a step, however many ranks printed it. A NaN is the text 'NaN'.
CREATE TABLE steps (
  attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  step       INTEGER NOT NULL,
  loss_rank  INTEGER NOT NULL,  -- Whose loss this is.
  loss       REAL,
  grad_norm  REAL,
  lr         REAL,
  mem_gib    REAL,
  tps        REAL,
  PRIMARY KEY (attempt_id, step)
) WITHOUT ROWID;

CREATE TABLE log_frames (
  attempt_id  INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  first_line  INTEGER NOT NULL,
  lines       INTEGER NOT NULL,
  file_offset INTEGER NOT NULL,
  size        INTEGER NOT NULL,
  PRIMARY KEY (attempt_id, first_line)
) WITHOUT ROWID;

-- These two say how far a running attempt has been read.
CREATE TABLE spool_offsets (
  attempt_id  INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  node        INTEGER NOT NULL,
  file_offset INTEGER NOT NULL,
  PRIMARY KEY (attempt_id, node)
) WITHOUT ROWID;

CREATE TABLE unnumbered_steps (
  attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  rank       INTEGER NOT NULL,
  count      INTEGER NOT NULL,
  PRIMARY KEY (attempt_id, rank)
) WITHOUT ROWID;
)sql",
                                            R"sql(
ALTER TABLE pipelines ADD rehearsal INTEGER NOT NULL DEFAULT 0;

CREATE TABLE probe_results (
  id         INTEGER PRIMARY KEY,  -- Rises in the order in which an attempt ran its probes.
  attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  probe      TEXT NOT NULL,
  backend    TEXT NOT NULL,
  passed     INTEGER NOT NULL
);
CREATE INDEX probe_results_by_attempt ON probe_results (attempt_id);

-- A NaN is the text 'NaN'.
CREATE TABLE probe_metrics (
  result_id INTEGER NOT NULL REFERENCES probe_results ON DELETE CASCADE,
  position  INTEGER NOT NULL,
  name      TEXT NOT NULL,
  value     REAL NOT NULL,
  PRIMARY KEY (result_id, position)
) WITHOUT ROWID;
)sql",
                                            R"sql(
CREATE INDEX jobs_by_recipe ON jobs (recipe, variant, cluster);

-- See core/pace.h. The three lengths are in seconds.
CREATE TABLE paces (
  attempt_id              INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
  active_at               INTEGER,
  advanced_at             INTEGER NOT NULL,
  bytes_moved             INTEGER NOT NULL,
  has_stepped             INTEGER NOT NULL,
  finished_nodes          INTEGER NOT NULL,
  longest_startup_silence INTEGER NOT NULL,
  longest_silence         INTEGER NOT NULL,
  longest_stepless        INTEGER NOT NULL,
  asked_at                INTEGER,
  answers                 INTEGER NOT NULL,
  stopped_at              INTEGER
);

-- Apart from the other events, since they are many and a diagnosis needs none.
CREATE TABLE samples (
  attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  node       INTEGER NOT NULL,
  number     INTEGER NOT NULL,
  time       INTEGER NOT NULL,
  fact       TEXT NOT NULL,  -- JSON
  PRIMARY KEY (attempt_id, node, number)
) WITHOUT ROWID;

CREATE TABLE usages (
  attempt_id             INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
  peak_host_mem_gib      REAL,
  peak_gpu_mem_gib       REAL,
  peak_gpu_temperature_c REAL
);

-- What the daemons of an attempt's nodes saw while it ran.
CREATE TABLE kernel_messages (
  attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  node       INTEGER NOT NULL,
  position   INTEGER NOT NULL,
  time       INTEGER NOT NULL,
  text       TEXT NOT NULL,
  PRIMARY KEY (attempt_id, node, position)
) WITHOUT ROWID;
)sql",
                                            R"sql(
ALTER TABLE pipelines ADD policy TEXT NOT NULL DEFAULT '{}';  -- JSON
ALTER TABLE pipelines ADD whole INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD withheld TEXT NOT NULL DEFAULT 'no';
ALTER TABLE attempts ADD slurm TEXT NOT NULL DEFAULT '{}';  -- JSON
ALTER TABLE attempts ADD doubted_since INTEGER;
ALTER TABLE attempts ADD killed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX attempts_by_end ON attempts (ended_at);

CREATE TABLE exclusions (
  pipeline_id INTEGER NOT NULL REFERENCES pipelines ON DELETE CASCADE,
  cluster     TEXT NOT NULL,
  host        TEXT NOT NULL,
  until       INTEGER NOT NULL,
  reason      TEXT NOT NULL,
  PRIMARY KEY (pipeline_id, cluster, host)
) WITHOUT ROWID;
)sql",
                                            R"sql(
-- Golden files and environments, which are large and much the same each night.
CREATE TABLE texts (
  id   INTEGER PRIMARY KEY,
  text TEXT NOT NULL UNIQUE
);

CREATE TABLE bisections (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  project TEXT NOT NULL,
  record  TEXT NOT NULL  -- JSON
);

ALTER TABLE pipelines ADD purpose TEXT NOT NULL DEFAULT 'regular';
ALTER TABLE pipelines ADD bisection_id INTEGER REFERENCES bisections;
ALTER TABLE pipelines ADD variable TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD golden_id INTEGER REFERENCES texts;
ALTER TABLE attempts ADD environment_id INTEGER REFERENCES texts;
CREATE INDEX pipelines_by_bisection ON pipelines (bisection_id);
CREATE INDEX pipelines_by_commit ON pipelines (commit_sha);
-- With these two, incidents are found without reading the wide rows of the jobs that passed.
CREATE INDEX jobs_in_short ON jobs (pipeline_id, id, status, recipe, variant, cluster, name);
CREATE INDEX diagnosed_attempts ON attempts (job_id) WHERE diagnosis IS NOT NULL;

-- Only a cache: see core/ledger.h. What changes a pipeline's outcomes drops the ledgers that have taken it in.
CREATE TABLE ledgers (
  pipeline_id INTEGER PRIMARY KEY REFERENCES pipelines ON DELETE CASCADE,
  project     TEXT NOT NULL,
  branch      TEXT NOT NULL,
  record      TEXT NOT NULL  -- JSON
);
CREATE INDEX ledgers_by_branch ON ledgers (project, branch);
CREATE TRIGGER job_outdates_ledgers AFTER UPDATE OF status ON jobs BEGIN
  DELETE FROM ledgers WHERE pipeline_id >= NEW.pipeline_id;
END;
CREATE TRIGGER diagnosis_outdates_ledgers AFTER UPDATE OF diagnosis ON attempts BEGIN
  DELETE FROM ledgers WHERE pipeline_id >= (SELECT pipeline_id FROM jobs WHERE id = NEW.job_id);
END;

CREATE TABLE series (
  id      INTEGER PRIMARY KEY,
  project TEXT NOT NULL,
  branch  TEXT NOT NULL,
  scope   TEXT NOT NULL,
  recipe  TEXT NOT NULL,
  variant TEXT NOT NULL,  -- Empty for none, since NULLs are never equal.
  cluster TEXT NOT NULL,
  metric  TEXT NOT NULL,
  UNIQUE (project, branch, scope, recipe, variant, cluster, metric)
);

CREATE TABLE points (
  series_id   INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
  pipeline_id INTEGER NOT NULL,
  value       REAL NOT NULL,
  PRIMARY KEY (series_id, pipeline_id)
) WITHOUT ROWID;

CREATE TEMPORARY TABLE earlier AS
SELECT project, branch, scope, recipe, coalesce(variant, '') AS variant, cluster, pipeline_id, metric,
       CASE metric WHEN 'last_loss' THEN last_loss WHEN 'peak_mem_gib' THEN peak_mem_gib
                   ELSE (a.ended_at - started_at) / 1e6 END AS value
FROM pipelines p JOIN jobs j ON pipeline_id = p.id JOIN attempts a ON job_id = j.id
JOIN (SELECT 'last_loss' AS metric UNION SELECT 'peak_mem_gib' UNION SELECT 'duration_s')
WHERE a.status = 'passed' AND NOT dirty AND NOT rehearsal AND value BETWEEN -1e308 AND 1e308;
INSERT INTO series (project, branch, scope, recipe, variant, cluster, metric)
SELECT DISTINCT project, branch, scope, recipe, variant, cluster, metric FROM earlier;
REPLACE INTO points SELECT id, pipeline_id, value FROM earlier NATURAL JOIN series;
DROP TABLE earlier;

CREATE TABLE quarantines (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  project    TEXT NOT NULL,
  job        TEXT NOT NULL,
  recipe     TEXT NOT NULL,
  variant    TEXT,
  cluster    TEXT NOT NULL,
  attempt_id INTEGER NOT NULL,
  signature  TEXT NOT NULL,
  summary    TEXT NOT NULL,
  reason     TEXT NOT NULL,
  link       TEXT NOT NULL,
  owner      TEXT NOT NULL,
  every      INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL,
  lifted_at  INTEGER
);

CREATE TABLE acceptances (
  id     INTEGER PRIMARY KEY,
  job_id INTEGER NOT NULL REFERENCES jobs,
  golden TEXT,
  who    TEXT NOT NULL,
  why    TEXT NOT NULL,
  time   INTEGER NOT NULL
);
)sql",
                                            R"sql(
ALTER TABLE pipelines ADD started_by TEXT;  -- JSON, if the service started it.
ALTER TABLE pipelines ADD trigger_key TEXT;
ALTER TABLE pipelines ADD fingerprint TEXT NOT NULL DEFAULT '';
ALTER TABLE pipelines ADD followed_up INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pipelines ADD files_removed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pipelines ADD logs_removed INTEGER NOT NULL DEFAULT 0;
CREATE UNIQUE INDEX pipelines_by_trigger ON pipelines (trigger_key) WHERE trigger_key IS NOT NULL;
CREATE INDEX pipelines_in_service ON pipelines (status) WHERE started_by IS NOT NULL AND NOT followed_up;

CREATE TABLE tokens (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  name       TEXT NOT NULL,
  role       TEXT NOT NULL,
  hash       TEXT NOT NULL UNIQUE,
  created_at INTEGER NOT NULL,
  expires_at INTEGER,
  revoked_at INTEGER
);

CREATE TABLE audit (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  time    INTEGER NOT NULL,
  actor   TEXT NOT NULL,
  address TEXT NOT NULL,
  action  TEXT NOT NULL,
  detail  TEXT NOT NULL
);

CREATE TABLE outbox (
  id         INTEGER PRIMARY KEY AUTOINCREMENT,
  kind       TEXT NOT NULL,
  key        TEXT NOT NULL UNIQUE,
  lane       TEXT NOT NULL,
  project    TEXT NOT NULL,
  payload    TEXT NOT NULL,  -- JSON, and empty once it is closed.
  created_at INTEGER NOT NULL,
  due_at     INTEGER NOT NULL,
  failures   INTEGER NOT NULL DEFAULT 0,
  error      TEXT NOT NULL DEFAULT '',
  closed     INTEGER NOT NULL
);
CREATE INDEX open_tasks ON outbox (lane, id) WHERE NOT closed;

CREATE TABLE schedules (
  key   TEXT PRIMARY KEY,
  since INTEGER NOT NULL  -- Nothing up to this time is still to fire.
) WITHOUT ROWID;

-- One row. `edition` rises whenever the documents of pipelines that have ended may have changed.
CREATE TABLE service (paused INTEGER NOT NULL, edition INTEGER NOT NULL);
INSERT INTO service VALUES (0, 0);
CREATE TRIGGER edition_by_pipeline AFTER UPDATE OF status, logs_removed ON pipelines BEGIN
  UPDATE service SET edition = edition + 1;
END;
CREATE TRIGGER edition_by_retriage AFTER UPDATE OF diagnosis ON attempts WHEN OLD.diagnosis IS NOT NULL BEGIN
  UPDATE service SET edition = edition + 1;
END;
CREATE TRIGGER edition_by_bisection AFTER UPDATE ON bisections BEGIN UPDATE service SET edition = edition + 1; END;
CREATE TRIGGER edition_by_quarantine AFTER INSERT ON quarantines BEGIN UPDATE service SET edition = edition + 1; END;
CREATE TRIGGER edition_by_lift AFTER UPDATE ON quarantines BEGIN UPDATE service SET edition = edition + 1; END;
CREATE TRIGGER edition_by_acceptance AFTER INSERT ON acceptances BEGIN UPDATE service SET edition = edition + 1; END;

-- Each change of a pipeline's or job's status, whichever process made it, for those who watch.
CREATE TABLE feed (
  id          INTEGER PRIMARY KEY AUTOINCREMENT,
  pipeline_id INTEGER NOT NULL,
  job         TEXT,
  status      TEXT NOT NULL,
  time        INTEGER NOT NULL DEFAULT (CAST((julianday('now') - 2440587.5) * 86400e6 AS INTEGER))
);
CREATE TRIGGER feed_new_pipeline AFTER INSERT ON pipelines BEGIN
  INSERT INTO feed (pipeline_id, status) VALUES (NEW.id, NEW.status);
END;
CREATE TRIGGER feed_pipeline AFTER UPDATE OF status ON pipelines WHEN NEW.status != OLD.status BEGIN
  INSERT INTO feed (pipeline_id, status) VALUES (NEW.id, NEW.status);
END;
CREATE TRIGGER feed_job AFTER UPDATE OF status ON jobs WHEN NEW.status != OLD.status BEGIN
  INSERT INTO feed (pipeline_id, job, status) VALUES (NEW.pipeline_id, NEW.name, NEW.status);
END;
)sql",
                                            R"sql(
-- A job that trains more than once has a curve for each time, from phase 0.
CREATE TABLE phased_steps (
  attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  step       INTEGER NOT NULL,
  phase      INTEGER NOT NULL,
  loss_rank  INTEGER NOT NULL,  -- Whose loss this is.
  loss       REAL,              -- A NaN is the text 'NaN'.
  grad_norm  REAL,
  lr         REAL,
  mem_gib    REAL,
  tps        REAL,
  seconds    REAL,
  PRIMARY KEY (attempt_id, step, phase)
) WITHOUT ROWID;
INSERT INTO phased_steps SELECT attempt_id, step, 0, loss_rank, loss, grad_norm, lr, mem_gib, tps, NULL FROM steps;
DROP TABLE steps;
ALTER TABLE phased_steps RENAME TO steps;
UPDATE jobs SET plan = json_set(plan, '$.has_phases', json('true'))
WHERE status IN ('queued', 'running') AND json_array_length(work, '$.later_configs') > 0;

-- See StepCount. Only running attempts have rows.
ALTER TABLE unnumbered_steps RENAME TO step_counts;
ALTER TABLE step_counts RENAME count TO unnumbered;
ALTER TABLE step_counts ADD phase INTEGER NOT NULL DEFAULT 0;
ALTER TABLE step_counts ADD last INTEGER;
ALTER TABLE step_counts ADD epoch INTEGER NOT NULL DEFAULT 0;
ALTER TABLE step_counts ADD batch INTEGER NOT NULL DEFAULT 0;
ALTER TABLE step_counts ADD form TEXT NOT NULL DEFAULT 'framework';
-- So that a first phase which is under way is known to end where the numbers go back.
INSERT INTO step_counts (attempt_id, rank, unnumbered, last)
SELECT attempt_id, loss_rank, 0, max(step) FROM steps
WHERE attempt_id IN (SELECT id FROM attempts WHERE ended_at IS NULL) GROUP BY attempt_id, loss_rank
ON CONFLICT DO UPDATE SET last = excluded.last;

-- See Attempt::created_uptime.
ALTER TABLE attempts ADD boot TEXT NOT NULL DEFAULT '';
ALTER TABLE attempts ADD uptime INTEGER NOT NULL DEFAULT 0;

-- See store/copies.h. `home` has one row: where the state directory was when it was last written to.
CREATE TABLE home (path TEXT NOT NULL);
INSERT INTO home VALUES ('');
ALTER TABLE pipelines ADD copied_from TEXT;

-- Jobs used to write in the snapshot itself, so those that are stored go only with their pipelines' other files.
ALTER TABLE pipelines ADD snapshot_removed INTEGER NOT NULL DEFAULT 0;
UPDATE pipelines SET snapshot_removed = 1;
CREATE INDEX pipelines_with_snapshots ON pipelines (id) WHERE NOT snapshot_removed;

-- See store/position.h.
ALTER TABLE pipelines ADD position INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pipelines ADD committed_at INTEGER;

ALTER TABLE pipelines ADD selection TEXT;  -- JSON, if a change selected its jobs.

-- The one definition of which runs speak for a branch. Every question about the past reads it, in order of position.
-- A dirty run says nothing of a commit, so it speaks only to other dirty runs, and to those who ask for the latest report.
CREATE VIEW history AS
SELECT id, project, branch, position, scope, chosen_cluster, whole, dirty, commit_sha, committed_at, status, created_at,
       ended_at
FROM pipelines WHERE purpose = 'regular' AND NOT rehearsal;

-- A doctor's runs were regular ones, and a whole scope on one cluster was not marked as whole.
UPDATE pipelines SET purpose = 'doctor'
WHERE scope = 'doctor' AND id IN (SELECT pipeline_id FROM jobs WHERE recipe = 'meshci doctor');
DELETE FROM points WHERE pipeline_id IN (SELECT id FROM pipelines WHERE purpose = 'doctor');
DELETE FROM series WHERE scope = 'doctor' AND recipe = 'meshci doctor';
UPDATE pipelines SET whole = 1
WHERE chosen_cluster != '' AND purpose = 'regular' AND json_extract(started_by, '$.retry_of') IS NULL;

-- A pull request's pipeline was of its head, and only the lane of a status that waits had the request's number.
UPDATE pipelines SET started_by = json_set(started_by, '$.pull_head', commit_sha) WHERE purpose = 'pull_request';
UPDATE outbox SET payload = json_set(payload, '$.number', substr(lane, length(rtrim(lane, '0123456789')) + 1))
WHERE kind = 'status' AND NOT closed;

-- Commits are taken in the order in which they first ran. A later run of one goes just before the next commit's first.
WITH commits AS (
  SELECT project, branch, commit_sha,
         lead(min(created_at)) OVER (PARTITION BY project, branch ORDER BY min(created_at)) AS next_began
  FROM history WHERE NOT dirty GROUP BY project, branch, commit_sha),
timed AS (
  SELECT p.id, p.project, p.branch, p.created_at, min(p.created_at, coalesce(next_began, p.created_at)) AS due
  FROM pipelines p LEFT JOIN history h ON h.id = p.id AND NOT h.dirty
  LEFT JOIN commits c ON (c.project, c.branch, c.commit_sha) = (h.project, h.branch, h.commit_sha)),
ordered AS (
  SELECT id, row_number() OVER (PARTITION BY project, branch ORDER BY due, due = created_at, created_at, id) AS place
  FROM timed)
UPDATE pipelines SET position = place FROM ordered WHERE ordered.id = pipelines.id;

-- These two also hold what the view is chosen by, so that a walk down the history reads no wide row.
CREATE INDEX pipelines_by_position ON pipelines (project, branch, position, purpose, rehearsal, dirty, scope, created_at);
CREATE INDEX pipelines_by_time ON pipelines (project, scope, created_at, purpose, rehearsal, dirty);
DROP INDEX jobs_by_recipe;
CREATE INDEX jobs_by_recipe ON jobs (recipe, variant, cluster, pipeline_id);

DELETE FROM ledgers;
ALTER TABLE ledgers ADD position INTEGER NOT NULL DEFAULT 0;
DROP TRIGGER job_outdates_ledgers;
DROP TRIGGER diagnosis_outdates_ledgers;
CREATE TRIGGER job_outdates_ledgers AFTER UPDATE OF status ON jobs BEGIN
  DELETE FROM ledgers WHERE pipeline_id IN (
    SELECT l.pipeline_id FROM history h JOIN ledgers l USING (project, branch)
    WHERE h.id = NEW.pipeline_id AND NOT dirty AND l.position >= h.position);
END;
CREATE TRIGGER diagnosis_outdates_ledgers AFTER UPDATE OF diagnosis ON attempts BEGIN
  DELETE FROM ledgers WHERE pipeline_id IN (
    SELECT l.pipeline_id FROM jobs j JOIN history h ON h.id = j.pipeline_id JOIN ledgers l USING (project, branch)
    WHERE j.id = NEW.job_id AND NOT dirty AND l.position >= h.position);
END;

CREATE TABLE issues (
  id            INTEGER PRIMARY KEY AUTOINCREMENT,
  project       TEXT NOT NULL,
  branch        TEXT NOT NULL,
  marker        TEXT NOT NULL,
  failing       INTEGER NOT NULL,
  last_pipeline INTEGER NOT NULL REFERENCES pipelines,
  opened_at     INTEGER NOT NULL,
  asked_at      INTEGER,
  provider_id   INTEGER NOT NULL DEFAULT 0,  -- This and the next two are set once it is filed.
  number        INTEGER NOT NULL DEFAULT 0,
  url           TEXT NOT NULL DEFAULT ''
);
CREATE TRIGGER edition_by_issue AFTER UPDATE OF url ON issues BEGIN UPDATE service SET edition = edition + 1; END;

CREATE TABLE issue_failures (
  attempt_id INTEGER PRIMARY KEY REFERENCES attempts,
  issue_id   INTEGER NOT NULL REFERENCES issues,
  signature  TEXT NOT NULL  -- The attempt's, as it is now.
);
CREATE INDEX issue_failures_by_signature ON issue_failures (signature, issue_id);

-- Whether the service has told of its culprit. Those that were found before it did so are no news.
ALTER TABLE bisections ADD followed_up INTEGER NOT NULL DEFAULT 0;
UPDATE bisections SET followed_up = 1 WHERE json_extract(record, '$.status') = 'found';
CREATE INDEX bisections_to_follow_up ON bisections (id) WHERE NOT followed_up AND json_extract(record, '$.status') = 'found';

-- See store/sql/code_records.h. The last four bytes of `packed` are a checksum. An id is never used again.
CREATE TABLE code_records (id INTEGER PRIMARY KEY AUTOINCREMENT, packed BLOB NOT NULL);
CREATE INDEX code_records_by_checksum ON code_records (substr(packed, -4));

CREATE TABLE attempt_code (
  attempt_id INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
  record_id  INTEGER NOT NULL REFERENCES code_records,
  gap        TEXT,
  gap_detail TEXT NOT NULL,
  nodes      TEXT NOT NULL  -- A character a node: 1 if it has sent its record, and else 0.
);
CREATE INDEX attempt_code_by_record ON attempt_code (record_id);
CREATE TRIGGER code_replaced AFTER UPDATE OF record_id ON attempt_code BEGIN
  DELETE FROM code_records WHERE id = OLD.record_id AND NOT EXISTS (SELECT 1 FROM attempt_code WHERE record_id = id);
END;
CREATE TRIGGER code_pruned AFTER DELETE ON attempt_code BEGIN
  DELETE FROM code_records WHERE id = OLD.record_id AND NOT EXISTS (SELECT 1 FROM attempt_code WHERE record_id = id);
END;

-- A retry shows in the documents of the pipeline that it repeats, from the time that it is queued.
CREATE TRIGGER edition_by_retry AFTER INSERT ON pipelines WHEN NOT NEW.whole BEGIN
  UPDATE service SET edition = edition + 1;
END;
-- The most that PyTorch's allocator held. Each rank's figure is forgotten with the samples, and the fullest is kept.
CREATE TABLE rank_peaks (
  attempt_id    INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  rank          INTEGER NOT NULL,
  allocated_gib REAL NOT NULL,
  PRIMARY KEY (attempt_id, rank)
) WITHOUT ROWID;
ALTER TABLE usages ADD peak_allocated_gib REAL;
ALTER TABLE usages ADD fullest_rank INTEGER;
)sql"};

}  // namespace

Migrations migrations() { return kMigrations; }

Result<int> check_version(const Database& database, Migrations known) {
  // One statement, so that another process's first migration cannot fall between the three.
  Statement row = database.query(
      "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
      "FROM pragma_user_version, pragma_application_id");
  int version = 0;
  int application = 0;
  int tables = 0;
  if (row.step()) row.read(version, application, tables);
  if (version > std::ssize(known)) {
    return fail({.message = fmt::format("it was written by a newer meshci: its schema is version {}, and this program "
                                        "knows up to {}",
                                        version, known.size()),
                 .fix = "upgrade meshci, or name another folder with --state"});
  }
  if (version < 0 || (tables > 0 && application != kApplicationId)) {
    return fail({.message = "this is not a meshci database", .fix = "name another folder with --state"});
  }
  return version;
}

Result<void> migrate(const Database& database, Migrations known) {
  Transaction transaction(database);
  const auto version = check_version(database, known);
  if (!version) return fail(version.error());
  for (const std::string_view migration : known.subspan(*version)) database.execute(std::string(migration));
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, known.size()));
  transaction.commit();
  return {};
}

}  // namespace meshci::store
