// The replies of the read routes, which docs/api.md describes. A part that the caller may not see is null or left out
// of its list. A table that it may not read is a 404, like one that does not exist.

export type * from "./explanations";
export type * from "./overview";

/** ISO 8601, in UTC. */
export type Time = string;
/** Text, since it does not fit a JavaScript number. */
export type SnapshotId = string;
export type Tags = Record<string, string>;

/** Cells are text, so that no digit is lost. */
export interface Grid {
  columns: string[];
  rows: (string | null)[][];
}

/** No state means that nothing is wrong. Without the right to read `ops.runs`, only `held` and `paused` are told. */
export type State = "held" | "paused" | "failed" | "check failed" | "stale" | "incomplete";

export interface Column {
  name: string;
  type: string;
  required: boolean;
  description: string | null;
  tags: Tags;
  /** How the caller gets it, such as "last4". Null if in the clear. */
  mask: string | null;
}

export interface TableSummary {
  /** Such as "silver.orders". */
  name: string;
  /** The name as SQL must spell it. */
  sql_name: string;
  /** Its namespace: bronze, silver, gold, quarantine, ops, or another. */
  layer: string;
  kind: "table" | "view";
  description: string | null;
  owner: string | null;
  tags: Tags;
  states: State[];
  /** The caller gets only some of its rows. */
  filtered: boolean;
  /** Null for a view, and under a row filter. */
  rows: number | null;
  updated_at: Time | null;
}

/** GET /api/catalog */
export interface Catalog {
  project: string;
  tables: (TableSummary & { columns: Column[] })[];
}

export interface Cause {
  kind: "failed" | "held" | "check" | "freshness" | "completeness" | "budget";
  name: string | null;
  outcome: string | null;
  value: number | null;
  /** For people. */
  text: string;
}

export interface Incident {
  incident_id: string;
  /** A table, or "role:NAME" for a budget. */
  table: string;
  owner: string | null;
  runbook: string | null;
  opened_at: Time;
  ended_at: Time | null;
  /** The run that last changed it. */
  run_id: string;
  causes: Cause[];
  next_commands: string[];
  /** What is made from the table: tables, and ids of exposures ("exposure:NAME"). Empty once it has ended. */
  downstream: string[];
}

export interface Size {
  rows: number;
  bytes: number;
  files: number;
  delete_files: number;
  average_file_bytes: number;
  small_file_ratio: number;
  delete_ratio: number;
}

export interface LineageNode {
  /** A table's name, "source:PLACE" or "exposure:NAME". */
  id: string;
  kind: "source" | "table" | "view" | "exposure";
  label: string;
  /** A table's namespace, or else the kind. */
  layer: string;
  owner: string | null;
  states: State[];
  /** Of an exposure. */
  url: string | null;
}

/** GET /api/lineage. Edges point the way that data flows. */
export interface Lineage {
  nodes: LineageNode[];
  edges: { from: string; to: string }[];
}

export interface ColumnRef {
  /** A node's id. */
  table: string;
  column: string;
}

/** GET /api/columns?table=T: the edges into and out of its columns, one step each way. */
export interface ColumnLineage {
  table: string;
  columns: string[];
  edges: { from: ColumnRef; to: ColumnRef; kinds: string[] }[];
}

export interface Snapshot {
  snapshot_id: SnapshotId;
  parent_id: SnapshotId | null;
  committed_at: Time;
  operation: string;
  /** Such as "main" and "held". */
  refs: string[];
  run_id: string | null;
  /** Null under a mask or a row filter. */
  added_rows: number | null;
  removed_rows: number | null;
}

export interface ColumnChange {
  old: { name: string; type: string } | null;
  new: { name: string; type: string } | null;
}

export type Outcome = "pass" | "warn" | "fail" | "could-not-run";

export interface CheckHistory {
  name: string;
  kind: string;
  /** The latest 100, oldest first. */
  results: { at: Time; run_id: string; outcome: Outcome; value: number | null }[];
}

