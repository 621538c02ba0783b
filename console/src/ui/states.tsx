import { Alert, Button, Skeleton, Stack, Text, ThemeIcon } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Inbox, Lock, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { hasStatus } from "../api/http";
import { clock } from "./format";

export function Empty(props: { title: string; icon?: LucideIcon; color?: string; children?: ReactNode }) {
  const Icon = props.icon ?? Inbox;
  return (
    <Stack align="center" ta="center" gap={4} py="lg" px="md">
      <ThemeIcon variant="light" color={props.color ?? "gray"} size={40} radius="xl" mb={4}>
        <Icon size={20} />
      </ThemeIcon>
      <Text fw={600} size="sm">
        {props.title}
      </Text>
      <Text component="div" c="dimmed" size="sm" maw={480} className="wraps">
        {props.children}
      </Text>
    </Stack>
  );
}

export function Failure({ error, title, retry }: { error: Error; title?: string; retry?: () => void }) {
  return (
    <Alert color="red" icon={<CircleAlert />} title={title ?? "That did not work"}>
      <Text size="sm" className="wraps" style={{ whiteSpace: "pre-wrap" }}>
        {error.message}
      </Text>
      {retry && (
        <Button mt="sm" size="xs" variant="default" onClick={retry}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

export function Loading() {
  return (
    <Stack gap="sm" role="status" aria-label="Loading" aria-busy>
      <Skeleton h={24} w="35%" />
      <Skeleton h={120} />
    </Stack>
  );
}

/** A query's data, or why there is none. What was loaded stays while the server is away, but not once it is refused. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  const { data, error } = query;
  if (error && hasStatus(error, 403)) {
    return (
      <Empty icon={Lock} title="Your role may not see this">
        {error.message}
      </Empty>
    );
  }
  if (data !== undefined && !hasStatus(error, 404)) {
    return (
      <>
        {error && (
          <Alert color="yellow" py="xs" icon={<CircleAlert />}>
            This is as it was at {clock(query.dataUpdatedAt)} UTC. {error.message}
          </Alert>
        )}
        {children(data)}
      </>
    );
  }
  if (error) return <Failure error={error} title="This could not be loaded" retry={() => void query.refetch()} />;
  return <Loading />;
}
