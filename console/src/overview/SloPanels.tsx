import { Code, NativeSelect, Text } from "@mantine/core";
import { Timer } from "lucide-react";
import type { Slo } from "../api/reads";
import { duration, percent, roundSeconds } from "../ui/format";
import { useParameter } from "../ui/links";
import { Panel } from "../ui/Page";
import { Empty } from "../ui/states";
import { TimeChart } from "../ui/TimeChart";

const nameOf = ({ table, slo }: Slo) => (slo === "freshness" ? table : `${table} (${slo})`);

/** One of the SLOs, by default the one with the least budget left, and the control that chooses another. */
function useChoice(parameter: string, slos: Slo[]) {
  const [name, setName] = useParameter(parameter);
  const sorted = slos.toSorted(
    (left, right) => left.error_budget_left - right.error_budget_left || +right.breached - +left.breached,
  );
  const slo = sorted.find((each) => nameOf(each) === name) ?? sorted[0];
  const control = slo && (
    <NativeSelect
      size="xs"
      w={150}
      aria-label={`The ${parameter} of`}
      data={sorted.map(nameOf)}
      value={nameOf(slo)}
      onChange={(event) => setName(event.target.value)}
    />
  );
  return [slo, control] as const;
}

function Standing({ isBad, children }: { isBad: boolean; children: string }) {
  return (
    <Text span inherit fw={600} c={isBad ? "red" : undefined}>
      {children}
    </Text>
  );
}

export function SloPanels({ slos }: { slos: Slo[] }) {
  const [fresh, chooseFresh] = useChoice(
    "freshness",
    slos.filter(({ slo }) => slo === "freshness"),
  );
  const [budget, chooseBudget] = useChoice("budget", slos);
  return (
    <>
      {fresh ? (
        <Panel
          title="Freshness"
          actions={chooseFresh}
          about={
            <>
              <Standing isBad={fresh.breached}>{duration(fresh.value)}</Standing> behind its source
            </>
          }
        >
          <TimeChart
            kind="area"
            series={[{ label: fresh.table, points: fresh.history }]}
            format={duration}
            roundUp={roundSeconds}
            limit={{ value: fresh.objective, label: `SLO ${duration(fresh.objective)}` }}
          />
        </Panel>
      ) : (
        <Panel title="Freshness">
          <Empty icon={Timer} title="No freshness is promised">
            Put <Code>{"slo: {freshness: 15m}"}</Code> in a table's file.
          </Empty>
        </Panel>
      )}
      {budget && (
        <Panel
          title="Error budget"
          actions={chooseBudget}
          about={
            <>
              <Standing isBad={budget.error_budget_left <= 0}>{percent(Math.abs(budget.error_budget_left))}</Standing>{" "}
              {budget.error_budget_left < 0 ? "overspent" : "left"}
            </>
          }
        >
          <TimeChart
            kind="area"
            isShare
            series={[{ label: "Budget left", points: budget.budget_history, color: "indigo.5" }]}
            format={percent}
          />
        </Panel>
      )}
    </>
  );
}
