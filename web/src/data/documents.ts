// What the dashboard reads of the API's documents. docs/commands.md and docs/dashboard.md have them whole.

/** JSON has no NaN or infinity, so those come as text. */
export type Real = number | "NaN" | "Infinity" | "-Infinity";

export interface Session {
  name: string | null;
  role: "viewer" | "operator" | "admin" | null;
}

/** Whose history something belongs to. */
export type Line = { project: string; scope: string; branch: string };

export interface Project {
  name: string;
  scopes: string[];
}

export interface Milestone {
  pipeline: number;
  commit: string;
  time: string;
}

export interface Commits {
  total: number | null;
  commits: { commit: string; subject: string; author: string }[];
}

export interface Culprit {
  bisection: number;
  candidate: string;
  subject: string;
  author: string;
}

export interface Diagnosis {
  category: string;
  ranks: number[];
  hosts: string[];
  summary: string;
  advice: string;
  signature: string;
  retryable: boolean;
  evidence: { line: number; text: string }[];
  set_aside: { line: number; text: string; category: string; reason: string }[];
}

export interface Contrast {
  since: Milestone;
  same_commit: boolean;
  new_commit: boolean;
  recipe_changed: boolean;
  packages_known: boolean;
  differences: { area: string; name: string; before: string | null; after: string | null }[];
}

export interface Finding {
  kind: string;
  severity: "error" | "warning";
  message: string;
}

export interface Problem {
  severity: "error" | "warning";
  message: string;
  line: number | null;
  fix: string | null;
}

export interface Attempt {
  number: number;
  status: string;
  hosts: string[];
  slurm_job_id: number | string | null;
  waiting_for: string | null;
  created_at: string;
  started_at: string | null;
  ended_at: string | null;
  diagnosis: Diagnosis | null;
}

export interface Probe {
  probe: string;
  backend: string;
  passed: boolean;
  metrics: Partial<Record<string, Real>>;
}

export interface Job {
  name: string;
  status: string;
  recipe: string;
  owner: string;
  cluster: string;
  nodes: number;
  gpus_per_node: number;
  allow_failure: boolean;
  /** Why its authors turned it off. */
  quarantine: string | null;
  reason: string | null;
  passed_on_retry: boolean;
  covered_by: number | null;
  quarantines: Quarantine[];
  problems: Problem[];
  attempts: Attempt[];
  diagnosis: Diagnosis | null;
  findings: Finding[];
  probes: Probe[];
  what_changed?: Contrast | null;
  reproduce?: string;
}

interface PipelineHead extends Line {
  id: number;
  status: string;
  commit: string;
  dirty: boolean;
  purpose: string;
  bisection: number | null;
  trigger: { kind: string; by: string; pull_request: number | null; retry_of: number | null } | null;
  created_at: string;
  ended_at: string | null;
}

export type JobCounts = Partial<Record<string, number>>;

export interface Summary extends PipelineHead {
  job_counts: JobCounts;
  chosen_cluster: string | null;
}

export interface Pipeline extends PipelineHead {
  gpu_hours_used: number;
  jobs: Job[];
  skipped: { recipe: string; reason: string }[];
  matrices: { recipe: string; summary: string }[];
}

/** One failure that stands for an incident. */
export interface Example {
  job: string;
  attempt: number;
  job_status: string;
  covered_by: number | null;
  diagnosis: Diagnosis;
}

export interface Incident {
  signature: string;
  status: "new" | "ongoing" | "fixed";
  category: string;
  summary: string;
  jobs: string[];
  owners: string[];
  failures: number;
  gpu_hours_lost: number;
  shared_settings: Record<string, string>;
  first: Milestone;
  last: Milestone;
  last_good: Milestone | null;
  fixed: Milestone | null;
  culprit: Culprit | null;
  fixed_by: Culprit | null;
  // The rest only in a report.
  what_changed?: Contrast | null;
  flaky?: boolean;
  excused?: boolean;
  gone?: boolean;
  example?: Example | null;
}

export interface Change {
  job: string;
  owner: string;
  metric: string;
  kind: "confirmed" | "suspect" | "drift";
  worse: boolean;
  from: Milestone;
  to: Milestone;
  before: Real;
  after: Real;
  culprit: Culprit | null;
  what_changed: Contrast | null;
}

export interface Remark {
  job: string;
  owner: string;
  messages: string[];
  what_changed: Contrast | null;
}

