import { Anchor, Badge, Code, Group, List, Stack, Text } from "@mantine/core";
import { Link } from "react-router";
import { every, useRead } from "../api/queries";
import type { Finding } from "../api/reads";
import { incidentLink } from "../ui/links";
import { Panel } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Loaded } from "../ui/states";

function Cause({ finding, asked }: { finding: Finding; asked: string }) {
  const { cause, table, summary, evidence, remedy, command, otherwise } = finding;
  return (
    <Stack gap={6} className="wraps">
      <Group gap="xs">
        <Badge color={cause === "unknown" ? "gray" : "orange"} variant="light">
          {cause.replaceAll("_", " ")}
        </Badge>
        <Text size="sm" fw={600}>
          <Prose text={summary} />
        </Text>
        {table !== null && table !== asked && (
          <Anchor component={Link} to={incidentLink(table)} size="sm">
            Go to {table}
          </Anchor>
        )}
      </Group>
      <List size="sm" c="dimmed">
        {evidence.map(({ text }, index) => (
          <List.Item key={index} style={{ whiteSpace: "pre-wrap" }}>
            <Prose text={text} />
          </List.Item>
        ))}
      </List>
      <Text size="sm">
        <b>Remedy:</b> <Prose text={remedy} />
      </Text>
      <Code block>{command}</Code>
      {otherwise !== null && (
        <Text size="sm" c="dimmed">
          Otherwise: <Prose text={otherwise} />
        </Text>
      )}
    </Stack>
  );
}

/** It is absent while nothing is wrong with the table, or with what that is made from. */
export function DiagnosisPanel({ table }: { table: string }) {
  const query = useRead("diagnosis", { table }, every(60));
  if (query.isPending || query.data?.findings.length === 0) return null;
  return (
    <Panel title="Diagnosis" about="The likely cause, followed upstream">
      <Loaded query={query}>
        {({ findings }) => (
          <Stack gap="lg">
            {findings.map((finding, index) => (
              <Cause key={index} finding={finding} asked={table} />
            ))}
          </Stack>
        )}
      </Loaded>
    </Panel>
  );
}
