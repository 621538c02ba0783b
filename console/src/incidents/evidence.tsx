import { Accordion, Badge, Group, Stack, Text } from "@mantine/core";
import { CircleCheck } from "lucide-react";
import { useRead } from "../api/queries";
import { DataGrid } from "../ui/DataGrid";
import { plural } from "../ui/format";
import { State } from "../ui/labels";
import { Panel } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Empty, Loaded } from "../ui/states";

export function FailedChecks({ table }: { table: string }) {
  const query = useRead("failures", { table });
  return (
    <Panel
      title="Checks that do not pass"
      about={query.data && `Run just now, on the ${query.data.held ? "held" : "published"} rows`}
    >
      <Loaded query={query}>
        {({ checks }) => (
          <Stack>
            {checks.length === 0 && (
              <Text size="sm" c="dimmed">
                No check fails.
              </Text>
            )}
            {checks.map(({ name, outcome, detail, place, rows }, index) => (
              <Stack key={index} gap={4} className="wraps">
                <Group gap="xs">
                  <State state={outcome} />
                  <Text ff="monospace" size="sm" fw={600}>
                    {name}
                  </Text>
                  <Text size="xs" c="dimmed">
                    {place}
                  </Text>
                </Group>
                <Text size="sm">
                  <Prose text={detail} />
                </Text>
                {rows.rows.length > 0 && <DataGrid {...rows} />}
              </Stack>
            ))}
          </Stack>
        )}
      </Loaded>
    </Panel>
  );
}

export function QuarantineGroups({ table }: { table: string }) {
  const query = useRead("quarantine", { table });
  return (
    <Panel title="Quarantine" about={query.data && `${plural(query.data.rows, "rejected row")}, by reason`}>
      <Loaded query={query}>
        {({ groups }) =>
          groups.length === 0 ? (
            <Empty icon={CircleCheck} color="teal" title="No row waits in quarantine" />
          ) : (
            <Accordion multiple variant="contained" defaultValue={["0"]}>
              {groups.map(({ reason, column, rows, examples }, index) => (
                <Accordion.Item key={index} value={String(index)}>
                  <Accordion.Control>
                    <Group gap="xs" fz="sm" className="wraps">
                      <Badge color="orange">{plural(rows, "row")}</Badge>
                      {column && !reason?.includes(column) && <b>{column}</b>}
                      <span>
                        <Prose text={reason ?? "The reason is masked for your role"} />
                      </span>
                    </Group>
                  </Accordion.Control>
                  <Accordion.Panel>
                    <DataGrid {...examples} />
                  </Accordion.Panel>
                </Accordion.Item>
              ))}
            </Accordion>
          )
        }
      </Loaded>
    </Panel>
  );
}
