import { Button, Grid, Group, Kbd, Paper, Stack, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useMutation } from "@tanstack/react-query";
import { Play, SquareTerminal } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { useRead } from "../api/queries";
import { runSql } from "../api/sql";
import { bytes, money } from "../ui/format";
import { selectAll, sqlLink } from "../ui/links";
import { Page } from "../ui/Page";
import { Empty, Failure, Loading } from "../ui/states";
import { Editor } from "./Editor";
import { ResultView } from "./ResultView";
import { TableBrowser } from "./TableBrowser";

/** The statement goes in the address of the request, which servers limit. */
const MAX_ESTIMATED_LENGTH = 6000;

function Estimate({ sql }: { sql: string }) {
  const enabled = sql !== "" && encodeURIComponent(sql).length < MAX_ESTIMATED_LENGTH;
  const { data, error } = useRead("estimate", { sql }, { enabled });
  const scanned =
    data?.bytes == null ? "The bytes to scan are not told under a row filter" : `Will scan ${bytes(data.bytes)}`;
  return (
    <Text size="xs" c="dimmed" flex={1} lineClamp={2} className="wraps" role="status">
      {error ? error.message.split("\n")[0] : data && scanned}
      {data?.cost ? `, ${money(data.cost)}` : ""}
    </Text>
  );
}

/** The statement, kept in the address. One that came by a link is shown, and never run unasked. */
function useStatement() {
  const linked = new URLSearchParams(useLocation().hash.slice(1)).get("sql");
  const navigate = useNavigate();
  const [text, setText] = useState(linked ?? "");
  const [settled] = useDebouncedValue(text, 600);
  const written = useRef(text);
  useEffect(() => {
    if (linked === null || linked === written.current) return;
    setText(linked);
  }, [linked]);
  useEffect(() => {
    if (settled === written.current) return;
    written.current = settled;
    void navigate(sqlLink(settled), { replace: true, preventScrollReset: true });
  }, [settled, navigate]);
  return { text, setText, settled };
}

export default function SqlPage() {
  const catalog = useRead("catalog").data;
  const { text, setText, settled } = useStatement();
  const running = useRef<AbortController>(null);
  const query = useMutation({
    gcTime: 0,
    mutationFn: (sql: string) => {
      running.current?.abort();
      running.current = new AbortController();
      return runSql(sql, running.current.signal);
    },
  });
  useEffect(() => () => running.current?.abort(), []);
  const run = () => text.trim() && query.mutate(text);
  const cancel = () => {
    query.reset();
    running.current?.abort();
  };
  return (
    <Page title="SQL" about="DuckDB's SQL, read-only, under your role's policy">
      <Grid>
        <Grid.Col span={{ base: 12, md: 9 }}>
          <Stack>
            <Paper className="ruled">
              <Editor text={text} catalog={catalog} onChange={setText} onRun={run} />
              <Group p="xs" gap="sm" wrap="nowrap">
                <Button
                  size="xs"
                  leftSection={<Play size={14} />}
                  loading={query.isPending}
                  disabled={!text.trim()}
                  onClick={run}
                >
                  Run
                </Button>
                {query.isPending && (
                  <Button size="xs" variant="default" onClick={cancel}>
                    Cancel
                  </Button>
                )}
                <Estimate sql={settled.trim()} />
                <Text size="xs" c="dimmed" visibleFrom="sm">
                  <Kbd size="xs">Ctrl</Kbd> <Kbd size="xs">Enter</Kbd>
                </Text>
              </Group>
            </Paper>
            {query.isIdle && (
              <Paper>
                <Empty icon={SquareTerminal} title="Rows appear here">
                  Write a statement or choose a table, and run it. Names complete as you type.
                </Empty>
              </Paper>
            )}
            {query.isPending && <Loading />}
            {query.error && <Failure title="The statement did not run" error={query.error} />}
            {query.data && <ResultView key={query.submittedAt} result={query.data} />}
          </Stack>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 3 }}>
          <TableBrowser tables={catalog?.tables ?? []} onChoose={(sqlName) => setText(selectAll(sqlName))} />
        </Grid.Col>
      </Grid>
    </Page>
  );
}
