import { Button, Table } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { count } from "./format";

export interface Field<Row> {
  title: string;
  show: (row: Row) => ReactNode;
  numeric?: boolean;
  /** Prose, which may take several lines. */
  wraps?: boolean;
}

interface Props<Row> {
  rows: Row[];
  fields: Field<Row>[];
  empty?: ReactNode;
  first?: number;
  isMarked?: (row: Row) => boolean;
}

const bringIntoView = (row: HTMLElement | null) =>
  void requestAnimationFrame(() => row?.scrollIntoView({ block: "nearest" }));

/** A table of records. It shows the `first` of them, and the rest when asked. */
export function List<Row>({ rows, fields, empty, first = 50, isMarked }: Props<Row>) {
  const [showsAll, setShowsAll] = useState(false);
  if (rows.length === 0) return empty;
  const shown = showsAll ? rows : rows.slice(0, first);
  return (
    <>
      <div className="scrolls">
        <Table highlightOnHover>
          <Table.Thead>
            <Table.Tr>
              {fields.map(({ title, numeric }) => (
                <Table.Th key={title} ta={numeric ? "right" : undefined}>
                  {title}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {shown.map((row, index) => (
              <Table.Tr
                key={index}
                ref={isMarked?.(row) ? bringIntoView : undefined}
                bg={isMarked?.(row) ? "var(--mantine-primary-color-light)" : undefined}
              >
                {fields.map(({ title, show, numeric, wraps }) => (
                  <Table.Td
                    key={title}
                    ta={numeric ? "right" : undefined}
                    className={wraps ? "wraps" : "one-line"}
                    miw={wraps ? { base: 160, sm: 200 } : undefined}
                  >
                    {show(row)}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </div>
      {shown.length < rows.length && (
        <Button variant="subtle" size="xs" mt="xs" onClick={() => setShowsAll(true)}>
          Show all {count(rows.length)}
        </Button>
      )}
    </>
  );
}
