import { Anchor, Badge, Group } from "@mantine/core";
import { Link } from "react-router";
import { useRead } from "../api/queries";
import { ago, moment, type Time } from "./format";
import { runLink, tableLink } from "./links";

const STATES_BY_COLOR = {
  red: ["failed", "fail", "held", "check failed", "could not run", "open", "dropped"],
  yellow: ["warn", "stale", "incomplete", "changed", "masked"],
  violet: ["paused"],
  blue: ["running"],
  teal: ["ok", "pass", "clear", "ended", "added", "done"],
};

const spaced = (state: string) => state.replace(/[-_]/g, " ");

export function stateColor(state: string): string {
  return Object.entries(STATES_BY_COLOR).find(([, states]) => states.includes(spaced(state)))?.[0] ?? "gray";
}

/** A state in words as well as in colour. */
export function State({ state }: { state: string }) {
  return <Badge color={stateColor(state)}>{spaced(state)}</Badge>;
}

/** Only a reader of `ops.runs` is told every state, so only for it does none mean that all is well. */
export function States({ states }: { states: string[] }) {
  const isToldAll = useRead("catalog").data?.tables.some(({ name }) => name === "ops.runs");
  return (
    <Group gap={4} wrap="nowrap">
      {(states.length === 0 && isToldAll ? ["ok"] : states).map((state) => (
        <State key={state} state={state} />
      ))}
    </Group>
  );
}

export function Tags({ tags }: { tags: Record<string, string> }) {
  return (
    <Group gap={4}>
      {Object.entries(tags).map(([key, value]) => (
        <Badge key={key} color={value === "pii" ? "grape" : "gray"} fw={500}>
          {key}: {value}
        </Badge>
      ))}
    </Group>
  );
}

export function TableName({ name, tab }: { name: string; tab?: string }) {
  return (
    <Anchor component={Link} to={tableLink(name, tab)} fw={550}>
      {name}
    </Anchor>
  );
}

export function RunName({ id }: { id: string }) {
  return (
    <Anchor component={Link} to={runLink(id)} ff="monospace" title={id}>
      {id.split("-").at(-1)}
    </Anchor>
  );
}

export function When({ time }: { time: Time | null | undefined }) {
  return time ? <time title={`${moment(time)} UTC`}>{ago(time)}</time> : "–";
}

/** Only a web address becomes a link: `javascript:` and its like stay text. */
export function OutsideLink({ url, children }: { url: string; children: string }) {
  if (!/^https?:\/\//i.test(url)) return url;
  return (
    <Anchor href={url} target="_blank" rel="noreferrer noopener">
      {children}
    </Anchor>
  );
}

export function Ownership({ owner, runbook }: { owner: string | null; runbook: string | null }) {
  return (
    <>
      {owner ? `Owned by ${owner}` : "No owner"}
      {runbook && (
        <>
          {" "}
          · <OutsideLink url={runbook}>Runbook</OutsideLink>
        </>
      )}
    </>
  );
}
