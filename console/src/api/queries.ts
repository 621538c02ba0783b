import { MutationCache, QueryCache, QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import type { RepairChoices, Session, SignInMethods } from "./actions";
import { get, hasStatus, type Parameters } from "./http";
import type * as reads from "./reads";

interface Answers {
  catalog: reads.Catalog;
  columns: reads.ColumnLineage;
  diagnosis: reads.Diagnosis;
  diff: reads.Diff;
  docs: reads.DatasetPage;
  estimate: reads.Estimate;
  failures: reads.Failures;
  incidents: reads.Incidents;
  lineage: reads.Lineage;
  overview: reads.Overview;
  quarantine: reads.Quarantine;
  repairs: RepairChoices;
  runs: reads.Runs;
  sample: reads.Sample;
  "session/methods": SignInMethods;
  table: reads.TableDetail;
}

/** Asks again while the page is in view, but not for what was refused: each refusal goes into the audit. */
export const every = (seconds: number) => ({
  refetchInterval: ({ state }: { state: { error: unknown } }) =>
    !hasStatus(state.error, 403) && !hasStatus(state.error, 404) && seconds * 1000,
});

export const LIVE = every(15);

function signOutIfExpired(error: Error) {
  if (hasStatus(error, 401) && client.getQueryData(["session"])) setSession(null);
}

export const client = new QueryClient({
  queryCache: new QueryCache({ onError: signOutIfExpired }),
  mutationCache: new MutationCache({ onError: signOutIfExpired }),
  defaultOptions: {
    // A lake on this machine is there even when the browser is offline.
    queries: { retry: false, staleTime: 5000, refetchOnWindowFocus: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

/** Forgets all that the last caller was shown. */
export function setSession(session: Session | null) {
  client.setQueryData(["session"], session);
  client.removeQueries({ queryKey: ["read"] });
}

export const useSession = () =>
  useQuery({
    queryKey: ["session"],
    staleTime: Infinity,
    queryFn: () =>
      get<Session>("session").catch((error: unknown) => {
        if (hasStatus(error, 401)) return null;
        throw error;
      }),
  });

export const read = <Route extends keyof Answers>(route: Route, parameters: Parameters = {}) =>
  queryOptions({ queryKey: ["read", route, parameters], queryFn: () => get<Answers[Route]>(route, parameters) });

export function useRead<Route extends keyof Answers>(
  route: Route,
  parameters: Parameters = {},
  options: { enabled?: boolean } & Partial<typeof LIVE> = {},
) {
  return useQuery({ ...read(route, parameters), ...options });
}

export const readAgain = () => client.invalidateQueries({ queryKey: ["read"] });

/** The source table's bronze or quarantine, if there is one that the caller may read. */
export function useLayerOf(table: string, layer: "bronze" | "quarantine") {
  const name = table.replace(/^(bronze|silver|quarantine)\./, `${layer}.`);
  return useRead("catalog").data?.tables.find((entry) => entry.name === name && entry.layer === layer);
}