export interface RoleAccess {
  role: string;
  groups: string[];
  access: "hidden" | "masked" | "clear";
  why: string;
  masks: { column: string; with: string }[];
  row_filter: string | null;
  write: boolean;
  detokenize: boolean;
  operate: boolean;
}

/** GET /api/table?table=T */
export interface TableDetail extends TableSummary {
  runbook: string | null;
  pause_reason: string | null;
  key: string[];
  columns: Column[];
  /** Null for a view, and under a mask or a row filter, like `file_sizes`. */
  size: Size | null;
  /** A histogram of data files. The last bar has no bound. */
  file_sizes: { below_bytes: number | null; files: number }[] | null;
  warnings: string[];
  /** The latest 200, newest first. None under a row filter. */
  snapshots: Snapshot[];
  /** Newest first. `at` is null once the snapshot has expired. */
  schema_changes: { at: Time | null; changes: ColumnChange[] }[];
  /** Null without `ops.checks`. */
  checks: CheckHistory[] | null;
  /** The roles that can read it. Without `ops.audit`, only the caller's own. */
  access: RoleAccess[];
}

export interface ColumnProfile {
  name: string;
  nulls: number;
  /** Without null. */
  distinct: number;
  min: string | null;
  max: string | null;
}

/** GET /api/sample?table=T: 50 rows, and a profile of up to 100,000, by SQL as the caller. */
export interface Sample {
  sample: Grid;
  profiled_rows: number;
  profiles: ColumnProfile[];
}

/** GET /api/diff?table=T&from=&to=. By default, held rows against `main`, or else the last change. 403 under a mask or filter. */
export interface Diff {
  table: string;
  from: SnapshotId | null;
  to: SnapshotId | null;
  key: string[];
  added: number;
  removed: number;
  changed: number;
  changed_columns: Record<string, number>;
  schema_changes: ColumnChange[];
  /** Up to 50 of each. */
  added_rows: Grid;
  removed_rows: Grid;
  /** The key's columns, then `column`, `old` and `new`. */
  changed_cells: Grid;
}

/** GET /api/incidents: the open ones, and then the last 100 that ended. 403 without `ops.incidents`. */
export interface Incidents {
  incidents: Incident[];
}

/** GET /api/failures?table=T: runs its checks now, on the held rows if it has any. 403 without `ops.checks`. */
export interface Failures {
  held: boolean;
  /** Those that do not pass. `rows` are a few at fault. */
  checks: { name: string; outcome: Outcome; value: number | null; detail: string; place: string; rows: Grid }[];
}

/** GET /api/quarantine?table=T, for any layer of a source table. 404 if the caller can read no quarantine of it. */
export interface Quarantine {
  /** Such as "quarantine.orders". */
  table: string;
  rows: number;
  /** The largest 50. Reasons that differ only in the values that they quote are one group. */
  groups: { reason: string | null; column: string | null; rows: number; examples: Grid }[];
}

export interface Step {
  table: string;
  status: "done" | "unchanged" | "failed" | "skipped" | "held" | "paused" | "running";
  rows_written: number;
  rows_deleted: number;
  rows_quarantined: number;
  bytes_scanned: number;
  /** Steps run one after another, in the order of the list. */
  seconds: number;
  notes: string[];
  error: string | null;
  /** Of a step to bronze: how long its oldest input had waited. An earlier release's runs lack it. */
  lag_seconds?: number | null;
}

export interface Run {
  run_id: string;
  command: string;
  status: "ok" | "failed" | "held" | "check_failed" | "running";
  started_at: Time;
  finished_at: Time | null;
  steps: Step[];
}

/** GET /api/runs?table=&run=&limit=50: newest first, after those under way in this server. 403 without `ops.runs`. */
export interface Runs {
  runs: Run[];
}

/** GET /api/estimate?sql=: plans a statement, and reads no row. It fails as POST /api/sql would. */
export interface Estimate {
  /** Null if it reads a table under a row filter. */
  bytes: number | null;
  cost: number | null;
  tables: string[];
}
