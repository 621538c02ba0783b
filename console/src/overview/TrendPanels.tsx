import { Text } from "@mantine/core";
import type { Overview, Point } from "../api/reads";
import { bytes, compact, count, duration, money, percent, roundBytes, roundSeconds } from "../ui/format";
import { TableName } from "../ui/labels";
import { Panel } from "../ui/Page";
import { TimeChart } from "../ui/TimeChart";

function points<Row extends { at: string }>(rows: Row[], value: (row: Row) => number): Point[] {
  return rows.map((row) => ({ at: row.at, value: value(row) }));
}

const LAGGING_TABLES = 4;

function SmallFiles({ tables, history }: Overview["storage"]) {
  const small = (table: (typeof tables)[number]) => Math.round(table.small_file_ratio * table.files);
  const [worst] = tables.toSorted((left, right) => small(right) - small(left));
  const shares = history.flatMap(({ at, small_file_ratio: value }) => (value === null ? [] : [{ at, value }]));
  return (
    <Panel
      title="Small files"
      about={
        worst && small(worst) > 0 ? (
          <>
            The most are in <TableName name={worst.table} tab="files" />: {count(small(worst))}
          </>
        ) : (
          "None is below a quarter of its target size"
        )
      }
    >
      <TimeChart
        kind="area"
        isShare
        format={percent}
        series={[{ label: "Below a quarter of the target", color: "grape.5", points: shares }]}
      />
    </Panel>
  );
}

function SourceLag({ lag, sources }: { lag: NonNullable<Overview["lag"]>; sources: Overview["sources"] }) {
  const worst = lag.length > LAGGING_TABLES ? `, in the ${LAGGING_TABLES} worst tables` : "";
  return (
    <Panel title="Source lag" about={`The longest that input waited${worst}`}>
      <TimeChart
        isSparse
        hasLegend
        format={duration}
        roundUp={roundSeconds}
        empty="No input was taken in this period."
        series={lag
          .slice(0, LAGGING_TABLES)
          .map(({ table, history }) => ({ label: table.replace(/^bronze\./, ""), points: history }))}
      />
      {sources?.map(({ name, up, lag_bytes }) => (
        <Text key={name} size="xs" c={up ? "dimmed" : "red"} className="wraps">
          {name} {up ? `has ${bytes(lag_bytes)} of log yet to be read` : "does not answer"}
        </Text>
      ))}
    </Panel>
  );
}

function ScanCost({ scans }: { scans: NonNullable<Overview["scans"]> }) {
  const roles = [...new Set(scans.map((scan) => scan.role))];
  const total = (field: "bytes" | "cost") => scans.reduce((sum, scan) => sum + scan[field], 0);
  return (
    <Panel title="Scan cost" about={`Roles' SQL read ${bytes(total("bytes"))}, for ${money(total("cost"))}`}>
      <TimeChart
        kind="bar"
        format={bytes}
        roundUp={roundBytes}
        hasLegend
        empty="No role ran SQL in this period."
        series={roles.map((role) => ({
          label: role,
          points: points(
            scans.filter((scan) => scan.role === role),
            (scan) => scan.bytes,
          ),
        }))}
      />
    </Panel>
  );
}

export function TrendPanels({ checks, runs, storage, scans, lag, sources }: Overview) {
  const checked = checks?.history.filter(({ passed, failed }) => passed + failed > 0);
  return (
    <>
      {checked && (
        <Panel title="Check pass rate" about="Results that passed or warned">
          <TimeChart
            kind="area"
            isShare
            format={percent}
            series={[
              {
                label: "Passed",
                color: "teal.6",
                points: points(checked, ({ passed, failed }) => passed / (passed + failed)),
              },
            ]}
          />
        </Panel>
      )}
      {lag && <SourceLag lag={lag} sources={sources} />}
      {runs && (
        <Panel title="Rows" about="Written by runs, and quarantined">
          <TimeChart
            kind="bar"
            format={compact}
            series={[
              { label: "Written", points: points(runs.history, (point) => point.rows_written) },
              {
                label: "Quarantined",
                color: "orange.6",
                points: points(runs.history, (point) => point.rows_quarantined),
              },
            ]}
          />
        </Panel>
      )}
      {storage.tables.length > 0 && (
        <>
          <Panel title="Storage" about="Data and delete files in use">
            <TimeChart
              kind="area"
              format={bytes}
              roundUp={roundBytes}
              series={[{ label: "Stored", points: points(storage.history, (point) => point.bytes) }]}
            />
          </Panel>
          <SmallFiles {...storage} />
        </>
      )}
      {runs && (
        <Panel title="Scanned by runs" about="What steps and their checks read">
          <TimeChart
            kind="bar"
            format={bytes}
            roundUp={roundBytes}
            series={[
              { label: "Scanned", color: "indigo.5", points: points(runs.history, (point) => point.bytes_scanned) },
            ]}
          />
        </Panel>
      )}
      {scans && <ScanCost scans={scans} />}
    </>
  );
}
