import { Box, Grid, Group, Progress, Text } from "@mantine/core";
import type { Run } from "../api/reads";
import { bytes, duration, milliseconds, moment, rowCounts } from "../ui/format";
import { State, stateColor, TableName } from "../ui/labels";
import { Panel } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Empty } from "../ui/states";

export const secondsOf = ({ started_at, finished_at }: Run) =>
  Math.max(0, milliseconds(finished_at ?? Date.now()) - milliseconds(started_at)) / 1000;

export function Timeline(run: Run) {
  let total = 0;
  const steps = run.steps.map((step) => {
    const start = total;
    total += step.seconds;
    return { ...step, start };
  });
  const share = (seconds: number) => (total > 0 ? (100 * seconds) / total : 0);
  return (
    <Panel
      title={`tarn ${run.command}`}
      about={`${moment(run.started_at)} UTC · ${duration(secondsOf(run))} · ${run.run_id}`}
      actions={<State state={run.status} />}
    >
      {steps.length === 0 && <Empty title="It has no step to show" />}
      <div className="ruled">
        {steps.map((step, index) => (
          <Box key={index} py={8} className="wraps">
            <Grid gutter={6} align="center">
              <Grid.Col span={{ base: 12, sm: 5 }}>
                <Group gap="xs" fz={13} wrap="nowrap" justify="space-between" pr="xs">
                  <TableName name={step.table} />
                  <State state={step.status} />
                </Group>
              </Grid.Col>
              <Grid.Col span={{ base: 9.5, sm: 5.8 }}>
                <Progress.Root size={10} bg="var(--page)" aria-hidden>
                  <Progress.Section value={Math.min(share(step.start), 99)} color="transparent" />
                  <Progress.Section
                    value={Math.max(share(step.seconds), 1)}
                    color={`${stateColor(step.status)}.6`}
                    animated={step.status === "running"}
                    bdrs={3}
                  />
                </Progress.Root>
              </Grid.Col>
              <Grid.Col span={{ base: 2.5, sm: 1.2 }} ta="right" fz="xs">
                {duration(step.seconds)}
              </Grid.Col>
            </Grid>
            <Text size="xs" c="dimmed">
              <Prose
                text={[
                  rowCounts(step),
                  step.lag_seconds != null && `input waited ${duration(step.lag_seconds)}`,
                  step.bytes_scanned > 0 && `${bytes(step.bytes_scanned)} read`,
                  ...step.notes,
                ]
                  .filter(Boolean)
                  .join(" · ")}
              />
            </Text>
            {step.error && (
              <Text size="xs" c="red">
                {step.error}
              </Text>
            )}
          </Box>
        ))}
      </div>
    </Panel>
  );
}
