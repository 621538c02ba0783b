import { CompositeChart } from "@mantine/charts";
import { Center, Text } from "@mantine/core";
import type { Point } from "../api/reads";
import { clock, day, milliseconds, moment } from "./format";

const COLORS = ["cyan.7", "indigo.5", "orange.6", "grape.5", "lime.7", "pink.5"];
const DAY_MS = 86_400_000;

interface Props {
  series: { label: string; points: Point[]; color?: string }[];
  format: (value: number) => string;
  /** Gives a round figure for the axis, in a unit that is not decimal. */
  roundUp?: (value: number) => number;
  kind?: "line" | "area" | "bar";
  /** A level to stay on one side of. */
  limit?: { value: number; label: string };
  isShare?: boolean;
  /** Nothing was measured between its points, so a few are marked. */
  isSparse?: boolean;
  hasLegend?: boolean;
  height?: number;
  empty?: string;
}

export function TimeChart(props: Props) {
  const { series, format, roundUp, kind = "line", limit, isShare, isSparse, hasLegend, height = 170, empty } = props;
  const byTime = new Map<number, Record<string, number>>();
  series.forEach(({ points }, index) => {
    for (const { at, value } of points) {
      const time = milliseconds(at);
      byTime.set(time, { ...byTime.get(time), time, [`s${index}`]: value });
    }
  });
  if (byTime.size === 0) {
    return (
      <Center h={height}>
        <Text size="sm" c="dimmed" ta="center">
          {empty ?? "Nothing was recorded in this period."}
        </Text>
      </Center>
    );
  }
  const times = [...byTime.keys()].sort((left, right) => left - right);
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  const isDaily = last - first > 2 * DAY_MS || times.every((time) => time % DAY_MS === 0);
  const tickText = isDaily ? day : last - first < DAY_MS ? clock : moment;
  const ticks = [...new Map(times.toReversed().map((time) => [tickText(time), time])).values()].reverse();
  const heights = [...byTime.values()].map((row) => {
    const values = series.map((_, index) => row[`s${index}`] ?? 0);
    return kind === "bar" ? values.reduce((sum, value) => sum + value) : Math.max(...values);
  });
  const half = roundUp?.(Math.max(...heights, limit?.value ?? 0) / 2);
  const shortestGap = Math.min(...times.slice(1).map((time, index) => time - (times[index] ?? 0)));
  const barSize = Math.max(2, Math.min(18, last > first ? (180 * shortestGap) / (last - first) : Infinity));
  return (
    <CompositeChart
      h={height}
      data={times.map((time) => byTime.get(time) ?? {})}
      dataKey="time"
      series={series.map(({ label, color }, index) => ({
        name: `s${index}`,
        label,
        type: kind,
        color: color ?? COLORS[index % COLORS.length] ?? "gray",
      }))}
      valueFormatter={format}
      curveType="linear"
      tickLine="none"
      composedChartProps={{ margin: { top: 8 } }}
      gridProps={{ yAxisId: "left" }}
      strokeDasharray="3 4"
      withDots={series.some(({ points }) => points.length < (isSparse ? 30 : 3))}
      withLegend={hasLegend}
      legendProps={{ verticalAlign: "bottom" }}
      styles={{
        legend: { paddingTop: 8, justifyContent: "center" },
        legendItem: { padding: "2px 6px" },
        legendItemName: { fontSize: 12 },
      }}
      barProps={{ stackId: "all", barSize }}
      areaProps={{ fillOpacity: 0.12 }}
      xAxisProps={{
        type: "number",
        domain: [first, last],
        ticks,
        tickFormatter: tickText,
        minTickGap: 24,
        padding: { left: 14, right: 14 },
      }}
      yAxisProps={{
        width: 62,
        tickCount: 3,
        interval: 0,
        ...(half && { ticks: [0, half, 2 * half], domain: [0, 2 * half] }),
        ...(isShare && { domain: [(lowest: number) => Math.min(0, Math.floor(lowest)), 1] }),
      }}
      tooltipProps={{
        labelFormatter: (time) => (typeof time === "number" ? `${moment(time)} UTC` : ""),
        wrapperStyle: { zIndex: 5 },
      }}
      referenceLines={
        limit && [
          {
            y: limit.value,
            label: limit.label,
            color: "red.6",
            strokeDasharray: "4 3",
            ifOverflow: "extendDomain",
            labelPosition: "insideBottomLeft",
          },
        ]
      }
    />
  );
}
