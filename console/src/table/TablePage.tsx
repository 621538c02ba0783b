import { Alert, Badge, Button, SimpleGrid, Stack, Tabs, Text } from "@mantine/core";
import { SquareTerminal, Workflow } from "lucide-react";
import { Link } from "react-router";
import { LIVE, useRead } from "../api/queries";
import type { TableDetail } from "../api/reads";
import { Repairs } from "../incidents/Repairs";
import { DataGrid } from "../ui/DataGrid";
import { bytes, count, plural } from "../ui/format";
import { Ownership, States, Tags, When } from "../ui/labels";
import { incidentLink, lineageLink, selectAll, sqlLink, useParameter } from "../ui/links";
import { Figure, Page, Panel } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { AboutTab } from "./AboutTab";
import { AccessTab } from "./AccessTab";
import { ChecksTab } from "./ChecksTab";
import { FilesTab } from "./FilesTab";
import { SchemaTab } from "./SchemaTab";
import { SnapshotsTab } from "./SnapshotsTab";

function SampleTab({ detail }: { detail: TableDetail }) {
  const { name } = detail;
  return (
    <Panel title="Sample rows" about="As your role gets them">
      <Loaded query={useRead("sample", { table: name })}>
        {({ sample }) => (sample.rows.length ? <DataGrid {...sample} /> : <Empty title="It has no rows to show" />)}
      </Loaded>
    </Panel>
  );
}

const TABS = Object.entries({
  Schema: SchemaTab,
  About: AboutTab,
  Sample: SampleTab,
  Checks: ChecksTab,
  Snapshots: SnapshotsTab,
  Files: FilesTab,
  Access: AccessTab,
});

function Details({ table }: { table: TableDetail }) {
  const [tab, setTab] = useParameter("tab");
  const { name, size, states } = table;
  return (
    <Page
      title={name}
      badges={
        <>
          <States states={states} />
          {table.kind === "view" && <Badge color="gray">view</Badge>}
          {table.filtered && <Badge color="yellow">some rows only</Badge>}
        </>
      }
      about={
        <Stack gap={4}>
          {table.description && (
            <Text size="sm" c="var(--mantine-color-text)">
              {table.description}
            </Text>
          )}
          <span>
            <Ownership owner={table.owner} runbook={table.runbook} />
          </span>
          <Tags tags={table.tags} />
        </Stack>
      }
      actions={
        <>
          <Repairs table={name} only={["pause", "resume", "rollback"]} />
          <Button component={Link} to={lineageLink(name)} variant="default" leftSection={<Workflow size={16} />}>
            Lineage
          </Button>
          <Button component={Link} to={sqlLink(selectAll(table.sql_name))} leftSection={<SquareTerminal size={16} />}>
            Query
          </Button>
        </>
      }
    >
      {states.length > 0 && (
        <Alert color="yellow" py="xs">
          This table needs attention: {states.join(", ")}.{" "}
          {table.pause_reason && `It was paused because: ${table.pause_reason}. `}
          <Link to={incidentLink(name)} style={{ color: "inherit" }}>
            See why
          </Link>
        </Alert>
      )}
      <SimpleGrid cols={{ base: 2, md: 4 }}>
        <Figure label="Rows" value={count(table.rows)} note={table.filtered && "Not told under a row filter"} />
        <Figure
          label="Columns"
          value={table.columns.length}
          note={table.key.length ? `Key: ${table.key.join(", ")}` : "No key"}
        />
        <Figure label="Size" value={bytes(size?.bytes)} note={size && `In ${plural(size.files, "data file")}`} />
        <Figure
          label="Updated"
          value={<When time={table.updated_at} />}
          note={table.filtered ? "Not told under a row filter" : plural(table.snapshots.length, "snapshot")}
        />
      </SimpleGrid>
      <Tabs
        value={TABS.some(([label]) => label.toLowerCase() === tab) ? tab : "schema"}
        onChange={setTab}
        keepMounted={false}
      >
        <Tabs.List mb="md">
          {TABS.map(([label]) => (
            <Tabs.Tab key={label} value={label.toLowerCase()}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {TABS.map(([label, Content]) => (
          <Tabs.Panel key={label} value={label.toLowerCase()}>
            <Stack>
              <Content detail={table} />
            </Stack>
          </Tabs.Panel>
        ))}
      </Tabs>
    </Page>
  );
}

export default function TablePage() {
  const [name] = useParameter("name");
  return (
    <Loaded query={useRead("table", { table: name }, LIVE)}>
      {(table) => <Details key={table.name} table={table} />}
    </Loaded>
  );
}
