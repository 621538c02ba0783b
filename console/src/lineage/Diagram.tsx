import "@xyflow/react/dist/style.css";
import "./lineage.css";
import dagre from "@dagrejs/dagre";
import { useComputedColorScheme } from "@mantine/core";
import { useMediaQuery } from "@mantine/hooks";
import { Background, Controls, Handle, MiniMap, type Node, type NodeProps, Position, ReactFlow } from "@xyflow/react";
import { Eye, FolderInput, Presentation, Table2 } from "lucide-react";
import { useMemo } from "react";
import type { Lineage, LineageNode } from "../api/reads";
import { stateColor } from "../ui/labels";
import { reach } from "./graph";

const SIZE = { width: 184, height: 50 };
const ICONS = { source: FolderInput, table: Table2, view: Eye, exposure: Presentation };
const FEW_NODES = 6;
const LARGE_FROM_NODES = 30;

type Card = Node<{ node: LineageNode; isChosen: boolean; isAffected: boolean }>;

function colorOf({ node, isAffected }: Card["data"]): string {
  const [state] = node.states;
  const calm = node.kind === "source" || node.kind === "exposure" ? "gray" : "teal";
  return `var(--mantine-color-${state ? stateColor(state) : isAffected ? "orange" : calm}-6)`;
}

function NodeCard({ data, targetPosition = Position.Left, sourcePosition = Position.Right }: NodeProps<Card>) {
  const { node, isChosen, isAffected } = data;
  const Icon = ICONS[node.kind];
  const health = node.states.join(", ") || (isAffected ? "affected" : "");
  const label = node.label.startsWith(`${node.layer}.`) ? node.label.slice(node.layer.length + 1) : node.label;
  return (
    <>
      <Handle type="target" position={targetPosition} isConnectable={false} />
      <button
        className="lineage-card"
        title={node.label}
        aria-pressed={isChosen}
        data-ailing={node.states.length > 0}
        style={{ "--health": colorOf(data) } as React.CSSProperties}
      >
        <Icon size={16} />
        <span>
          <small>
            {node.layer}
            {health && <em> · {health}</em>}
          </small>
          <b>{label}</b>
        </span>
      </button>
      <Handle type="source" position={sourcePosition} isConnectable={false} />
    </>
  );
}

const NODE_TYPES = { card: NodeCard };

function layOut({ nodes, edges }: Lineage, chosen: string | null, flowsDown: boolean) {
  // Dagre keeps its nodes in plain objects, so it gets numbers, and no name that a user chose.
  const numbers = new Map(nodes.map(({ id }, index) => [id, String(index)]));
  const numberOf = (id: string) => numbers.get(id) ?? "";
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({
    rankdir: flowsDown ? "TB" : "LR",
    nodesep: 16,
    ranksep: nodes.length < LARGE_FROM_NODES ? 56 : 150,
  });
  for (const { id } of nodes) graph.setNode(numberOf(id), { ...SIZE });
  for (const { from, to } of edges) graph.setEdge(numberOf(from), numberOf(to), {});
  dagre.layout(graph);
  const sides = flowsDown ? { targetPosition: Position.Top, sourcePosition: Position.Bottom } : {};
  const affected = reach(
    edges,
    nodes.filter(({ states }) => states.length > 0).map(({ id }) => id),
    "downstream",
  );
  return {
    nodes: nodes.map((node): Card => {
      const { x, y } = graph.node(numberOf(node.id)) as { x: number; y: number };
      const data = { node, isChosen: node.id === chosen, isAffected: affected.has(node.id) };
      return { id: numberOf(node.id), type: "card", position: { x, y }, data, ...SIZE, ...sides };
    }),
    edges: edges.map(({ from, to }, index) => ({
      id: String(index),
      source: numberOf(from),
      target: numberOf(to),
      className: affected.has(from) ? "affected" : "",
    })),
  };
}

interface Props {
  graph: Lineage;
  chosen: string | null;
  onChoose: (id: string) => void;
}

export function Diagram({ graph, chosen, onChoose }: Props) {
  const isNarrow = useMediaQuery("(max-width: 48em)", false, { getInitialValueInEffect: false });
  const { nodes, edges } = useMemo(() => layOut(graph, chosen, isNarrow), [graph, chosen, isNarrow]);
  // A graph that does not fit opens at a size that can be read, on what matters most in it.
  const isLarge = nodes.length >= LARGE_FROM_NODES;
  const centre = nodes.find(({ data }) => data.isChosen) ?? nodes.find(({ data }) => data.node.states.length > 0);
  return (
    <ReactFlow
      key={JSON.stringify([isNarrow, ...graph.nodes.map(({ id }) => id)])}
      nodes={nodes}
      edges={edges}
      nodeTypes={NODE_TYPES}
      onNodeClick={(_, { data }) => onChoose(data.node.id)}
      colorMode={useComputedColorScheme()}
      fitView
      fitViewOptions={
        isLarge || (isNarrow && nodes.length > FEW_NODES)
          ? { minZoom: 0.7, maxZoom: 0.7, nodes: centre && [centre] }
          : { minZoom: 0.45, maxZoom: 1.1, padding: 0.05 }
      }
      minZoom={0.05}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
    >
      <Background gap={20} />
      <Controls showInteractive={false} />
      {!isNarrow && isLarge && <MiniMap<Card> pannable zoomable nodeColor={({ data }) => colorOf(data)} />}
    </ReactFlow>
  );
}
