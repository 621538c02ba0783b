import { SegmentedControl, SimpleGrid, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { LIVE, read } from "../api/queries";
import type { Overview } from "../api/reads";
import { bytes, compact, moment, percent, plural } from "../ui/format";
import { useParameter } from "../ui/links";
import { Figure, Page } from "../ui/Page";
import { Loaded } from "../ui/states";
import { AttentionPanel } from "./AttentionPanel";
import { SloPanels } from "./SloPanels";
import { TrendPanels } from "./TrendPanels";

const PERIODS = [
  { value: "1", label: "1 h" },
  { value: "24", label: "24 h" },
  { value: "168", label: "7 d" },
  { value: "720", label: "30 d" },
  { value: "2160", label: "90 d" },
];

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** A young lake's history is a dot on a week, so it gets a shorter period. */
function fittingHours({ storage, interval_seconds }: Overview): number {
  const intervals = storage.history.length;
  if (intervals === 0 || intervals > 4) return Infinity;
  return intervals === 1 && interval_seconds <= 3600 ? 1 : 24;
}

function Figures({ slos, runs, checks, storage: { tables } }: Overview) {
  const breached = slos?.filter((slo) => slo.breached).length ?? 0;
  const results = sum(checks?.history.map(({ passed, failed }) => passed + failed) ?? []);
  return (
    <SimpleGrid cols={{ base: 2, md: 4 }}>
      {slos && (
        <Figure
          label="SLOs met"
          value={slos.length ? `${slos.length - breached} of ${slos.length}` : "–"}
          note={slos.length ? `${breached || "None"} breached now` : "No table has one"}
        />
      )}
      {checks && (
        <Figure label="Checks passed" value={percent(checks.pass_rate)} note={`Of ${plural(results, "result")}`} />
      )}
      {runs && (
        <Figure
          label="Runs without a failure"
          value={percent(runs.success_rate)}
          note={`Of ${plural(sum(runs.history.map((point) => point.runs)), "run")}`}
        />
      )}
      {tables.length > 0 && (
        <Figure
          label="Stored"
          value={bytes(sum(tables.map((table) => table.bytes)))}
          note={`${compact(sum(tables.map((table) => table.rows)))} rows in ${plural(tables.length, "table")}`}
        />
      )}
    </SimpleGrid>
  );
}

export default function OverviewPage() {
  const [chosen, setHours] = useParameter("hours");
  const [fitting, setFitting] = useState("168");
  const hours = chosen ?? fitting;
  const query = useQuery({ ...read("overview", { hours }), ...LIVE, placeholderData: keepPreviousData });
  if (!chosen && query.data && fittingHours(query.data) < Number(fitting)) setFitting(String(fittingHours(query.data)));
  return (
    <Page
      title="Overview"
      about={query.data && `As of ${moment(query.data.now)} UTC`}
      actions={<SegmentedControl size="xs" aria-label="Period" data={PERIODS} value={hours} onChange={setHours} />}
    >
      <Loaded query={query}>
        {(overview) => (
          <>
            <AttentionPanel items={overview.attention} seesAll={overview.runs !== null} />
            {(overview.runs ?? overview.checks) && <Figures {...overview} />}
            <SimpleGrid cols={{ base: 1, sm: 2, lg: overview.runs ? 3 : 2 }}>
              {overview.slos && <SloPanels slos={overview.slos} />}
              <TrendPanels {...overview} />
            </SimpleGrid>
            {!overview.runs && (
              <Text size="sm" c="dimmed" ta="center">
                SLOs, runs and checks are shown to roles that may read the ops tables.
              </Text>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
