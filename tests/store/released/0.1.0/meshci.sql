-- A state directory as meshci 0.1.0 left it. Never edit this: every later version must open it.
PRAGMA application_id = 1835365224;
PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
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
INSERT INTO "attempts" VALUES(1,1,1,'eca3c698aacf4d81','failed','{"hosts":["node01","node02"],"gpus":[],"gpu_use":"none"}',1798213484609270,1798213484610815,1798213484620349,1,'NaN',NULL,'[{"kind":"non_finite","severity":"error","metric":"loss","step":1,"message":"the loss is nan at step 1, and is not finite in 1 of 1 steps"}]','{"category":"numerics","ranks":[],"summary":"the loss is nan at step 1","advice":"Compare this run''s first steps with a good run''s. Look at the learning rate, the precision and the data.","evidence":[{"line":1,"text":"step 1 | loss nan"},{"line":2,"text":"rank 3 exited with code 1"}],"signature":"a5c24092ed43a6cc"}');
INSERT INTO "attempts" VALUES(2,2,1,'e78ff49d84f2ad26','passed','{"hosts":["node01"],"gpus":[],"gpu_use":"none"}',1798213484620122,1798213484632837,1798213484638170,3,0.6,1.3,'[]',NULL);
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
INSERT INTO "events" VALUES(1,0,1,1798213484616504,'process_started','{"rank":0,"pid":11308}',0);
INSERT INTO "events" VALUES(1,0,2,1798213484619666,'process_started','{"rank":1,"pid":11310}',0);
INSERT INTO "events" VALUES(1,0,3,1798213484619768,'process_exited','{"rank":0,"code":0,"signal":0,"stopped":false}',0);
INSERT INTO "events" VALUES(1,0,4,1798213484619791,'process_exited','{"rank":1,"code":0,"signal":0,"stopped":false}',0);
INSERT INTO "events" VALUES(1,0,5,1798213484619820,'node_finished','{"strays_killed":0,"bytes_dropped":0}',0);
INSERT INTO "events" VALUES(1,1,1,1798213484617023,'process_started','{"rank":2,"pid":11309}',0);
INSERT INTO "events" VALUES(1,1,2,1798213484618496,'process_started','{"rank":3,"pid":11311}',0);
INSERT INTO "events" VALUES(1,1,3,1798213484618576,'process_exited','{"rank":2,"code":0,"signal":0,"stopped":false}',0);
INSERT INTO "events" VALUES(1,1,5,1798213484620098,'process_exited','{"rank":3,"code":1,"signal":0,"stopped":false}',2);
INSERT INTO "events" VALUES(1,1,6,1798213484620349,'node_finished','{"strays_killed":0,"bytes_dropped":0}',0);
INSERT INTO "events" VALUES(2,0,1,1798213484635657,'process_started','{"rank":0,"pid":11314}',0);
INSERT INTO "events" VALUES(2,0,2,1798213484637048,'process_started','{"rank":1,"pid":11315}',0);
INSERT INTO "events" VALUES(2,0,4,1798213484637109,'process_exited','{"rank":0,"code":0,"signal":0,"stopped":false}',0);
INSERT INTO "events" VALUES(2,0,5,1798213484638096,'process_exited','{"rank":1,"code":0,"signal":0,"stopped":false}',0);
INSERT INTO "events" VALUES(2,0,6,1798213484638170,'node_finished','{"strays_killed":0,"bytes_dropped":0}',0);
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
INSERT INTO "jobs" VALUES(1,1,'bad','recipes/bad.yaml',NULL,'here','failed','','{"name":"bad","recipe":"recipes/bad.yaml","variant":null,"stage":"test","owner":"data-team","cluster":"here","nodes":2,"gpus_per_node":2,"nodes_source":"declared","time_limit_s":600,"allow_failure":false,"problems":[]}','{"command":"test $RANK != 3 || { echo \"step 1 | loss nan\"; exit 1; }","launcher":"ranks","variables":{},"config":"ci:\n  recipe_owner: data-team\n  nodes: 2\n  command: \"test $RANK != 3 || { echo \\\"step 1 | loss nan\\\"; exit 1; }\"\n","templated_keys":[]}');
INSERT INTO "jobs" VALUES(2,1,'good','recipes/good.yaml',NULL,'here','passed','','{"name":"good","recipe":"recipes/good.yaml","variant":null,"stage":"test","owner":"training-team","cluster":"here","nodes":1,"gpus_per_node":2,"nodes_source":"default","time_limit_s":600,"allow_failure":false,"problems":[]}','{"command":"test $RANK != 0 || for s in 1 2 3; do echo \"step $s | loss 0.$((9 - s)) | mem 1.$s GiB\"; done","launcher":"ranks","variables":{},"config":"ci:\n  recipe_owner: training-team\n  command: \"test $RANK != 0 || for s in 1 2 3; do echo \\\"step $s | loss 0.$((9 - s)) | mem 1.$s GiB\\\"; done\"\n","templated_keys":[]}');
INSERT INTO "jobs" VALUES(3,1,'stuck','recipes/stuck.yaml',NULL,'here','blocked','','{"name":"stuck","recipe":"recipes/stuck.yaml","variant":null,"stage":"test","owner":"","cluster":"here","nodes":1,"gpus_per_node":2,"nodes_source":"declared","time_limit_s":600,"allow_failure":false,"problems":[{"code":"ep_not_divisible","severity":"error","message":"ci.nodes is 1, which gives 2 ranks: ep_size 4 does not divide dp*cp*tp = 2","line":2,"fix":"set ci.nodes to 2, or set distributed.ep_size to 2"}]}','{"command":"true","launcher":"ranks","variables":{},"config":"distributed:\n  ep_size: 4\nci:\n  nodes: 1\n  command: \"true\"\n","templated_keys":[]}');
CREATE TABLE log_frames (
  attempt_id  INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  first_line  INTEGER NOT NULL,
  lines       INTEGER NOT NULL,
  file_offset INTEGER NOT NULL,
  size        INTEGER NOT NULL,
  PRIMARY KEY (attempt_id, first_line)
) WITHOUT ROWID;
INSERT INTO "log_frames" VALUES(1,1,2,0,96);
INSERT INTO "log_frames" VALUES(2,1,3,0,91);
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
INSERT INTO "pipelines" VALUES(1,'a84a84b180f1947d','old','nightly','/projects/old','','','','',1,'failed',1798213484599578,NULL,1798213484638527,'[{"name":"here","executor":"local","nodes":2,"gpus_per_node":2,"gpu_memory_gib":null,"tags":[],"default":true,"work_dir":"","probe_backend":"auto","pass_env":[]}]','[{"recipe":"recipes/known.yaml","reason":"known issue X-1"}]');
CREATE TABLE spool_offsets (
  attempt_id  INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  node        INTEGER NOT NULL,
  file_offset INTEGER NOT NULL,
  PRIMARY KEY (attempt_id, node)
) WITHOUT ROWID;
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
INSERT INTO "steps" VALUES(1,1,3,'NaN',NULL,NULL,NULL,NULL);
INSERT INTO "steps" VALUES(2,1,0,0.8,NULL,NULL,1.1,NULL);
INSERT INTO "steps" VALUES(2,2,0,0.7,NULL,NULL,1.2,NULL);
INSERT INTO "steps" VALUES(2,3,0,0.6,NULL,NULL,1.3,NULL);
CREATE TABLE unnumbered_steps (
  attempt_id INTEGER NOT NULL REFERENCES attempts ON DELETE CASCADE,
  rank       INTEGER NOT NULL,
  count      INTEGER NOT NULL,
  PRIMARY KEY (attempt_id, rank)
) WITHOUT ROWID;
CREATE INDEX pipelines_by_status ON pipelines (status);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('pipelines',1);
COMMIT;
