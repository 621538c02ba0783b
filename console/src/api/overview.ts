// The reply of the overview's route.

import type { Size, Time } from "./reads";

export interface Attention {
  severity: "critical" | "warning";
  kind: "incident" | "held" | "paused" | "slo" | "source" | "quarantine" | "small_files";
  /** A table; for `source`, a connection. */
  subject: string;
  /** For people. */
  text: string;
  since: Time | null;
  incident_id: string | null;
  downstream: string[];
}

export interface Point {
  at: Time;
  value: number;
}

export interface Slo {
  table: string;
  slo: "freshness" | "completeness";
  /** `objective` and `value` are seconds for freshness, and a fraction for completeness. */
  objective: number;
  value: number;
  breached: boolean;
  target: number;
  window_seconds: number;
  attainment: number;
  /** A fraction, below 0 once it is overspent. */
  error_budget_left: number;
  /** The budget left, over time. */
  budget_history: Point[];
  /** Of freshness: the longest time in each interval since its step last succeeded, in seconds. */
  history: Point[];
}

/** GET /api/overview?days=7 (1 to 90), or ?hours=. A point's `at` is the start of its interval. */
export interface Overview {
  project: string;
  now: Time;
  interval_seconds: number;
  /** Most urgent first. */
  attention: Attention[];
  /** Null without `ops.runs`, like `runs`, `lag` and `sources`. */
  slos: Slo[] | null;
  runs: {
    success_rate: number | null;
    history: {
      at: Time;
      runs: number;
      failed: number;
      rows_written: number;
      rows_quarantined: number;
      bytes_scanned: number;
    }[];
  } | null;
  /** For each bronze table that took input, the longest that any waited in each interval, in seconds. Worst first. */
  lag: { table: string; history: Point[] }[] | null;
  /** The databases that this server follows, as they stand now. */
  sources: { name: string; up: boolean; lag_bytes: number }[] | null;
  /** Null without `ops.checks`. */
  checks: { pass_rate: number | null; history: { at: Time; passed: number; failed: number }[] } | null;
  /** Of the tables that the caller reads with no mask or filter. The history goes back as far as their snapshots. */
  storage: {
    tables: (Pick<Size, "rows" | "bytes" | "files" | "small_file_ratio"> & { table: string })[];
    history: { at: Time; bytes: number; files: number; small_file_ratio: number | null }[];
  };
  /** Roles' SQL, by day. Null without `ops.usage`. */
  scans: { at: Time; role: string; bytes: number; cost: number }[] | null;
}
