import { List as Bullets, Stack, Text } from "@mantine/core";
import { useRead } from "../api/queries";
import type { PageColumn, PageSection, TableDetail } from "../api/reads";
import { type Field, List } from "../ui/List";
import { Panel } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Loaded } from "../ui/states";

const FIELDS: Field<PageColumn>[] = [
  { title: "Column", show: (line) => <Prose text={line.column} /> },
  { title: "Type", show: (line) => <Prose text={line.type} /> },
  { title: "Nulls", show: (line) => line.nulls },
  { title: "Distinct", show: (line) => line.distinct },
  { title: "Values", wraps: true, show: (line) => <Prose text={line.values} /> },
  { title: "Description", wraps: true, show: (line) => line.description },
];

function Section({ title, sentences, items, columns, lead }: PageSection & { lead?: string | null }) {
  return (
    <Panel title={title}>
      <Stack gap="xs" className="wraps">
        {lead && <Text size="sm">{lead}</Text>}
        {sentences.length > 0 && (
          <Text size="sm">
            <Prose text={sentences.join(" ")} />
          </Text>
        )}
        {items.length > 0 && (
          <Bullets size="sm" spacing={4}>
            {items.map((item, index) => (
              <Bullets.Item key={index}>
                <Prose text={item} />
              </Bullets.Item>
            ))}
          </Bullets>
        )}
        <List rows={columns} fields={FIELDS} />
      </Stack>
    </Panel>
  );
}

export function AboutTab({ detail }: { detail: TableDetail }) {
  return (
    <Loaded query={useRead("docs", { table: detail.name })}>
      {({ description, summary, sections }) => (
        <>
          <Section title="What it is" lead={description} sentences={summary} items={[]} columns={[]} />
          {sections.map((section) => (
            <Section key={section.title} {...section} />
          ))}
        </>
      )}
    </Loaded>
  );
}
