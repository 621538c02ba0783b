/** Figures as people read them. What is unknown is a dash. */

type Figure = number | null | undefined;
export type Time = string | number;

const UNKNOWN = "–";
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const share = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const dayOnly = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const dayAndTime = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
  timeZone: "UTC",
});

export const count = (value: Figure) => (value == null ? UNKNOWN : whole.format(value));
export const compact = (value: Figure) => (value == null ? UNKNOWN : short.format(value));
export const money = (value: number) => (value > 0 && value < 0.01 ? "under a cent" : dollars.format(value));
export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Only none is 0%, and only all is 100%: one failure in ten thousand must show. */
export function percent(value: Figure): string {
  if (value == null) return UNKNOWN;
  if (value > 0 && value < 0.001) return "< 0.1%";
  return value > 0.999 && value < 1 ? "> 99.9%" : share.format(value);
}

const rounded = (value: number) => String(Number(value.toFixed(value < 10 ? 1 : 0)));

export function bytes(value: Figure): string {
  if (value == null) return UNKNOWN;
  const units = ["B", "KB", "MB", "GB", "TB", "PB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), units.length - 1);
  return `${rounded(value / 1024 ** power)} ${units[power]}`;
}

export function duration(seconds: Figure): string {
  if (seconds == null) return UNKNOWN;
  if (seconds === 0) return "0 s";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${rounded(seconds)} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  if (seconds < 2 * 86400) return `${rounded(seconds / 3600)} h`;
  return `${rounded(seconds / 86400)} d`;
}

/** The next figure up that is round in its unit, for the ticks of an axis. */
function roundIn(units: number[], value: number): number {
  const unit = units.findLast((each) => each <= value) ?? units[0] ?? 1;
  const steps = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 40, 50, 75, 100, 150, 200, 300, 400, 500];
  const step = steps.find((each) => each * unit >= value);
  const next = units.find((each) => each > unit) ?? Infinity;
  return Math.min(step ? step * unit : next < Infinity ? next : value, next);
}

export const roundSeconds = (seconds: number) => roundIn([0.001, 1, 60, 3600, 86400], seconds);
export const roundBytes = (value: number) =>
  roundIn(
    [0, 1, 2, 3, 4, 5].map((power) => 1024 ** power),
    value,
  );

export const milliseconds = (time: Time) => new Date(time).getTime();
export const day = (time: Time) => dayOnly.format(milliseconds(time));
export const clock = (time: Time) => new Date(time).toISOString().slice(11, 16);
export const moment = (time: Time) => dayAndTime.format(milliseconds(time));

export function ago(time: Time): string {
  const seconds = (Date.now() - milliseconds(time)) / 1000;
  return seconds < 60 ? "just now" : `${duration(seconds)} ago`;
}

export const isNumber = (text: string) => /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text);

export function rowCounts(step: Record<"rows_written" | "rows_deleted" | "rows_quarantined", number | null>): string {
  const counts = { written: step.rows_written, deleted: step.rows_deleted, quarantined: step.rows_quarantined };
  return Object.entries(counts)
    .flatMap(([what, rows]) => (rows ? [`${count(rows)} ${what}`] : []))
    .join(", ");
}
