// The replies of the routes that explain a table in words: its diagnosis, and its page.

import type { Time } from "./reads";

export interface Finding {
  /** One of the names in docs/diagnose.md. */
  cause: string;
  /** Null if the fault is the project's. */
  table: string | null;
  summary: string;
  affects: string[];
  evidence: { kind: string; text: string; may_quote_cells: boolean }[];
  action: "retry" | "repair" | "edit" | "inspect";
  remedy: string;
  command: string;
  otherwise: string | null;
  owner: string | null;
  runbook: string | null;
}

/** GET /api/diagnosis?table=: root causes, upstream first. Without a table, of all. 403 without `ops.runs`. */
export interface Diagnosis {
  table: string | null;
  diagnosed_at: Time;
  last_run_at: Time | null;
  findings: Finding[];
}

/** A line of a page's table of columns, for people. */
export type PageColumn = Record<"column" | "type" | "nulls" | "distinct" | "values", string> & {
  description: string | null;
};

/** Names are between backticks, except in a description. */
export interface PageSection {
  title: string;
  sentences: string[];
  items: string[];
  columns: PageColumn[];
}

/** Null stands for what is unknown or withheld. */
export interface ProfiledColumn {
  column: string;
  type: string;
  protected: boolean;
  nulls: number | null;
  min: string | null;
  max: string | null;
  /** Of those three. */
  exact: boolean;
  distinct: number | null;
  common: { value: string; share: number }[];
  /** Whether those two come from only some rows. */
  sampled: boolean;
}

/** GET /api/docs?table=: its page in plain English. */
export interface DatasetPage {
  table: string;
  description: string | null;
  summary: string[];
  sections: PageSection[];
  /** Empty for a view, and under a row filter. */
  profile: ProfiledColumn[];
  markdown: string;
}
