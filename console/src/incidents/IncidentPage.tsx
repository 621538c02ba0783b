import { Alert, Button, Code, Group, Stack, Text } from "@mantine/core";
import { CircleCheck, Siren } from "lucide-react";
import { Link } from "react-router";
import { LIVE, useLayerOf, useRead } from "../api/queries";
import type { Incident } from "../api/reads";
import { DiffView } from "../table/DiffView";
import { Downstream } from "../ui/Downstream";
import { moment } from "../ui/format";
import { Ownership, RunName, States, When } from "../ui/labels";
import { lineageLink, tableLink, useParameter } from "../ui/links";
import { Page, Panel } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Loaded } from "../ui/states";
import { DiagnosisPanel } from "./DiagnosisPanel";
import { FailedChecks, QuarantineGroups } from "./evidence";
import { Repairs } from "./Repairs";

function Summary({ incident }: { incident: Incident | undefined }) {
  if (!incident)
    return (
      <Text size="sm" c="dimmed">
        This table has had no incident.
      </Text>
    );
  const { ended_at, opened_at } = incident;
  return (
    <Alert
      color={ended_at ? "teal" : "red"}
      icon={ended_at ? <CircleCheck /> : <Siren />}
      title={
        ended_at ? (
          <span>
            The last incident ended <When time={ended_at} />
          </span>
        ) : (
          <span>
            An incident opened <When time={opened_at} />
          </span>
        )
      }
    >
      <Stack gap={6} className="wraps">
        {incident.causes.map(({ text }, index) => (
          <Text key={index} size="sm" fw={500}>
            {ended_at && "It was: "}
            <Prose text={text} />
          </Text>
        ))}
        <Downstream names={incident.downstream} />
        <Text size="xs" c="dimmed">
          Opened {moment(opened_at)} UTC · last changed by run <RunName id={incident.run_id} />
        </Text>
      </Stack>
    </Alert>
  );
}

/** Everything about what ails one table. Each part stands alone, since a role may see only some. */
function Investigation({ name }: { name: string }) {
  const incidents = useRead("incidents", {}, LIVE);
  const incident = incidents.data?.incidents.find(({ table }) => table === name);
  const table = useRead("catalog", {}, LIVE).data?.tables.find((entry) => entry.name === name);
  const quarantine = useLayerOf(name, "quarantine");
  const commands = incident && !incident.ended_at ? incident.next_commands : [];
  return (
    <Page
      title={name}
      badges={table && <States states={table.states} />}
      about={<Ownership owner={incident?.owner ?? table?.owner ?? null} runbook={incident?.runbook ?? null} />}
      actions={
        table && (
          <>
            <Button component={Link} to={tableLink(name)} variant="default">
              Table
            </Button>
            <Button component={Link} to={lineageLink(name)} variant="default">
              Lineage
            </Button>
          </>
        )
      }
    >
      <Loaded query={incidents}>{() => <Summary incident={incident} />}</Loaded>
      {table && (
        <Group gap="xs">
          <Repairs
            table={name}
            commands={commands}
            otherwise={
              <Text size="sm" c="dimmed">
                There is no repair that your role may make here.
              </Text>
            }
          />
        </Group>
      )}
      {(table ?? incident) && <DiagnosisPanel table={name} />}
      {table && (
        <>
          {table.layer !== "quarantine" && <FailedChecks table={name} />}
          {table.states.includes("held") && <HeldRows table={name} />}
        </>
      )}
      {quarantine && <QuarantineGroups table={quarantine.name} />}
      {commands.length > 0 && (
        <Panel title="From a terminal">
          <Code block>{commands.join("\n")}</Code>
        </Panel>
      )}
    </Page>
  );
}

/** A table can be held with no branch, and then the default diff would be of another change. */
function HeldRows({ table }: { table: string }) {
  const hasBranch = useRead("table", { table }).data?.snapshots.some(({ refs }) => refs.includes("held"));
  return (
    hasBranch && (
      <Panel title="Held back" about="What readers would get if it were published">
        <DiffView table={table} />
      </Panel>
    )
  );
}

export default function IncidentPage() {
  const [name] = useParameter("table");
  return <Investigation key={name} name={name ?? ""} />;
}