export interface Convalescent {
  job: string;
  owner: string;
  reason: string;
  quarantine: Quarantine | null;
  passes: number;
}

export interface Flake {
  job: string;
  owner: string;
  failures: number;
  runs: number;
  summary: string;
}

export interface Report extends Milestone, Line {
  status: string;
  gpu_hours: { used: number; lost: number; saved: number };
  new: Incident[];
  still_failing: Incident[];
  fixed: Incident[];
  blocked: Remark[];
  differing: Remark[];
  low_headroom: Remark[];
  regressed: Change[];
  improved: Change[];
  suspect: Change[];
  drifting: Change[];
  earlier_regressions: number;
  unplaced: string[];
  flaky: Flake[];
  ready_to_enable: Convalescent[];
  expiring: Convalescent[];
  owners: { owner: string | null }[];
}

export interface Night extends Milestone {
  status: string;
}

export interface JobNights {
  name: string;
  recipe: string;
  variant: string | null;
  cluster: string;
  owner: string;
  stage: string;
  earlier_names: Partial<Record<number, string>>;
  /** "status" or "status:category", in the order of the nights. */
  cells: (string | null)[];
}

export interface Nights {
  nights: Night[];
  earlier: number | null;
  jobs: JobNights[];
}

export interface Rank {
  rank: number;
  fate: "waiting" | "running" | "passed" | "at_fault" | "failed" | "stopped" | "lost";
  exit: string | null;
  exit_of_node: boolean;
  after_s: number | null;
  line: number | null;
  state: { doing: string; last_line: string; quiet_s: number | null; stack: string[] } | null;
}

export interface Ranks {
  nodes: { node: number; host: string | null; ranks: Rank[] }[];
}

export type StepNumber = "loss" | "grad_norm" | "mem" | "tps" | "step_time";
export type CurveName = StepNumber | `expected_${StepNumber}` | "low" | "high";

export interface Curves extends PhaseCurves {
  later_phases: PhaseCurves[];
}

export interface PhaseCurves {
  reference: string | null;
  capacity_gib: number | null;
  points: ({ step: number } & Partial<Record<CurveName, Real | null>>)[];
}

export interface LogLine {
  line: number;
  time: string;
  node: number;
  rank: number | null;
  note: boolean;
  text: string;
}

export interface LogPage {
  total_lines: number;
  lines: LogLine[];
  next_cursor?: string | null;
}

export interface History {
  metrics: Record<string, (Milestone & { value: Real })[]>;
}

export interface Quarantine {
  id: number;
  status?: "active" | "lifted" | "expired";
  signature: string;
  project: string;
  job: string;
  summary: string;
  reason: string;
  link: string;
  owner: string;
  created_at: string;
  expires_at: string;
  lifted_at: string | null;
}

export interface Bisection {
  id: number;
  status: string;
  message: string;
  found: Culprit | null;
  suspects: string[];
  runs: number;
  reused: number;
  gpu_hours: number;
  served: boolean;
  limits: { gpu_hours: number | null };
  created_at: string;
  goal: { project: string; job: string; good: string; bad: string; metric: string | null };
  tested: {
    candidate: string;
    standing: string;
    pipelines: number[];
    value: Real | null;
    note: string;
    good_runs: number;
    bad_runs: number;
  }[];
}

export interface NodeHealth {
  cluster: string;
  host: string;
  status: string;
  time: string;
  problems: string[];
  warnings: string[];
  gpus: { name: string; temperature_c: number | null }[];
}

export interface HostRecord {
  cluster: string;
  host: string;
  attempts: number;
  failed: number;
  arose_here: Record<string, number>;
  latest: { pipeline: number; job: string; attempt: number; time: string; category: string; summary: string }[];
  excluded: { until: string; reason: string } | null;
}

export interface DiffSide {
  status: string;
  cause: string | null;
  summary: string;
  metrics: Partial<Record<string, Real>>;
}

export interface JobDiff {
  name: string;
  outcome: string;
  before: DiffSide | null;
  after: DiffSide | null;
  findings: Finding[];
  what_changed: Contrast | null;
}

export interface Diff {
  before: Milestone & { branch: string };
  after: Milestone & { branch: string };
  jobs: JobDiff[];
  backports: { fixed_on: string; red_on: string; jobs: string[]; incident: Incident }[];
  markdown: string;
}
