import { Badge, Button, Group, Modal } from "@mantine/core";
import type { Snapshot, TableDetail } from "../api/reads";
import { count, moment } from "../ui/format";
import { RunName } from "../ui/labels";
import { useParameter } from "../ui/links";
import { List } from "../ui/List";
import { Panel } from "../ui/Page";
import { Empty } from "../ui/states";
import { DiffView } from "./DiffView";

export function SnapshotsTab({ detail }: { detail: TableDetail }) {
  const { name, snapshots, size, filtered } = detail;
  const [chosen, choose] = useParameter("snapshot");
  const shown = snapshots.find(({ snapshot_id }) => snapshot_id === chosen);
  const canCompare = ({ parent_id }: Snapshot) =>
    size !== null && snapshots.some(({ snapshot_id }) => snapshot_id === parent_id);
  return (
    <Panel title="Snapshots" about="Newest first">
      <List
        rows={snapshots}
        first={25}
        empty={
          filtered ? (
            <Empty title="They are not told under a row filter">They would show when others' rows changed.</Empty>
          ) : (
            <Empty title="It has no snapshot">A view has none, and a table gets its first with its first rows.</Empty>
          )
        }
        fields={[
          { title: "Committed (UTC)", show: (snapshot) => moment(snapshot.committed_at) },
          {
            title: "Operation",
            show: ({ operation, refs }) => (
              <Group gap={6} wrap="nowrap">
                {operation}
                {refs.map((ref) => (
                  <Badge key={ref} color={ref === "held" ? "red" : undefined}>
                    {ref}
                  </Badge>
                ))}
              </Group>
            ),
          },
          { title: "Rows added", numeric: true, show: (snapshot) => count(snapshot.added_rows) },
          { title: "Rows removed", numeric: true, show: (snapshot) => count(snapshot.removed_rows) },
          { title: "Id", numeric: true, show: (snapshot) => <span className="cell">{snapshot.snapshot_id}</span> },
          { title: "Run", show: ({ run_id }) => run_id && <RunName id={run_id} /> },
          {
            title: "Changes",
            show: (snapshot) =>
              canCompare(snapshot) && (
                <Button size="compact-xs" variant="light" onClick={() => choose(snapshot.snapshot_id)}>
                  Diff
                </Button>
              ),
          },
        ]}
      />
      {shown && (
        <Modal
          opened
          size={1000}
          title={`What changed at ${moment(shown.committed_at)} UTC`}
          onClose={() => choose(null)}
        >
          <DiffView table={name} from={shown.parent_id} to={shown.snapshot_id} />
        </Modal>
      )}
    </Panel>
  );
}
