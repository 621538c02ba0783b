import { Anchor } from "@mantine/core";
import { Compass } from "lucide-react";
import { lazy } from "react";
import { createBrowserRouter, Link, useRouteError } from "react-router";
import { Empty, Failure } from "../ui/states";
import { returnFromProvider } from "./provider";
import { Shell } from "./Shell";

function Crash() {
  const error = useRouteError();
  const cause = error instanceof Error ? error : new Error(String(error));
  return <Failure title="This page could not be shown" error={cause} retry={() => location.reload()} />;
}

function NoSuchPage() {
  return (
    <Empty icon={Compass} title="There is no such page">
      Go to the{" "}
      <Anchor component={Link} to="/">
        overview
      </Anchor>
      , or press / to search.
    </Empty>
  );
}

const pages = [
  { path: "/", Component: lazy(() => import("../overview/OverviewPage")) },
  { path: "/tables", Component: lazy(() => import("../table/TablesPage")) },
  { path: "/table", Component: lazy(() => import("../table/TablePage")) },
  { path: "/lineage", Component: lazy(() => import("../lineage/LineagePage")) },
  { path: "/incidents", Component: lazy(() => import("../incidents/IncidentsPage")) },
  { path: "/incident", Component: lazy(() => import("../incidents/IncidentPage")) },
  { path: "/runs", Component: lazy(() => import("../runs/RunsPage")) },
  { path: "/sql", Component: lazy(() => import("../sql/SqlPage")) },
  { path: "*", Component: NoSuchPage },
];

returnFromProvider();

export const router = createBrowserRouter([
  { Component: Shell, ErrorBoundary: Crash, children: [{ ErrorBoundary: Crash, children: pages }] },
]);
