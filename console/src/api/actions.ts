/** What every route answers with a status of 400 or more. 401 means that the caller must sign in. */
export interface ErrorAnswer {
  error: { message: string; type: string; code: number };
}

/** `GET /api/session`, and the answer to `POST /api/session`. `DELETE /api/session` signs out, with 204. */
export interface Session {
  name: string;
  roles: string[];
  /** Whether it is the user of the link that `tarn serve` printed, whom no policy restricts. */
  local: boolean;
  project: string;
}

/** `POST /api/session`: sets the cookie that every other route takes. */
export interface SignIn {
  /** A credential's secret, or an identity provider's token. */
  token: string;
}

/** `GET /api/session/methods`, which needs no sign-in. A credential always works. */
export interface SignInMethods {
  /** An identity provider's token works too. */
  oidc: boolean;
  /** `GET /api/session/oidc` leads to the provider, and from there to `/?oidc=` with `done` or why it is not. */
  oidc_redirect: boolean;
  /**
   * `tarn serve` prints a one-time link to `GET /api/session/link?code=`. That sets the cookie and leads to `/`, or to
   * `/?link=spent` if it has been used.
   */
  local_link: boolean;
}

export type RepairAction = "publish" | "retract" | "replay" | "rollback" | "pause" | "resume";

/** `GET /api/repairs?table=silver.orders`. A table's bronze, history or quarantine stands for its silver table. */
export interface RepairChoices {
  /** The name to send with a repair. */
  table: string;
  /** What the caller may do, and the table's state allows. It is empty without `operate`. */
  actions: RepairAction[];
}

/** `POST /api/repairs/{action}` */
export interface RepairRequest {
  table: string;
  /** For the audit. `publish` needs one, except in a preview. */
  reason?: string;
  /** A preview: the same answer, with nothing changed or audited. */
  dry_run?: boolean;
  /** `rollback` only: a snapshot's id, a tag or a time. The default undoes the last change. */
  to?: string;
  /** `retract` needs `run`, `file` or both. `replay` takes them and `column`, and by default every row. */
  run?: string;
  file?: string;
  column?: string;
}

export interface RepairCheck {
  name: string;
  outcome: "pass" | "warn" | "fail" | "could-not-run";
  /** The data is published whatever it says. */
  overruled: boolean;
  /** Null unless the caller may read `ops.checks`. */
  detail: string | null;
}

/** The counts are null, and the texts left out, where they would tell of rows that the caller may not read. */
export interface RepairStep {
  table: string;
  status: "done" | "unchanged" | "failed" | "skipped" | "held" | "paused";
  rows_written: number | null;
  rows_deleted: number | null;
  rows_quarantined: number | null;
  notes: string[];
  error: string | null;
  checks: RepairCheck[];
}

/** The answer to `POST /api/repairs/{action}`. A repair that makes no sense is refused with 400, also in a preview. */
export interface RepairReport {
  action: RepairAction;
  table: string;
  dry_run: boolean;
  /** Null in a preview. */
  run_id: string | null;
  /** Of these steps. */
  status: "ok" | "held" | "check_failed" | "failed";
  /** Those of the repaired table, and of the tables downstream that the caller may read. */
  steps: RepairStep[];
}

/** `POST /api/sql`, as JSON. The answer is an array with an object for each row. */
export interface SqlRequest {
  sql: string;
}
