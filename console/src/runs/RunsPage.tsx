import { Code, Grid, NavLink, Paper, Select } from "@mantine/core";
import { Activity } from "lucide-react";
import { every, useRead } from "../api/queries";
import type { Run } from "../api/reads";
import { duration, milliseconds, moment } from "../ui/format";
import { State } from "../ui/labels";
import { useParameter } from "../ui/links";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { secondsOf, Timeline } from "./Timeline";

const isIdle = ({ command, status, steps }: Run) =>
  command === "run" && status === "ok" && steps.every((step) => step.status !== "done");

/** A link may name a run that is too old for the list. */
function OlderRun({ id }: { id: string }) {
  return (
    <Loaded query={useRead("runs", { run: id })}>
      {({ runs: [run] }) =>
        run ? <Timeline {...run} /> : <Empty title="There is no such run">Choose one from the list.</Empty>
      }
    </Loaded>
  );
}

/** A run under way has a provisional id, with its start in it. It leads to the same run once that is recorded. */
function lastingId(id: string | null, runs: Run[]) {
  if (!id?.startsWith("live-") || runs.some(({ run_id }) => run_id === id)) return id;
  const started = Math.floor(Number(id.slice("live-".length)) / 1000);
  return runs.findLast((run) => run.finished_at && milliseconds(run.started_at) >= started)?.run_id;
}

function Runs({ runs }: { runs: Run[] }) {
  const [chosen, choose] = useParameter("run");
  const id = lastingId(chosen, runs) ?? (runs.find((run) => !isIdle(run)) ?? runs[0])?.run_id;
  const shown = runs.find(({ run_id }) => run_id === id);
  if (!id) {
    return (
      <Paper>
        <Empty icon={Activity} title="Nothing has run yet">
          Type <Code>tarn run</Code>, and it appears here.
        </Empty>
      </Paper>
    );
  }
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 4, lg: 3.4 }}>
        <Paper
          component="nav"
          aria-label="Runs"
          p={6}
          className="scrolls"
          mah={{ base: 200, md: "calc(100dvh - 170px)" }}
        >
          {runs.map((run) => (
            <NavLink
              key={run.run_id}
              component="button"
              active={run === shown}
              onClick={() => choose(run.run_id)}
              label={moment(run.started_at)}
              description={`${isIdle(run) ? "nothing new" : run.command} · ${duration(secondsOf(run))}`}
              rightSection={<State state={run.status} />}
              py={4}
            />
          ))}
        </Paper>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 8, lg: 8.6 }}>{shown ? <Timeline {...shown} /> : <OlderRun id={id} />}</Grid.Col>
    </Grid>
  );
}

export default function RunsPage() {
  const [table, setTable] = useParameter("table");
  const tables = useRead("catalog").data?.tables.filter(({ layer }) => layer !== "ops" && layer !== "quarantine");
  return (
    <Page
      title="Runs"
      about="Newest first, in UTC. This page follows them live."
      actions={
        <Select
          aria-label="Table"
          placeholder="Every table"
          searchable
          clearable
          data={tables?.map(({ name }) => name)}
          value={table}
          onChange={setTable}
        />
      }
    >
      <Loaded query={useRead("runs", { table }, every(2))}>{({ runs }) => <Runs runs={runs} />}</Loaded>
    </Page>
  );
}
