import { Anchor, Button, Stack, Text } from "@mantine/core";
import { CircleCheck } from "lucide-react";
import { Link } from "react-router";
import { LIVE, useRead } from "../api/queries";
import type { Incident } from "../api/reads";
import { Downstream } from "../ui/Downstream";
import { duration, milliseconds, moment } from "../ui/format";
import { RunName, When } from "../ui/labels";
import { incidentLink } from "../ui/links";
import { List } from "../ui/List";
import { Page, Panel } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Empty, Loaded } from "../ui/states";

const causes = (incident: Incident) =>
  incident.causes.map(({ text }, index) => (
    <div key={index}>
      <Prose text={text} />
    </div>
  ));
const lasted = ({ opened_at, ended_at }: Incident) =>
  (milliseconds(ended_at ?? opened_at) - milliseconds(opened_at)) / 1000;

function Open(incident: Incident) {
  return (
    <Stack gap={6} py="sm" align="flex-start" className="wraps">
      <Text fw={600}>
        {incident.table}{" "}
        <Text span size="xs" c="dimmed" fw={400}>
          opened <When time={incident.opened_at} />
          {incident.owner && ` · ${incident.owner}`}
        </Text>
      </Text>
      <div>{causes(incident)}</div>
      <Downstream names={incident.downstream} first={8} />
      <Button component={Link} to={incidentLink(incident.table)} size="xs" color="red" mt={4}>
        Investigate
      </Button>
    </Stack>
  );
}

function Incidents({ incidents }: { incidents: Incident[] }) {
  const open = incidents.filter(({ ended_at }) => !ended_at);
  const ended = incidents.filter(({ ended_at }) => ended_at);
  const recovery = ended.reduce((sum, incident) => sum + lasted(incident), 0) / ended.length;
  return (
    <>
      <Panel title="Open">
        {open.length === 0 && (
          <Empty icon={CircleCheck} color="teal" title="No incident is open">
            One opens when a step fails, a gate holds data back, or an SLO is breached.
          </Empty>
        )}
        <Stack gap={0} my="-sm" className="ruled">
          {open.map((incident) => (
            <Open key={incident.incident_id} {...incident} />
          ))}
        </Stack>
      </Panel>
      <Panel title="Ended" about={ended.length > 0 && `Recovery took ${duration(recovery)} on average`}>
        <List
          rows={ended}
          first={20}
          empty={<Empty title="None has ended yet" />}
          fields={[
            {
              title: "Table",
              show: ({ table }) => (
                <Anchor component={Link} to={incidentLink(table)} fw={550}>
                  {table}
                </Anchor>
              ),
            },
            { title: "Cause", wraps: true, show: causes },
            { title: "Opened (UTC)", show: ({ opened_at }) => moment(opened_at) },
            { title: "Lasted", numeric: true, show: (incident) => duration(lasted(incident)) },
            { title: "Ended by run", show: ({ run_id }) => <RunName id={run_id} /> },
          ]}
        />
      </Panel>
    </>
  );
}

export default function IncidentsPage() {
  return (
    <Page title="Incidents" about="What broke, why, and what it affects">
      <Loaded query={useRead("incidents", {}, LIVE)}>{(answer) => <Incidents {...answer} />}</Loaded>
    </Page>
  );
}
